// Guests in spill helpers: which helper each gets, and what they share with the
// host.
#include "core/process/spill.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/guest/capacity.h"
#include "core/monitor/abandon.h"
#include "core/monitor/stall.h"
#include "core/monitor/watchdog.h"
#include "core/sched/run_queue.h"
#include "test_helper.h"

static gt_helper_pool* pool;
static gt_spill_bounds bounds;
static gt_origin origin;

static void begin(unsigned slots) {
  host_begin(slots);
  pool = new_helper_pool();
  bounds = gt_spill_bounds_for(GT_MB * GT_MB);
}

// Every helper must go without being killed from here.
static void await_no_helper(void) {
  siginfo_t unused;
  EVENTUALLY((host_poll(false),
              waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0));
}

static void end(void) {
  gt_helper_pool_free(pool);
  await_no_helper();
  host_end();
}

// NULL at a bound.
static party* try_spill(void) {
  gt_spill_set_bounds(bounds);
  party* guest = calloc(1, sizeof *guest);
  CHECK(guest);
  gt_list_init(&guest->in_host);
  gt_remote_guest_config config = {.link_id = (uintptr_t)guest,
                                   .max_queued = GT_MB,
                                   .memory.total = 8 * GT_MB,
                                   .origin = origin};
  gt_status status = gt_helper_pool_spill(pool, &config, &guest->link);
  if (status == GT_OK)
    return guest;
  CHECK_EQ(status, GT_CAPACITY);
  free(guest);
  return NULL;
}

static party* spill(void) {
  party* guest = try_spill();
  CHECK(guest);
  return guest;
}

static void say_process(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  script_say(self, (uint64_t)getpid());
}

static pid_t process_of(party* guest) {
  post(guest, say_process, 0);
  return (pid_t)expect_number(guest);
}

static void terminate(party* guest) {
  stop(guest, GT_STOP_TERMINATED);
  while (next_frame(guest)->header.kind != GT_FRAME_EXIT) {
  }
  CHECK_EQ(guest->current->header.detail, GT_STOP_TERMINATED);
  free_guest(guest);
}

static void give_up(gt_engine_context* self, const gt_frame* frame) {
  (void)self, (void)frame;
  gt_abandon_this_thread(GT_STOP_OUT_OF_MEMORY);
}

// Each leak counts as 1 MB.
static void crash(party* guest) {
  post(guest, give_up, 0);
  CHECK(expect_exit(guest, GT_STOP_OUT_OF_MEMORY)->header.flags &
        GT_FLAG_ABANDONED);
  free_guest(guest);
}

typedef struct {
  size_t guests;
  gt_registry_stats registry;
  gt_guest_census census;
} figures;

static figures spilled(void) {
  figures now = {0};
  now.guests = gt_spill_add_stats(&now.registry, &now.census);
  return now;
}

TEST(
    a_spill_helper_that_leaks_keeps_its_guests_takes_no_more_and_ends_with_the_last) {
  begin(1);
  party* old = spill();
  pid_t first = process_of(old);
  crash(spill());
  CHECK_EQ(spilled().registry.abandoned, 1);
  party* new = spill();
  CHECK(process_of(new) != first);
  CHECK_EQ(process_of(old), first);
  CHECK_EQ(spilled().guests, 2);
  terminate(old);
  CHECK_EQ(spilled().registry.abandoned, 0);
  EVENTUALLY(kill(first, 0) != 0);
  terminate(new);
  await_no_helper();
  end();
}

TEST(a_full_spill_helper_is_joined_by_another_until_there_are_too_many) {
  enum { ROOM = GT_MAX_ISOLATES / 4, ALL = 2 * ROOM };
  begin(1);
  bounds.most_helpers = 2;
  party* guests[ALL];
  for (size_t i = 0; i < ALL; i++)
    guests[i] = spill();
  CHECK(!try_spill());
  pid_t first = process_of(guests[0]);
  for (size_t i = 0; i < ALL; i++)
    CHECK_EQ(process_of(guests[i]) == first, i < ROOM);
  terminate(guests[0]);
  EVENTUALLY((guests[0] = try_spill()));
  CHECK_EQ(process_of(guests[0]), first);
  for (size_t i = 0; i < ALL; i++)
    terminate(guests[i]);
  end();
}

TEST(spill_helpers_that_have_leaked_are_used_again_once_there_are_many) {
  begin(1);
  bounds.many_helpers = bounds.most_helpers = 2;
  party* old[2];
  for (size_t i = 0; i < 2; i++) {
    old[i] = spill();
    crash(spill());
  }
  CHECK(process_of(old[0]) != process_of(old[1]));
  for (size_t i = 2; i < (size_t)2 * GT_MAX_ABANDONED; i++)
    crash(spill());
  CHECK(!try_spill());
  expect_quiet(old[0]);
  terminate(old[0]);
  crash(spill());
  terminate(old[1]);
  end();
}

