// One guest's share of a shared isolate's heap, as a snapshot in the format of
// Chrome DevTools.
//
// Every object leads, by its shape, to the context that made it. So a guest's
// share starts from its context, and from what the roots hold that leads to no
// other. It takes in all that those keep alive, short of what leads only to
// other contexts. Strings and code lead to none, and are in the share of each
// guest that holds them.
#ifndef GT_CORE_PROFILE_HEAP_SHARE_H_
#define GT_CORE_PROFILE_HEAP_SHARE_H_

#include "core/profile/json.h"

typedef enum {
  GT_HEAP_OBJECT,
  GT_HEAP_ROOT,  // The first node must be one.
  GT_HEAP_OWN_CONTEXT,
  GT_HEAP_OTHER_CONTEXT,
} gt_heap_role;

// The format's numbers for the types that matter here.
enum { GT_EDGE_ELEMENT = 1, GT_EDGE_HIDDEN = 4, GT_EDGE_WEAK = 6 };

typedef struct {
  uint64_t size;
  uint32_t id;
  uint32_t first_edge;  // Its edges end where the next node's begin.
  uint8_t type;
  uint8_t role;
} gt_heap_node;

typedef struct {
  uint32_t to;
  uint8_t type;
} gt_heap_edge;

typedef struct {
  const gt_heap_node* nodes;  // With one more, for its `first_edge`.
  const gt_heap_edge* edges;
  uint32_t node_count;
  // Each name lasts until the next call. `edge` counts from the node's first.
  // An element's or a hidden edge has an index instead.
  void* source;
  gt_bytes (*node_name)(void* source, uint32_t node);
  gt_bytes (*edge_name)(void* source, uint32_t node, uint32_t edge);
  uint32_t (*edge_index)(void* source, uint32_t node, uint32_t edge);
} gt_heap_graph;

void gt_heap_share_write(const gt_heap_graph* graph, gt_json* json);

#endif  // GT_CORE_PROFILE_HEAP_SHARE_H_
