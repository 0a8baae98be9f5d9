#include "core/guest/trim.h"

#include "core/guest/isolate.h"
#include "core/guest/job.h"
#include "core/guest/task.h"

// No guest is charged for a trim, so these also bound the free CPU time that a
// guest can cause.
static const uint64_t kIdleTime = 3000 * GT_MS;
static const size_t kLeastGrowth = 4 * GT_MB;

static size_t size_of(const gt_isolate* isolate) {
  return isolate->memory->committed + isolate->memory->buffers;
}

void gt_trim_note_task(gt_isolate* isolate) {
  GT_ASSERT(gt_isolate_is_mine(isolate) && gt_holds_no_lock());
  gt_isolate_account_note_task(isolate);
  gt_trim* trim = &isolate->trim;
  // What a template's image holds is no garbage.
  if (!trim->size_left && isolate->config.image)
    trim->size_left = size_of(isolate);
  size_t enough = trim->size_left + gt_max(trim->size_left / 4, kLeastGrowth);
  if (!trim->is_posted && size_of(isolate) >= enough)
    trim->is_posted = gt_job_post(isolate, NULL, kIdleTime);
  if (trim->is_posted)
    trim->busy_at = uv_hrtime();
}

uint64_t gt_trim_run(gt_runner* runner) {
  gt_isolate* isolate = runner->isolate;
  gt_trim* trim = &isolate->trim;
  uint64_t used = 0;
  if (gt_isolate_account_run_job(runner, &used))
    return used;
  uint64_t wait = gt_saturating_sub(trim->busy_at + kIdleTime, uv_hrtime());
  trim->is_posted = wait && gt_job_post(isolate, NULL, wait);
  if (wait)
    return 0;
  used = gt_task_collect(runner);
  gt_isolate_account_note(isolate);
  trim->size_left = size_of(isolate);
  return used;
}
