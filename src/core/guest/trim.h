// Gives an idle isolate's garbage back to the system. V8 waits for allocation
// to prompt it, which never comes. Only by the isolate's owner, with no lock.
#ifndef GT_CORE_GUEST_TRIM_H_
#define GT_CORE_GUEST_TRIM_H_

#include "core/guest/runner.h"

// Zeroed memory is a fresh state.
typedef struct {
  bool is_posted;
  uint64_t busy_at;  // Kept only while it is posted.
  size_t size_left;  // By the last trim.
} gt_trim;

// After a guest's task. If the isolate has grown, posts a job with no work.
void gt_trim_note_task(gt_isolate* isolate);
// For any job with no work, as isolate_account.h posts them too. Returns the
// CPU time used.
uint64_t gt_trim_run(gt_runner* runner);

#endif  // GT_CORE_GUEST_TRIM_H_
