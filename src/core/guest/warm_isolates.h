// Isolates built ahead of need: one pool for each set of memory limits and
// group. An isolate leaves its pool for good. From any thread.
#ifndef GT_CORE_GUEST_WARM_ISOLATES_H_
#define GT_CORE_GUEST_WARM_ISOLATES_H_

#include "core/engine.h"

bool gt_warm_isolates_init(unsigned slots);

// Sends `requester` a GT_FRAME_POOL_READY with `id` once the pool is full, or
// cannot be filled.
gt_status gt_warm_isolates_resize(const gt_isolate_config* config,
                                  size_t size,
                                  gt_link* requester,
                                  uint64_t id);

// A warm isolate or else a new one, as gt_isolate_new() gives it.
gt_status gt_warm_isolates_take(const gt_isolate_config* config,
                                gt_isolate** out);

// For the watchdog's rounds. True while a refill is still put off.
bool gt_warm_isolates_refill(uint64_t now);
size_t gt_warm_isolates_count(void);
void gt_warm_isolates_empty_all(void);

#endif  // GT_CORE_GUEST_WARM_ISOLATES_H_
