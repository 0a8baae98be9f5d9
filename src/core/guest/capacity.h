// Whether the process can hold another isolate. V8 treats a failed mapping as
// fatal, so the answer must come first. Under the registry's lock.
#ifndef GT_CORE_GUEST_CAPACITY_H_
#define GT_CORE_GUEST_CAPACITY_H_

#include "core/guest/registry.h"

// A process that has this many abandoned isolates gets no more guests.
#ifndef GT_MAX_ABANDONED
#define GT_MAX_ABANDONED 64
#endif

// `unbuilt` isolates have been admitted but hold no mappings yet.
bool gt_capacity_admit(const gt_registry_stats* stats, size_t unbuilt);
void gt_capacity_note_freed(void);

// ---- These need no lock.

// Why an isolate was last refused, in the words of the `green-threads:spill`
// channel. NULL if none has been.
const char* gt_capacity_last_shortage(void);
// How many isolates would fit in a child process that held nothing else.
uint64_t gt_capacity_of_new_process(void);

// For a process that is about to lose sight of /proc: from now on it admits no
// more isolates than fit at this moment. Call it before the first is made.
void gt_capacity_fix_ceiling(void);

#endif  // GT_CORE_GUEST_CAPACITY_H_
