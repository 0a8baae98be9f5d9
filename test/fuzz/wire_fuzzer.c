// Feeds the reader of a helper's messages with anything at all. Whatever it
// accepts must be written back as the very same bytes.
#include <stdlib.h>
#include <string.h>

#include "core/process/wire.h"

enum { LIMIT = 1 << 16 };

static void require(bool condition) {
  if (!condition)
    abort();
}

static void read_one(gt_bytes input) {
  size_t length;
  gt_envelope envelope;
  gt_frame* frame;
  if (gt_wire_read(input, LIMIT, &length, &envelope, &frame) != GT_WIRE_WHOLE) {
    require(!frame);
    return;
  }
  require(length <= input.size && gt_wire_size(frame) == length);
  uint8_t* again = malloc(length);
  require(again);
  gt_wire_write(&envelope, frame, again);
  require(memcmp(again, input.bytes, length) == 0);
  free(again);
  gt_frame_free(frame);
}

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  read_one((gt_bytes){size, bytes});

  // Once more behind a sound prefix, so that most inputs reach the frame.
  size_t prefix = gt_wire_size(NULL);
  uint64_t length = prefix + size;
  uint8_t* message = calloc(1, length);
  require(message);
  memcpy(message, &length, sizeof length);
  memcpy(message + prefix, bytes, size);
  read_one((gt_bytes){length, message});
  free(message);
  return 0;
}
