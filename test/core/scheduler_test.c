// Slots, preemption, synchronous waits, and what happens at the cap on
// carriers.
#include "core/monitor/stall.h"
#include "test_host.h"

enum { CAP_WITH_ONE_SLOT = 1 + GT_SPARE_CARRIERS };

static atomic_ullong rounds[CAP_WITH_ONE_SLOT];

TEST(each_of_many_guests_answers_in_order) {
  enum { GUESTS = 100, MESSAGES = 100 };
  host_begin(2);
  party* guests[GUESTS];
  for (int i = 0; i < GUESTS; i++)
    guests[i] = new_guest((guest_options){0});
  for (int n = 0; n < GUESTS * MESSAGES; n++)
    post(guests[n % GUESTS], echo, n);
  for (int n = 0; n < GUESTS * MESSAGES; n++)
    CHECK_EQ(expect_number(guests[n % GUESTS]), n);
  host_end();
}

// Each message finds the carrier somewhere on its way from working to sleeping.
TEST(no_wake_up_is_lost) {
  host_begin(2);
  party* guest = live_guest();
  uint64_t random = test_seed();
  for (int i = 0; i < 5000; i++) {
    uint64_t until = uv_hrtime() + test_random(&random, 100 * GT_US);
    while (uv_hrtime() < until)
      gt_os_pause();
    expect_quiet(guest);
  }
  host_end();
}

TEST(spinners_share_the_slots_and_use_no_more) {
  enum { SLOTS = 2, SPINNERS = 5 };
  host_begin(SLOTS);
  party* guests[SPINNERS];
  for (int i = 0; i < SPINNERS; i++)
    guests[i] = spinning_guest(&rounds[i]);
  for (int lap = 0; lap < 3; lap++) {
    for (int i = 0; i < SPINNERS; i++) {
      uint64_t before = rounds[i];
      EVENTUALLY(rounds[i] > before);
    }
  }
  CHECK_EQ(census.most_running, SLOTS);

  for (int i = 0; i < SPINNERS; i++) {
    stop(guests[i], GT_STOP_TERMINATED);
    expect_exit(guests[i], GT_STOP_TERMINATED);
  }
  EVENTUALLY(pool_stats().carriers == SLOTS && !gt_scheduler_is_busy());
  host_end();
}

TEST(short_work_gets_past_spinners) {
  host_begin(1);
  party* quiet = live_guest();
  spinning_guest(&rounds[0]);
  spinning_guest(&rounds[1]);
  for (int i = 0; i < 100; i++)
    expect_quiet(quiet);
  host_end();
}

// As under a system whose timers are coarse, each slice outlasts the time for
// which the other spinner may wait.
static void spin_with_late_checks(gt_engine_context* self,
                                  const gt_frame* frame) {
  script_say(self, frame->header.detail);
  do {
    for (uint64_t until = uv_hrtime() + 9 * GT_MS; uv_hrtime() < until;)
      gt_os_pause();
  } while (script_poll(self));
}

TEST(short_work_gets_past_spinners_whose_slices_end_late) {
  host_begin(1);
  party* quiet = live_guest();
  party* spinners[] = {live_guest(), live_guest(), live_guest()};
  for (int i = 0; i < 3; i++) {
    post(spinners[i], spin_with_late_checks, i);
    CHECK_EQ(expect_number(spinners[i]), i);
  }
  for (int i = 0; i < 10; i++)
    expect_quiet(quiet);
  host_end();
}

static void post_to_self_for_ever(gt_engine_context* self,
                                  const gt_frame* frame) {
  (void)frame;
  gt_guest_post(self->guest,
                script_frame(GT_FRAME_MESSAGE, post_to_self_for_ever, 0));
}

TEST(endless_short_work_starves_nobody) {
  host_begin(1);
  party* slow = live_guest();
  for (int i = 0; i < 4; i++)
    post(live_guest(), post_to_self_for_ever, 0);
  post(slow, work, 30 * GT_MS);
  CHECK_EQ(expect_number(slow), 30 * GT_MS);
  host_end();
}

TEST(a_carrier_that_ignores_interrupts_loses_its_slot) {
  static atomic_int state;
  host_begin(1);
  party* deaf = live_guest();
  post(deaf, ignore_everything, (uintptr_t)&state);
  EVENTUALLY(state);
  live_guest();
  state = 2;
  expect_quiet(deaf);
  host_end();
}

TEST(a_synchronous_call_gives_up_its_slot) {
  host_begin(1);
  party* asker = live_guest();
  for (uint64_t i = 100; i < 200; i++) {
    post(asker, ask_host, i);
    CHECK_EQ(number_in(expect(asker, GT_FRAME_CALL)), i);
    if (i % 10 == 0) {
      EVENTUALLY(pool_stats().blocked == 1 && pool_stats().busy_slots == 0);
      live_guest();
    }
    answer_sync_call(asker, i + 1);
    CHECK_EQ(expect_number(asker), i + 1);
  }
  host_end();
}

// Returns the first, which has run longest.
static party* spin_on_every_carrier(int count) {
  gt_scheduler_bound_spares(true);
  party* first = spinning_guest(&rounds[0]);
  for (int i = 1; i < count; i++)
    spinning_guest(&rounds[i]);
  return first;
}

enum { CROWD = 5 * GT_SPARE_CARRIERS };

TEST(every_spinner_gets_a_carrier_and_a_share) {
  static atomic_ullong turns[CROWD];
  host_begin(1);
  party* quiet = live_guest();
  party* guests[CROWD];
  for (int i = 0; i < CROWD; i++)
    guests[i] = live_guest();
  for (int i = 0; i < CROWD; i++)
    post(guests[i], spin, (uintptr_t)&turns[i]);
  for (int lap = 0; lap < 2; lap++) {
    expect_quiet(quiet);
    live_guest();
    uint64_t before[CROWD];
    for (int i = 0; i < CROWD; i++)
      before[i] = turns[i];
    for (int i = 0; i < CROWD; i++)
      EVENTUALLY(turns[i] > before[i]);
  }
  host_end();
}

