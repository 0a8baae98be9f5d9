// A queued value may carry the channel or port that it waits in, or one that
// leads back to it. Reference counts never free such a cycle, and once its
// maker has gone no quota bounds it. This finds them.
//
// From any thread. Its lock is a leaf, and only frames that carry a port or a
// channel take it.
#ifndef GT_CORE_MESSAGE_CYCLES_H_
#define GT_CORE_MESSAGE_CYCLES_H_

#include "core/message/frame.h"

bool gt_cycles_init(void);

// Under the holder's lock, as a frame enters and leaves its queue. Each returns
// the frame, which may be NULL for the second.
gt_frame* gt_cycles_enter(gt_resource* holder, gt_frame* frame);
gt_frame* gt_cycles_leave(gt_frame* frame);

// Under the holder's lock: moves all of its queue to `out`, to be freed.
void gt_cycles_leave_all(gt_frame_queue* queue, gt_frame_queue* out);

// Empties every holder that nobody can reach. The caller holds no lock.
void gt_cycles_collect(void);

#endif  // GT_CORE_MESSAGE_CYCLES_H_
