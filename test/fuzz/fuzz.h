// What the fuzzers share: a check, and the means to build valid input from
// choices.
#ifndef GT_TEST_FUZZ_FUZZ_H_
#define GT_TEST_FUZZ_FUZZ_H_

#include <stdio.h>
#include <stdlib.h>

#include "core/util/cursor.h"

#define REQUIRE(condition)                                               \
  ((condition) ? (void)0                                                 \
               : ((void)fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, \
                                __LINE__, #condition),                   \
                  abort()))

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size);

// Below `bound`, which is at most 256. 0 once the input is used up.
static inline unsigned choose(gt_cursor* choices, unsigned bound) {
  return gt_cursor_byte(choices) % bound;
}

// Each magnitude up to `bits` bits is as likely as the next.
static inline uint64_t choose_size(gt_cursor* choices, unsigned bits) {
  uint64_t top = 0x100 | choose(choices, 256);
  return (top << choose(choices, bits + 1)) >> 9;
}

typedef struct {
  size_t size;
  uint8_t bytes[1 << 15];
} output;

static inline void write_byte(output* out, uint8_t byte) {
  REQUIRE(out->size < sizeof out->bytes);
  out->bytes[out->size++] = byte;
}

static inline void write_bytes(output* out, const void* bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    write_byte(out, ((const uint8_t*)bytes)[i]);
}

static inline void write_varint(output* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    write_byte(out, (uint8_t)(value | 0x80));
  write_byte(out, (uint8_t)value);
}

#endif  // GT_TEST_FUZZ_FUZZ_H_
