// One broadcast name of one host. Holding its handle is the right to join it;
// each member is a port. From any thread.
#ifndef GT_CORE_MESSAGE_TOPIC_H_
#define GT_CORE_MESSAGE_TOPIC_H_

#include "core/message/port.h"

gt_status gt_topic_new(gt_endpoint* endpoint, uint64_t handle);
gt_status gt_topic_join(gt_endpoint* endpoint, uint64_t topic, uint64_t member);
void gt_topic_leave(gt_port* member);

// Gives every other member a copy, or none of them. Takes the frame if it
// succeeds.
gt_status gt_topic_post(gt_endpoint* endpoint, gt_port* from, gt_frame* frame);

#endif  // GT_CORE_MESSAGE_TOPIC_H_
