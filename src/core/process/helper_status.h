// In a helper process: tells the host how the process as a whole stands, in a
// gt_wire_status. Every helper does so when its work has run out.
#ifndef GT_CORE_PROCESS_HELPER_STATUS_H_
#define GT_CORE_PROCESS_HELPER_STATUS_H_

#include "core/process/stream.h"

bool gt_helper_status_init(gt_stream* stream);
// From now on, also while there is work.
void gt_helper_status_send_often(void);
// After each message from the host has been acted on.
void gt_helper_status_count(gt_wire_op op);
// If it has changed. From any thread that holds no lock.
void gt_helper_status_send(void);

#endif  // GT_CORE_PROCESS_HELPER_STATUS_H_
