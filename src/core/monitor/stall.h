// What to do when work has waited and no carrier can be had for it: first add
// carriers, then report the oldest task's guest to its host, then end it. A
// policy also bounds the spare carriers, or there would always be another to be
// had.
#ifndef GT_CORE_MONITOR_STALL_H_
#define GT_CORE_MONITOR_STALL_H_

#include "core/util/base.h"

typedef struct {
  uint64_t timeout;  // 0 turns the policy off.
  unsigned extra_carriers;
  bool terminates;  // The fallback, for a report that nobody acts on.
} gt_stall_policy;

bool gt_stall_init(void);
void gt_stall_set_policy(gt_stall_policy policy);
gt_stall_policy gt_stall_read_policy(void);

// For the watchdog, on each round. `now` is the running time.
void gt_stall_check(uint64_t now);

#endif  // GT_CORE_MONITOR_STALL_H_
