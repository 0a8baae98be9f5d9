// How large a value becomes for code that follows every reference, as
// JSON.stringify does. The value is a graph of objects, and the answer takes
// time in step with its nodes and edges. One thread at a time.
#ifndef GT_CORE_MESSAGE_EXPANSION_H_
#define GT_CORE_MESSAGE_EXPANSION_H_

#include "core/message/protocol.h"
#include "core/util/base.h"

#define GT_NO_NODE UINT32_MAX

typedef struct {
  uint64_t bytes;       // Its own, without those of the objects that it holds.
  uint32_t first_edge;  // From 1.
  bool is_opaque;       // JSON shows none of its bytes.
} gt_graph_node;

typedef struct {
  uint32_t target;
  uint32_t next;
  bool is_hidden;  // JSON does not follow it.
} gt_graph_edge;

typedef struct {
  gt_graph_node* nodes;
  gt_graph_edge* edges;
  uint32_t node_count;
  uint32_t edge_count;
} gt_graph;

// With its nodes zeroed, and room for `edges`. Free it even if this fails.
bool gt_graph_init(gt_graph* graph, uint64_t nodes, uint64_t edges);
void gt_graph_free(gt_graph* graph);
void gt_graph_link(gt_graph* graph, uint32_t from, uint32_t to, bool is_hidden);

// GT_EXPANDS if it comes to more than `limit` bytes for JSON.stringify, from
// whichever object that starts; or to far more for code that also looks into
// collections and passes over cycles.
gt_status gt_graph_check_expansion(const gt_graph* graph, uint64_t limit);

#endif  // GT_CORE_MESSAGE_EXPANSION_H_
