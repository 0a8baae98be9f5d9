#include "core/guest/function_list.h"

#include <stdlib.h>
#include <string.h>

void gt_function_list_clear(gt_function_list* list) {
  free(gt_function_list_take(list).keys);
}

gt_function_list gt_function_list_take(gt_function_list* list) {
  gt_function_list taken = *list;
  *list = (gt_function_list){0};
  return taken;
}

bool gt_function_list_append(gt_function_list* list, gt_function_list more) {
  if (!more.count)
    return true;
  uint64_t* keys =
      realloc(list->keys, (list->count + more.count) * sizeof *keys);
  if (!keys)
    return false;
  memcpy(keys + list->count, more.keys, more.count * sizeof *keys);
  *list = (gt_function_list){keys, list->count + more.count};
  return true;
}

static int compare(const void* first, const void* second) {
  uint64_t a = *(const uint64_t*)first;
  uint64_t b = *(const uint64_t*)second;
  return (a > b) - (a < b);
}

void gt_function_list_keep_repeated(gt_function_list* list, size_t times) {
  if (!list->count)
    return;
  uint64_t* keys = list->keys;
  qsort(keys, list->count, sizeof *keys, compare);
  size_t kept = 0;
  for (size_t from = 0, to = 0; from < list->count; from = to) {
    while (to < list->count && keys[to] == keys[from])
      to++;
    if (to - from >= times)
      keys[kept++] = keys[from];
  }
  list->count = kept;
}

bool gt_function_list_has(gt_function_list list, uint64_t key) {
  return list.count &&
         bsearch(&key, list.keys, list.count, sizeof key, compare);
}
