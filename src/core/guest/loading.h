// A guest's runtime is loaded piece by piece, in whichever task first needs it.
// That time is no more the guest's than making its isolate was, so it counts
// against no CPU limit. A guest can make a load fail and start again, or run
// its own code in one, so each is excused only so much. Only in a task.
#ifndef GT_CORE_GUEST_LOADING_H_
#define GT_CORE_GUEST_LOADING_H_

#include "core/guest/guest.h"

#define GT_MAX_EXCUSED (25 * GT_MS)

// False within another load, or with nothing left to excuse. If true,
// gt_loading_end() must follow in the same task.
bool gt_loading_begin(gt_guest* guest);
void gt_loading_end(gt_guest* guest);

#endif  // GT_CORE_GUEST_LOADING_H_
