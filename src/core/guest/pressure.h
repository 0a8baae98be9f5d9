// When a guest must collect for the sake of what V8 cannot see: the values in
// channels and ports that it has dropped, and its host's objects. Only by the
// isolate's owner. lib/host/calls/pressure.js is the host's half.
#ifndef GT_CORE_GUEST_PRESSURE_H_
#define GT_CORE_GUEST_PRESSURE_H_

#include "core/util/base.h"

// Zeroed memory is a fresh state.
typedef struct {
  size_t unchecked;  // Bytes of requests since the queue was last looked at.
  size_t floor;      // The least that was queued since the last collection.
  bool is_due;       // It collects after this task.
} gt_pressure;

// Counts a request to the guest's endpoint. True if it is time for a look.
bool gt_pressure_note_request(gt_pressure* self, size_t bytes, size_t limit);
void gt_pressure_note_queue(gt_pressure* self, size_t queued, size_t limit);

#endif  // GT_CORE_GUEST_PRESSURE_H_
