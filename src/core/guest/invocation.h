// A call from the host and all that continues from it. One is *open* until it
// is answered or cancelled.
//
// Its *work* is what will wake its code: timers, calls to the host and waits on
// channels. The record is kept while it has any, and the host is told of work
// that outlasts the call, so that it keeps the call's async context as long.
// A promise may wake its code later still, so one that has a budget or was
// cancelled is then kept among the last few hundred.
//
// Only the isolate's owner calls these.
#ifndef GT_CORE_GUEST_INVOCATION_H_
#define GT_CORE_GUEST_INVOCATION_H_

#include "core/guest/guest.h"

typedef struct {
  uint64_t id;
  uint64_t budget;  // GT_NEVER for no limit.
  uint64_t cpu_left;
  uint64_t cpu_used;
  uint64_t cpu_reported;  // As the host last heard it.
  uint64_t
      budget_task;  // Once it is answered, the task that `cpu_left` is for.
  // If it was open when microtasks were lost: the running time since which it
  // has had no work. Otherwise 0.
  uint64_t idle_since;
  size_t refs;
  size_t work;     // Each piece holds a reference.
  uint32_t flags;  // Of its call.
  gt_stop_reason cancelled;
  unsigned dormant_ticks;  // timer.c's.
  bool open;
  bool answered;
  bool awaits_old_promise;
  bool host_knows_of_work;
  gt_list timers;
  gt_list in_past;
  gt_list in_spent;
} gt_invocation;

static inline bool gt_invocation_is_metered(const gt_invocation* invocation) {
  return invocation && invocation->open &&
         (invocation->flags & GT_FLAG_METERED);
}

gt_invocation* gt_invocation_find(gt_guest* guest, uint64_t id);
gt_invocation* gt_invocation_retain(gt_invocation* invocation);
void gt_invocation_release(gt_guest* guest, gt_invocation* invocation);
// Makes it the newest of those that are kept, if it has limits.
void gt_invocation_remember(gt_guest* guest, gt_invocation* invocation);
bool gt_invocation_is_cancelled(gt_guest* guest, uint64_t id);

// Gives the record, or NULL if the id is that of no call.
gt_invocation* gt_invocation_add_work(gt_guest* guest, uint64_t id);
// Before the task that the work wakes. The record may be NULL.
void gt_invocation_finish_work(gt_guest* guest, gt_invocation* invocation);
// It awaits a promise that was pending when some call was cancelled.
void gt_invocation_note_old_promise(gt_guest* guest, gt_invocation* invocation);
// Whether an open call with no work may be waiting for a cancelled one's. What
// those up to `last_open` await is unknown: they were open at the cancellation.
bool gt_invocations_may_wait(const gt_guest* guest, uint64_t last_open);

// What is left of its budget. After its answer, each task has that afresh.
uint64_t gt_invocation_cpu_left(const gt_guest* guest,
                                gt_invocation* invocation);
void gt_invocation_charge(gt_guest* guest,
                          gt_invocation* invocation,
                          uint64_t used);

// Before a call is delivered. Flags it if it was cancelled in the mailbox.
bool gt_invocation_open(gt_guest* guest, gt_frame* call);
// After its result was sent.
void gt_invocation_answer(gt_guest* guest, gt_invocation* invocation);
// Ends it, and tells both sides. `where` may be NULL.
void gt_invocation_cancel(gt_guest* guest,
                          gt_invocation* invocation,
                          gt_stop_reason reason,
                          const char* where);

// Carries out the cancellations that the host has asked for.
void gt_invocations_take_cancels(gt_guest* guest);
// After the microtask queue was discarded. V8 cannot say whose continuations
// were in it, so every open call goes on, in doubt. The guest is told.
void gt_invocations_doubt(gt_guest* guest);
// Cancels it if it is open, and has no work that could wake it.
void gt_invocation_cancel_if_orphaned(gt_guest* guest, uint64_t id);
// Cancels those in doubt that have had no work for `patience`, or only
// intervals for `longest`. Gives whether any is left.
bool gt_invocations_interrupt_idle(gt_guest* guest,
                                   uint64_t patience,
                                   uint64_t longest);
// After each task: tells the host which calls have no work left.
void gt_invocations_end_task(gt_guest* guest);
void gt_invocations_free(gt_guest* guest);

#endif  // GT_CORE_GUEST_INVOCATION_H_
