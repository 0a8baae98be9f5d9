#include "core/invocation.h"

#include <stdlib.h>

#include "core/timer.h"

enum { MAX_PAST_INVOCATIONS = 512 };

gt_invocation* gt_invocation_find(gt_guest* guest, uint64_t id) {
  return id ? gt_table_get(&guest->invocations, id) : NULL;
}

bool gt_invocation_is_cancelled(gt_guest* guest, uint64_t id) {
  if (!guest->limits_invocations)
    return false;
  gt_invocation* invocation = gt_invocation_find(guest, id);
  return invocation && invocation->cancelled;
}

gt_invocation* gt_invocation_retain(gt_invocation* invocation) {
  invocation->refs++;
  return invocation;
}

void gt_invocation_release(gt_guest* guest, gt_invocation* invocation) {
  if (--invocation->refs != 0)
    return;
  gt_table_take(&guest->invocations, invocation->id);
  free(invocation);
}

void gt_invocation_remember(gt_guest* guest, gt_invocation* invocation) {
  if (gt_list_empty(&invocation->in_past)) {
    gt_invocation_retain(invocation);
    guest->past_invocation_count++;
  }
  gt_list_remove(&invocation->in_past);
  gt_list_append(&guest->past_invocations, &invocation->in_past);
  if (guest->past_invocation_count <= MAX_PAST_INVOCATIONS)
    return;
  guest->past_invocation_count--;
  gt_list* oldest = gt_list_shift(&guest->past_invocations);
  gt_invocation_release(guest, GT_CONTAINER_OF(oldest, gt_invocation, in_past));
}

void gt_invocation_expect_frame(gt_guest* guest, uint64_t id) {
  gt_invocation* invocation = gt_invocation_find(guest, id);
  if (invocation && invocation->limited)
    gt_invocation_retain(invocation)->frames_due++;
}

void gt_invocation_receive_frame(gt_guest* guest, uint64_t id) {
  gt_invocation* invocation = gt_invocation_find(guest, id);
  if (!invocation || !invocation->frames_due)
    return;
  invocation->frames_due--;
  if (!invocation->open)
    gt_invocation_remember(guest, invocation);
  gt_invocation_release(guest, invocation);
}

// Its one reference lasts until its call has arrived and is over.
static gt_invocation* find_or_add(gt_guest* guest, uint64_t id) {
  gt_invocation* invocation = gt_table_get(&guest->invocations, id);
  if (invocation)
    return invocation;
  invocation = malloc(sizeof *invocation);
  if (!invocation || !gt_table_put(&guest->invocations, id, invocation)) {
    free(invocation);
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
    return NULL;
  }
  *invocation = (gt_invocation){.id = id, .cpu_left = GT_NEVER, .refs = 1};
  gt_list_init(&invocation->timers);
  gt_list_init(&invocation->in_past);
  return invocation;
}

bool gt_invocation_open(gt_guest* guest, gt_frame* call) {
  gt_invocation* invocation = find_or_add(guest, call->header.id);
  if (!invocation)
    return false;
  guest->last_invocation_id = gt_max(guest->last_invocation_id, invocation->id);
  call->header.invocation = invocation->id;
  if (invocation->cancelled) {
    call->header.flags |= GT_FLAG_CANCELLED;
    call->header.invocation = 0;
    gt_invocation_release(guest, invocation);
    return true;
  }
  invocation->open = true;
  invocation->flags = call->header.flags;
  invocation->limited =
      call->cpu_limit || (call->header.flags & GT_FLAG_CANCELLABLE);
  if (call->cpu_limit)
    invocation->cpu_left = call->cpu_limit;
  guest->limits_invocations |= invocation->limited;
  guest->open_invocations++;
  return true;
}

void gt_invocation_close(gt_guest* guest, gt_invocation* invocation) {
  if (!invocation->open)
    return;
  invocation->open = false;
  guest->open_invocations--;
  if (invocation->limited)
    gt_invocation_remember(guest, invocation);
  gt_invocation_release(guest, invocation);
}

static gt_frame* new_notice(const gt_invocation* invocation,
                            gt_stop_reason reason) {
  gt_frame* notice = gt_frame_new(GT_FRAME_CANCELLED, invocation->id);
  if (!notice)
    return NULL;
  notice->header.detail = reason;
  notice->header.flags = invocation->flags & GT_FLAG_SYNC;
  return notice;
}

void gt_invocation_cancel(gt_guest* guest,
                          gt_invocation* invocation,
                          gt_stop_reason reason,
                          const char* where) {
  if (invocation->cancelled)
    return;
  invocation->cancelled = true;
  invocation->limited = true;
  guest->limits_invocations = true;
  gt_timers_cancel(&invocation->timers);

  gt_frame* to_guest = new_notice(invocation, reason);
  gt_frame* to_host = new_notice(invocation, reason);
  gt_invocation_expect_frame(guest, invocation->id);
  gt_invocation_close(guest, invocation);
  if (!to_guest || !to_host)
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
  // Without the text, the notice still says what matters.
  if (to_host && where)
    (void)gt_frame_set_text(to_host, where);
  // This ends its waits on channels, so the guest's notice follows their news.
  if (to_host)
    gt_guest_notify_host(guest, to_host);
  if (to_guest)
    gt_guest_post(guest, to_guest);
}

void gt_invocations_take_cancels(gt_guest* guest) {
  if (!guest->has_cancels)
    return;
  gt_frame_queue cancels = {0};
  uv_mutex_lock(&guest->isolate->lock);
  gt_frame_queue_move(&cancels, &guest->cancels);
  guest->has_cancels = false;
  uv_mutex_unlock(&guest->isolate->lock);

  for (gt_frame* frame = cancels.head; frame; frame = frame->next) {
    uint64_t id = frame->header.id;
    // The host numbers its calls in the order that it sends them.
    bool is_queued = id > guest->last_invocation_id;
    gt_invocation* invocation =
        is_queued ? find_or_add(guest, id) : gt_invocation_find(guest, id);
    if (invocation && is_queued)
      invocation->cancelled = true;
    else if (invocation)
      gt_invocation_cancel(guest, invocation, GT_STOP_CANCELLED, NULL);
  }
  gt_frame_queue_free(&cancels);
}

void gt_invocations_interrupt(gt_guest* guest) {
  if (!guest->open_invocations)
    return;
  // Cancelling changes the table, so list them first.
  uint64_t* ids = malloc(guest->open_invocations * sizeof *ids);
  if (!ids) {
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
    return;
  }
  size_t count = 0;
  for (size_t i = 0; i < guest->invocations.capacity; i++) {
    gt_invocation* invocation = guest->invocations.entries[i].value;
    if (invocation && invocation->open)
      ids[count++] = invocation->id;
  }
  for (size_t i = 0; i < count; i++)
    gt_invocation_cancel(guest, gt_invocation_find(guest, ids[i]),
                         GT_STOP_INTERRUPTED, NULL);
  free(ids);
}

void gt_invocations_free(gt_guest* guest) {
  gt_table_clear(&guest->invocations, free);
  gt_list_init(&guest->past_invocations);
}
