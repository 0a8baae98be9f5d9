#include "core/profile/cpu_profile.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/numbering.h"

// About what each takes as JSON, besides its names.
enum { NODE_SIZE = 160, LINE_SIZE = 32 };
enum { IDLE = GT_PROFILE_ROOT + 1 };

// Both are keys of a numbering, and start with the node that they belong to.
typedef struct {
  uint32_t caller;
  uint32_t function, url;  // Among the names.
  int32_t script, line, column;
} node_key;

typedef struct {
  uint32_t node;
  int32_t line;
} line_key;

typedef struct {
  uint32_t node;
  uint32_t delay;  // Since the one before.
} sample;

struct gt_cpu_profile {
  gt_numbering names;
  gt_numbering nodes;  // Tallies are hits.
  gt_numbering lines;  // Tallies are ticks.
  size_t tree_size;
  sample* samples;  // Room for the most, as untouched pages cost nothing.
  uint32_t sample_count;
  int64_t start, end, last_sample;
};

#define BYTES_OF(value) ((gt_bytes){sizeof(value), (const uint8_t*)&(value)})

// Adds it only while the tree has room for `size` more.
static uint32_t number_of(gt_cpu_profile* self,
                          gt_numbering* among,
                          gt_bytes key,
                          size_t size) {
  if (self->tree_size + size > GT_PROFILE_MAX_TREE)
    return gt_numbering_find(among, key);
  uint32_t count = among->count;
  uint32_t number = gt_numbering_add(among, key);
  if (among->count != count)
    self->tree_size += size;
  return number;
}

uint32_t gt_cpu_profile_add_call(gt_cpu_profile* self,
                                 uint32_t caller,
                                 const gt_call_site* callee) {
  gt_bytes name = {strlen(callee->function), (const uint8_t*)callee->function};
  gt_bytes url = {strlen(callee->url), (const uint8_t*)callee->url};
  node_key key = {.caller = caller,
                  .script = callee->script,
                  .line = callee->line,
                  .column = callee->column};
  key.function = number_of(self, &self->names, name, NODE_SIZE + name.size);
  key.url = number_of(self, &self->names, url, NODE_SIZE + url.size);
  if (key.function == GT_NO_NUMBER || key.url == GT_NO_NUMBER)
    return caller;
  uint32_t node = number_of(self, &self->nodes, BYTES_OF(key),
                            NODE_SIZE + name.size + url.size);
  return node == GT_NO_NUMBER ? caller : node;
}

gt_cpu_profile* gt_cpu_profile_new(void) {
  gt_cpu_profile* self = calloc(1, sizeof *self);
  if (!self)
    return NULL;
  self->samples = malloc(GT_PROFILE_MAX_SAMPLES * sizeof *self->samples);
  gt_cpu_profile_add_call(self, GT_NO_NUMBER,
                          &(gt_call_site){.function = "(root)", .url = ""});
  gt_cpu_profile_add_call(self, GT_PROFILE_ROOT,
                          &(gt_call_site){.function = "(idle)", .url = ""});
  if (self->samples && self->nodes.count == IDLE + 1)
    return self;
  gt_cpu_profile_free(self);
  return NULL;
}

void gt_cpu_profile_free(gt_cpu_profile* self) {
  if (!self)
    return;
  gt_numbering_clear(&self->names);
  gt_numbering_clear(&self->nodes);
  gt_numbering_clear(&self->lines);
  free(self->samples);
  free(self);
}

void gt_cpu_profile_add_ticks(gt_cpu_profile* self,
                              uint32_t node,
                              int line,
                              uint32_t ticks) {
  line_key key = {node, line};
  uint32_t number = number_of(self, &self->lines, BYTES_OF(key), LINE_SIZE);
  if (number != GT_NO_NUMBER)
    *gt_numbering_tally(&self->lines, number) += ticks;
}

void gt_cpu_profile_add_span(gt_cpu_profile* self, int64_t start, int64_t end) {
  if (!self->end)
    self->start = self->last_sample = start;
  if (end > self->end)
    self->end = end;
}

