#include "core/monitor/abandon.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/guest/guest.h"
#include "core/guest/registry.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"

// For an isolate that was never measured: the least that any isolate takes.
static const size_t kSmallestLeak = GT_MB;
// Holds the system's frame for a signal, and those that led to the trap.
static const size_t kTrapFramesSize = 24 * (size_t)1024;

// Announces each guest in turn; they are all stopped, and none is torn down
// while the isolate's owner is stuck.
static void announce_guests(gt_isolate* isolate) {
  for (;;) {
    gt_guest* guest = NULL;
    gt_lock_take(&isolate->lock);
    GT_LIST_EACH (node, &isolate->guests) {
      gt_guest* member = GT_CONTAINER_OF(node, gt_guest, locked.in_isolate);
      if (!guest && !member->locked.announced)
        guest = gt_guest_retain(member);
    }
    gt_lock_release(&isolate->lock);
    if (!guest)
      return;
    gt_guest_stop(guest, GT_STOP_CRASHED);
    gt_guest_announce_exit(guest, true);
    gt_guest_release(guest);
  }
}

// The carrier has been marked, so this runs once for it.
static void write_off(gt_runner* runner, gt_isolate* isolate) {
  GT_ASSERT(gt_holds_no_lock());
  gt_scheduler_write_off(&runner->carrier);
  gt_registry_count_abandoned(1, runner->leaked_bytes);
  runner->written_off = true;
  isolate->broken = true;
  // The isolate can neither collect nor be ended, so it leaves the total.
  // guest/capacity.c bounds leaked memory instead.
  gt_account_close(&isolate->account.account);
  announce_guests(isolate);
}

// Under the runner's lock.
static void mark(gt_runner* runner, gt_isolate* isolate) {
  GT_ASSERT(gt_holds(&runner->lock) && !runner->abandoned);
  runner->abandoned = true;
  runner->leaked_bytes =
      gt_max(gt_max(gt_memory_used(isolate->memory), kSmallestLeak),
             runner->task.isolate ? runner->task.growth : 0);
  gt_guest* guest = runner->task.guest;
  if (guest)
    guest->atomic.cpu_when_abandoned = gt_runner_read_guest_cpu(runner);
}

void gt_abandon_task(gt_runner* runner,
                     uint64_t generation,
                     gt_stop_reason reason) {
  GT_ASSERT(gt_watchdog_is_current());
  gt_lock_take(&runner->lock);
  gt_task_view* task = &runner->task;
  gt_isolate* isolate = task->isolate;
  if (!isolate || task->generation != generation || runner->abandoned) {
    gt_lock_release(&runner->lock);
    return;
  }
  gt_isolate_retain(isolate);
  gt_guest* guest = task->guest ? gt_guest_retain(task->guest) : NULL;
  mark(runner, isolate);
  gt_runner_terminate(runner);
  if (!gt_os_start_throttle(&runner->carrier.thread))
    gt_os_thread_demote(&runner->carrier.thread);
  gt_lock_release(&runner->lock);

  if (guest) {
    gt_guest_stop(guest, reason);
    gt_guest_release(guest);
  }
  write_off(runner, isolate);
  gt_isolate_release(isolate);
}

void gt_abandon_this_thread(gt_stop_reason reason) {
  gt_runner* self = gt_runner_current();
  if (!self || !self->isolate)
    return;
  gt_isolate* isolate = self->isolate;

  gt_lock_take(&self->lock);
  bool is_first = !self->abandoned;
  if (is_first)
    mark(self, isolate);
  // It is stopped for good, so there is nothing left to watch.
  self->task.isolate = NULL;
  self->task.guest = NULL;
  gt_lock_release(&self->lock);

  if (is_first) {
    gt_isolate_stop_guests(isolate, reason);
    write_off(self, isolate);
  }
  if (self->builds_warm_isolate)
    isolate->on_built(isolate, false);
  for (;;) {
    gt_os_end_throttle();
    uv_sleep(3600 * 1000);
  }
}

// A trap is the thread's own doing, inside the engine, so it holds none of the
// core's locks and may take them.
static void on_trap(void) {
  gt_runner* self = gt_runner_current();
  if (!self || !self->task.isolate)
    return;
  gt_bytes stack = {
      gt_min(gt_saturating_sub(self->carrier.stack_top, (uintptr_t)&self),
             kTrapFramesSize),
      (const uint8_t*)&self};
  gt_abandon_this_thread(gt_engine_trap_is_for_memory(stack)
                             ? GT_STOP_OUT_OF_MEMORY
                             : GT_STOP_CRASHED);
}

void gt_abandon_init(void) {
  gt_os_catch_traps(on_trap);
}

uint64_t gt_abandon_check_abort(uint64_t now, uint64_t timeout) {
  uint64_t next = GT_NEVER;
  if (timeout == GT_NEVER)
    return next;
  GT_EACH_AWAKE_RUNNER (runner) {
    gt_lock_take(&runner->lock);
    if (runner->abandoned && runner->task.isolate)
      next =
          gt_min(next, gt_saturating_add(runner->task.stopping_since, timeout));
    gt_lock_release(&runner->lock);
  }
  if (next > now)
    return next;
  (void)fputs("green-threads: a guest did not stop within abortTimeoutMs\n",
              stderr);
  abort();
}
