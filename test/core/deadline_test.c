#include "core/host/deadline.h"
#include "core/guest/timer.h"
#include "core/sched/alarm.h"
#include "test_host.h"

// Passes over what the guest relays of its own notices.
static gt_frame_header next_verdict(party* guest, uint64_t id) {
  const gt_frame* frame;
  do {
    frame = next_frame(guest);
  } while (frame->header.kind == GT_FRAME_MESSAGE || frame->header.id != id);
  return frame->header;
}

TEST(a_deadline_stops_a_call_while_its_host_reads_nothing) {
  host_begin(1);
  party* guest = live_guest();
  uint64_t tasks = usage_of(guest).tasks;
  uint64_t id = call(guest, spin, 0, 0);
  CHECK_EQ(gt_deadline_set(guest->link, id, 0, 5 * GT_MS), GT_OK);
  call(guest, echo, 0, 0);
  EVENTUALLY(usage_of(guest).tasks >= tasks + 2);
  gt_frame_header notice = next_verdict(guest, id);
  CHECK_EQ(notice.kind, GT_FRAME_CANCELLED);
  CHECK_EQ(notice.detail, GT_STOP_TIMEOUT);
  host_end();
}

static atomic_bool cancel_lags, has_cancelled;

void real_cancel(gt_link*, gt_frame*) __asm__("__real_gt_link_cancel");
void lagging_cancel(gt_link*, gt_frame*) __asm__("__wrap_gt_link_cancel");
// As if the watchdog had lost its CPU before it could tell the host.
void lagging_cancel(gt_link* link, gt_frame* order) {
  real_cancel(link, order);
  has_cancelled = true;
  while (cancel_lags)
    uv_sleep(1);
}

static void say_and_spin(gt_engine_context* self, const gt_frame* frame) {
  script_say(self, 0);
  spin(self, frame);
}

TEST(a_timeout_passes_earlier_messages_though_the_call_ends_first) {
  host_begin(1);
  party* guest = live_guest();
  static atomic_ullong rounds;
  uint64_t id = call(guest, say_and_spin, (uintptr_t)&rounds, 0);
  EVENTUALLY(rounds > 0);
  cancel_lags = true;
  CHECK_EQ(gt_deadline_set(guest->link, id, 0, 0), GT_OK);
  EVENTUALLY(has_cancelled);
  gt_frame* late = gt_frame_new(GT_FRAME_RESULT, id);
  CHECK(late && gt_host_post(guest->link, late));
  cancel_lags = false;
  CHECK_EQ(expect(guest, GT_FRAME_CANCELLED)->header.detail, GT_STOP_TIMEOUT);
  host_end();
}

static atomic_bool has_run, has_rung;

static void note_run(gt_engine_context* self, const gt_frame* frame) {
  (void)self;
  (void)frame;
  has_run = true;
}

static void note_ring(gt_alarm* alarm) {
  (void)alarm;
  has_rung = true;
}

// The call ends, then its deadline passes, and only then does the host read.
static gt_frame_header verdict_read_late(script code, uint64_t cpu_limit) {
  static gt_alarm later = {.ring = note_ring};
  party* guest = live_guest();
  uint64_t id = call(guest, code, 0, cpu_limit);
  post(guest, note_run, 0);
  EVENTUALLY(has_run);
  CHECK_EQ(gt_deadline_set(guest->link, id, 0, 0), GT_OK);
  gt_alarms_lock();
  CHECK(gt_alarm_set(&later, uv_hrtime()));
  gt_alarms_unlock();
  EVENTUALLY(has_rung);
  return next_verdict(guest, id);
}

TEST(a_deadline_is_met_by_a_result_that_came_before_it_was_set) {
  host_begin(1);
  CHECK_EQ(verdict_read_late(echo, 0).kind, GT_FRAME_RESULT);
  host_end();
}

// As if the host had lost its CPU while it spun for the result.
TEST(a_deadline_is_met_by_a_result_that_waits_in_the_handoff) {
  host_begin(1);
  party* guest = live_guest();
  gt_link* link = guest->link;
  gt_lock_take(&link->host->lock);
  gt_handoff_open(&link->handoff);
  gt_lock_release(&link->host->lock);
  uint64_t id = call(guest, echo, 0, 0);
  EVENTUALLY(gt_handoff_has_news(&link->handoff));
  CHECK_EQ(gt_deadline_set(link, id, 0, GT_MS), GT_OK);
  uv_sleep(30);
  call(guest, echo, 0, 0);
  CHECK_EQ(next_verdict(guest, id).kind, GT_FRAME_RESULT);
  host_end();
}

TEST(a_deadline_does_not_hide_why_a_call_was_stopped_before_it) {
  host_begin(1);
  CHECK_EQ(verdict_read_late(spin, 5 * GT_MS).detail, GT_STOP_CPU_LIMIT);
  host_end();
}

