#include "core/host/backlog.h"

static const size_t kLentRoom = 256 * GT_MB;

static bool is_full(const gt_link* link) {
  return gt_saturating_sub(gt_quota_used(link->results), link->results->limit) >
         (link->has_lent_room ? kLentRoom : 0);
}

// Two threads send these, so they may arrive in either order. The guest counts
// them.
static void tell_guest(gt_link* link, bool must_sleep) {
  gt_frame* notice = gt_frame_new(GT_FRAME_BACKLOG, 0);
  if (!notice) {
    link->transport->stop(link->guest, GT_STOP_OUT_OF_MEMORY);
    return;
  }
  notice->header.detail = must_sleep;
  link->transport->post(link->guest, notice);
}

static bool wake_if_there_is_room(gt_link* link) {
  bool wakes = link->has_backlog && !is_full(link) &&
               atomic_exchange(&link->has_backlog, false);
  if (wakes)
    tell_guest(link, false);
  return wakes;
}

bool gt_backlog_admits(gt_link* link, const gt_frame* result) {
  // A guest that sends one during a backlog had no thread to sleep on.
  return !link->has_backlog && gt_frame_cost(result) <= link->results->limit;
}

void gt_backlog_note_queued(gt_link* link) {
  if (link->has_backlog || !is_full(link))
    return;
  tell_guest(link, true);
  link->has_backlog = true;
  // The host may have read them all before it could see the flag.
  wake_if_there_is_room(link);
}

size_t gt_backlog_ceiling(const gt_link* link) {
  return 2 * link->results->limit + kLentRoom;
}

void gt_backlog_note_read(gt_link* link) {
  wake_if_there_is_room(link);
}

bool gt_backlog_lend_room(gt_link* link) {
  if (!link->has_backlog)
    return false;
  link->has_lent_room = true;
  return wake_if_there_is_room(link);
}

void gt_backlog_take_back_room(gt_link* link) {
  atomic_store_explicit(&link->has_lent_room, false, memory_order_relaxed);
}
