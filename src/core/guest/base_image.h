// The image that guests start from: Node's snapshot without Node's own objects,
// and with a context in which the guest's runtime has loaded. A thread of its
// own derives it, while isolates go on starting from Node's. From any thread.
#ifndef GT_CORE_GUEST_BASE_IMAGE_H_
#define GT_CORE_GUEST_BASE_IMAGE_H_

#include "core/guest/engine.h"

// In the order of lib/host/native/snapshot-mode.js.
typedef enum {
  GT_IMAGE_AUTO,    // Once the process has shown that it makes many isolates.
  GT_IMAGE_ALWAYS,  // For the first isolate, which waits.
  GT_IMAGE_OFF,
} gt_image_mode;

// In the order of lib/host/tiers/pool.js.
typedef enum {
  GT_IMAGE_PENDING,
  GT_IMAGE_READY,
  GT_IMAGE_NONE,  // It is off, or cannot be made, or failed its check.
} gt_image_state;

bool gt_base_image_init(void);
// The first call decides. Until then, there is no image.
void gt_base_image_set_mode(gt_image_mode mode);
gt_image_state gt_base_image_state(void);

// For an isolate that is about to be built, with no lock held. NULL stands for
// Node's snapshot. The image is never freed.
gt_resource* gt_base_image_for(const gt_isolate_config* config);

// Returns once no engine is at work on it. A later isolate starts it over.
void gt_base_image_stop(void);

#endif  // GT_CORE_GUEST_BASE_IMAGE_H_
