#include "core/message/handoff.h"

// Its address is the content of a handoff that is open and empty.
static gt_frame vacancy;

void gt_handoff_open(gt_handoff* handoff) {
  handoff->was_opened = true;
  atomic_store_explicit(&handoff->content, &vacancy, memory_order_release);
}

gt_frame* gt_handoff_shut(gt_handoff* handoff) {
  if (!handoff->was_opened)
    return NULL;
  handoff->was_opened = false;
  gt_frame* frame =
      atomic_load_explicit(&handoff->content, memory_order_acquire);
  // Nobody else changes a full one, so only an empty one needs to be raced for.
  if (frame == &vacancy &&
      atomic_compare_exchange_strong(&handoff->content, &frame, NULL))
    return NULL;
  return frame;
}

bool gt_handoff_put(gt_handoff* handoff, gt_frame* frame) {
  gt_frame* expected = &vacancy;
  return atomic_compare_exchange_strong(&handoff->content, &expected, frame);
}

bool gt_handoff_has_news(gt_handoff* handoff) {
  return atomic_load_explicit(&handoff->content, memory_order_relaxed) !=
         &vacancy;
}
