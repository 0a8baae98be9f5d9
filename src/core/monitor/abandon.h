// The second line of defence: giving up on an isolate that cannot be stopped.
// Its guests exit at once, and a new carrier takes the slot. The isolate leaks,
// unless its thread comes back after all.
#ifndef GT_CORE_MONITOR_ABANDON_H_
#define GT_CORE_MONITOR_ABANDON_H_

#include "core/guest/runner.h"

// Takes V8's traps on carriers as the end of the guest that runs there.
void gt_abandon_init(void);

// For the watchdog. Does nothing if that task has ended.
void gt_abandon_task(gt_runner* runner,
                     uint64_t generation,
                     gt_stop_reason reason);

// The engine cannot go on. Never returns on a carrier that is in an isolate;
// does nothing on other threads.
void gt_abandon_this_thread(gt_stop_reason reason);

// Aborts the process if an abandoned thread has run for longer than `timeout`.
// Returns when to check again. Both that and `now` are running times.
uint64_t gt_abandon_check_abort(uint64_t now, uint64_t timeout);

#endif  // GT_CORE_MONITOR_ABANDON_H_
