// Reads untrusted bytes. A read past the end gives 0 and sets `failed`, so the
// caller may check once, afterwards.
#ifndef GT_CORE_UTIL_CURSOR_H_
#define GT_CORE_UTIL_CURSOR_H_

#include "core/util/base.h"

typedef struct {
  const uint8_t* at;
  const uint8_t* end;
  bool failed;
} gt_cursor;

static inline void gt_cursor_fail(gt_cursor* cursor) {
  cursor->at = cursor->end;
  cursor->failed = true;
}

static inline void gt_cursor_skip(gt_cursor* cursor, uint64_t count) {
  if (count > (uint64_t)(cursor->end - cursor->at))
    gt_cursor_fail(cursor);
  else
    cursor->at += count;
}

static inline uint8_t gt_cursor_byte(gt_cursor* cursor) {
  if (cursor->at < cursor->end)
    return *cursor->at++;
  gt_cursor_fail(cursor);
  return 0;
}

// Seven bits to a byte, the lowest first.
static inline uint64_t gt_cursor_varint(gt_cursor* cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint8_t byte = gt_cursor_byte(cursor);
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  gt_cursor_fail(cursor);
  return 0;
}

#endif  // GT_CORE_UTIL_CURSOR_H_
