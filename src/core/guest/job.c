#include "core/guest/job.h"

#include <stdlib.h>

#include "core/guest/isolate.h"
#include "core/sched/alarm.h"

typedef struct {
  gt_list node;
  gt_alarm alarm;
  gt_isolate* isolate;
  gt_engine_job* work;
} job;

static void make_ready(gt_alarm* alarm) {
  job* due = GT_CONTAINER_OF(alarm, job, alarm);
  gt_isolate* isolate = due->isolate;
  gt_lock_take(&isolate->lock);
  gt_list_remove(&due->node);
  gt_list_append(&isolate->ready_jobs, &due->node);
  gt_isolate_wake_and_unlock(isolate);
}

bool gt_job_post(gt_isolate* isolate, gt_engine_job* work, uint64_t delay) {
  job* posted = malloc(sizeof *posted);
  if (!posted)
    return false;
  *posted = (job){.alarm.ring = make_ready, .isolate = isolate, .work = work};

  if (delay)
    gt_alarms_lock();
  gt_lock_take(&isolate->lock);
  bool taken = !isolate->jobs_closed &&
               (!delay || gt_alarm_set(&posted->alarm,
                                       gt_saturating_add(uv_hrtime(), delay)));
  if (taken)
    gt_list_append(delay ? &isolate->delayed_jobs : &isolate->ready_jobs,
                   &posted->node);
  gt_isolate_wake_and_unlock(isolate);
  if (delay)
    gt_alarms_unlock();
  if (!taken)
    free(posted);
  return taken;
}

static gt_engine_job* shift_from(gt_list* list) {
  job* first = GT_CONTAINER_OF(gt_list_shift(list), job, node);
  gt_engine_job* work = first->work;
  free(first);
  return work;
}

gt_engine_job* gt_job_shift(gt_isolate* isolate) {
  GT_ASSERT(gt_holds(&isolate->lock));
  return shift_from(&isolate->ready_jobs);
}

void gt_jobs_close(gt_isolate* isolate) {
  GT_ASSERT(gt_isolate_is_mine(isolate));
  gt_list unrun = GT_LIST_INIT(unrun);
  gt_alarms_lock();
  gt_lock_take(&isolate->lock);
  isolate->jobs_closed = true;
  for (gt_list* node; (node = gt_list_shift(&isolate->delayed_jobs));) {
    gt_alarm_cancel(&GT_CONTAINER_OF(node, job, node)->alarm);
    gt_list_append(&unrun, node);
  }
  for (gt_list* node; (node = gt_list_shift(&isolate->ready_jobs));)
    gt_list_append(&unrun, node);
  gt_lock_release(&isolate->lock);
  gt_alarms_unlock();
  while (!gt_list_empty(&unrun)) {
    gt_engine_job* work = shift_from(&unrun);
    if (work)
      gt_engine_job_free(work);
  }
}
