#include "core/message/protocol.h"

#include "core/message/frame.h"

// The words that the table's rows are written in.
#define SHORT_NAME(name, number) name = (number),
enum { GT_FRAME_FLAGS(SHORT_NAME) };
enum {
  ID = GT_FIELD_ID,
  TARGET = GT_FIELD_TARGET,
  DETAIL = GT_FIELD_DETAIL,
  VALUE = GT_FIELD_VALUE,
};
#define MAY(flags) (GT_MAY_SEND | (flags))
#define NO 0

#define FLAGS(fields, column) ((column) | ((fields)&VALUE ? HAS_REFS : 0))
#define RULE(name, number, fields, host, guest, helper) \
  [number] = {fields,                                   \
              {[GT_FROM_HOST] = FLAGS(fields, host),    \
               [GT_FROM_GUEST] = FLAGS(fields, guest),  \
               [GT_FROM_HELPER] = FLAGS(fields, (guest) | (helper))}},

const gt_frame_rule gt_frame_rules[GT_FRAME_KIND_COUNT] = {
    GT_FRAME_KINDS(RULE)};

static uint32_t fields_in(const gt_frame* frame) {
  const gt_frame_header* header = &frame->header;
  return (header->id ? ID : 0) | (header->target ? TARGET : 0) |
         (header->detail ? DETAIL : 0) |
         (frame->size || frame->attachment_count ? VALUE : 0);
}

bool gt_protocol_allows(gt_sender sender, const gt_frame* frame) {
  uint32_t kind = frame->header.kind;
  uint32_t flags = frame->header.flags;
  if (kind >= GT_FRAME_KIND_COUNT || (flags & GT_MAY_SEND))
    return false;
  const gt_frame_rule* rule = &gt_frame_rules[kind];
  return !((flags | GT_MAY_SEND) & ~rule->flags[sender]) &&
         !(fields_in(frame) & ~rule->fields);
}

bool gt_frame_ends_call(const gt_frame* frame) {
  return frame->header.kind == GT_FRAME_RESULT ||
         frame->header.kind == GT_FRAME_CANCELLED;
}

bool gt_frame_is_last_words(const gt_frame* frame) {
  return frame->header.kind == GT_FRAME_UNCAUGHT &&
         !(frame->header.flags & GT_FLAG_MORE);
}

#define CASE(name, ...) case GT_FRAME_##name:

bool gt_frame_is_request(const gt_frame* frame) {
  switch (frame->header.kind) {
    GT_REQUEST_KINDS(CASE)
    return true;
    default:
      return false;
  }
}
