// The graceful end that a host asks for. The guest finishes what it was given
// before then, takes on nothing new, and ends once it is idle. Only the
// isolate's owner calls these.
#ifndef GT_CORE_GUEST_CLOSING_H_
#define GT_CORE_GUEST_CLOSING_H_

#include "core/guest/guest.h"

void gt_closing_begin(gt_guest* guest, const gt_frame* order);
// Before a take from a channel is sent, which it may flag. GT_CLOSING if that
// could start a job which there is no time left to finish.
gt_status gt_closing_check_take(gt_guest* guest, gt_frame* take);
// Whether it is closing, and the core knows of nothing that it waits for.
bool gt_closing_is_due(gt_guest* guest);

#endif  // GT_CORE_GUEST_CLOSING_H_
