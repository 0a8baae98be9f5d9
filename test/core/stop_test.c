// Ending a guest in each of its states, abandoning one, and shutting down.
#include <signal.h>

#include "core/guest/timer.h"
#include "core/monitor/abandon.h"
#include "core/monitor/watchdog.h"
#include "test_host.h"

static atomic_ullong rounds[1 + GT_SPARE_CARRIERS];

static void stop_and_expect_exit(party* guest) {
  stop(guest, GT_STOP_TERMINATED);
  CHECK(!(expect_exit(guest, GT_STOP_TERMINATED)->header.flags &
          GT_FLAG_ABANDONED));
}

TEST(stops_a_guest_in_any_state) {
  host_begin(1);
  stop_and_expect_exit(new_guest((guest_options){0}));
  stop_and_expect_exit(live_guest());

  party* blocked = live_guest();
  post(blocked, ask_host, 0);
  expect(blocked, GT_FRAME_CALL);
  EVENTUALLY(pool_stats().blocked);
  stop_and_expect_exit(blocked);

  party* spinners[4];
  for (int i = 0; i < 4; i++)
    spinners[i] = spinning_guest(&rounds[i]);
  for (int i = 0; i < 4; i++)
    stop_and_expect_exit(spinners[i]);
  EVENTUALLY(registry_stats().isolates == 0);
  host_end();
}

static void say_then_close(gt_engine_context* self, const gt_frame* frame) {
  for (uint64_t i = 0; i < frame->header.detail; i++)
    script_say(self, i);
  self->guest->own.close_after_task = true;
}

TEST(what_was_sent_arrives_before_the_exit_and_the_first_reason_counts) {
  host_begin(2);
  party* guest = live_guest();
  post(guest, say_then_close, 500);
  post(guest, echo, 0);
  for (int i = 0; i < 500; i++)
    CHECK_EQ(expect_number(guest), i);
  EVENTUALLY(registry_stats().isolates == 0);
  stop(guest, GT_STOP_TERMINATED);
  expect_exit(guest, GT_STOP_CLOSED);
  post(guest, echo, 0);
  CHECK_EQ(usage_of(guest).queued, 0);
  host_end();
}

TEST(a_termination_never_reaches_a_neighbour) {
  host_begin(2);
  guest_options options = {.shared = new_shared_isolate(0)};
  party* neighbour = new_guest(options);
  uint64_t random = test_seed();
  for (int i = 0; i < 500; i++) {
    party* victim = new_guest(options);
    post(victim, i % 2 ? spin : work, 0);
    post(neighbour, work, 20 * GT_US);
    for (uint64_t until = uv_hrtime() + test_random(&random, 200 * GT_US);
         uv_hrtime() < until;)
      gt_os_pause();
    stop(victim, GT_STOP_TERMINATED);
    CHECK_EQ(expect_number(neighbour), 20 * GT_US);
  }
  gt_isolate_leave(options.shared);
  host_end();
}

TEST(a_guest_that_cannot_be_built_exits) {
  host_begin(1);
  atomic_bool* faults[] = {&census.out_of_engines, &census.out_of_contexts};
  for (int i = 0; i < 2; i++) {
    *faults[i] = true;
    party* guest = new_guest((guest_options){0});
    post(guest, echo, 0);
    expect_exit(guest, GT_STOP_OUT_OF_MEMORY);
    *faults[i] = false;
  }
  live_guest();
  host_end();
}

static party* abandoned_guest(guest_options options, atomic_int* state) {
  gt_watchdog_set_timeouts(20 * GT_MS, GT_NEVER);
  party* guest = new_guest(options);
  post(guest, ignore_everything, (uintptr_t)state);
  EVENTUALLY(*state);
  stop(guest, GT_STOP_TERMINATED);
  CHECK(expect_exit(guest, GT_STOP_TERMINATED)->header.flags &
        GT_FLAG_ABANDONED);
  return guest;
}

TEST(abandons_a_guest_that_ignores_a_stop_and_takes_it_back_if_it_returns) {
  static atomic_int state;
  host_begin(1);
  for (int i = 0; i < 3; i++) {
    state = 0;
    abandoned_guest((guest_options){0}, &state);
    CHECK_EQ(registry_stats().abandoned, 1);
    stop_and_expect_exit(live_guest());
    state = 2;
    EVENTUALLY(!registry_stats().abandoned && !registry_stats().isolates);
  }
  host_end();
}

