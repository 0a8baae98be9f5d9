// The engine's own foreground tasks: finalizers, timed waits, collections. They
// run as metered tasks of the isolate's guest.
#ifndef GT_CORE_GUEST_JOB_H_
#define GT_CORE_GUEST_JOB_H_

#include "core/guest/engine.h"

// From any thread. Takes `work` only if it returns true. NULL asks for a
// collection (trim.h, isolate_account.h).
bool gt_job_post(gt_isolate* isolate, gt_engine_job* work, uint64_t delay);
// Under the isolate's lock. One must be ready.
gt_engine_job* gt_job_shift(gt_isolate* isolate);
// Frees the jobs that never ran, and refuses new ones.
void gt_jobs_close(gt_isolate* isolate);

#endif  // GT_CORE_GUEST_JOB_H_