TEST(deadlines_race_answers_and_exits_and_leave_nothing) {
  host_begin(2);
  party* guest = live_guest();
  for (uint64_t i = 0; i < 500; i++) {
    uint64_t id = call(guest, work, i % 7 * 20 * GT_US, 0);
    CHECK_EQ(gt_deadline_set(guest->link, id, 0, i % 11 * 20 * GT_US), GT_OK);
    gt_frame_header first = next_verdict(guest, id);
    CHECK(first.kind == GT_FRAME_RESULT || first.detail == GT_STOP_TIMEOUT);
    CHECK_EQ(guest->link->deadlines.count, 0);
  }
  for (uint64_t i = 0; i < 50; i++)
    CHECK_EQ(gt_deadline_set(guest->link, call(guest, spin, 0, 0), 0,
                             i * i * i * GT_US),
             GT_OK);
  host_end();
}

static void answer_and_set_a_timer(gt_engine_context* self,
                                   const gt_frame* frame) {
  echo(self, frame);
  CHECK_EQ(gt_timer_start(self->guest, 3600000 * GT_MS, GT_TIMER_ONCE,
                          self->invocation, &self->counter),
           GT_OK);
}

static void clear_the_timer(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_timer_clear(self->guest, self->counter);
}

TEST(the_host_knows_while_an_answered_call_has_work) {
  host_begin(1);
  party* guest = live_guest();
  call(guest, answer_and_set_a_timer, 0, 0);
  EVENTUALLY((host_poll(false), guest->calls_with_work == 1));
  post(guest, clear_the_timer, 0);
  EVENTUALLY((host_poll(false), guest->calls_with_work == 0));
  host_end();
}

enum { RESULT_SIZE = 20000, MAX_QUEUED = 3 * RESULT_SIZE };

static void answer_at_length(gt_engine_context* self, const gt_frame* frame) {
  gt_frame* result = number_frame(GT_FRAME_RESULT, 0, frame->header.id);
  result->header.id = frame->header.id;
  result->weight = RESULT_SIZE;
  CHECK_EQ(script_send(self, result), GT_OK);
}

TEST(a_guest_sleeps_while_its_results_wait_and_loses_none) {
  host_begin(1);
  party* guest = new_guest((guest_options){.max_queued = MAX_QUEUED});
  for (int round = 0; round < 20; round++) {
    uint64_t first = guest->last_call + 1;
    for (int i = 0; i < 50; i++)
      call(guest, answer_at_length, 0, 0);
    EVENTUALLY(pool_stats().blocked);
    CHECK(gt_quota_used(guest->link->results) < MAX_QUEUED + 2 * RESULT_SIZE);
    CHECK_EQ(pool_stats().blocked, 1);
    for (uint64_t id = first; id <= guest->last_call; id++)
      CHECK_EQ(expect(guest, GT_FRAME_RESULT)->header.id, id);
  }
  host_end();
}

// As a helper's reader does, for a guest that may have ignored its notice.
static gt_status send_result_for(party* guest) {
  gt_frame* frame = number_frame(GT_FRAME_RESULT, 0, 0);
  frame->header.id = ++guest->last_call;
  frame->weight = RESULT_SIZE;
  gt_outlet* outlet = &guest->link->outlet;
  gt_frame* reply = NULL;
  gt_status status = outlet->methods->send(outlet, frame, &reply);
  if (status != GT_OK)
    gt_frame_free(frame);
  return status;
}

TEST(only_one_result_passes_the_quota_of_a_guest_that_does_not_sleep) {
  host_begin(1);
  party* guest = new_guest((guest_options){.max_queued = MAX_QUEUED});
  for (int i = 0; i < MAX_QUEUED / RESULT_SIZE; i++)
    CHECK_EQ(send_result_for(guest), GT_OK);
  CHECK(gt_quota_used(guest->link->results) > MAX_QUEUED);
  CHECK_EQ(send_result_for(guest), GT_QUEUE_FULL);
  host_end();
}

static void send_with_each_flag(gt_engine_context* self,
                                const gt_frame* frame) {
  for (int bit = 0; bit <= 32; bit++) {
    gt_frame* message = number_frame(GT_FRAME_MESSAGE, 0, 0);
    message->header.flags = (uint32_t)((uint64_t)1 << bit);  // At last, none.
    message->weight = RESULT_SIZE;
    gt_status status = script_send(self, message);
    CHECK(status == GT_QUEUE_FULL || (status == GT_BAD_FRAME && bit < 32));
  }
  echo(self, frame);
}

TEST(no_flag_of_a_guest_takes_a_large_frame_past_its_quota) {
  host_begin(1);
  party* guest = new_guest((guest_options){.max_queued = RESULT_SIZE});
  post(guest, send_with_each_flag, 1);
  CHECK_EQ(expect_number(guest), 1);
  host_end();
}
