// The one thread that watches the others. It rings alarms, and while any
// carrier is at work it makes a round every millisecond: limits, slices, stops
// that are not obeyed, stalls. Otherwise it sleeps until the next alarm.
#ifndef GT_CORE_MONITOR_WATCHDOG_H_
#define GT_CORE_MONITOR_WATCHDOG_H_

#include "core/util/base.h"

bool gt_watchdog_start(void);

void gt_watchdog_set_timeouts(uint64_t grace_period, uint64_t abort_timeout);

#endif  // GT_CORE_MONITOR_WATCHDOG_H_
