// Opt-in CPU pins, for the library's threads and for the main thread. They are
// chosen once, from the environment; a request with any fault pins nothing.
#ifndef GT_CORE_SCHED_PLACEMENT_H_
#define GT_CORE_SCHED_PLACEMENT_H_

#include "core/util/cpu_set.h"

typedef struct {
  const char* own_list;         // GREEN_THREADS_AFFINITY, or NULL.
  const char* main_list;        // NODE_MAIN_THREAD_AFFINITY, or NULL.
  const gt_cpu_set* available;  // NULL where threads cannot be pinned.
  double quota;                 // In CPUs; 0 for none.
} gt_placement_request;

typedef struct {
  gt_cpu_set own;   // Empty if our threads are left alone.
  gt_cpu_set main;  // Likewise.
  char problem[256];
} gt_placement;

// Only decides. If there is a `problem`, both sets are empty.
void gt_placement_plan(const gt_placement_request* request, gt_placement* out);

// Carries out the environment's request, before any thread of ours starts.
// From any thread; later calls change nothing. Returns why the request was
// refused, to one caller only; otherwise NULL.
const char* gt_placement_apply(void);

// ---- After gt_placement_apply().

// What uv_available_parallelism() said before any pin.
unsigned gt_placement_process_cpus(void);
// How many of those our threads may use.
unsigned gt_placement_own_cpus(void);

#endif  // GT_CORE_SCHED_PLACEMENT_H_
