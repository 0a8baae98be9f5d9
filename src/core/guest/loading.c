#include "core/guest/loading.h"

bool gt_loading_begin(gt_guest* guest) {
  gt_runner* self = gt_runner_current();
  GT_ASSERT(gt_isolate_is_mine(guest->isolate) && self->task.isolate);
  if (self->task.excusable || guest->own.excused == GT_MAX_EXCUSED)
    return false;
  uint64_t cpu = gt_carrier_exact_cpu(&self->carrier, uv_hrtime());
  gt_lock_take(&self->lock);
  self->task.loading_since = cpu;
  self->task.excusable = GT_MAX_EXCUSED - guest->own.excused;
  gt_lock_release(&self->lock);
  return true;
}

void gt_loading_end(gt_guest* guest) {
  gt_runner* self = gt_runner_current();
  gt_task_view* task = &self->task;
  GT_ASSERT(gt_isolate_is_mine(guest->isolate) && task->excusable);
  uint64_t used = gt_min(
      gt_carrier_exact_cpu(&self->carrier, uv_hrtime()) - task->loading_since,
      task->excusable);
  guest->own.excused += used;
  gt_lock_take(&self->lock);
  task->excused += used;
  task->excusable = 0;
  gt_lock_release(&self->lock);
}
