// Passes one frame to a thread that spins for it, by one cache line, where the
// queue behind the handoff and that queue's lock would take half a dozen.
//
// The reader opens it under that lock, and only while the queue is empty.
// Whoever adds to the queue, or reads it, first shuts the handoff under the
// lock and queues what that held. So frames keep their order. Zeroed memory is
// shut.
#ifndef GT_CORE_MESSAGE_HANDOFF_H_
#define GT_CORE_MESSAGE_HANDOFF_H_

#include "core/message/frame.h"

typedef struct {
  gt_cache_gap before;
  GT_ATOMIC(gt_frame*) content;
  gt_cache_gap after;
  bool was_opened;  // Under the lock.
} gt_handoff;

// ---- Under the lock.

void gt_handoff_open(gt_handoff* handoff);
// Gives the frame that it held, if any.
gt_frame* gt_handoff_shut(gt_handoff* handoff);

// ---- Without it.

// Takes the frame if the handoff is open and empty.
bool gt_handoff_put(gt_handoff* handoff, gt_frame* frame);
// For the reader's spin: whether it has been filled, or shut.
bool gt_handoff_has_news(gt_handoff* handoff);

#endif  // GT_CORE_MESSAGE_HANDOFF_H_
