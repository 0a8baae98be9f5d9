#include "core/guest/invocation.h"

#include <stdlib.h>

#include "core/guest/timer.h"
#include "core/sched/watchdog_sleep.h"

enum { MAX_PAST_INVOCATIONS = 512 };

// Most calls use less than this, and so tell their host only in their result.
static const uint64_t kLeastReported = 500 * GT_US;

gt_invocation* gt_invocation_find(gt_guest* guest, uint64_t id) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  return id ? gt_table_get(&guest->own.invocations.by_id, id) : NULL;
}

bool gt_invocation_is_cancelled(gt_guest* guest, uint64_t id) {
  if (!guest->own.invocations.are_limited)
    return false;
  gt_invocation* invocation = gt_invocation_find(guest, id);
  return invocation && invocation->cancelled;
}

gt_invocation* gt_invocation_retain(gt_invocation* invocation) {
  invocation->refs++;
  return invocation;
}

void gt_invocation_release(gt_guest* guest, gt_invocation* invocation) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (--invocation->refs != 0)
    return;
  gt_table_take(&guest->own.invocations.by_id, invocation->id);
  free(invocation);
}

void gt_invocation_remember(gt_guest* guest, gt_invocation* invocation) {
  if (invocation->budget == GT_NEVER && !invocation->cancelled)
    return;
  if (gt_list_empty(&invocation->in_past)) {
    gt_invocation_retain(invocation);
    guest->own.invocations.past_count++;
  }
  gt_list_remove(&invocation->in_past);
  gt_list_append(&guest->own.invocations.past, &invocation->in_past);
  if (guest->own.invocations.past_count <= MAX_PAST_INVOCATIONS)
    return;
  guest->own.invocations.past_count--;
  gt_list* oldest = gt_list_shift(&guest->own.invocations.past);
  gt_invocation_release(guest, GT_CONTAINER_OF(oldest, gt_invocation, in_past));
}

// Its one reference lasts until its call has arrived and is over.
static gt_invocation* find_or_add(gt_guest* guest, uint64_t id) {
  gt_invocation* invocation = gt_table_get(&guest->own.invocations.by_id, id);
  if (invocation)
    return invocation;
  invocation = malloc(sizeof *invocation);
  if (!invocation ||
      !gt_table_put(&guest->own.invocations.by_id, id, invocation)) {
    free(invocation);
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
    return NULL;
  }
  *invocation = (gt_invocation){
      .id = id, .budget = GT_NEVER, .cpu_left = GT_NEVER, .refs = 1};
  gt_list_init(&invocation->timers);
  gt_list_init(&invocation->in_past);
  gt_list_init(&invocation->in_spent);
  return invocation;
}

// A guest can start and finish work for ever, so the news of a start may pass
// the quota only once for each call, with `force`.
static void tell_host_of_work(gt_guest* guest,
                              gt_invocation* invocation,
                              bool force) {
  bool has_work = invocation->work != 0;
  if (invocation->host_knows_of_work == has_work)
    return;
  gt_frame* notice = gt_frame_new(GT_FRAME_WORK_LEFT, invocation->id);
  if (!notice) {
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
    return;
  }
  notice->header.detail = has_work;
  notice->header.flags = force ? GT_FLAG_FORCED : 0;
  if (gt_guest_notify_host(guest, notice))
    invocation->host_knows_of_work = has_work;
}

gt_invocation* gt_invocation_add_work(gt_guest* guest, uint64_t id) {
  if (!id || id > guest->own.invocations.last_id)
    return NULL;
  gt_invocation* invocation = gt_invocation_find(guest, id);
  if (invocation)
    gt_invocation_retain(invocation);
  else if ((invocation = find_or_add(guest, id)))
    invocation->answered = true;
  else
    return NULL;
  invocation->work++;
  if (!invocation->open)
    tell_host_of_work(guest, invocation, false);
  return invocation;
}

void gt_invocation_finish_work(gt_guest* guest, gt_invocation* invocation) {
  if (!invocation || !invocation->work)
    return;
  if (invocation->idle_since)
    invocation->idle_since = gt_running_time();
  if (--invocation->work == 0 && invocation->awaits_old_promise)
    guest->own.timers.has_new_waiter = true;
  // The task that follows may well start more.
  if (!invocation->open && gt_list_empty(&invocation->in_spent))
    gt_list_append(&guest->own.invocations.spent, &invocation->in_spent);
  else
    gt_invocation_release(guest, invocation);
}

