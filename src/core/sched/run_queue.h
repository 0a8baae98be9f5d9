// A lock-free first-in, first-out ring of runnables, for any number of threads
// at either end. Zeroed memory is an empty queue.
//
// A runnable is queued at most once, and guest/capacity.h caps their number, so
// the ring cannot fill. An entry is visible once its push returns; until then
// it hides those behind it, so every pusher must go on to wake a reader.
#ifndef GT_CORE_SCHED_RUN_QUEUE_H_
#define GT_CORE_SCHED_RUN_QUEUE_H_

#include "core/sched/runnable.h"

// A power of two. The core's tests shrink it, so that it wraps.
#ifndef GT_MAX_ISOLATES
#define GT_MAX_ISOLATES 32768
#endif

typedef struct {
  // Twice the lap on which the cell is next written; one more while it is full.
  GT_ATOMIC(uint64_t) turn;
  gt_runnable* runnable;
} gt_run_queue_cell;

typedef struct {
  GT_ATOMIC(uint64_t) head;
  char head_padding[120];  // Readers and writers share no cache line.
  GT_ATOMIC(uint64_t) tail;
  char tail_padding[120];
  gt_run_queue_cell cells[GT_MAX_ISOLATES];
} gt_run_queue;

void gt_run_queue_push(gt_run_queue* queue, gt_runnable* runnable);
gt_runnable* gt_run_queue_shift(gt_run_queue* queue);
bool gt_run_queue_ready(gt_run_queue* queue);
uint64_t gt_run_queue_length(gt_run_queue* queue);
// How many entries have ever been taken.
uint64_t gt_run_queue_taken(gt_run_queue* queue);

#endif  // GT_CORE_SCHED_RUN_QUEUE_H_
