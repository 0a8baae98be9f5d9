#include "core/guest/debugger.h"

#include "core/guest/probe.h"
#include "core/host/deadline.h"
#include "core/monitor/stall.h"
#include "core/monitor/watchdog.h"
#include "test_helper.h"

enum { RESUMED = 77 };

static void command(party* guest, script code, uint64_t argument) {
  gt_frame* frame = script_frame(GT_FRAME_PROBE, code, argument);
  frame->header.id = 1;
  frame->header.detail = GT_PROBE_INSPECT;
  send_frame(guest, frame);
}

// Polls as compiled code does, and says whether it was left to finish.
static bool use_cpu(gt_engine_context* self, uint64_t time) {
  const gt_os_thread* thread = &gt_carrier_current()->thread;
  uint64_t until = gt_os_thread_cpu_time(thread) + time;
  while (gt_os_thread_cpu_time(thread) < until) {
    if (!script_poll(self))
      return false;
  }
  return true;
}

static void evaluate(gt_engine_context* self, const gt_frame* frame) {
  script_say(self, use_cpu(self, frame->header.detail));
}

static void resume(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_debugger_resume(self->guest);
}

static void end_wait(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_debugger_end_wait(self->guest);
}

static void pause_and_return(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_debugger_pause(self->guest);
  if (script_poll(self))
    script_return(self, RESUMED);
}

static void pause_and_spin(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_debugger_pause(self->guest);
  spin(self, NULL);
}

static party* inspected(guest_options options) {
  if (!options.origin.inspect)
    options.origin.inspect = GT_INSPECT_ON;
  return new_guest(options);
}

static uint64_t call_and_pause(party* guest, script code, uint64_t cpu_limit) {
  uint64_t id = call(guest, code, 0, cpu_limit);
  EVENTUALLY(gt_deadline_is_paused(guest->link));
  return id;
}

static void end(party* guest) {
  stop(guest, GT_STOP_TERMINATED);
  CHECK(!(expect_exit(guest, GT_STOP_TERMINATED)->header.flags &
          GT_FLAG_ABANDONED));
  free_guest(guest);
}

static void check_limits_stand_still(gt_helper* helper) {
  party* guest = inspected((guest_options){
      .cpu = {.task = 20 * GT_MS, .total = 30 * GT_MS}, .helper = helper});
  uint64_t id = call_and_pause(guest, pause_and_spin, 0);
  CHECK_EQ(gt_deadline_set(guest->link, id, 0, GT_MS), GT_OK);
  uint64_t clock = gt_deadline_clock(guest->link);
  command(guest, evaluate, 50 * GT_MS);
  CHECK_EQ(expect_number(guest), true);
  CHECK_EQ(gt_deadline_clock(guest->link), clock);
  gt_deadline_clear(guest->link, id);
  command(guest, resume, 0);
  expect_exit(guest, GT_STOP_TASK_CPU_LIMIT);
  free_guest(guest);
}

TEST(a_debugger_stops_the_clocks_of_a_guest_only_while_it_is_paused) {
  host_begin(1);
  check_limits_stand_still(NULL);
  gt_helper* helper = new_helper();
  check_limits_stand_still(helper);
  free_helper(helper);
  host_end();
}

TEST(a_debugger_s_command_gives_a_helper_no_room_for_a_heap_snapshot) {
  host_begin(1);
  gt_helper* helper = new_helper();
  party* guest = inspected((guest_options){.helper = helper});
  command(guest, evaluate, 0);
  expect_number(guest);
  CHECK(helper->is_profiled && !helper->snapshot_at);
  end(guest);
  free_helper(helper);
  host_end();
}

TEST(a_deadline_rings_once_a_debugger_has_resumed_its_guest) {
  host_begin(1);
  party* guest = inspected((guest_options){0});
  uint64_t id = call_and_pause(guest, pause_and_spin, 0);
  CHECK_EQ(gt_deadline_set(guest->link, id, 0, GT_MS), GT_OK);
  command(guest, evaluate, 20 * GT_MS);
  expect_number(guest);
  command(guest, resume, 0);
  const gt_frame* notice;
  while ((notice = next_frame(guest))->header.kind == GT_FRAME_MESSAGE) {
  }
  CHECK_EQ(notice->header.kind, GT_FRAME_CANCELLED);
  CHECK_EQ(notice->header.detail, GT_STOP_TIMEOUT);
  host_end();
}

