// Bounded many-to-many queues, first come first served. From any thread.
//
// Every operation is a select of one or more cases, called a *wait*. It locks
// all its channels, in address order, and either completes a case or queues
// them all. A queued wait is *claimed* once, by whoever completes or withdraws
// it; the claimer then unlinks it, answers it and frees it, holding no lock.
#ifndef GT_CORE_MESSAGE_CHANNEL_H_
#define GT_CORE_MESSAGE_CHANNEL_H_

#include "core/message/endpoint.h"

gt_status gt_channel_new(gt_endpoint*, uint64_t handle, uint64_t capacity);
gt_status gt_channel_close(gt_endpoint* endpoint, uint64_t handle);

// Adds a case to the wait that the frame names, and begins that wait unless
// more cases follow. Takes the frame if it succeeds.
gt_status gt_channel_select(gt_endpoint*, gt_frame* frame, gt_frame** reply);

// A wait that is withdrawn is answered with GT_FLAG_CANCELLED.
void gt_channel_withdraw(gt_endpoint* endpoint, uint64_t id);
void gt_channel_withdraw_invocation(gt_endpoint* endpoint, uint64_t invocation);
void gt_channel_withdraw_all(gt_endpoint* endpoint);

// Takes a value that was taken but not delivered, and puts it back in front.
void gt_channel_give_back(gt_frame* value);
// The same, and gives the answer that its wait gets instead. May be NULL.
gt_frame* gt_channel_refuse(gt_frame* value);

#endif  // GT_CORE_MESSAGE_CHANNEL_H_
