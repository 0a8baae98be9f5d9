// The transport to a guest in a helper process. Its endpoint stays here, so its
// ports and channels are arbitrated where all others are.
//
// A frame that needs the endpoint at delivery is kept here, and the helper gets
// a ticket to trade for it then. So a port's messages move with the port, and a
// value goes back to its channel if the guest dies first.
#ifndef GT_CORE_PROCESS_REMOTE_TRANSPORT_H_
#define GT_CORE_PROCESS_REMOTE_TRANSPORT_H_

#include "core/process/helper.h"

// From the host's thread. GT_CLOSED if the helper has ended.
gt_status gt_remote_transport_connect(gt_link* link,
                                      gt_helper* helper,
                                      gt_memory_limits memory,
                                      gt_cpu_limits cpu);

// ---- For the helper's thread.

// Takes the frame. False if the helper must be killed.
bool gt_remote_handle(gt_helper*, const gt_envelope* envelope, gt_frame* frame);
// When the helper will have ignored a stop for too long.
uint64_t gt_remote_stop_deadline(gt_helper* helper);
// The helper has gone. `reason` is for the guest that is most likely at fault.
void gt_remote_end_all(gt_helper* helper, gt_stop_reason reason);

#endif  // GT_CORE_PROCESS_REMOTE_TRANSPORT_H_
