// A guest's timers. A due timer is a frame in the mailbox, so it waits for no
// particular carrier. Only the isolate's owner calls these.
//
// A cancelled call's timer may be all that could settle a promise which other
// calls share. So it lies *dormant*: it keeps nothing waiting, and fires only
// while some open call may be waiting for it (invocation.h).
#ifndef GT_CORE_GUEST_TIMER_H_
#define GT_CORE_GUEST_TIMER_H_

#include "core/guest/guest.h"

#define GT_MAX_TIMERS 200000

gt_status gt_timer_start(gt_guest* guest,
                         uint64_t delay,
                         gt_timer_kind kind,
                         uint64_t invocation,
                         uint64_t* id);
void gt_timer_clear(gt_guest* guest, uint64_t id);
// Before a timer's frame is delivered: rearms or forgets the timer. False if it
// has been cleared since it came due, or stays dormant.
bool gt_timer_begin_tick(gt_guest* guest, gt_frame* frame);

// For the list of an invocation that has just been cancelled.
void gt_timers_cancel(gt_list* timers);
// In the list of an invocation.
size_t gt_timers_count_intervals(const gt_list* timers);
// After each task: fires the overdue dormant ones, if a call now waits.
void gt_timers_end_task(gt_guest* guest);
// Whether it has timers, and all were set with no delay and run once.
bool gt_timers_are_all_immediate(const gt_guest* guest);
void gt_timers_free(gt_guest* guest);
// Across the process, but for dormant ones. From any thread.
size_t gt_timers_total(void);

#endif  // GT_CORE_GUEST_TIMER_H_
