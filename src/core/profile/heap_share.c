#include "core/profile/heap_share.h"

#include <stdlib.h>

#include "core/util/numbering.h"

enum { LEADS_TO_OWN = 1, LEADS_TO_OTHER = 2, IS_KEPT = 4 };
enum { NODE_FIELDS = 7 };

static const char kHeader[] =
    "{\"snapshot\":{\"meta\":{"
    "\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\","
    "\"trace_node_id\",\"detachedness\"],"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\","
    "\"closure\",\"regexp\",\"number\",\"native\",\"synthetic\","
    "\"concatenated string\",\"sliced string\",\"symbol\",\"bigint\","
    "\"object shape\",\"wasm object\"],"
    "\"string\",\"number\",\"number\",\"number\",\"number\",\"number\"],"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\","
    "\"hidden\",\"shortcut\",\"weak\"],\"string_or_number\",\"node\"],"
    "\"trace_function_info_fields\":[],\"trace_node_fields\":[],"
    "\"sample_fields\":[\"timestamp_us\",\"last_assigned_id\"],"
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]}";

typedef struct {
  const gt_heap_graph* graph;
  uint8_t* marks;
  uint32_t* pending;  // A stack of nodes, on which each comes once for a mark.
  uint32_t pending_count;
  // Who holds node n: holders[first_holder[n]] up to that of n + 1.
  uint32_t* first_holder;
  uint32_t* holders;
  gt_numbering names;
} share;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define EACH_EDGE(edge, graph, node)                         \
  for (const gt_heap_edge* edge =                            \
           (graph)->edges + (graph)->nodes[node].first_edge; \
       edge != (graph)->edges + (graph)->nodes[(node) + 1].first_edge; edge++)
// NOLINTEND(bugprone-macro-parentheses)

static void mark(share* self, uint32_t node, uint8_t with) {
  if (self->marks[node] & with)
    return;
  self->marks[node] |= with;
  self->pending[self->pending_count++] = node;
}

// Only plain objects count: nothing leads anywhere through a root or a context.
static void list_holders(share* self) {
  const gt_heap_graph* graph = self->graph;
  for (int pass = 0; pass < 2; pass++) {
    for (uint32_t node = 0; node < graph->node_count; node++) {
      EACH_EDGE(edge, graph, node) {
        if (graph->nodes[node].role != GT_HEAP_OBJECT ||
            edge->type == GT_EDGE_WEAK)
          continue;
        if (pass == 0)
          self->first_holder[edge->to]++;
        else
          self->holders[--self->first_holder[edge->to]] = node;
      }
    }
    for (uint32_t node = 0; pass == 0 && node < graph->node_count; node++)
      self->first_holder[node + 1] += self->first_holder[node];
  }
}

static void mark_what_leads_to(share* self, gt_heap_role role, uint8_t with) {
  for (uint32_t node = 0; node < self->graph->node_count; node++) {
    if (self->graph->nodes[node].role == role)
      mark(self, node, with);
  }
  while (self->pending_count) {
    uint32_t node = self->pending[--self->pending_count];
    for (uint32_t i = self->first_holder[node];
         i < self->first_holder[node + 1]; i++)
      mark(self, self->holders[i], with);
  }
}

static void mark_what_is_kept(share* self) {
  const gt_heap_graph* graph = self->graph;
  for (uint32_t node = 0; node < graph->node_count; node++) {
    if (graph->nodes[node].role == GT_HEAP_OWN_CONTEXT)
      mark(self, node, IS_KEPT);
    if (graph->nodes[node].role != GT_HEAP_ROOT)
      continue;
    self->marks[node] = IS_KEPT;
    EACH_EDGE(edge, graph, node) {
      if (edge->type != GT_EDGE_WEAK && self->marks[edge->to] == LEADS_TO_OWN)
        mark(self, edge->to, IS_KEPT);
    }
  }
  while (self->pending_count) {
    uint32_t node = self->pending[--self->pending_count];
    EACH_EDGE(edge, graph, node) {
      if (edge->type != GT_EDGE_WEAK && self->marks[edge->to] != LEADS_TO_OTHER)
        mark(self, edge->to, IS_KEPT);
    }
  }
}

static bool is_kept(const share* self, uint32_t node) {
  return self->marks[node] & IS_KEPT;
}

static uint32_t kept_edges_of(const share* self, uint32_t node) {
  uint32_t count = 0;
  EACH_EDGE(edge, self->graph, node) {
    count += is_kept(self, edge->to);
  }
  return count;
}

