#include "core/guest/runner.h"

#include "core/guest/guest.h"

// A pause is metered as a load with no limit. A load that is in progress goes
// on afterwards from where it was.
gt_meter_pause gt_runner_pause_meter(gt_runner* self) {
  gt_task_view* task = &self->task;
  gt_meter_pause pause = {gt_carrier_exact_cpu(&self->carrier, uv_hrtime()),
                          task->excused, task->loading_since, task->excusable};
  uint64_t loaded = gt_min(gt_saturating_sub(pause.began, pause.loading_since),
                           pause.excusable);
  gt_lock_take(&self->lock);
  task->loading_since = pause.began - loaded;
  task->excusable = GT_NEVER;
  gt_lock_release(&self->lock);
  return pause;
}

void gt_runner_resume_meter(gt_runner* self, gt_meter_pause pause) {
  gt_task_view* task = &self->task;
  uint64_t used =
      gt_carrier_exact_cpu(&self->carrier, uv_hrtime()) - pause.began;
  gt_lock_take(&self->lock);
  task->excused = pause.excused + used;
  task->loading_since = pause.loading_since + used;
  task->excusable = pause.excusable;
  gt_lock_release(&self->lock);
}

uint64_t gt_runner_read_meter(const gt_runner* runner) {
  GT_ASSERT(gt_holds(&runner->lock) && runner->task.isolate);
  return gt_metered_cpu(&runner->task,
                        gt_os_thread_cpu_time(&runner->carrier.thread));
}

uint64_t gt_runner_read_guest_cpu(const gt_runner* runner) {
  return runner->task.guest->atomic.cpu_used +
         gt_saturating_sub(gt_runner_read_meter(runner),
                           runner->task.started_cpu);
}

void gt_runner_interrupt(gt_runner* runner) {
  GT_ASSERT(gt_holds(&runner->lock) && runner->task.isolate);
  uint64_t cpu = gt_max(gt_os_thread_cpu_time(&runner->carrier.thread), 1);
  uint64_t first = runner->carrier.interrupt_sent_cpu;
  // The engine may lose a request, so it is repeated. It may also queue them
  // all while a built-in runs, so each wait is twice the last.
  if (first && cpu < runner->next_interrupt_cpu)
    return;
  if (!first)
    runner->carrier.interrupt_sent_cpu = first = cpu;
  runner->next_interrupt_cpu = cpu + gt_max(cpu - first, 2 * GT_MS);
  gt_engine_interrupt(runner->task.engine);
}

static bool termination_should_wait(const gt_runner* runner) {
  const gt_guest* guest = runner->task.guest;
  return guest && guest->atomic.starts_async_modules &&
         !runner->task.is_past_waiting && !runner->abandoned &&
         guest->atomic.stop != GT_STOP_OUT_OF_MEMORY;
}

void gt_runner_terminate(gt_runner* runner) {
  GT_ASSERT(gt_holds(&runner->lock) && runner->task.isolate);
  runner->task.terminated = true;
  if (!termination_should_wait(runner))
    gt_engine_terminate(runner->task.engine);
  // Not from inside an interrupt: the next one would come before any code had
  // run.
  else if (runner != gt_runner_current())
    gt_runner_interrupt(runner);
}
