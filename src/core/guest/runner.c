#include "core/guest/runner.h"

#include "core/guest/guest.h"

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
