// The one thread that watches the others. It rings alarms, and while any
// carrier is at work it makes a round every millisecond: limits, slices, stops
// that are not obeyed, stalls. Otherwise it sleeps until the next alarm.
#ifndef GT_CORE_MONITOR_WATCHDOG_H_
#define GT_CORE_MONITOR_WATCHDOG_H_

#include "core/util/base.h"

bool gt_watchdog_start(void);

void gt_watchdog_set_timeouts(uint64_t grace_period, uint64_t abort_timeout);
void gt_watchdog_read_timeouts(uint64_t* grace_period, uint64_t* abort_timeout);

// Called after each round, with no lock held. After the last, no carrier is at
// work until rounds begin again.
typedef void (*gt_round_observer)(uint64_t now, bool is_last);
void gt_watchdog_observe(gt_round_observer observer);

#endif  // GT_CORE_MONITOR_WATCHDOG_H_
