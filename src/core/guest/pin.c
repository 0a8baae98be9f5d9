#include "core/guest/pin.h"

#include "core/guest/probe.h"
#include "core/guest/task.h"
#include "core/sched/scheduler.h"

static const uint64_t kTendingInterval = 500 * GT_MS;

static atomic_uint pinned;

gt_status gt_pin_take(gt_isolate* isolate) {
  GT_ASSERT(gt_isolate_is_mine(isolate));
  // The pool has only one carrier for hurried work.
  if (!isolate->pins && isolate->runner->carrier.assigned)
    return GT_CAPACITY;
  if (!isolate->pins && pinned++ >= GT_MAX_PINNED) {
    pinned--;
    return GT_TOO_MANY;
  }
  if (!isolate->pins++)
    isolate->tend_due = uv_hrtime() + kTendingInterval;
  return GT_OK;
}

void gt_pin_release(gt_isolate* isolate) {
  GT_ASSERT(gt_isolate_is_mine(isolate) && isolate->pins);
  if (--isolate->pins)
    return;
  pinned--;
  isolate->was_traced = false;
}

bool gt_pin_trace_task(const gt_guest* guest) {
  gt_runner* self = gt_runner_current();
  if (self->task.guest != guest)
    return false;
  gt_lock_take(&self->lock);
  self->task.is_traced = self->task.sampled = true;
  gt_lock_release(&self->lock);
  guest->isolate->was_traced = true;
  return true;
}

void gt_pin_tend(gt_runner* self) {
  gt_isolate* isolate = self->isolate;
  if (isolate->pins && self->task.isolate && self->task.is_traced)
    gt_probe_run_quietly(self, gt_engine_trace);
  if (!isolate->pins || uv_hrtime() < isolate->tend_due)
    return;
  if (self->task.isolate)
    gt_probe_run_quietly(self, gt_engine_tend);
  else
    gt_engine_tend(isolate->engine);
  isolate->tend_due = uv_hrtime() + kTendingInterval;
}

bool gt_pin_stay(gt_runner* self) {
  gt_isolate* isolate = self->isolate;
  gt_pin_tend(self);
  if (isolate->was_traced) {
    isolate->was_traced = false;
    gt_task_collect(self);
  }
  if (!isolate->pins || self->abandoned)
    return false;
  gt_engine_set_idle(isolate->engine, true);
  gt_lock_take(&isolate->lock);
  bool has_users = isolate->users != 0;
  bool rests = isolate->carrier_rests = !gt_isolate_has_work(isolate);
  self->carrier.called = false;
  gt_lock_release(&isolate->lock);
  if (rests) {
    gt_scheduler_rest(&self->carrier);
    gt_lock_take(&isolate->lock);
    isolate->carrier_rests = false;
    gt_lock_release(&isolate->lock);
  } else if (has_users) {
    // It takes its turn with others as one long task would.
    gt_scheduler_yield(&self->carrier);
  }
  gt_engine_set_idle(isolate->engine, false);
  return has_users;
}