TEST(no_debugger_stops_the_clock_of_a_guest_that_is_not_inspected) {
  host_begin(1);
  party* guest = live_guest();
  gt_frame* notice = gt_frame_new(GT_FRAME_PAUSED, 0);
  CHECK(notice);
  notice->header.detail = 1;
  CHECK(gt_guest_notify_host(guest->link->guest, notice));
  CHECK(!guest->link->paused_since);
  host_end();
}

TEST(a_guest_that_a_debugger_holds_has_no_slot_and_is_not_abandoned) {
  host_begin(1);
  gt_watchdog_set_timeouts(20 * GT_MS, GT_NEVER);
  party* guest = inspected((guest_options){0});
  uint64_t id = call_and_pause(guest, pause_and_spin, GT_MS);
  EVENTUALLY(pool_stats().blocked == 1 && !pool_stats().busy_slots);
  expect_quiet(live_guest());
  // The cancellation waits, and does not cut off the debugger's own work.
  cancel(guest, id);
  command(guest, evaluate, 50 * GT_MS);
  CHECK_EQ(expect_number(guest), true);
  end(guest);
  host_end();
}

TEST(the_stall_policy_passes_over_a_guest_that_a_debugger_holds) {
  host_begin(1);
  party* guest = inspected((guest_options){0});
  call_and_pause(guest, pause_and_return, 0);
  EVENTUALLY(pool_stats().blocked == 1);
  gt_stall_set_policy((gt_stall_policy){5 * GT_MS, 0, true});
  party* first = NULL;
  for (int i = 0; i < GT_SPARE_CARRIERS + 2; i++) {
    party* busy = new_guest((guest_options){0});
    post(busy, spin, 0);
    first = first ? first : busy;
  }
  EVENTUALLY(((gt_guest*)first->link->guest)->atomic.stop);
  command(guest, resume, 0);
  CHECK_EQ(number_in(expect(guest, GT_FRAME_RESULT)), RESUMED);
  host_end();
}

TEST(a_debugger_holds_back_all_the_mail_of_a_guest_that_waits) {
  host_begin(1);
  party* guest = inspected((guest_options){.origin.inspect = GT_INSPECT_WAIT});
  CHECK(gt_deadline_is_paused(guest->link));
  post(guest, echo, 5);
  post(guest, echo, 6);
  bool is_blocked;
  EVENTUALLY(gt_guest_is_waiting(guest->link->guest, &is_blocked));
  command(guest, evaluate, GT_MS);
  CHECK_EQ(expect_number(guest), true);
  gt_frame* none;
  CHECK_EQ(gt_host_wait(guest->link, GT_NEVER, &none), GT_WAIT_PAUSED);
  command(guest, end_wait, 0);
  CHECK_EQ(expect_number(guest), 5);
  CHECK_EQ(expect_number(guest), 6);
  CHECK(!gt_deadline_is_paused(guest->link));
  host_end();
}

TEST(a_debugger_cannot_pause_a_guest_whose_host_is_blocked_on_it) {
  host_begin(1);
  party* guest = inspected((guest_options){0});
  gt_frame* frame = script_frame(GT_FRAME_CALL, pause_and_return, 0);
  frame->header.id = frame->header.invocation = ++guest->last_call;
  frame->header.flags = GT_FLAG_SYNC;
  send_frame(guest, frame);
  CHECK_EQ(number_in(expect(guest, GT_FRAME_RESULT)), RESUMED);
  host_end();
}

static void pause_for_ever(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  while (script_poll(self))
    gt_debugger_pause(self->guest);
}

// The stop lands before, in and after a pause, and beside its end.
TEST(a_stop_ends_a_guest_wherever_a_debugger_has_got_to) {
  host_begin(2);
  for (int round = 0; round < 60; round++) {
    party* guest = inspected((guest_options){0});
    uint64_t id = call(guest, pause_for_ever, 0, 0);
    for (int step = 0; step < round % 4; step++) {
      EVENTUALLY(gt_deadline_is_paused(guest->link));
      command(guest, resume, 0);
    }
    if (round % 5 == 0)
      CHECK_EQ(gt_deadline_set(guest->link, id, 0, 60000 * GT_MS), GT_OK);
    end(guest);
  }
  host_end();
}
