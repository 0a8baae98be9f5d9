#include "core/sched/watchdog_sleep.h"

#include "core/util/lock.h"

static struct {
  gt_lock lock;
  uv_cond_t wake;
  uint64_t wake_at;
  atomic_bool making_rounds;
  atomic_bool saw_work;
} watchdog;

static _Thread_local bool is_watchdog;

bool gt_watchdog_sleep_init(void) {
  watchdog.wake_at = GT_NEVER;
  return gt_lock_init(&watchdog.lock, GT_RANK_LEAF) &&
         uv_cond_init(&watchdog.wake) == 0;
}

void gt_watchdog_wake_by(uint64_t time) {
  gt_lock_take(&watchdog.lock);
  if (time < watchdog.wake_at) {
    watchdog.wake_at = time;
    uv_cond_signal(&watchdog.wake);
  }
  gt_lock_release(&watchdog.lock);
}

void gt_watchdog_begin_rounds(void) {
  watchdog.saw_work = true;
  if (!watchdog.making_rounds &&
      !atomic_exchange(&watchdog.making_rounds, true))
    gt_watchdog_wake_by(uv_hrtime() + GT_ROUND_INTERVAL);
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
  watchdog.wake_at = gt_min(watchdog.wake_at, time);
  for (uint64_t now; (now = uv_hrtime()) < watchdog.wake_at;) {
    if (watchdog.wake_at == GT_NEVER)
      uv_cond_wait(&watchdog.wake, &watchdog.lock.mutex);
    else
      (void)uv_cond_timedwait(&watchdog.wake, &watchdog.lock.mutex,
                              gt_min(watchdog.wake_at - now, 3600000 * GT_MS));
  }
  watchdog.wake_at = GT_NEVER;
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
