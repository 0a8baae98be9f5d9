// Writes one message of JSON to a probe's stream. After a failure the rest is
// skipped, so the caller need check nothing. On the isolate's carrier.
#ifndef GT_CORE_PROFILE_JSON_H_
#define GT_CORE_PROFILE_JSON_H_

#include "core/guest/probe_stream.h"

typedef struct {
  gt_guest* guest;
  uint64_t id;
  gt_status status;
  size_t size;
  uint8_t bytes[GT_PROBE_CHUNK_SIZE];
} gt_json;

// NULL if memory has run out, and the host has then been told so.
gt_json* gt_json_begin(gt_guest* guest, uint64_t id);
// Ends the message, or tells the host why it failed. Frees the writer.
void gt_json_end(gt_json* self);
void gt_json_fail(gt_json* self, gt_status why);

// These add ASCII as it is.
void gt_json_add(gt_json* self, const char* text);
void gt_json_add_bytes(gt_json* self, gt_bytes text);
// These add `before`, and then a value. The string is UTF-8.
void gt_json_number(gt_json* self, const char* before, int64_t number);
void gt_json_string(gt_json* self, const char* before, gt_bytes text);

#endif  // GT_CORE_PROFILE_JSON_H_
