// Frames that the protocol table forbids, made from the table.
#ifndef GT_TEST_PROTOCOL_CASES_H_
#define GT_TEST_PROTOCOL_CASES_H_

#include "check.h"
#include "core/message/frame.h"

// For each kind, and for one past the last: the bare frame, each of 32 flags
// and each of 4 fields.
enum {
  CASES_OF_A_KIND = 1 + 32 + 4,
  FORBIDDEN_CASES = (GT_FRAME_KIND_COUNT + 1) * CASES_OF_A_KIND,
};

// Each of `fields` is filled in.
static inline gt_frame* frame_with(gt_frame_kind kind,
                                   uint32_t flags,
                                   uint32_t fields) {
  gt_frame* frame = gt_frame_new(kind, (fields & GT_FIELD_ID) != 0);
  CHECK(frame);
  frame->header.flags = flags;
  frame->header.target = (fields & GT_FIELD_TARGET) != 0;
  frame->header.detail = (fields & GT_FIELD_DETAIL) != 0;
  frame->data[0] = 0;
  frame->size = (fields & GT_FIELD_VALUE) != 0;
  return frame;
}

// NULL if the table allows this case.
static inline gt_frame* forbidden_frame(gt_sender sender, size_t index) {
  gt_frame_kind kind = (gt_frame_kind)(index / CASES_OF_A_KIND);
  uint64_t bit = (UINT64_C(1) << index % CASES_OF_A_KIND) >> 1;
  uint32_t flag = (uint32_t)bit;
  uint32_t field = (uint32_t)(bit >> 32);
  gt_frame_rule rule =
      kind < GT_FRAME_KIND_COUNT ? gt_frame_rules[kind] : (gt_frame_rule){0};
  uint32_t flags = rule.flags[sender];
  bool is_allowed = (flags & GT_MAY_SEND) && flag != GT_MAY_SEND &&
                    !(flag & ~flags) && !(field & ~rule.fields);
  return is_allowed ? NULL : frame_with(kind, flag, field);
}

#endif  // GT_TEST_PROTOCOL_CASES_H_
