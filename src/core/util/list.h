// A circular intrusive list. A node that is in no list points at itself, so
// removing it twice is harmless. The owner of a list supplies the locking.
#ifndef GT_CORE_UTIL_LIST_H_
#define GT_CORE_UTIL_LIST_H_

#include "core/util/base.h"

typedef struct gt_list {
  struct gt_list* next;
  struct gt_list* prev;
} gt_list;

#define GT_LIST_INIT(list) \
  { &(list), &(list) }

// The current node must stay in the list.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define GT_LIST_EACH(node, list) \
  for (gt_list* node = (list)->next; (node) != (list); (node) = (node)->next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void gt_list_init(gt_list* list) {
  list->next = list;
  list->prev = list;
}

static inline bool gt_list_empty(const gt_list* list) {
  return list->next == list;
}

static inline void gt_list_prepend(gt_list* list, gt_list* node) {
  node->next = list->next;
  node->prev = list;
  list->next->prev = node;
  list->next = node;
}

static inline void gt_list_append(gt_list* list, gt_list* node) {
  gt_list_prepend(list->prev, node);
}

static inline void gt_list_remove(gt_list* node) {
  node->prev->next = node->next;
  node->next->prev = node->prev;
  gt_list_init(node);
}

// Removes and returns the first node, or NULL.
static inline gt_list* gt_list_shift(gt_list* list) {
  gt_list* node = list->next;
  if (node == list)
    return NULL;
  list->next = node->next;
  node->next->prev = list;
  gt_list_init(node);
  return node;
}

#endif  // GT_CORE_UTIL_LIST_H_
