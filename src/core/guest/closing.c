#include "core/guest/closing.h"

#include "core/guest/invocation.h"

void gt_closing_begin(gt_guest* guest, const gt_frame* order) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  uint64_t timeout_ms = order->header.target;
  guest->own.closing.since = order->header.detail;
  guest->own.closing.takes_until =
      guest->own.closing.since + timeout_ms * GT_MS / 2;
}

// A `for await` over a channel that is still being fed is a worker's loop, and
// stops at once. Any other take may be a step of the job in hand, so those go
// on for half of the time. An open call gets all that it asks for.
gt_status gt_closing_check_take(gt_guest* guest, gt_frame* take) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (!guest->own.closing.since)
    return GT_OK;
  gt_invocation* call = gt_invocation_find(guest, take->header.invocation);
  if (call && call->open)
    return GT_OK;
  if (uv_hrtime() >= guest->own.closing.takes_until)
    return GT_CLOSING;
  if (take->header.flags & GT_FLAG_ITERATES)
    take->header.flags |= GT_FLAG_IF_CLOSED;
  return GT_OK;
}

// A port that stays open does not count, but its earlier messages do.
static bool must_be_read(const gt_guest* guest, const gt_frame* frame) {
  return frame->header.kind != GT_FRAME_PORT_NOTIFICATION ||
         frame->header.detail <= guest->own.closing.since;
}

bool gt_closing_is_due(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (!guest->own.closing.since ||
      guest->own.invocations.open_count >
          guest->own.invocations.background_count ||
      guest->atomic.timer_count > guest->own.timers.background_count)
    return false;
  gt_lock_take(&guest->isolate->lock);
  const gt_frame* frame = guest->locked.mailbox.head;
  while (frame && !must_be_read(guest, frame))
    frame = frame->next;
  gt_lock_release(&guest->isolate->lock);
  return !frame;
}
