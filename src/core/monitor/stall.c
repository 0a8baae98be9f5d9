#include "core/monitor/stall.h"

#include "core/guest/guest.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"
#include "core/util/lock.h"

static gt_lock lock;
static gt_stall_policy policy;  // Under the lock.
static atomic_bool enabled;

// The watchdog's own.
static struct {
  uint64_t since;  // When work was first seen waiting with no progress.
  uint64_t progress;
  unsigned added;
  gt_guest* reported;
} stall;

bool gt_stall_init(void) {
  return gt_lock_init(&lock, GT_RANK_STALL_POLICY);
}

void gt_stall_set_policy(gt_stall_policy next) {
  gt_lock_take(&lock);
  policy = next;
  enabled = next.timeout != 0;
  gt_scheduler_bound_spares(enabled);
  gt_lock_release(&lock);
}

gt_stall_policy gt_stall_read_policy(void) {
  gt_lock_take(&lock);
  gt_stall_policy current = policy;
  gt_lock_release(&lock);
  return current;
}

// The guest whose task began first, among those that have not been spared.
static gt_guest* find_longest_running(uint64_t now, uint64_t* started_at) {
  gt_guest* longest = NULL;
  *started_at = GT_NEVER;
  GT_EACH_CARRIER (carrier) {
    gt_runner* runner = gt_runner_of(carrier);
    gt_guest* beaten = NULL;
    gt_lock_take(&runner->lock);
    gt_guest* guest = runner->task.guest;
    if (guest && !guest->atomic.stop && guest->atomic.stall_due <= now &&
        !runner->task.is_in_quiet_probe && !runner->task.is_paused &&
        runner->task.started_at < *started_at) {
      beaten = longest;
      longest = gt_guest_retain(guest);
      *started_at = runner->task.started_at;
    }
    gt_lock_release(&runner->lock);
    if (beaten)
      gt_guest_release(beaten);
  }
  return longest;
}

static void report(uint64_t now, uint64_t timeout) {
  uint64_t started_at;
  gt_guest* guest = stall.reported = find_longest_running(now, &started_at);
  if (!guest)
    return;
  guest->atomic.stall_due = gt_saturating_add(now, timeout);
  gt_frame* frame = gt_frame_new(GT_FRAME_STALL, 0);
  if (!frame)
    return;
  frame->header.detail = gt_saturating_sub(uv_hrtime(), started_at) / GT_US;
  gt_guest_notify_host(guest, frame);
}

static void forget_report(void) {
  if (stall.reported)
    gt_guest_release(stall.reported);
  stall.reported = NULL;
}

static void set_added(unsigned count) {
  if (stall.added != count)
    gt_scheduler_set_extra_carriers(count);
  stall.added = count;
}

void gt_stall_check(uint64_t now) {
  GT_ASSERT(gt_watchdog_is_current());
  if (!enabled && !stall.added && !stall.reported)
    return;
  gt_stall_policy current = gt_stall_read_policy();
  gt_scheduler_stats pool;
  gt_scheduler_read(&pool);

  if (!current.timeout || !pool.starved || pool.progress != stall.progress) {
    stall.since = now;
    stall.progress = pool.progress;
    forget_report();
    if (!current.timeout || pool.carriers < pool.slots + GT_SPARE_CARRIERS)
      set_added(0);
    return;
  }
  if (now - stall.since < current.timeout)
    return;

  if (stall.added < current.extra_carriers) {
    set_added(stall.added + 1);
    stall.since = now;
  } else if (!stall.reported) {
    report(now, current.timeout);
  } else if (stall.reported->atomic.stop ||
             now >= stall.reported->atomic.stall_due) {
    if (current.terminates)
      gt_guest_stop(stall.reported, GT_STOP_STALLED);
    // If it is left running, the next report is of some other guest.
    stall.reported->atomic.stall_due =
        gt_saturating_add(now, current.timeout * 2);
    forget_report();
    stall.since = now;
  }
}
