// Isolates built ahead of need: one warm pool for each set of memory limits and
// group, shared by all hosts. From any thread.
#ifndef GT_CORE_GUEST_WARM_ISOLATES_H_
#define GT_CORE_GUEST_WARM_ISOLATES_H_

#include "core/guest/engine.h"
#include "core/guest/warm_pool.h"

bool gt_warm_isolates_init(unsigned slots);

// Answers `request` once the pool is full, or cannot be filled.
void gt_warm_isolates_resize(const gt_isolate_config* config,
                             size_t size,
                             gt_warm_request* request);

// A warm isolate or else a new one, as gt_isolate_new() gives it.
gt_status gt_warm_isolates_take(const gt_isolate_config* config,
                                gt_isolate** out);

// For the watchdog's rounds. Starts the builds that a burst of starts put off,
// once that is over. True while they still wait.
bool gt_warm_isolates_refill(uint64_t now);
// How many are ready, in all pools.
size_t gt_warm_isolates_count(void);
void gt_warm_isolates_empty_all(void);

#endif  // GT_CORE_GUEST_WARM_ISOLATES_H_
