// A thread's stay in one isolate: building it, running its tasks, tearing down
// its guests, disposing of it.
#ifndef GT_CORE_GUEST_TURN_H_
#define GT_CORE_GUEST_TURN_H_

#include "core/guest/runner.h"

// For gt_scheduler_init().
extern const gt_carrier_methods gt_turn_methods;

// At exit, when every carrier may be busy: disposes of an isolate on this
// thread, unless another has it.
void gt_turn_dispose_here(gt_isolate* isolate);

#endif  // GT_CORE_GUEST_TURN_H_