void gt_invocations_end_task(gt_guest* guest) {
  for (gt_list* node; (node = gt_list_shift(&guest->own.invocations.spent));) {
    gt_invocation* invocation = GT_CONTAINER_OF(node, gt_invocation, in_spent);
    if (!invocation->work)
      tell_host_of_work(guest, invocation, true);
    gt_invocation_remember(guest, invocation);
    gt_invocation_release(guest, invocation);
  }
}

void gt_invocation_note_old_promise(gt_guest* guest,
                                    gt_invocation* invocation) {
  invocation->awaits_old_promise = true;
  guest->own.timers.has_new_waiter = true;
}

bool gt_invocations_may_wait(const gt_guest* guest, uint64_t last_open) {
  for (size_t i = 0; i < guest->own.invocations.by_id.capacity; i++) {
    const gt_invocation* each = guest->own.invocations.by_id.entries[i].value;
    if (each && each->open && !each->work &&
        !(each->flags & GT_FLAG_BACKGROUND) &&
        (each->awaits_old_promise || each->id <= last_open))
      return true;
  }
  return false;
}

uint64_t gt_invocation_cpu_left(const gt_guest* guest,
                                gt_invocation* invocation) {
  if (invocation->answered && invocation->budget_task != guest->atomic.tasks) {
    invocation->budget_task = guest->atomic.tasks;
    invocation->cpu_left = invocation->budget;
  }
  return invocation->cpu_left;
}

void gt_invocation_charge(gt_guest* guest,
                          gt_invocation* invocation,
                          uint64_t used) {
  invocation->cpu_used += used;
  if (gt_invocation_is_metered(invocation) &&
      invocation->cpu_used - invocation->cpu_reported >= kLeastReported) {
    invocation->cpu_reported = invocation->cpu_used;
    gt_guest_report_call_cpu(guest, invocation->id, invocation->cpu_used);
  }
  if (invocation->budget != GT_NEVER)
    invocation->cpu_left =
        gt_saturating_sub(gt_invocation_cpu_left(guest, invocation), used);
}

bool gt_invocation_open(gt_guest* guest, gt_frame* call) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  gt_invocation* invocation = find_or_add(guest, call->header.id);
  if (!invocation)
    return false;
  guest->own.invocations.last_id =
      gt_max(guest->own.invocations.last_id, invocation->id);
  call->header.invocation = invocation->id;
  if (invocation->cancelled) {
    call->header.flags |= GT_FLAG_CANCELLED;
    call->header.invocation = 0;
    gt_invocation_release(guest, invocation);
    return true;
  }
  invocation->open = true;
  invocation->flags = call->header.flags;
  if (call->cpu_limit)
    invocation->budget = invocation->cpu_left = call->cpu_limit;
  if (call->cpu_limit || gt_invocation_is_metered(invocation))
    guest->own.invocations.are_limited = true;
  guest->own.invocations.open_count++;
  guest->own.invocations.background_count +=
      (invocation->flags & GT_FLAG_BACKGROUND) != 0;
  return true;
}

static void close_call(gt_guest* guest, gt_invocation* invocation) {
  if (!invocation->open)
    return;
  invocation->open = false;
  guest->own.invocations.open_count--;
  guest->own.invocations.background_count -=
      (invocation->flags & GT_FLAG_BACKGROUND) != 0;
  tell_host_of_work(guest, invocation, true);
  gt_invocation_remember(guest, invocation);
  gt_invocation_release(guest, invocation);
}

void gt_invocation_answer(gt_guest* guest, gt_invocation* invocation) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  invocation->answered = true;
  invocation->budget_task = guest->atomic.tasks;
  invocation->cpu_left = invocation->budget;
  close_call(guest, invocation);
}

static gt_frame* new_notice(const gt_invocation* invocation,
                            gt_stop_reason reason) {
  gt_frame* notice = gt_frame_new(GT_FRAME_CANCELLED, invocation->id);
  if (!notice)
    return NULL;
  notice->header.detail = reason;
  notice->cpu_used = invocation->cpu_used;
  notice->header.flags = invocation->answered
                             ? GT_FLAG_ANSWERED
                             : invocation->flags & GT_FLAG_SYNC;
  return notice;
}

