// A guest's timers. A due timer is a frame in the mailbox, so it waits for no
// particular carrier. Only the isolate's owner calls these.
#ifndef GT_CORE_TIMER_H_
#define GT_CORE_TIMER_H_

#include "core/guest.h"

#define GT_MAX_TIMERS 200000

gt_status gt_timer_start(gt_guest* guest,
                         uint64_t delay,
                         bool repeats,
                         uint64_t invocation,
                         uint64_t* id);
void gt_timer_clear(gt_guest* guest, uint64_t id);

// Before a timer's frame is delivered: rearms or forgets the timer. False if it
// has been cleared since it came due.
bool gt_timer_begin_tick(gt_guest* guest, gt_frame* frame);
// Makes each timer in a cancelled invocation's list due now, so that the guest
// lets go of its callback.
void gt_timers_cancel(gt_list* timers);

void gt_timers_free(gt_guest* guest);
// Across the process. From any thread.
size_t gt_timers_total(void);

#endif  // GT_CORE_TIMER_H_