TEST(abandoning_a_shared_isolate_ends_every_member) {
  static atomic_int state;
  host_begin(2);
  guest_options options = {.shared = new_shared_isolate(0)};
  party* neighbour = new_guest(options);
  expect_quiet(neighbour);
  abandoned_guest(options, &state);
  expect_exit(neighbour, GT_STOP_CRASHED);
  CHECK_EQ(try_guest(options, &neighbour), GT_CLOSED);
  gt_isolate_leave(options.shared);
  state = 2;
  EVENTUALLY(!registry_stats().isolates);
  host_end();
}

static void fail_fatally(gt_engine_context* self, const gt_frame* frame) {
  (void)self, (void)frame;
  gt_abandon_this_thread(GT_STOP_OUT_OF_MEMORY);
  CHECK(false);
}

TEST(a_fatal_error_costs_one_guest_and_a_clean_exit) {
  host_begin(1);
  party* sibling = live_guest();
  party* guest = live_guest();
  post(guest, fail_fatally, 0);
  CHECK(expect_exit(guest, GT_STOP_OUT_OF_MEMORY)->header.flags &
        GT_FLAG_ABANDONED);
  expect_quiet(sibling);
  CHECK(!host_leave(true));
  CHECK_EQ(census.engines, 1);
}

static void trap_here(gt_engine_context* self, const gt_frame* frame) {
  (void)self, (void)frame;
  sigset_t blocked;
  CHECK_EQ(pthread_sigmask(SIG_BLOCK, NULL, &blocked), 0);
  CHECK(!sigismember(&blocked, SIGILL) && !sigismember(&blocked, SIGTRAP));
  __builtin_trap();
}

TEST(traps_in_a_row_are_each_a_crash_of_one_guest) {
  host_begin(1);
  party* guests[] = {live_guest(), live_guest(), live_guest()};
  CHECK(signal(SIGILL, SIG_DFL) != SIG_ERR);
  gt_os_reclaim_traps();
  for (int i = 0; i < 3; i++)
    post(guests[i], trap_here, 0);
  for (int i = 0; i < 3; i++)
    expect_exit(guests[i], GT_STOP_CRASHED);
  expect_quiet(live_guest());
  CHECK(!host_leave(true));
}

static void start_interval(gt_engine_context* self, const gt_frame* frame) {
  uint64_t id;
  CHECK_EQ(gt_timer_start(self->guest, GT_MS, GT_TIMER_REPEATING, 0, &id),
           GT_OK);
  script_post_job(self->engine->isolate, spin, 3600000 * GT_MS);
  echo(self, frame);
}

TEST(shutdown_disposes_of_everything_with_every_carrier_busy) {
  host_begin(1);
  gt_scheduler_bound_spares(true);
  live_guest();
  party* ticking = live_guest();
  post(ticking, start_interval, 1);
  CHECK_EQ(expect_number(ticking), 1);
  party* blocked = live_guest();
  post(blocked, ask_host, 0);
  EVENTUALLY(pool_stats().blocked);
  for (int i = 0; i < GT_SPARE_CARRIERS; i++)
    spinning_guest(&rounds[i]);
  post(new_guest((guest_options){0}), echo, 0);
  host_end();

  // Another host may come later.
  host_begin(1);
  live_guest();
  host_end();
}

TEST(no_guest_starts_once_the_process_is_exiting) {
  host_begin(1);
  spinning_guest(&rounds[0]);
  CHECK(host_leave(true));
  host_begin(1);
  party* guest;
  CHECK_EQ(try_guest((guest_options){0}, &guest), GT_CLOSED);
  host_end();
}

static void come_and_go(void* unused) {
  (void)unused;
  host_begin(2);
  spinning_guest(&rounds[0]);
  CHECK(host_leave(false));
}

TEST(a_host_takes_only_its_own_guests_with_it) {
  host_begin(2);
  party* guest = live_guest();
  uv_thread_t thread;
  CHECK_EQ(uv_thread_create(&thread, come_and_go, NULL), 0);
  CHECK_EQ(uv_thread_join(&thread), 0);
  EVENTUALLY(registry_stats().isolates == 1);
  expect_quiet(guest);
  host_end();
}
