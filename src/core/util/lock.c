#include "core/util/lock.h"

_Thread_local volatile unsigned gt_lock_depth;

#ifdef GT_DEBUG

// Room for the channels of the largest select, and one lock of each other rank.
enum { MAX_HELD = 512 };

static _Thread_local const gt_lock* held[MAX_HELD];
static _Thread_local size_t held_count;

static size_t index_of(const gt_lock* lock) {
  size_t index = 0;
  while (index < held_count && held[index] != lock)
    index++;
  return index;
}

bool gt_holds(const gt_lock* lock) {
  return index_of(lock) < held_count;
}

bool gt_holds_no_lock(void) {
  return held_count == 0;
}

bool gt_holds_no_inner_lock(void) {
  return held_count == 0 ||
         (held_count == 1 && held[0]->rank == GT_RANK_RUNTIME);
}

static bool is_in_lock_order(const gt_lock* first, const gt_lock* second) {
  if (first->rank != second->rank)
    return first->rank < second->rank;
  return first->rank == GT_RANK_CHANNEL && (uintptr_t)first < (uintptr_t)second;
}

void gt_lock_note_taken(const gt_lock* lock, bool waits) {
  for (size_t i = 0; waits && i < held_count; i++)
    GT_ASSERT(is_in_lock_order(held[i], lock));
  GT_ASSERT(held_count < MAX_HELD);
  held[held_count++] = lock;
}

void gt_lock_note_released(const gt_lock* lock) {
  GT_ASSERT(gt_holds(lock));
  size_t index = index_of(lock);
  held[index] = held[--held_count];
}

#endif
