#include "core/monitor/watchdog.h"

#include "core/guest/isolate.h"
#include "core/guest/warm_isolates.h"
#include "core/memory/total_memory.h"
#include "core/monitor/abandon.h"
#include "core/monitor/stall.h"
#include "core/monitor/task_check.h"
#include "core/os/region.h"
#include "core/sched/alarm.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"

// Rounds go on for a little after the last task, so that a steady trickle of
// work does not have to wake this thread each time.
enum { IDLE_ROUNDS = 4 };

static struct {
  _Atomic(uint64_t) grace_period;
  _Atomic(uint64_t) abort_timeout;
  _Atomic(gt_round_observer) observer;
} watchdog;

void gt_watchdog_set_timeouts(uint64_t grace_period, uint64_t abort_timeout) {
  watchdog.grace_period = grace_period;
  watchdog.abort_timeout = abort_timeout;
  gt_watchdog_wake_by(0);
}

void gt_watchdog_read_timeouts(uint64_t* grace_period,
                               uint64_t* abort_timeout) {
  *grace_period = watchdog.grace_period;
  *abort_timeout = watchdog.abort_timeout;
}

void gt_watchdog_observe(gt_round_observer observer) {
  watchdog.observer = observer;
}

// Returns when the next round is due.
static uint64_t make_round(uint64_t now, uint64_t running, int* idle_rounds) {
  gt_os_reclaim_traps();
  uint64_t next = now + GT_ROUND_INTERVAL;
  bool busy = gt_watchdog_take_news_of_work();
  GT_EACH_AWAKE_RUNNER (runner) {
    if (runner->carrier.state != GT_CARRIER_ACTIVE)
      continue;
    busy = true;
    next = gt_min(next,
                  gt_check_task(runner, now, running, watchdog.grace_period));
  }
  busy |= gt_warm_isolates_refill(now);
  gt_scheduler_fill_slots();
  gt_stall_check(running);

  *idle_rounds = busy || gt_scheduler_is_busy() ? 0 : *idle_rounds + 1;
  bool is_last = *idle_rounds >= IDLE_ROUNDS && gt_watchdog_end_rounds();
  gt_round_observer observer = watchdog.observer;
  if (observer)
    observer(now, is_last);
  return is_last ? GT_NEVER : next;
}

// Has running tasks catch up with a new time zone. The others do as they go on.
static void watch_region(uint64_t* version) {
  gt_region_check();
  uint64_t latest = gt_region_version();
  if (*version == latest)
    return;
  *version = latest;
  GT_EACH_AWAKE_RUNNER (runner) {
    gt_lock_take(&runner->lock);
    if (runner->task.isolate && !runner->abandoned)
      gt_engine_interrupt(runner->task.engine);
    gt_lock_release(&runner->lock);
  }
}

static void watchdog_main(void* unused) {
  (void)unused;
  gt_os_thread self;
  gt_os_thread_begin(&self, "gt-watchdog");
  gt_os_thread_prefer_latency();
  gt_watchdog_adopt_thread();
  int idle_rounds = 0;
  bool is_waiting = false;  // For a running time.
  uint64_t region_version = gt_region_version();
  for (uint64_t round_due = 0;;) {
    watch_region(&region_version);
    gt_alarms_lock();
    uint64_t next = gt_alarms_ring(uv_hrtime());
    gt_alarms_unlock();

    uint64_t running = gt_running_time();
    uint64_t now = uv_hrtime();
    if (gt_watchdog_makes_rounds()) {
      if (now >= round_due || round_due == GT_NEVER)
        round_due = make_round(now, running, &idle_rounds);
      next = gt_min(next, round_due);
    }
    uint64_t due =
        gt_min(gt_total_memory_enforce(running),
               gt_abandon_check_abort(running, watchdog.abort_timeout));
    if (is_waiting != (due != GT_NEVER)) {
      is_waiting = !is_waiting;
      gt_watch_for_pauses(is_waiting);
    }
    gt_watchdog_sleep_until(
        gt_min(next, gt_saturating_add(due, now - running)));
  }
}

bool gt_watchdog_start(void) {
  watchdog.grace_period = 1000 * GT_MS;
  watchdog.abort_timeout = GT_NEVER;
  return gt_os_thread_start(GT_MB, watchdog_main, NULL);
}
