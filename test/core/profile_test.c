#include <string.h>

#include "core/guest/probe.h"
#include "core/profile/cpu_profile.h"
#include "core/profile/heap_share.h"
#include "test_host.h"

// Runs `code` in a guest, and gives the first chunk that it writes, as text.
static const char* written_by(script code) {
  static char text[GT_PROBE_CHUNK_SIZE + 1];
  host_begin(1);
  party* guest = live_guest();
  post(guest, code, 0);
  const gt_frame* chunk = expect(guest, GT_FRAME_PROBE_CHUNK);
  memcpy(text, chunk->data, chunk->size);
  host_end();
  return text;
}

static void write_profile(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_cpu_profile* profile = gt_cpu_profile_new();
  gt_call_site site = {"f\"\n", "a.js", 7, 3, 5};
  for (int64_t start = 100; start <= 200; start += 100) {
    uint32_t node = gt_cpu_profile_add_call(profile, GT_PROFILE_ROOT, &site);
    gt_cpu_profile_add_ticks(profile, node, 4, 1);
    gt_cpu_profile_add_span(profile, start, start + 110);
    gt_cpu_profile_add_sample(profile, node, start + 5);
    gt_cpu_profile_add_sample(profile, GT_PROFILE_ROOT, start + 105);
  }
  gt_json* json = gt_json_begin(self->guest, 1);
  gt_cpu_profile_write(profile, json);
  gt_json_end(json);
  gt_cpu_profile_free(profile);
}

TEST(a_profile_merges_its_pieces_and_counts_their_overlap_once) {
  CHECK(strstr(
      written_by(write_profile),
      "{\"id\":3,\"hitCount\":1,\"callFrame\":{\"functionName\":"
      "\"f\\u0022\\u000a\",\"lineNumber\":2,\"columnNumber\":4,\"scriptId\":7,"
      "\"url\":\"a.js\"},\"positionTicks\":[{\"line\":4,\"ticks\":2}]}],"
      "\"startTime\":100,\"endTime\":310,\"samples\":[3,2,2],"
      "\"timeDeltas\":[5,100,100]}"));
}

TEST(a_profile_that_is_full_keeps_what_it_has) {
  static char name[1000];
  memset(name, 'f', sizeof name - 1);
  gt_cpu_profile* profile = gt_cpu_profile_new();
  gt_call_site site = {.function = name, .url = ""};
  uint32_t first = gt_cpu_profile_add_call(profile, GT_PROFILE_ROOT, &site);
  uint32_t node = first;
  for (uint32_t caller = 0; node != caller;) {
    node = gt_cpu_profile_add_call(profile, caller = node, &site);
    CHECK(node < GT_PROFILE_MAX_TREE / sizeof name);
  }
  CHECK(node > GT_PROFILE_MAX_TREE / sizeof name / 2);
  CHECK_EQ(gt_cpu_profile_add_call(profile, GT_PROFILE_ROOT, &site), first);
  for (int64_t at = 1; at < GT_PROFILE_MAX_SAMPLES + 10; at++)
    gt_cpu_profile_add_sample(profile, node, at);
  CHECK_EQ(gt_cpu_profile_samples_left(profile), 0);
  gt_cpu_profile_free(profile);
}

enum { STRONG = 2 };

// Each node is a letter, and holds the letters in its row. It holds one in
// upper case weakly.
static const char* const kHeap[] = {
    "bcdefj",  // a: the root
    "gC",      // b: the guest's context
    "h",       // c: another's
    "biK",     // d: the guest's object, held only by the root
    "ckl",     // e: the other's object
    "de",      // f: a table of both guests' objects
    "lmb",     // g: held by the context
    "",        // h: the other's string
    "",        // i: the guest's string
    "",        // j: a string that only the root holds
    "",        // k: the other's string, which the guest holds weakly
    "",        // l: a string that both hold
    "m",       // m: a cycle
};
enum { NODES = sizeof kHeap / sizeof *kHeap };

static gt_bytes node_name(void* source, uint32_t node) {
  return (gt_bytes){1, (const uint8_t*)source + node};
}

static gt_bytes edge_name(void* source, uint32_t node, uint32_t edge) {
  (void)node, (void)edge;
  return node_name(source, 0);
}

static void write_share(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_heap_node nodes[NODES + 1] = {{.role = GT_HEAP_ROOT},
                                   {.role = GT_HEAP_OWN_CONTEXT},
                                   {.role = GT_HEAP_OTHER_CONTEXT}};
  gt_heap_edge edges[NODES * NODES];
  uint32_t count = 0;
  for (size_t i = 0; i < NODES; i++) {
    for (const char* to = kHeap[i]; *to; to++)
      edges[count++] = *to >= 'a' ? (gt_heap_edge){*to - 'a', STRONG}
                                  : (gt_heap_edge){*to - 'A', GT_EDGE_WEAK};
    nodes[i + 1].first_edge = count;
  }
  gt_json* json = gt_json_begin(self->guest, 1);
  gt_heap_share_write(&(gt_heap_graph){nodes, edges, NODES, "abcdefghijklm",
                                       node_name, edge_name, NULL},
                      json);
  gt_json_end(json);
}

TEST(a_profile_of_a_shared_heap_holds_only_the_guests_share) {
  const char* strings = strstr(written_by(write_share), "\"strings\":[");
  CHECK(strings);
  CHECK(!strcmp(
      strings,
      "\"strings\":[\"a\",\n\"b\",\n\"d\",\n\"g\",\n\"i\",\n\"l\",\n\"m\"]}"));
}

TEST(a_profile_of_the_heap_ends_only_when_it_fills_the_machine) {
  CHECK_EQ(gt_probe_judge_memory(600, 700, 1024), GT_PROBE_FITS);
  CHECK_EQ(gt_probe_judge_memory(10, 1000, 1024), GT_PROBE_FITS);
  CHECK_EQ(gt_probe_judge_memory(700, 800, 0), GT_PROBE_FITS);
  CHECK_EQ(gt_probe_judge_memory(700, 800, 1024), GT_PROBE_TOO_LARGE);
  CHECK_EQ(gt_probe_judge_memory(800, 900, 1024), GT_PROBE_ENDANGERS_PROCESS);
}