TEST(every_synchronous_call_may_block) {
  host_begin(1);
  party* guests[CROWD];
  for (int i = 0; i < CROWD; i++) {
    post(guests[i] = live_guest(), ask_host, 0);
    expect(guests[i], GT_FRAME_CALL);
  }
  EVENTUALLY(pool_stats().blocked == CROWD);
  live_guest();
  for (int i = 0; i < CROWD; i++) {
    answer_sync_call(guests[i], 1000 + i);
    CHECK_EQ(expect_number(guests[i]), 1000 + i);
  }
  host_end();
}

// The linker sends the core's calls here.
int start_thread(uv_thread_t*,
                 const uv_thread_options_t*,
                 uv_thread_cb,
                 void*) __asm__("__wrap_uv_thread_create_ex");
int really_start_thread(uv_thread_t*,
                        const uv_thread_options_t*,
                        uv_thread_cb,
                        void*) __asm__("__real_uv_thread_create_ex");

static atomic_bool refuses_threads;

int start_thread(uv_thread_t* thread,
                 const uv_thread_options_t* options,
                 uv_thread_cb body,
                 void* argument) {
  return refuses_threads ? UV_EAGAIN
                         : really_start_thread(thread, options, body, argument);
}

TEST(work_waits_while_the_system_refuses_threads) {
  host_begin(1);
  party* late = live_guest();
  spinning_guest(&rounds[0]);
  spinning_guest(&rounds[1]);
  EVENTUALLY(pool_stats().carriers == 2);
  refuses_threads = true;
  post(late, echo, 1);
  EVENTUALLY(pool_stats().starved);
  for (int i = 0; i < 2; i++) {
    uint64_t before = rounds[i];
    EVENTUALLY(rounds[i] > before);
  }
  refuses_threads = false;
  CHECK_EQ(expect_number(late), 1);
  host_end();
}

TEST(a_synchronous_call_is_refused_at_the_cap) {
  host_begin(1);
  party* asker = live_guest();
  spin_on_every_carrier(CAP_WITH_ONE_SLOT - 1);
  post(asker, ask_host, 0);
  expect(asker, GT_FRAME_CALL);
  CHECK_EQ(expect_number(asker), GT_CAPACITY);
  host_end();
}

TEST(work_waits_at_the_cap_until_a_carrier_is_free) {
  host_begin(1);
  party* late = live_guest();
  party* first = spin_on_every_carrier(CAP_WITH_ONE_SLOT);
  post(late, echo, 1);
  EVENTUALLY(pool_stats().starved);
  CHECK_EQ(pool_stats().carriers, CAP_WITH_ONE_SLOT);
  stop(first, GT_STOP_TERMINATED);
  CHECK_EQ(expect_number(late), 1);
  host_end();
}

static void print(gt_engine_context* self, const gt_frame* frame) {
  script_send(self, number_frame(GT_FRAME_CONSOLE, 0, frame->header.detail));
}

static gt_wait_result block_on(party* guest, uint64_t* number) {
  gt_frame* frame;
  gt_wait_result result =
      gt_host_wait(guest->link, test_deadline() - uv_hrtime(), &frame);
  *number = 0;
  if (frame)
    *number =
        result == GT_WAIT_EXITED ? frame->header.detail : number_in(frame);
  gt_frame_free(frame);
  return result;
}

TEST(a_blocked_host_gets_a_carrier_at_the_cap) {
  host_begin(1);
  party* guest = live_guest();
  spin_on_every_carrier(CAP_WITH_ONE_SLOT);
  for (uint64_t i = 0, number; i < 5; i++) {
    post(guest, print, i);
    CHECK_EQ(block_on(guest, &number), GT_WAIT_SERVED);
    CHECK_EQ(number, i);
  }
  host_end();
}

TEST(a_blocked_host_learns_why_nothing_comes) {
  host_begin(1);
  party* guest = live_guest();
  uint64_t number;
  post(guest, echo, 1);
  CHECK_EQ(block_on(guest, &number), GT_WAIT_STUCK);
  post(guest, ask_host, 2);
  CHECK_EQ(block_on(guest, &number), GT_WAIT_SERVED);
  CHECK_EQ(block_on(guest, &number), GT_WAIT_STUCK);
  stop(guest, GT_STOP_TERMINATED);
  CHECK_EQ(block_on(guest, &number), GT_WAIT_EXITED);
  CHECK_EQ(number, GT_STOP_TERMINATED);
  // What it passed over is still there, in order.
  CHECK_EQ(expect_number(guest), 1);
  expect_exit(guest, GT_STOP_TERMINATED);
  host_end();
}

TEST(a_stall_adds_carriers_first) {
  host_begin(1);
  party* late = live_guest();
  party* first = spin_on_every_carrier(CAP_WITH_ONE_SLOT);
  gt_stall_set_policy((gt_stall_policy){10 * GT_MS, 1, false});
  expect_quiet(late);
  stop(first, GT_STOP_TERMINATED);
  expect_exit(first, GT_STOP_TERMINATED);
  host_end();
}

TEST(a_stall_reports_the_longest_runner_then_ends_it) {
  host_begin(1);
  party* late = live_guest();
  party* first = spin_on_every_carrier(CAP_WITH_ONE_SLOT);
  gt_stall_set_policy((gt_stall_policy){10 * GT_MS, 0, true});
  expect_quiet(late);
  expect(first, GT_FRAME_STALL);
  expect_exit(first, GT_STOP_STALLED);
  host_end();
}
