#include "core/guest/isolate.h"

#include <stdlib.h>

#include "core/guest/guest.h"
#include "core/guest/job.h"
#include "core/guest/registry.h"
#include "core/sched/scheduler.h"

gt_status gt_isolate_new(const gt_isolate_config* config, gt_isolate** out) {
  gt_isolate* isolate = calloc(1, sizeof *isolate);
  if (!isolate || !gt_lock_init(&isolate->lock, GT_RANK_ISOLATE)) {
    free(isolate);
    return GT_NO_MEMORY;
  }
  isolate->refs = 1;
  isolate->users = 1;
  isolate->config = *config;
  if (config->group)
    gt_resource_retain(config->group);
  if (config->image)
    gt_resource_retain(config->image);
  gt_list_init(&isolate->in_registry);
  gt_runnable_init(&isolate->runnable);
  gt_list_init(&isolate->guests);
  gt_list_init(&isolate->ready_guests);
  gt_list_init(&isolate->ready_jobs);
  gt_list_init(&isolate->probes);
  gt_list_init(&isolate->delayed_jobs);
  isolate->memory = gt_memory_new(config->limits.total);

  gt_status status = isolate->memory ? gt_registry_add(isolate) : GT_NO_MEMORY;
  if (status == GT_OK)
    *out = isolate;
  else
    gt_isolate_release(isolate);
  return status;
}

gt_isolate* gt_isolate_retain(gt_isolate* isolate) {
  isolate->refs++;
  return isolate;
}

void gt_isolate_release(gt_isolate* isolate) {
  if (--isolate->refs != 0)
    return;
  gt_resource_release(isolate->config.group);
  gt_resource_release(isolate->config.image);
  gt_memory_release(isolate->memory);
  gt_lock_destroy(&isolate->lock);
  free(isolate);
}

gt_status gt_isolate_join(gt_isolate* isolate) {
  gt_lock_take(&isolate->lock);
  bool is_open = !isolate->broken && !isolate->jobs_closed;
  if (is_open)
    gt_isolate_retain(isolate)->users++;
  gt_lock_release(&isolate->lock);
  return is_open ? GT_OK : GT_CLOSED;
}

void gt_isolate_leave(gt_isolate* isolate) {
  gt_lock_take(&isolate->lock);
  isolate->users--;
  gt_isolate_wake_and_unlock(isolate);
  gt_isolate_release(isolate);
}

// What this thread has claimed, if it is no carrier.
static _Thread_local const gt_isolate* claimed_without_runner;

// It reads only what is this thread's own: where the answer is no, another
// thread may be writing to the isolate.
bool gt_isolate_is_mine(const gt_isolate* isolate) {
  const gt_runner* self = gt_runner_current();
  return isolate == (self ? self->isolate : claimed_without_runner);
}

bool gt_isolate_has_work(const gt_isolate* isolate) {
  GT_ASSERT(gt_holds(&isolate->lock));
  return !gt_list_empty(&isolate->ready_guests) ||
         !gt_list_empty(&isolate->ready_jobs) ||
         !gt_list_empty(&isolate->probes) || isolate->wants_build ||
         isolate->users == 0;
}

static bool is_heavy(const gt_isolate* isolate) {
  if (!isolate->built || isolate->users == 0)
    return true;
  if (!isolate->config.shared && !gt_list_empty(&isolate->guests) &&
      GT_CONTAINER_OF(isolate->guests.next, gt_guest, locked.in_isolate)
          ->atomic.stop)
    return true;
  return isolate->heavy_until && uv_hrtime() < isolate->heavy_until;
}

void gt_isolate_wake_and_unlock(gt_isolate* isolate) {
  GT_ASSERT(gt_holds(&isolate->lock));
  bool submit = false;
  bool heavy = false;
  if (isolate->state == GT_ISOLATE_IDLE && gt_isolate_has_work(isolate)) {
    isolate->state = GT_ISOLATE_READY;
    submit = !isolate->queued;
    isolate->queued = true;
    heavy = is_heavy(isolate);
    if (submit)
      gt_isolate_retain(isolate);
  }
  gt_runner* spinner = isolate->carrier_spins ? isolate->runner : NULL;
  if (isolate->carrier_rests && gt_isolate_has_work(isolate))
    gt_scheduler_end_rest(&isolate->runner->carrier);
  gt_lock_release(&isolate->lock);
  // After unlocking, or the spinner would find the lock taken and sleep on it.
  if (spinner)
    atomic_store_explicit(&spinner->carrier.called, true, memory_order_relaxed);
  if (submit)
    gt_scheduler_submit(&isolate->runnable, heavy);
}

bool gt_isolate_claim(gt_isolate* isolate, gt_runner* by, bool even_if_idle) {
  GT_ASSERT(gt_holds(&isolate->lock));
  if (isolate->state != GT_ISOLATE_READY &&
      !(even_if_idle && isolate->state == GT_ISOLATE_IDLE))
    return false;
  isolate->state = GT_ISOLATE_RUNNING;
  isolate->runner = by;
  if (by)
    by->isolate = isolate;
  else
    claimed_without_runner = isolate;
  return true;
}

void gt_isolate_hurry(gt_isolate* isolate) {
  if (!gt_scheduler_hurry(&gt_isolate_retain(isolate)->runnable))
    gt_isolate_release(isolate);
}

void gt_isolate_stop_guests(gt_isolate* isolate, gt_stop_reason reason) {
  GT_ASSERT(gt_holds_no_inner_lock());
  isolate->broken = true;
  for (;;) {
    gt_lock_take(&isolate->lock);
    gt_list* first = isolate->guests.next;
    gt_guest* guest = NULL;
    // Stopped guests are kept at the end of the list.
    if (first != &isolate->guests) {
      guest = GT_CONTAINER_OF(first, gt_guest, locked.in_isolate);
      guest = guest->atomic.stop ? NULL : gt_guest_retain(guest);
    }
    gt_lock_release(&isolate->lock);
    if (!guest)
      return;
    gt_guest_stop(guest, reason);
    gt_guest_release(guest);
  }
}

static void free_warm_context(void* isolate) {
  gt_engine_context_free(((gt_isolate*)isolate)->warm_context);
}

void gt_isolate_dispose(gt_isolate* isolate) {
  GT_ASSERT(gt_isolate_is_mine(isolate) && gt_holds_no_inner_lock());
  gt_jobs_close(isolate);
  if (isolate->warm_context)
    gt_engine_enter(isolate->engine, free_warm_context, isolate);
  if (isolate->engine)
    gt_engine_free(isolate->engine);
  isolate->engine = NULL;
  isolate->warm_context = NULL;
  // The record may outlive the engine by far.
  gt_resource_release(isolate->config.image);
  isolate->config.image = NULL;

  gt_lock_take(&isolate->lock);
  isolate->state = GT_ISOLATE_GONE;
  isolate->runner = NULL;
  gt_lock_release(&isolate->lock);
  claimed_without_runner = NULL;
  gt_registry_remove(isolate);
}
