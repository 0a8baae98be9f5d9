// A few bytes of V8's clone format can make its reader allocate far more: an
// empty array of length 3e7 takes 240 MB. Or they can keep the host busy for
// ever once they are read: forty nested pairs of one array print as 2 ** 40
// items. This finds such values beforehand. What grows in step with the bytes
// is not counted, since their number is limited already. Any thread.
#ifndef GT_CORE_MESSAGE_CLONE_WEIGHT_H_
#define GT_CORE_MESSAGE_CLONE_WEIGHT_H_

#include "core/message/frame.h"

// For a thread that weighs. The scan recurses, and the deepest clone takes 2 MB
// in an optimised build.
#define GT_CLONE_STACK_SIZE (8 * GT_MB)

// Adds to the frame's weight, and says whether it may be read. GT_BAD_FRAME for
// a clone that is malformed or nested too deeply. GT_EXPANDS for one that
// expands too far for a sender with that `max_queued`, and GT_COSTLY for one
// too slow to read; SIZE_MAX allows any. The same frame gets the same answer in
// a helper and in its host.
gt_status gt_clone_weigh(gt_frame* frame, size_t max_queued);
// For a clone that its own sender will read. GT_QUEUE_FULL if it is over
// `limit`.
gt_status gt_clone_weigh_echo(gt_frame* frame, size_t limit);

// Whether the frame, which so far holds one clone that V8 has written, has an
// error in it. V8's serializer asks nobody about errors.
bool gt_clone_holds_error(const gt_frame* frame);

#endif  // GT_CORE_MESSAGE_CLONE_WEIGHT_H_
