#include "core/message/expansion.h"

#include <stdlib.h>
#include <string.h>

// Little code walks a value that far, and honest trees double too: an only
// child is often both its parent's first and its last.
enum { DEEP_WALK_ALLOWANCE = 64 };

typedef enum { UNSEEN, OPEN, DONE } progress;

typedef struct {
  uint64_t size;
  uint32_t next_edge;
  // While it is open, the node that the walk came from; then the last that
  // counted it.
  uint32_t holder;
  uint8_t progress;
  bool meets_cycle;
} visit;

bool gt_graph_init(gt_graph* graph, uint64_t nodes, uint64_t edges) {
  *graph = (gt_graph){0};
  if (nodes >= GT_NO_NODE || edges >= UINT32_MAX)
    return false;
  graph->node_count = (uint32_t)nodes;
  graph->nodes = calloc(nodes + 1, sizeof *graph->nodes);
  graph->edges = calloc(edges + 1, sizeof *graph->edges);
  return graph->nodes && graph->edges;
}

void gt_graph_free(gt_graph* graph) {
  free(graph->nodes);
  free(graph->edges);
}

void gt_graph_link(gt_graph* graph,
                   uint32_t from,
                   uint32_t to,
                   bool is_hidden) {
  gt_graph_node* node = &graph->nodes[from];
  graph->edges[++graph->edge_count] =
      (gt_graph_edge){to, node->first_edge, is_hidden};
  node->first_edge = graph->edge_count;
}

static visit open_visit(const gt_graph_node* node,
                        uint32_t holder,
                        bool is_deep) {
  return (visit){is_deep || !node->is_opaque ? node->bytes : 0,
                 node->first_edge, holder, OPEN, false};
}

// JSON.stringify throws inside an object that leads to a cycle, so it never
// comes to one twice. A deep walk does, but then the paths through any mesh are
// past counting, and a mesh is honest data. So there such an object counts
// again only where one holder repeats it.
static void add_repeat(visit* visits, uint32_t at, uint32_t to, bool is_deep) {
  visit* holder = &visits[at];
  visit* part = &visits[to];
  holder->meets_cycle |= part->progress == OPEN || part->meets_cycle;
  if (part->progress == OPEN)
    return;
  if (!part->meets_cycle || (is_deep && part->holder == at))
    holder->size = gt_saturating_add(holder->size, part->size);
  part->holder = at;
}

// Depth first, with the path kept in `visits`, as it may be as long as the
// graph.
static uint64_t walk(const gt_graph* graph,
                     visit* visits,
                     uint32_t at,
                     bool is_deep) {
  visits[at] = open_visit(&graph->nodes[at], GT_NO_NODE, is_deep);
  for (;;) {
    visit* self = &visits[at];
    if (!self->next_edge) {
      self->progress = DONE;
      if (self->holder == GT_NO_NODE)
        return self->size;
      at = self->holder;
      visits[at].size = gt_saturating_add(visits[at].size, self->size);
      visits[at].meets_cycle |= self->meets_cycle;
      continue;
    }
    gt_graph_edge edge = graph->edges[self->next_edge];
    self->next_edge = edge.next;
    if (edge.is_hidden && !is_deep)
      continue;
    if (visits[edge.target].progress == UNSEEN) {
      visits[edge.target] = open_visit(&graph->nodes[edge.target], at, is_deep);
      at = edge.target;
    } else {
      add_repeat(visits, at, edge.target, is_deep);
    }
  }
}

static uint64_t measure(const gt_graph* graph, visit* visits, bool is_deep) {
  memset(visits, 0, graph->node_count * sizeof *visits);
  uint64_t size = 0;
  for (uint32_t node = 0; node < graph->node_count; node++) {
    if (visits[node].progress == UNSEEN)
      size = gt_saturating_add(size, walk(graph, visits, node, is_deep));
  }
  return size;
}

gt_status gt_graph_check_expansion(const gt_graph* graph, uint64_t limit) {
  visit* visits = malloc(((size_t)graph->node_count + 1) * sizeof *visits);
  if (!visits)
    return GT_NO_MEMORY;
  bool fits = measure(graph, visits, false) <= limit &&
              measure(graph, visits, true) / DEEP_WALK_ALLOWANCE <= limit;
  free(visits);
  return fits ? GT_OK : GT_EXPANDS;
}
