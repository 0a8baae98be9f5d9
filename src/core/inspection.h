// What the watchdog does about one running task.
#ifndef GT_CORE_INSPECTION_H_
#define GT_CORE_INSPECTION_H_

#include "core/base.h"

// Returns the earliest time at which the task could reach a CPU limit.
uint64_t gt_inspect(gt_carrier* carrier, uint64_t now, uint64_t grace_period);

#endif  // GT_CORE_INSPECTION_H_
