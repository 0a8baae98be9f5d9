#include "core/host/deadline.h"
#include "core/guest/timer.h"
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
  while (usage_of(guest).tasks < tasks + 2 && uv_hrtime() < test_deadline())
    uv_sleep(1);
  CHECK(usage_of(guest).tasks >= tasks + 2);
  gt_frame_header notice = next_verdict(guest, id);
  CHECK_EQ(notice.kind, GT_FRAME_CANCELLED);
  CHECK_EQ(notice.detail, GT_STOP_TIMEOUT);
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
    while (!pool_stats().blocked && uv_hrtime() < test_deadline())
      uv_sleep(1);
    CHECK(gt_quota_used(guest->link->results) < MAX_QUEUED + 2 * RESULT_SIZE);
    CHECK_EQ(pool_stats().blocked, 1);
    for (uint64_t id = first; id <= guest->last_call; id++)
      CHECK_EQ(expect(guest, GT_FRAME_RESULT)->header.id, id);
  }
  host_end();
}
