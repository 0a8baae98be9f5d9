#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"
#include "core/os/os.h"
#include "core/util/lock.h"

typedef struct {
  uint32_t size, policy;
  uint64_t flags;
  int32_t nice;
  uint32_t priority;
  uint64_t slice;  // 0 before Linux 6.12, where there are none to ask for.
  uint64_t deadline, period;
} attributes;

static void read_attributes(void* out) {
  CHECK_EQ(syscall(SYS_sched_getattr, 0, out, sizeof(attributes), 0), 0);
}

// The watchdog starts carriers, which must not take its precedence with them.
TEST(a_preference_for_latency_is_not_inherited) {
  enum { RESET_ON_FORK = 1 };
  // It applies only to an ordinary thread, however the tests were started.
  CHECK_EQ(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0}), 0);
  if (getpriority(PRIO_PROCESS, 0) < 0)
    CHECK_EQ(setpriority(PRIO_PROCESS, 0, 0), 0);
  attributes usual, preferred, inherited;
  read_attributes(&usual);
  gt_os_thread_prefer_latency();
  read_attributes(&preferred);
  CHECK(preferred.flags & RESET_ON_FORK);
  CHECK(!usual.slice || preferred.slice < usual.slice);

  uv_thread_t thread;
  CHECK_EQ(uv_thread_create(&thread, read_attributes, &inherited), 0);
  CHECK_EQ(uv_thread_join(&thread), 0);
  CHECK_EQ(inherited.slice, usual.slice);
}

static long sleeps(void) {
  struct rusage usage;
  CHECK_EQ(getrusage(RUSAGE_THREAD, &usage), 0);
  return usage.ru_nvcsw;
}

// Each sleep would be followed by 50 us of work. A few may be page faults.
static void expect_no_sleeps(const gt_os_thread* self) {
  long before = sleeps();
  for (uint64_t until = gt_os_thread_cpu_time(self) + 20 * GT_MS;
       gt_os_thread_cpu_time(self) < until;)
    CHECK(sleeps() < before + 5);
}

static void expect_sleeps(void) {
  long before = sleeps();
  for (uint64_t deadline = test_deadline(); sleeps() < before + 5;)
    CHECK(uv_hrtime() < deadline);
}

TEST(a_throttled_thread_sleeps_only_once_it_holds_no_lock) {
  gt_os_thread self;
  gt_lock lock;
  gt_os_thread_begin(&self, "throttled");
  CHECK(gt_lock_init(&lock, GT_RANK_ALARMS));
  gt_lock_take(&lock);
  CHECK(gt_os_start_throttle(&self));
  expect_no_sleeps(&self);
  gt_lock_release(&lock);
  expect_sleeps();
  gt_os_end_throttle();
}

TEST(a_throttle_that_is_held_off_pauses_as_that_ends_and_then_goes_on) {
  gt_os_thread self;
  gt_os_thread_begin(&self, "throttled");
  gt_os_hold_off_throttle(true);
  CHECK(gt_os_start_throttle(&self));
  expect_no_sleeps(&self);
  long before = sleeps();
  gt_os_hold_off_throttle(false);
  CHECK(sleeps() > before);
  expect_sleeps();
  gt_os_end_throttle();
}
