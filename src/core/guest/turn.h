// A thread's stay in one isolate: building it, running its tasks, tearing down
// its guests, disposing of it.
#ifndef GT_CORE_GUEST_TURN_H_
#define GT_CORE_GUEST_TURN_H_

#include "core/util/base.h"

// Takes a reference, which came with a lane's entry if `from_lane`. Does
// nothing if another thread has the isolate.
void gt_turn_run(gt_carrier* self, gt_isolate* isolate, bool from_lane);

// At exit, when every carrier may be busy: disposes of an isolate on this
// thread, unless another has it.
void gt_turn_dispose_here(gt_isolate* isolate);

#endif  // GT_CORE_GUEST_TURN_H_