void gt_invocation_cancel(gt_guest* guest,
                          gt_invocation* invocation,
                          gt_stop_reason reason,
                          const char* where) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (invocation->cancelled)
    return;
  invocation->cancelled = reason;
  guest->own.invocations.are_limited = true;
  gt_invocation_remember(guest, invocation);
  gt_timers_cancel(&invocation->timers);

  gt_frame* to_guest = new_notice(invocation, reason);
  gt_frame* to_host = new_notice(invocation, reason);
  close_call(guest, invocation);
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
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (!guest->atomic.has_cancels)
    return;
  gt_frame_queue cancels = {0};
  gt_lock_take(&guest->isolate->lock);
  gt_frame_queue_move(&cancels, &guest->locked.cancels);
  guest->atomic.has_cancels = false;
  gt_lock_release(&guest->isolate->lock);

  for (gt_frame* frame = cancels.head; frame; frame = frame->next) {
    uint64_t id = frame->header.id;
    bool is_timeout = frame->header.detail == GT_STOP_TIMEOUT;
    gt_stop_reason reason = is_timeout ? GT_STOP_TIMEOUT : GT_STOP_CANCELLED;
    // The host numbers its calls in the order that it sends them.
    bool is_queued = id > guest->own.invocations.last_id;
    gt_invocation* invocation =
        is_queued ? find_or_add(guest, id) : gt_invocation_find(guest, id);
    if (invocation && is_queued)
      invocation->cancelled = reason;
    else if (invocation)
      gt_invocation_cancel(guest, invocation, reason, NULL);
  }
  guest->own.invocations.are_limited = true;
  gt_frame_queue_free(&cancels);
}

void gt_invocations_doubt(gt_guest* guest) {
  if (!guest->own.invocations.open_count)
    return;
  uint64_t now = gt_running_time();
  for (size_t i = 0; i < guest->own.invocations.by_id.capacity; i++) {
    gt_invocation* each = guest->own.invocations.by_id.entries[i].value;
    if (each && each->open && !each->idle_since)
      each->idle_since = now;
  }
  gt_frame* notice = gt_frame_new(GT_FRAME_WORK_LOST, 0);
  if (!notice) {
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
    return;
  }
  notice->header.detail = GT_LOSS_MICROTASKS;
  gt_guest_post(guest, notice);
}

bool gt_invocations_interrupt_idle(gt_guest* guest,
                                   uint64_t patience,
                                   uint64_t longest) {
  if (!guest->own.invocations.open_count)
    return false;
  // Cancelling changes the table, so list them first.
  uint64_t* ids = malloc(guest->own.invocations.open_count * sizeof *ids);
  if (!ids) {
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
    return false;
  }
  uint64_t now = gt_running_time();
  size_t count = 0;
  bool is_any_left = false;
  for (size_t i = 0; i < guest->own.invocations.by_id.capacity; i++) {
    gt_invocation* each = guest->own.invocations.by_id.entries[i].value;
    if (!each || !each->open || !each->idle_since)
      continue;
    if (each->work == gt_timers_count_intervals(&each->timers) &&
        gt_saturating_sub(now, each->idle_since) >=
            (each->work ? longest : patience))
      ids[count++] = each->id;
    else
      is_any_left = true;
  }
  for (size_t i = 0; i < count; i++)
    gt_invocation_cancel(guest, gt_invocation_find(guest, ids[i]),
                         GT_STOP_INTERRUPTED, NULL);
  free(ids);
  return is_any_left;
}

void gt_invocations_free(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  gt_table_clear(&guest->own.invocations.by_id, free);
  gt_list_init(&guest->own.invocations.past);
  gt_list_init(&guest->own.invocations.spent);
}

void gt_invocation_cancel_if_orphaned(gt_guest* guest, uint64_t id) {
  gt_invocation* call = gt_invocation_find(guest, id);
  if (call && call->open && !call->work)
    gt_invocation_cancel(guest, call, GT_STOP_ORPHANED, NULL);
}
