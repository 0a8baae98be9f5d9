#include "core/guest/closing.h"

#include "core/guest/invocation.h"

void gt_closing_begin(gt_guest* guest, const gt_frame* order) {
  uint64_t timeout_ms = order->header.target;
  guest->closing_since = order->header.detail;
  guest->takes_until = guest->closing_since + timeout_ms * GT_MS / 2;
}

// A `for await` over a channel that is still being fed is a worker's loop, and
// stops at once. Any other take may be a step of the job in hand, so those go
// on for half of the time. An open call gets all that it asks for.
gt_status gt_closing_check_take(gt_guest* guest, gt_frame* take) {
  if (!guest->closing_since)
    return GT_OK;
  gt_invocation* call = gt_invocation_find(guest, take->header.invocation);
  if (call && call->open)
    return GT_OK;
  if (uv_hrtime() >= guest->takes_until)
    return GT_CLOSING;
  if (take->header.flags & GT_FLAG_ITERATES)
    take->header.flags |= GT_FLAG_IF_CLOSED;
  return GT_OK;
}

// A port that stays open does not count, but its earlier messages do.
static bool must_be_read(const gt_guest* guest, const gt_frame* frame) {
  return frame->header.kind != GT_FRAME_PORT_NOTIFICATION ||
         frame->header.detail <= guest->closing_since;
}

bool gt_closing_is_due(gt_guest* guest) {
  if (!guest->closing_since ||
      guest->open_invocations > guest->open_in_background ||
      guest->timer_count > guest->background_timer_count)
    return false;
  uv_mutex_lock(&guest->isolate->lock);
  const gt_frame* frame = guest->mailbox.head;
  while (frame && !must_be_read(guest, frame))
    frame = frame->next;
  uv_mutex_unlock(&guest->isolate->lock);
  return !frame;
}
