#include "core/message/cycles.h"

#include "core/util/lock.h"

static gt_lock lock;
// The resources that have a frame in `carrying`.
static gt_list holders = GT_LIST_INIT(holders);

bool gt_cycles_init(void) {
  return gt_lock_init(&lock, GT_RANK_LEAF);
}

static bool carries_a_holder(const gt_frame* frame) {
  for (size_t i = 0; i < frame->attachment_count; i++) {
    const gt_resource* resource = frame->attachments[i].resource;
    if (resource && resource->empty)
      return true;
  }
  return false;
}

gt_frame* gt_cycles_enter(gt_resource* holder, gt_frame* frame) {
  if (!carries_a_holder(frame))
    return frame;
  gt_lock_take(&lock);
  if (gt_list_empty(&holder->carrying))
    gt_list_append(&holders, &holder->in_holders);
  gt_list_append(&holder->carrying, &frame->in_holder);
  frame->holder = holder;
  gt_lock_release(&lock);
  return frame;
}

gt_frame* gt_cycles_leave(gt_frame* frame) {
  if (!frame || !frame->holder)
    return frame;
  gt_lock_take(&lock);
  gt_list_remove(&frame->in_holder);
  if (gt_list_empty(&frame->holder->carrying))
    gt_list_remove(&frame->holder->in_holders);
  frame->holder = NULL;
  gt_lock_release(&lock);
  return frame;
}

void gt_cycles_leave_all(gt_frame_queue* queue, gt_frame_queue* out) {
  for (gt_frame* frame = queue->head; frame; frame = frame->next)
    gt_cycles_leave(frame);
  gt_frame_queue_move(out, queue);
}

// ---- Under the lock. No frame can leave a queue meanwhile, so what has no
// reference from outside the queues cannot gain one.

static gt_resource* holder_at(gt_list* node) {
  return GT_CONTAINER_OF(node, gt_resource, in_holders);
}

static void visit_carried(gt_resource* holder, void (*visit)(gt_resource*)) {
  GT_LIST_EACH (node, &holder->carrying) {
    const gt_frame* frame = GT_CONTAINER_OF(node, gt_frame, in_holder);
    for (size_t i = 0; i < frame->attachment_count; i++) {
      gt_resource* carried = frame->attachments[i].resource;
      if (carried && !gt_list_empty(&carried->carrying))
        visit(carried);
    }
  }
}

static void discount(gt_resource* carried) {
  carried->outside_refs--;
}

// It moves to the end of the list, where the scan is sure to come to it.
static void reach(gt_resource* carried) {
  if (carried->outside_refs)
    return;
  carried->outside_refs = 1;
  gt_list_remove(&carried->in_holders);
  gt_list_append(&holders, &carried->in_holders);
}

// Returns a chain of them, with a reference to each.
static gt_resource* find_unreachable(void) {
  GT_ASSERT(gt_holds(&lock));
  GT_LIST_EACH (node, &holders) {
    // One that has no references is being destroyed already.
    holder_at(node)->outside_refs = gt_max(holder_at(node)->refs, 1);
  }
  GT_LIST_EACH (node, &holders) {
    visit_carried(holder_at(node), discount);
  }
  GT_LIST_EACH (node, &holders) {
    if (holder_at(node)->outside_refs)
      visit_carried(holder_at(node), reach);
  }
  gt_resource* chain = NULL;
  GT_LIST_EACH (node, &holders) {
    if (holder_at(node)->outside_refs)
      continue;
    holder_at(node)->next_doomed = chain;
    chain = gt_resource_retain(holder_at(node));
  }
  return chain;
}

void gt_cycles_collect(void) {
  GT_ASSERT(gt_holds_no_inner_lock());
  gt_lock_take(&lock);
  gt_resource* unreachable = find_unreachable();
  gt_lock_release(&lock);
  for (gt_resource* next; unreachable; unreachable = next) {
    next = unreachable->next_doomed;
    unreachable->empty(unreachable);
    gt_resource_release(unreachable);
  }
}
