#include "core/guest/pressure.h"

// A queue with a higher limit, or none, is looked after as one of this size.
static const size_t kLargestRoom = 256 * GT_MB;

bool gt_pressure_note_request(gt_pressure* self, size_t bytes, size_t limit) {
  self->unchecked += bytes;
  if (self->unchecked < gt_min(limit, kLargestRoom) / 256)
    return false;
  self->unchecked = 0;
  return true;
}

// A collection is due once a third of the room has gone. So a queue that fills
// with values which are all wanted costs only a few.
void gt_pressure_note_queue(gt_pressure* self, size_t queued, size_t limit) {
  self->floor = gt_min(self->floor, queued);
  size_t room = gt_max(gt_saturating_sub(limit, self->floor), limit / 8);
  if (queued - self->floor <
      gt_min(room, gt_max(kLargestRoom, self->floor)) / 3)
    return;
  self->floor = queued;
  self->is_due = true;
}
