#include "core/sched/run_queue.h"

#include "core/os/os.h"

static gt_run_queue_cell* cell_at(gt_run_queue* queue, uint64_t position) {
  return &queue->cells[position % GT_MAX_ISOLATES];
}

static uint64_t empty_turn(uint64_t position) {
  return position / GT_MAX_ISOLATES * 2;
}

void gt_run_queue_push(gt_run_queue* queue, gt_runnable* runnable) {
  uint64_t position = queue->tail++;
  gt_run_queue_cell* cell = cell_at(queue, position);
  // Only if the last lap's reader was descheduled halfway through its shift.
  while (cell->turn != empty_turn(position))
    gt_os_yield();
  cell->runnable = runnable;
  cell->turn = empty_turn(position) + 1;
}

// Finds the head, and says whether its cell is full.
static bool peek(gt_run_queue* queue, uint64_t* position) {
  for (;;) {
    *position = queue->head;
    if (cell_at(queue, *position)->turn == empty_turn(*position) + 1)
      return true;
    if (queue->head == *position)
      return false;
  }
}

gt_runnable* gt_run_queue_shift(gt_run_queue* queue) {
  uint64_t position;
  do {
    if (!peek(queue, &position))
      return NULL;
  } while (
      !atomic_compare_exchange_weak(&queue->head, &position, position + 1));
  gt_run_queue_cell* cell = cell_at(queue, position);
  gt_runnable* runnable = cell->runnable;
  atomic_store_explicit(&cell->turn, empty_turn(position) + 2,
                        memory_order_release);
  return runnable;
}

bool gt_run_queue_ready(gt_run_queue* queue) {
  uint64_t position;
  return peek(queue, &position);
}

uint64_t gt_run_queue_length(gt_run_queue* queue) {
  uint64_t head = queue->head;
  return queue->tail - head;
}

uint64_t gt_run_queue_taken(gt_run_queue* queue) {
  return queue->head;
}
