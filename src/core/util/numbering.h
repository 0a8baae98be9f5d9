// Numbers distinct strings of bytes from 0, in the order that they come, and
// keeps a copy of each. Zeroed memory is an empty numbering. The owner supplies
// the locking.
#ifndef GT_CORE_UTIL_NUMBERING_H_
#define GT_CORE_UTIL_NUMBERING_H_

#include "core/util/table.h"

#define GT_NO_NUMBER UINT32_MAX

typedef struct gt_numbered gt_numbered;

typedef struct {
  gt_table by_hash;
  gt_numbered** items;
  uint32_t count;
} gt_numbering;

// GT_NO_NUMBER if it has none.
uint32_t gt_numbering_find(const gt_numbering* self, gt_bytes key);
// Finds it, or else adds it. GT_NO_NUMBER if memory has run out.
uint32_t gt_numbering_add(gt_numbering* self, gt_bytes key);
// Aligned for any integer.
gt_bytes gt_numbering_key(const gt_numbering* self, uint32_t number);
// A tally that the owner may keep for each. It starts at 0.
uint32_t* gt_numbering_tally(const gt_numbering* self, uint32_t number);
void gt_numbering_clear(gt_numbering* self);

#endif  // GT_CORE_UTIL_NUMBERING_H_