void gt_cpu_profile_add_sample(gt_cpu_profile* self,
                               uint32_t node,
                               int64_t at) {
  if (!gt_cpu_profile_wants(self, at))
    return;
  sample added = {node == GT_PROFILE_ROOT ? IDLE : node,
                  (uint32_t)gt_min(at - self->last_sample, UINT32_MAX)};
  self->samples[self->sample_count++] = added;
  ++*gt_numbering_tally(&self->nodes, added.node);
  self->last_sample = at;
  if (at > self->end || !gt_cpu_profile_samples_left(self))
    self->end = at;
}

bool gt_cpu_profile_wants(const gt_cpu_profile* self, int64_t at) {
  return at > self->last_sample && gt_cpu_profile_samples_left(self);
}

uint32_t gt_cpu_profile_samples_left(const gt_cpu_profile* self) {
  return GT_PROFILE_MAX_SAMPLES - self->sample_count;
}

// Lists of what belongs to each node. Each entry is a number plus 1, or 0.
typedef struct {
  uint32_t* first;  // By node.
  uint32_t* next;   // By item.
} lists;

static lists list_by_node(const gt_numbering* items, uint32_t node_count) {
  uint32_t* first = calloc((size_t)node_count + items->count, sizeof *first);
  if (!first)
    return (lists){0};
  uint32_t* next = first + node_count;
  for (uint32_t i = items->count; i-- > 0;) {
    uint32_t node = *(const uint32_t*)gt_numbering_key(items, i).bytes;
    if (node == GT_NO_NUMBER)
      continue;
    next[i] = first[node];
    first[node] = i + 1;
  }
  return (lists){first, next};
}

static void write_node(const gt_cpu_profile* self,
                       uint32_t node,
                       lists children,
                       lists lines,
                       gt_json* json) {
  const node_key* key =
      (const node_key*)gt_numbering_key(&self->nodes, node).bytes;
  gt_json_number(json, node ? ",{\"id\":" : "{\"id\":", node + 1);
  gt_json_number(json,
                 ",\"hitCount\":", *gt_numbering_tally(&self->nodes, node));
  gt_json_string(json, ",\"callFrame\":{\"functionName\":",
                 gt_numbering_key(&self->names, key->function));
  gt_json_number(json, ",\"lineNumber\":", key->line - 1);
  gt_json_number(json, ",\"columnNumber\":", key->column - 1);
  gt_json_number(json, ",\"scriptId\":", key->script);
  gt_json_string(json, ",\"url\":", gt_numbering_key(&self->names, key->url));
  gt_json_add(json, "}");
  uint32_t first = children.first[node];
  for (uint32_t child = first; child; child = children.next[child - 1])
    gt_json_number(json, child == first ? ",\"children\":[" : ",", child);
  gt_json_add(json, first ? "]" : "");
  first = lines.first[node];
  for (uint32_t item = first; item; item = lines.next[item - 1]) {
    gt_bytes line = gt_numbering_key(&self->lines, item - 1);
    gt_json_add(json, item == first ? ",\"positionTicks\":[" : ",");
    gt_json_number(json, "{\"line\":", ((const line_key*)line.bytes)->line);
    gt_json_number(json,
                   ",\"ticks\":", *gt_numbering_tally(&self->lines, item - 1));
    gt_json_add(json, "}");
  }
  gt_json_add(json, first ? "]}" : "}");
}

void gt_cpu_profile_write(const gt_cpu_profile* self, gt_json* json) {
  lists children = list_by_node(&self->nodes, self->nodes.count);
  lists lines = list_by_node(&self->lines, self->nodes.count);
  gt_json_add(json, "{\"nodes\":[");
  if (children.first && lines.first) {
    for (uint32_t node = 0; node < self->nodes.count; node++)
      write_node(self, node, children, lines, json);
  } else {
    gt_json_fail(json, GT_NO_MEMORY);
  }
  free(children.first);
  free(lines.first);
  gt_json_number(json, "],\"startTime\":", self->start);
  gt_json_number(json, ",\"endTime\":", self->end);
  gt_json_add(json, ",\"samples\":[");
  for (uint32_t i = 0; i < self->sample_count; i++)
    gt_json_number(json, i ? "," : "", self->samples[i].node + 1);
  gt_json_add(json, "],\"timeDeltas\":[");
  for (uint32_t i = 0; i < self->sample_count; i++)
    gt_json_number(json, i ? "," : "", self->samples[i].delay);
  gt_json_add(json, "]}");
}
