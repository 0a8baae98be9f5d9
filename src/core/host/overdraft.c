#include "core/host/overdraft.h"

enum {
  LEAST_REFERENCE_BYTES = 8,  // Of a stub's or a signal's description.
  MAX_LAST_WORDS = 64 * 1024,
  // For the reasons of aborts. Past it, an abort must come without one.
  ROOM_FOR_REASONS = 256 * 1024,
};

static size_t most_references(const gt_frame* frame) {
  return frame->refs_size / LEAST_REFERENCE_BYTES;
}

void gt_overdraft_note_to_guest(gt_overdraft* self, const gt_frame* frame) {
  if (frame->refs_size)
    self->releases += most_references(frame);
}

static bool is_due(const gt_overdraft* self,
                   const gt_frame* frame,
                   const gt_quota* quota) {
  switch (frame->header.kind) {
    case GT_FRAME_RELEASE:
      return self->releases != 0;
    case GT_FRAME_ABORT:
      return self->aborts != 0 &&
             ((!frame->size && !frame->attachment_count) ||
              gt_saturating_sub(gt_quota_used(quota), quota->limit) <
                  ROOM_FOR_REASONS);
    case GT_FRAME_UNCAUGHT:
      return gt_frame_is_last_words(frame) && !self->has_had_uncaught;
    default:
      return true;
  }
}

void gt_overdraft_judge(const gt_overdraft* self,
                        gt_frame* frame,
                        const gt_quota* quota) {
  gt_frame_kind kind = frame->header.kind;
  // These are few: one for each call or stall, and one uncaught error.
  bool must_arrive = kind == GT_FRAME_CANCELLED || kind == GT_FRAME_STALL ||
                     kind == GT_FRAME_UNCAUGHT;
  if (!is_due(self, frame, quota))
    frame->header.flags &= ~(uint32_t)GT_FLAG_FORCED;
  else if (must_arrive && gt_frame_cost(frame) <= MAX_LAST_WORDS)
    frame->header.flags |= GT_FLAG_UNBOUNDED;
}

void gt_overdraft_note_from_guest(gt_overdraft* self, const gt_frame* frame) {
  gt_frame_kind kind = frame->header.kind;
  if (kind == GT_FRAME_RELEASE && self->releases)
    self->releases--;
  else if (kind == GT_FRAME_ABORT && self->aborts)
    self->aborts--;
  else if (gt_frame_is_last_words(frame))
    self->has_had_uncaught = true;
  else if (frame->refs_size && kind != GT_FRAME_ABORT)
    self->aborts =
        gt_min(self->aborts + most_references(frame), GT_MAX_SIGNALS);
}