static uint32_t number_name(share* self, gt_bytes name, gt_json* json) {
  uint32_t number = gt_numbering_add(&self->names, name);
  if (number == GT_NO_NUMBER)
    gt_json_fail(json, GT_NO_MEMORY);
  return number;
}

static void write_nodes(share* self, gt_json* json) {
  const gt_heap_graph* graph = self->graph;
  for (uint32_t i = 0; i < graph->node_count && !json->status; i++) {
    if (!is_kept(self, i))
      continue;
    gt_json_number(json, i ? "\n," : "", graph->nodes[i].type);
    gt_json_number(json, ",",
                   number_name(self, graph->node_name(graph->source, i), json));
    gt_json_number(json, ",", graph->nodes[i].id);
    gt_json_number(json, ",", (int64_t)graph->nodes[i].size);
    gt_json_number(json, ",", kept_edges_of(self, i));
    gt_json_add(json, ",0,0");
  }
}

static void write_edges(share* self, const uint32_t* places, gt_json* json) {
  const gt_heap_graph* graph = self->graph;
  const char* separator = "";
  for (uint32_t node = 0; node < graph->node_count && !json->status; node++) {
    if (!is_kept(self, node))
      continue;
    EACH_EDGE(edge, graph, node) {
      if (!is_kept(self, edge->to))
        continue;
      uint32_t nth =
          (uint32_t)(edge - graph->edges) - graph->nodes[node].first_edge;
      uint32_t label =
          edge->type == GT_EDGE_ELEMENT || edge->type == GT_EDGE_HIDDEN
              ? graph->edge_index(graph->source, node, nth)
              : number_name(self, graph->edge_name(graph->source, node, nth),
                            json);
      gt_json_number(json, separator, edge->type);
      gt_json_number(json, ",", label);
      gt_json_number(json, ",", (int64_t)places[edge->to] * NODE_FIELDS);
      separator = "\n,";
    }
  }
}

static void write_snapshot(share* self, gt_json* json) {
  uint32_t* places =
      self->pending;  // The stack is empty, and is not used again.
  uint32_t node_count = 0;
  uint32_t edge_count = 0;
  for (uint32_t node = 0; node < self->graph->node_count; node++) {
    places[node] = node_count;
    node_count += is_kept(self, node);
    edge_count += is_kept(self, node) ? kept_edges_of(self, node) : 0;
  }
  gt_json_add(json, kHeader);
  gt_json_number(json, ",\"node_count\":", node_count);
  gt_json_number(json, ",\"edge_count\":", edge_count);
  gt_json_add(json, ",\"trace_function_count\":0},\n\"nodes\":[");
  write_nodes(self, json);
  gt_json_add(json, "],\n\"edges\":[");
  write_edges(self, places, json);
  gt_json_add(json,
              "],\n\"trace_function_infos\":[],\n\"trace_tree\":[],\n"
              "\"samples\":[],\n\"locations\":[],\n\"strings\":[");
  for (uint32_t i = 0; i < self->names.count; i++)
    gt_json_string(json, i ? ",\n" : "", gt_numbering_key(&self->names, i));
  gt_json_add(json, "]}");
}

void gt_heap_share_write(const gt_heap_graph* graph, gt_json* json) {
  size_t nodes = (size_t)graph->node_count + 1;
  size_t edges = (size_t)graph->nodes[graph->node_count].first_edge + 1;
  share self = {.graph = graph,
                .marks = calloc(nodes, sizeof(uint8_t)),
                .pending = calloc(nodes, sizeof(uint32_t)),
                .first_holder = calloc(nodes, sizeof(uint32_t)),
                .holders = calloc(edges, sizeof(uint32_t))};
  if (self.marks && self.pending && self.first_holder && self.holders) {
    list_holders(&self);
    mark_what_leads_to(&self, GT_HEAP_OWN_CONTEXT, LEADS_TO_OWN);
    mark_what_leads_to(&self, GT_HEAP_OTHER_CONTEXT, LEADS_TO_OTHER);
    mark_what_is_kept(&self);
    write_snapshot(&self, json);
  } else {
    gt_json_fail(json, GT_NO_MEMORY);
  }
  free(self.marks);
  free(self.pending);
  free(self.first_holder);
  free(self.holders);
  gt_numbering_clear(&self.names);
}
