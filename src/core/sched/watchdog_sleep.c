#include "core/sched/watchdog_sleep.h"

#include "core/os/os.h"
#include "core/util/lock.h"

// A watchdog that is later than this was paused, and the process with it. Less
// may be a busy machine, or the rest of a period of a cgroup's CPU quota.
static const uint64_t kLongestDelay = 100 * GT_MS;
// A pause is seen only from when the watchdog was due.
static const uint64_t kPauseWatchInterval = 50 * GT_MS;

static struct {
  gt_lock lock;
  uv_cond_t wake;
  uint64_t wake_at;
  uint64_t expected_at;  // When the watchdog should next be seen to run.
  uint64_t paused;       // In all, before that.
  atomic_uint pause_watchers;
  atomic_bool making_rounds;
  atomic_bool saw_work;
} watchdog;

static _Thread_local bool is_watchdog;

bool gt_watchdog_sleep_init(void) {
  watchdog.wake_at = watchdog.expected_at = GT_NEVER;
  return gt_lock_init(&watchdog.lock, GT_RANK_LEAF) &&
         uv_cond_init(&watchdog.wake) == 0;
}

void gt_watchdog_wake_by(uint64_t time) {
  gt_lock_take(&watchdog.lock);
  if (time < watchdog.wake_at) {
    watchdog.wake_at = time;
    watchdog.expected_at =
        gt_min(watchdog.expected_at, gt_max(time, uv_hrtime()));
    uv_cond_signal(&watchdog.wake);
  }
  gt_lock_release(&watchdog.lock);
}

void gt_watchdog_begin_rounds(void) {
  watchdog.saw_work = true;
  if (watchdog.making_rounds || atomic_exchange(&watchdog.making_rounds, true))
    return;
  // The rounds do this too, but a task may trap before the first.
  gt_os_reclaim_traps();
  gt_watchdog_wake_by(uv_hrtime() + GT_ROUND_INTERVAL);
}

// Counts a pause that the watchdog has yet to notice, as other threads may
// wake from it first.
static uint64_t paused_by(uint64_t now) {
  GT_ASSERT(gt_holds(&watchdog.lock));
  return watchdog.paused +
         gt_saturating_sub(
             now, gt_saturating_add(watchdog.expected_at, kLongestDelay));
}

static void expect_watchdog_at(uint64_t time) {
  uint64_t now = uv_hrtime();
  watchdog.paused = paused_by(now);
  watchdog.expected_at = gt_max(time, now);
}

gt_clocks gt_read_clocks(void) {
  gt_lock_take(&watchdog.lock);
  uint64_t now = uv_hrtime();
  gt_clocks clocks = {now, now - paused_by(now)};
  gt_lock_release(&watchdog.lock);
  return clocks;
}

uint64_t gt_running_time(void) {
  return gt_read_clocks().running;
}

void gt_watch_for_pauses(bool watches) {
  if (!watches)
    watchdog.pause_watchers--;
  else if (watchdog.pause_watchers++ == 0)
    gt_watchdog_wake_by(uv_hrtime() + kPauseWatchInterval);
}

bool gt_watchdog_is_current(void) {
  return is_watchdog;
}

void gt_watchdog_adopt_thread(void) {
  is_watchdog = true;
}

void gt_watchdog_sleep_until(uint64_t time) {
  GT_ASSERT(is_watchdog && gt_holds_no_lock());
  gt_lock_take(&watchdog.lock);
  if (watchdog.pause_watchers)
    time = gt_min(time, uv_hrtime() + kPauseWatchInterval);
  watchdog.wake_at = gt_min(watchdog.wake_at, time);
  expect_watchdog_at(watchdog.wake_at);
  for (uint64_t now; (now = uv_hrtime()) < watchdog.wake_at;) {
    if (watchdog.wake_at == GT_NEVER)
      uv_cond_wait(&watchdog.wake, &watchdog.lock.mutex);
    else
      (void)gt_os_wait_for(&watchdog.wake, &watchdog.lock.mutex,
                           gt_min(watchdog.wake_at - now, 3600000 * GT_MS));
  }
  watchdog.wake_at = GT_NEVER;
  expect_watchdog_at(0);
  gt_lock_release(&watchdog.lock);
}

bool gt_watchdog_makes_rounds(void) {
  return watchdog.making_rounds;
}

bool gt_watchdog_take_news_of_work(void) {
  return atomic_exchange(&watchdog.saw_work, false);
}

// In the opposite order to gt_watchdog_begin_rounds(), so that one of the two
// sees the other.
bool gt_watchdog_end_rounds(void) {
  watchdog.making_rounds = false;
  if (!watchdog.saw_work)
    return true;
  watchdog.making_rounds = true;
  return false;
}
