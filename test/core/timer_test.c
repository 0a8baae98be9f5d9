#include "core/guest/timer.h"

#include "core/sched/alarm.h"
#include "test_host.h"

static uint64_t start(gt_engine_context* self, uint64_t delay, bool repeats) {
  uint64_t id = 0;
  CHECK_EQ(gt_timer_start(self->guest, delay,
                          repeats ? GT_TIMER_REPEATING : GT_TIMER_ONCE, 0, &id),
           GT_OK);
  return id;
}

static uint64_t expect_tick(party* guest) {
  gt_frame_header tick = relayed_header(next_frame(guest));
  CHECK_EQ(tick.kind, GT_FRAME_TIMER);
  return tick.id;
}

static const gt_alarm* last_rung;
static atomic_int rung;

static void check_order(gt_alarm* alarm) {
  CHECK(alarm->due <= uv_hrtime());
  CHECK(!last_rung || last_rung->due < alarm->due ||
        (last_rung->due == alarm->due && last_rung < alarm));
  last_rung = alarm;
  rung++;
}

TEST(alarms_ring_by_deadline_then_in_the_order_set) {
  enum { ALARMS = 3000 };
  static gt_alarm alarms[ALARMS];
  host_begin(1);
  uint64_t random = test_seed();
  uint64_t now = uv_hrtime();
  gt_alarms_lock();
  for (int i = 0; i < ALARMS; i++) {
    alarms[i].ring = check_order;
    CHECK(gt_alarm_set(&alarms[i], now + test_random(&random, 50) * GT_MS));
  }
  for (int i = 0; i < ALARMS; i += 3) {
    CHECK(gt_alarm_cancel(&alarms[i]) && !gt_alarm_cancel(&alarms[i]));
    alarms[i].ring = NULL;
  }
  gt_alarms_unlock();
  EVENTUALLY(rung == ALARMS / 3 * 2);
  host_end();
}

static void start_once(gt_engine_context* self, const gt_frame* frame) {
  start(self, frame->header.detail, false);
}

TEST(a_timer_is_never_early_and_waits_behind_no_spinner) {
  static atomic_ullong rounds;
  host_begin(1);
  spinning_guest(&rounds);
  party* guest = live_guest();
  post(guest, start_once, GT_NEVER);
  uint64_t before = uv_hrtime();
  post(guest, start_once, 20 * GT_MS);
  CHECK_EQ(expect_tick(guest), 2);
  CHECK(uv_hrtime() - before >= 20 * GT_MS);
  CHECK_EQ(gt_timers_total(), 1);
  host_end();
}

static size_t mail_of(gt_guest* guest) {
  size_t count = 0;
  gt_lock_take(&guest->isolate->lock);
  for (gt_frame* frame = guest->locked.mailbox.head; frame; frame = frame->next)
    count++;
  gt_lock_release(&guest->isolate->lock);
  return count;
}

static void clear_when_due(gt_engine_context* self, const gt_frame* frame) {
  uint64_t id = start(self, 0, false);
  EVENTUALLY(mail_of(self->guest) == 1);
  gt_timer_clear(self->guest, id);
  echo(self, frame);
}

TEST(a_timer_cleared_when_due_does_nothing) {
  host_begin(1);
  party* guest = live_guest();
  post(guest, clear_when_due, 1);
  CHECK_EQ(expect_number(guest), 1);
  expect_quiet(guest);
  // Dropping its tick must not be taken for the guest's end.
  CHECK(!guest->link->endpoint.deaf);
  host_end();
}

static void miss_ticks(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  start(self, GT_MS, true);
  EVENTUALLY(mail_of(self->guest));
  uv_sleep(20);
  CHECK_EQ(mail_of(self->guest), 1);
}

TEST(an_interval_repeats_and_merges_missed_ticks) {
  host_begin(1);
  party* guest = live_guest();
  post(guest, miss_ticks, 0);
  for (int i = 0; i < 5; i++)
    CHECK_EQ(expect_tick(guest), 1);
  host_end();
}

static void start_too_many(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  for (int i = 0; i < GT_MAX_TIMERS; i++)
    start(self, GT_NEVER, false);
  uint64_t id;
  script_say(self, gt_timer_start(self->guest, 0, GT_TIMER_ONCE, 0, &id));
}

TEST(timers_are_bounded_and_go_with_their_guest) {
  host_begin(1);
  party* guest = live_guest();
  post(guest, start_too_many, 0);
  CHECK_EQ(expect_number(guest), GT_TOO_MANY);
  stop(guest, GT_STOP_TERMINATED);
  EVENTUALLY(registry_stats().isolates == 0);
  host_end();
}

TEST(a_closing_guest_is_idle_only_after_its_timers) {
  host_begin(1);
  party* guest = live_guest();
  post(guest, start_once, 20 * GT_MS);
  send_frame(guest, number_frame(GT_FRAME_CLOSE, 0, 0));
  // The first two may come in either order.
  gt_frame_kind first = relayed_header(next_frame(guest)).kind;
  CHECK(first == GT_FRAME_CLOSE || first == GT_FRAME_TIMER);
  CHECK_EQ(relayed_header(next_frame(guest)).kind,
           GT_FRAME_CLOSE + GT_FRAME_TIMER - first);
  CHECK_EQ(relayed_header(next_frame(guest)).kind, GT_FRAME_IDLE);
  host_end();
}
