// What the scheduler queues. An isolate embeds one, and keeps it in at most one
// lane at a time.
#ifndef GT_CORE_SCHED_RUNNABLE_H_
#define GT_CORE_SCHED_RUNNABLE_H_

#include "core/sched/line.h"

typedef struct {
  gt_line_place in_line;  // Under the scheduler's lock.
  unsigned heavy_turns;  // In a row. Only the thread that submits it uses this.
} gt_runnable;

static inline void gt_runnable_init(gt_runnable* runnable) {
  gt_line_place_init(&runnable->in_line);
  runnable->heavy_turns = 0;
}

#endif  // GT_CORE_SCHED_RUNNABLE_H_
