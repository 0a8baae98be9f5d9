// What the watchdog does about one running task.
#ifndef GT_CORE_MONITOR_TASK_CHECK_H_
#define GT_CORE_MONITOR_TASK_CHECK_H_

#include "core/guest/runner.h"

// Returns the earliest time at which the task could reach a CPU limit.
// `running` is the running time, on which the grace period passes.
uint64_t gt_check_task(gt_runner* runner,
                       uint64_t now,
                       uint64_t running,
                       uint64_t grace_period);

// For a process that cannot read /proc. The watchdog asks for each reading,
// with no lock held, and any thread may bring it later.
typedef void (*gt_footprint_request)(int64_t thread, uint64_t generation);
void gt_check_footprints_through(gt_footprint_request request);
void gt_check_take_footprint(int64_t thread,
                             uint64_t generation,
                             const gt_os_footprint* footprint);

#endif  // GT_CORE_MONITOR_TASK_CHECK_H_
