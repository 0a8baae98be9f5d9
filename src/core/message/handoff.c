#include "core/message/handoff.h"

// Its address is the content of a hatch that is open and empty.
static gt_frame vacancy;

void gt_hatch_open(gt_hatch* hatch) {
  hatch->was_opened = true;
  atomic_store_explicit(&hatch->content, &vacancy, memory_order_release);
}

gt_frame* gt_hatch_shut(gt_hatch* hatch) {
  if (!hatch->was_opened)
    return NULL;
  hatch->was_opened = false;
  gt_frame* frame = atomic_load_explicit(&hatch->content, memory_order_acquire);
  // Nobody else changes a full one, so only an empty one needs to be raced for.
  if (frame == &vacancy &&
      atomic_compare_exchange_strong(&hatch->content, &frame, NULL))
    return NULL;
  return frame;
}

bool gt_hatch_put(gt_hatch* hatch, gt_frame* frame) {
  gt_frame* expected = &vacancy;
  return atomic_compare_exchange_strong(&hatch->content, &expected, frame);
}

bool gt_hatch_has_news(gt_hatch* hatch) {
  return atomic_load_explicit(&hatch->content, memory_order_relaxed) !=
         &vacancy;
}
