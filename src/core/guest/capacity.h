// Whether the process can hold another isolate. V8 treats a failed mapping as
// fatal, so the answer must come first. Under the registry's lock.
#ifndef GT_CORE_GUEST_CAPACITY_H_
#define GT_CORE_GUEST_CAPACITY_H_

#include "core/guest/registry.h"

// `unbuilt` isolates have been admitted but hold no mappings yet.
bool gt_capacity_admit(const gt_registry_stats* stats, size_t unbuilt);
void gt_capacity_note_freed(void);

// For a process that is about to lose sight of /proc: from now on it admits no
// more isolates than fit at this moment. Call it before the first is made.
void gt_capacity_fix_ceiling(void);

#endif  // GT_CORE_GUEST_CAPACITY_H_
