// How much resident memory one thread has added. Compilers and some built-ins
// allocate where V8 keeps no count. The process's growth, less all that other
// threads could have added, is this thread's at the least; so a guest is never
// blamed for its host's or its siblings' memory.
#ifndef GT_CORE_MEMORY_GROWTH_H_
#define GT_CORE_MEMORY_GROWTH_H_

#include "core/os/os.h"

// Zeroed memory is a meter that has had no reading.
typedef struct {
  gt_os_footprint last;
  uint64_t first_resident;
  uint64_t own;  // Bytes touched since the first reading, by the thread
  uint64_t all;  // and by the process.
  bool skips;    // What comes before the next reading is not to count.
} gt_growth_meter;

// Returns the thread's growth since the first reading, in bytes.
uint64_t gt_growth_note(gt_growth_meter* meter, const gt_os_footprint* reading);

#endif  // GT_CORE_MEMORY_GROWTH_H_
