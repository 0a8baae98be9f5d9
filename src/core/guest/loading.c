#include "core/guest/loading.h"

bool gt_loading_begin(gt_guest* guest) {
  gt_carrier* self = gt_carrier_current();
  if (self->task.excusable || guest->excused == GT_MAX_EXCUSED)
    return false;
  uint64_t cpu = gt_carrier_exact_cpu(self, uv_hrtime());
  uv_mutex_lock(&self->lock);
  self->task.loading_since = cpu;
  self->task.excusable = GT_MAX_EXCUSED - guest->excused;
  uv_mutex_unlock(&self->lock);
  return true;
}

void gt_loading_end(gt_guest* guest) {
  gt_carrier* self = gt_carrier_current();
  gt_task_view* task = &self->task;
  uint64_t used =
      gt_min(gt_carrier_exact_cpu(self, uv_hrtime()) - task->loading_since,
             task->excusable);
  guest->excused += used;
  uv_mutex_lock(&self->lock);
  task->excused += used;
  task->excusable = 0;
  uv_mutex_unlock(&self->lock);
}