TEST(a_spilled_crash_loop_does_not_get_a_new_helper_each_time) {
  enum { CRASHES = 2 * GT_MAX_ABANDONED };
  begin(1);
  bounds.many_starts = 0;
  size_t helpers = 0;
  pid_t last = 0;
  for (size_t i = 0; i < CRASHES; i++) {
    party* guest = spill();
    pid_t process = process_of(guest);
    helpers += process != last;
    last = process;
    crash(guest);
  }
  CHECK(helpers >= 2 && helpers < CRASHES / 2);
  await_no_helper();
  end();
}

TEST(spilled_guests_are_kept_apart_once_much_has_leaked) {
  begin(1);
  bounds.leaks_to_separate = GT_MB / 2;
  party* old = spill();
  crash(spill());
  party* guests[2];
  for (size_t i = 0; i < 2; i++) {
    guests[i] = spill();
    crash(spill());
    CHECK_EQ(spilled().registry.abandoned_bytes, GT_MB);
  }
  CHECK(process_of(guests[0]) != process_of(guests[1]));
  terminate(old);
  party* late = spill();
  CHECK_EQ(process_of(late), process_of(guests[0]));
  terminate(late);
  terminate(guests[0]);
  terminate(guests[1]);
  end();
}

TEST(the_spill_helper_that_leaked_most_is_killed_past_the_last_bound) {
  begin(1);
  bounds.leaks_to_kill = 2 * GT_MB;
  party* lost = spill();
  party* crashers[] = {spill(), spill()};
  crash(crashers[0]);
  crash(crashers[1]);
  party* spared = spill();
  expect_quiet(lost);
  crash(spill());
  expect_exit(lost, GT_STOP_CRASHED);
  free_guest(lost);
  expect_quiet(spared);
  terminate(spared);
  end();
}

TEST(no_guest_spills_while_the_processes_hold_too_much) {
  begin(1);
  party* guest = spill();
  bounds.most_memory = gt_os_read_process_size(getpid()).bytes + 8 * GT_MB;
  CHECK(!try_spill());
  terminate(guest);
  end();
}

TEST(a_spill_helper_that_dies_is_replaced) {
  begin(1);
  party* guest = spill();
  CHECK_EQ(kill(process_of(guest), SIGKILL), 0);
  expect_exit(guest, GT_STOP_CRASHED);
  free_guest(guest);
  guest = spill();
  expect_quiet(guest);
  CHECK_EQ(spilled().registry.isolates, 1);
  terminate(guest);
  end();
}

// As a compiler does, where the engine keeps no count.
static void grow_unseen(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  enum { MOST_MB = 512 };
  uint8_t* unseen = malloc(MOST_MB * GT_MB);
  CHECK(unseen);
  for (size_t i = 0; i < MOST_MB && script_poll(self); i++, uv_sleep(2))
    memset(unseen + i * GT_MB, 1, GT_MB);
  if (script_poll(self))
    script_say(self, unseen[uv_hrtime() % MOST_MB * GT_MB]);
  free(unseen);
}

TEST(a_spilled_guest_that_grows_unseen_ends_alone) {
  begin(1);
  party* sibling = spill();
  party* guest = spill();
  post(guest, grow_unseen, 0);
  expect_exit(guest, GT_STOP_OUT_OF_MEMORY);
  free_guest(guest);
  expect_quiet(sibling);
  terminate(sibling);
  end();
}

// Too little for the check on a task's growth, and never freed.
static void keep_unseen(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  static uint8_t* volatile kept;
  kept = malloc(2 * GT_MB);
  CHECK(kept);
  memset(kept, 1, 2 * GT_MB);
  script_say(self, 0);
}

TEST(a_spill_helper_is_killed_once_it_outgrows_what_its_guests_explain) {
  begin(1);
  party* guest = spill();
  size_t steps = 0;
  do {
    // It may have about 240 MB, of which a sanitizer can take most.
    CHECK(++steps < 200);
    post(guest, keep_unseen, 0);
  } while (next_frame(guest)->header.kind == GT_FRAME_MESSAGE);
  CHECK(steps > 8);
  while (guest->current->header.kind != GT_FRAME_EXIT)
    next_frame(guest);
  CHECK_EQ(guest->current->header.detail, GT_STOP_OUT_OF_MEMORY);
  free_guest(guest);
  end();
}

static size_t limit_of_helper(void) {
  gt_helper* helper;
  CHECK_EQ(gt_spill_choose(pool, NULL, 0, &helper), GT_OK);
  size_t limit = helper->memory_limit;
  gt_spill_settle(helper);
  return limit;
}

