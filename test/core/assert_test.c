// The debug build's checks must fail where a rule is broken.
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/guest/timer.h"
#include "test_host.h"

// Runs `body` in a child, which must abort on an assert that names `condition`.
static void expect_assert(void (*body)(void), const char* condition) {
  int ends[2];
  CHECK_EQ(pipe(ends), 0);
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    alarm(30);
    dup2(ends[1], STDERR_FILENO);
    body();
    _exit(0);
  }
  close(ends[1]);
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  char text[4096] = "";
  CHECK(read(ends[0], text, sizeof text - 1) > 0);
  if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT ||
      !strstr(text, "assertion failed") || !strstr(text, condition))
    test_fail(__FILE__, __LINE__, text);
  close(ends[0]);
}

static gt_lock locks[2];

static void make_locks(gt_rank first, gt_rank second) {
  CHECK(gt_lock_init(&locks[0], first) && gt_lock_init(&locks[1], second));
}

static void take_forwards(void) {
  gt_lock_take(&locks[0]);
  gt_lock_take(&locks[1]);
}

static void take_backwards(void) {
  gt_lock_take(&locks[1]);
  gt_lock_take(&locks[0]);
}

TEST(locks_are_taken_by_rank) {
  make_locks(GT_RANK_ALARMS, GT_RANK_ISOLATE);
  expect_assert(take_backwards, "lock_order");
  take_forwards();
  gt_lock_release(&locks[0]);
  CHECK(!gt_holds(&locks[0]) && gt_holds(&locks[1]));
  CHECK(!gt_holds_no_lock() && !gt_holds_no_inner_lock());
  gt_lock_release(&locks[1]);
  CHECK(gt_holds_no_lock());
}

TEST(no_lock_is_taken_under_a_leaf) {
  make_locks(GT_RANK_LEAF, GT_RANK_LEAF);
  expect_assert(take_forwards, "lock_order");
}

TEST(channels_are_locked_by_address) {
  make_locks(GT_RANK_CHANNEL, GT_RANK_CHANNEL);
  expect_assert(take_backwards, "lock_order");
  take_forwards();
}

static gt_guest* start_guest(void) {
  host_begin(1);
  return live_guest()->link->guest;
}

static void read_mail_unlocked(void) {
  gt_guest_next_frame(start_guest());
}

TEST(a_mailbox_needs_its_lock) {
  expect_assert(read_mail_unlocked, "gt_holds(");
}

static void clear_timer_from_host(void) {
  gt_guest* guest = start_guest();
  // The end of the turn writes to the isolate, which the check must not read.
  uv_sleep(50);
  gt_timer_clear(guest, 1);
}

TEST(timers_need_the_isolates_owner) {
  expect_assert(clear_timer_from_host, "gt_isolate_is_mine");
}

static void announce_live_guest(void) {
  gt_guest_announce_exit(start_guest(), false);
}

TEST(only_a_stopped_guest_exits) {
  expect_assert(announce_live_guest, "stop");
}

static void speak_under_lock(gt_engine_context* self, const gt_frame* frame) {
  gt_lock_take(&locks[0]);
  echo(self, frame);
}

static void run_code_under_lock(void) {
  host_begin(1);
  party* guest = live_guest();
  post(guest, speak_under_lock, 0);
  expect_number(guest);
}

TEST(guest_code_runs_under_no_lock) {
  make_locks(GT_RANK_RUNTIME, GT_RANK_RUNTIME);
  expect_assert(run_code_under_lock, "may_run_code");
}

static void let_loop_end(void* host) {
  gt_host_keep_loop_alive(host, false);
}

static void use_host_from_other_thread(void) {
  host_begin(1);
  uv_thread_t thread;
  CHECK_EQ(uv_thread_create(&thread, let_loop_end, host_party()->link->host),
           0);
  CHECK_EQ(uv_thread_join(&thread), 0);
}

TEST(a_host_needs_its_own_thread) {
  expect_assert(use_host_from_other_thread, "gt_host_is_current");
}
