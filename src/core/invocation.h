// A call from the host and all that continues from it. One is *open* until it
// is answered or cancelled. Code may go on under its name after that, so one
// with limits is kept while it has timers or awaits a frame, and then among the
// last few hundred.
// Only the isolate's owner calls these.
#ifndef GT_CORE_INVOCATION_H_
#define GT_CORE_INVOCATION_H_

#include "core/guest.h"

typedef struct {
  uint64_t id;
  uint64_t cpu_left;  // GT_NEVER for no limit.
  size_t refs;
  size_t frames_due;  // Each holds a reference.
  uint32_t flags;     // Of its call.
  bool open;
  bool limited;
  bool cancelled;
  gt_list timers;
  gt_list in_past;
} gt_invocation;

gt_invocation* gt_invocation_find(gt_guest* guest, uint64_t id);
gt_invocation* gt_invocation_retain(gt_invocation* invocation);
void gt_invocation_release(gt_guest* guest, gt_invocation* invocation);
// Makes it the newest of those that are kept.
void gt_invocation_remember(gt_guest* guest, gt_invocation* invocation);
// Keeps one with limits until a frame that will wake its code has arrived.
void gt_invocation_expect_frame(gt_guest* guest, uint64_t id);
void gt_invocation_receive_frame(gt_guest* guest, uint64_t id);
bool gt_invocation_is_cancelled(gt_guest* guest, uint64_t id);

// Before a call is delivered. Flags it if it was cancelled in the mailbox.
bool gt_invocation_open(gt_guest* guest, gt_frame* call);
void gt_invocation_close(gt_guest* guest, gt_invocation* invocation);

// Ends it, and tells both sides. `where` may be NULL.
void gt_invocation_cancel(gt_guest* guest,
                          gt_invocation* invocation,
                          gt_stop_reason reason,
                          const char* where);
// Carries out the cancellations that the host has asked for.
void gt_invocations_take_cancels(gt_guest* guest);
// After the microtask queue was discarded: no open invocation can be trusted
// to finish.
void gt_invocations_interrupt(gt_guest* guest);
void gt_invocations_free(gt_guest* guest);

#endif  // GT_CORE_INVOCATION_H_
