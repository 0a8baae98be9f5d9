#include "core/profile/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_CHARACTER = 4 };

gt_json* gt_json_begin(gt_guest* guest, uint64_t id) {
  gt_json* self = malloc(sizeof *self);
  if (!self) {
    gt_probe_fail(guest, id, GT_NO_MEMORY);
    return NULL;
  }
  self->guest = guest;
  self->id = id;
  self->status = GT_OK;
  self->size = 0;
  return self;
}

static void flush(gt_json* self, uint32_t flags) {
  if (self->status == GT_OK)
    self->status = gt_probe_write(self->guest, self->id,
                                  (gt_bytes){self->size, self->bytes}, flags);
  self->size = 0;
}

void gt_json_end(gt_json* self) {
  flush(self, 0);
  if (self->status != GT_OK)
    gt_probe_fail(self->guest, self->id, self->status);
  free(self);
}

void gt_json_fail(gt_json* self, gt_status why) {
  if (self->status == GT_OK)
    self->status = why;
}

void gt_json_add_bytes(gt_json* self, gt_bytes text) {
  while (text.size) {
    if (self->size == sizeof self->bytes)
      flush(self, GT_FLAG_MORE);
    size_t size = gt_min(text.size, sizeof self->bytes - self->size);
    memcpy(self->bytes + self->size, text.bytes, size);
    self->size += size;
    text = (gt_bytes){text.size - size, text.bytes + size};
  }
}

void gt_json_add(gt_json* self, const char* text) {
  gt_json_add_bytes(self, (gt_bytes){strlen(text), (const uint8_t*)text});
}

void gt_json_number(gt_json* self, const char* before, int64_t number) {
  char digits[24];
  (void)snprintf(digits, sizeof digits, "%" PRId64, number);
  gt_json_add(self, before);
  gt_json_add(self, digits);
}

void gt_json_string(gt_json* self, const char* before, gt_bytes text) {
  gt_json_add(self, before);
  gt_json_add(self, "\"");
  for (size_t i = 0; i < text.size; i++) {
    uint8_t byte = text.bytes[i];
    // No chunk may end within a character.
    if (byte >= 0xC0 && sizeof self->bytes - self->size < LONGEST_CHARACTER)
      flush(self, GT_FLAG_MORE);
    if (byte < ' ' || byte == '"' || byte == '\\') {
      char escape[8];
      (void)snprintf(escape, sizeof escape, "\\u%04x", byte);
      gt_json_add(self, escape);
    } else {
      gt_json_add_bytes(self, (gt_bytes){1, &byte});
    }
  }
  gt_json_add(self, "\"");
}
