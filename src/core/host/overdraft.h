// Which of a guest's notices may pass its quota. A notice says that something
// is over, and so must not be lost. But the guest's runtime may be anyone's
// code, so its word that a frame is such a notice counts only as often as there
// was something to end. Results are checked where their calls are known, in
// guest/task.c.
#ifndef GT_CORE_HOST_OVERDRAFT_H_
#define GT_CORE_HOST_OVERDRAFT_H_

#include "core/message/frame.h"

// Starts zeroed.
typedef struct {
  GT_ATOMIC(size_t) releases;  // At least one for each stub that was sent.
  size_t aborts;               // At least one for each signal that is followed.
  bool has_had_uncaught;
} gt_overdraft;

// For the host's thread, before the frame is posted.
void gt_overdraft_note_to_guest(gt_overdraft* self, const gt_frame* frame);

// ---- For the thread that passes on the guest's frames.

// Sets the flags that say whether the frame may pass `quota`.
void gt_overdraft_judge(const gt_overdraft* self,
                        gt_frame* frame,
                        const gt_quota* quota);
// Once the frame has been charged.
void gt_overdraft_note_from_guest(gt_overdraft* self, const gt_frame* frame);

#endif  // GT_CORE_HOST_OVERDRAFT_H_
