// Names functions of a template's source, each by a key of the engine's. The
// keys only steer what is compiled early, so a wrong one costs only time.
#ifndef GT_CORE_GUEST_FUNCTION_LIST_H_
#define GT_CORE_GUEST_FUNCTION_LIST_H_

#include "core/util/base.h"

// Zeroed, it is empty.
typedef struct {
  uint64_t* keys;
  size_t count;
} gt_function_list;

// Leaves it empty.
void gt_function_list_clear(gt_function_list* list);
// Gives its keys away, and leaves it empty.
gt_function_list gt_function_list_take(gt_function_list* list);
// Copies the keys. False, with no change, if memory has run out.
bool gt_function_list_append(gt_function_list* list, gt_function_list more);
// Sorts it, and leaves one of each key that it had at least `times` times.
void gt_function_list_keep_repeated(gt_function_list* list, size_t times);
// For a sorted one.
bool gt_function_list_has(gt_function_list list, uint64_t key);

#endif  // GT_CORE_GUEST_FUNCTION_LIST_H_