TEST(a_spill_helper_has_room_for_the_templates_that_it_keeps) {
  begin(1);
  party* first = spill();
  size_t before = limit_of_helper();
  origin.from = new_template(GT_MB / 2);
  party* second = spill();
  expect_quiet(second);
  terminate(second);
  EVENTUALLY(spilled().registry.isolates == 1);
  CHECK(limit_of_helper() >= before + GT_MB / 2);
  gt_template_close(origin.from);
  gt_template_release(origin.from);
  terminate(first);
  end();
}

static bool has_census(size_t running, size_t parked) {
  gt_guest_census now = spilled().census;
  return now.running == running && now.parked == parked;
}

// Spins until its helper's free slots, as it sees them, are its argument.
static void await_free_slots(gt_engine_context* self, const gt_frame* frame) {
  while (gt_scheduler_free_slots() != frame->header.detail &&
         script_poll(self)) {
  }
  script_say(self, 0);
}

static void expect_free_slots(party* guest, uint64_t count) {
  post(guest, await_free_slots, count);
  expect_number(guest);
}

TEST(spill_helpers_at_work_share_as_many_slots_as_the_host_has) {
  begin(2);
  party* first[] = {spill(), spill()};
  crash(spill());
  party* second = spill();
  expect_free_slots(first[0], 1);
  post(second, spin, 0);
  EVENTUALLY(has_census(1, 0));
  expect_free_slots(first[0], 0);
  post(first[0], spin, 0);
  post(first[1], spin, 0);
  EVENTUALLY(has_census(2, 1));
  terminate(second);
  EVENTUALLY(has_census(2, 0));
  // The first helper gives back a slot that is in use.
  second = spill();
  post(second, spin, 0);
  EVENTUALLY(has_census(2, 1));
  terminate(second);
  terminate(first[0]);
  terminate(first[1]);
  end();
}

static void say_and_ignore_everything(gt_engine_context* self,
                                      const gt_frame* frame) {
  (void)frame;
  static atomic_int flag;
  script_say(self, 0);
  ignore_everything(self, &(gt_frame){.header.detail = (uintptr_t)&flag});
}

TEST(a_spilled_guest_gets_the_grace_period_of_its_host) {
  // Longer than the whole wait for a helper of another kind.
  const uint64_t grace_period = 1600 * GT_MS;
  begin(1);
  party* sibling = spill();
  party* guest = spill();
  gt_watchdog_set_timeouts(grace_period, GT_NEVER);
  gt_spill_send_settings();
  post(guest, say_and_ignore_everything, 0);
  expect_number(guest);
  uint64_t stopped_at = uv_hrtime();
  stop(guest, GT_STOP_TERMINATED);
  CHECK_EQ(spilled().census.stopping, 1);
  CHECK(expect_exit(guest, GT_STOP_TERMINATED)->header.flags &
        GT_FLAG_ABANDONED);
  CHECK(uv_hrtime() - stopped_at >= grace_period);
  free_guest(guest);
  expect_quiet(sibling);
  terminate(sibling);
  end();
}

TEST(the_stall_policy_reports_and_ends_a_spilled_guest) {
  // One more than there are carriers for: a test helper has two slots.
  enum { GUESTS = GT_SPARE_CARRIERS + 3 };
  begin(1);
  gt_stall_set_policy((gt_stall_policy){5 * GT_MS, 0, true});
  party* guests[GUESTS];
  for (size_t i = 0; i < GUESTS; i++) {
    guests[i] = spill();
    post(guests[i], spin, 0);
    if (i == 0)
      EVENTUALLY(has_census(1, 0));
  }
  expect(guests[0], GT_FRAME_STALL);
  expect_exit(guests[0], GT_STOP_STALLED);
  free_guest(guests[0]);
  for (size_t i = 1; i < GUESTS; i++)
    terminate(guests[i]);
  end();
}

static void stall_and_fill_queue(gt_engine_context* self,
                                 const gt_frame* frame) {
  (void)frame;
  gt_guest_notify_host(self->guest, gt_frame_new(GT_FRAME_STALL, 0));
  while (script_send(self, gt_frame_new(GT_FRAME_MESSAGE, 0)) == GT_OK) {
  }
  gt_guest_stop(self->guest, GT_STOP_TERMINATED);
}

TEST(a_spilled_guest_that_fills_its_queue_after_a_stall_harms_no_other) {
  begin(1);
  party* sibling = spill();
  party* guest = spill();
  post(guest, stall_and_fill_queue, 0);
  // The host reads nothing meanwhile.
  EVENTUALLY(spilled().guests < 2);
  expect_quiet(sibling);
  terminate(guest);
  terminate(sibling);
  end();
}
