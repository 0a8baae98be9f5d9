#include "core/guest/turn.h"

#include "core/guest/base_image.h"
#include "core/guest/debugger.h"
#include "core/guest/job.h"
#include "core/guest/pin.h"
#include "core/guest/prelude.h"
#include "core/guest/probe.h"
#include "core/guest/registry.h"
#include "core/guest/task.h"
#include "core/sched/scheduler.h"

typedef struct {
  gt_runner* runner;
  gt_isolate* isolate;
  gt_guest* last_guest;  // The last one served, or NULL if it was torn down.
  uint64_t cpu_used;     // By guest code.
  bool wants_build;
  bool job_is_next;
  bool is_repeat;  // The carrier's last turn was in this isolate too.
} turn;

static gt_guest* first_guest(gt_isolate* isolate) {
  if (gt_list_empty(&isolate->guests))
    return NULL;
  return GT_CONTAINER_OF(isolate->guests.next, gt_guest, locked.in_isolate);
}

static gt_guest* last_guest_of(gt_isolate* isolate) {
  if (gt_list_empty(&isolate->guests))
    return NULL;
  return GT_CONTAINER_OF(isolate->guests.prev, gt_guest, locked.in_isolate);
}

static void make_context(gt_guest* guest) {
  gt_isolate* isolate = guest->isolate;
  guest->own.context = isolate->warm_context
                           ? isolate->warm_context
                           : gt_engine_context_new(isolate->engine, false);
  isolate->warm_context = NULL;
}

static bool ensure_context(turn* self, gt_guest* guest) {
  if (guest->own.context)
    return true;
  // A template's image holds whatever its source made.
  if (guest->own.prelude && gt_prelude_restores(guest))
    self->cpu_used += gt_task_watch(self->runner, make_context, guest);
  else
    make_context(guest);
  if (guest->own.context)
    gt_engine_context_bind(guest->own.context, guest);
  else
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
  return guest->own.context != NULL;
}

// The next three are entered and left with the isolate's lock held.

static void serve_job(turn* self) {
  GT_ASSERT(gt_holds(&self->isolate->lock) &&
            gt_isolate_is_mine(self->isolate));
  gt_isolate* isolate = self->isolate;
  gt_engine_job* job = gt_job_shift(isolate);
  gt_guest* only_guest = isolate->config.shared ? NULL : first_guest(isolate);
  gt_guest* guest = only_guest;
  if (!job || (guest && !guest->own.context))
    guest = NULL;
  isolate->running = guest;
  gt_lock_release(&isolate->lock);
  self->cpu_used += job ? gt_task_run_job(self->runner, guest, job)
                        : gt_trim_run(self->runner);
  if (guest)
    gt_isolate_account_note_task(isolate);
  if (only_guest && only_guest->own.context && only_guest->own.prelude)
    gt_prelude_review(only_guest);
  gt_lock_take(&isolate->lock);
  isolate->running = NULL;
}

// A guest that has stopped is ready, and its probes go when it is torn down.
static void serve_probes(turn* self) {
  gt_isolate* isolate = self->isolate;
  bool is_quiet;
  gt_guest* guest = gt_probes_next_guest(isolate, &is_quiet);
  if (!guest || guest->atomic.stop ||
      (!is_quiet && gt_debugger_is_early(guest)))
    return;
  gt_guest* running = isolate->running = is_quiet ? NULL : guest;
  gt_lock_release(&isolate->lock);
  if (ensure_context(self, guest))
    self->cpu_used += gt_task_serve_probes(self->runner, running);
  gt_lock_take(&isolate->lock);
  isolate->running = NULL;
}

static void serve_guest(turn* self) {
  GT_ASSERT(gt_holds(&self->isolate->lock) &&
            gt_isolate_is_mine(self->isolate));
  gt_isolate* isolate = self->isolate;
  gt_guest* guest = GT_CONTAINER_OF(gt_list_shift(&isolate->ready_guests),
                                    gt_guest, locked.in_ready);
  self->last_guest = guest->atomic.stop ? NULL : guest;
  if (guest->atomic.stop) {
    gt_lock_release(&isolate->lock);
    gt_guest_tear_down(guest);
    gt_lock_take(&isolate->lock);
    return;
  }
  gt_frame* frame = gt_guest_next_frame(guest);
  if (!frame && !guest->atomic.has_cancels)
    return;
  isolate->running = guest;
  gt_lock_release(&isolate->lock);
  if (ensure_context(self, guest))
    self->cpu_used += gt_task_deliver(self->runner, guest, frame);
  else if (frame)
    guest->outlet->methods->discard(guest->outlet, frame);
  gt_trim_note_task(isolate);
  if (guest->own.prelude)
    gt_prelude_review(guest);
  gt_lock_take(&isolate->lock);
  isolate->running = NULL;
  if (guest->locked.mailbox.head)
    gt_guest_mark_ready(guest);
}

static bool should_go_on(const turn* self) {
  if (gt_pin_is_due(self->isolate))
    return false;
  return self->cpu_used < GT_QUICK_TURN / 4 ||
         (self->runner->carrier.has_slot && !gt_scheduler_has_waiting_work());
}

// In a run of questions and answers the next question is a microsecond away,
// and leaving the engine and coming back would take about as long. Entered and
// left with the isolate's lock held. True if there is work to stay for.
static bool spin_for_work(turn* self) {
  GT_ASSERT(gt_holds(&self->isolate->lock) &&
            gt_isolate_is_mine(self->isolate));
  gt_isolate* isolate = self->isolate;
  gt_runner* runner = self->runner;
  if (!self->is_repeat || !self->last_guest ||
      !gt_list_empty(&isolate->probes) || !runner->carrier.has_slot ||
      self->cpu_used > GT_QUICK_TURN || gt_scheduler_has_waiting_work())
    return false;
  atomic_store_explicit(&runner->carrier.slice_started_at, 0,
                        memory_order_relaxed);
  atomic_store_explicit(&runner->carrier.called, false, memory_order_relaxed);
  isolate->carrier_spins = true;
  // No guest is ready, so this one has not stopped and its mailbox is empty, as
  // the handoff needs.
  gt_guest* likeliest = self->last_guest;
  gt_handoff_open(&likeliest->handoff);
  gt_lock_release(&isolate->lock);
  bool stays = gt_scheduler_spin_in_turn(&runner->carrier, &likeliest->handoff);
  gt_lock_take(&isolate->lock);
  gt_guest_shut_handoff(likeliest);
  isolate->carrier_spins = false;
  self->cpu_used = 0;
  return stays;
}

static void serve_what_waits(turn* self) {
  gt_isolate* isolate = self->isolate;
  gt_lock_take(&isolate->lock);
  while (isolate->users) {
    serve_probes(self);
    bool has_guest = !gt_list_empty(&isolate->ready_guests);
    bool has_job = !gt_list_empty(&isolate->ready_jobs);
    if (!has_guest && !has_job) {
      if (spin_for_work(self))
        continue;
      break;
    }
    // An exit is never kept waiting for another turn.
    bool is_exiting = has_guest && last_guest_of(isolate)->atomic.stop;
    if (!is_exiting && !should_go_on(self))
      break;
    if (is_exiting) {
      gt_list* last = &last_guest_of(isolate)->locked.in_ready;
      gt_list_remove(last);
      gt_list_prepend(&isolate->ready_guests, last);
    }
    if (has_job && !is_exiting && (self->job_is_next || !has_guest))
      serve_job(self);
    else
      serve_guest(self);
    self->job_is_next = !self->job_is_next;
  }
  gt_lock_release(&isolate->lock);
}

static void serve(void* argument) {
  turn* self = argument;
  gt_isolate* isolate = self->isolate;
  if (self->wants_build)
    isolate->warm_context = gt_engine_context_new(isolate->engine, true);
  serve_what_waits(self);
  while (isolate->pins && gt_pin_stay(self->runner)) {
    self->cpu_used = 0;
    serve_what_waits(self);
  }
}

static void tear_down_stopped_guests(void* argument) {
  gt_isolate* isolate = argument;
  for (;;) {
    gt_lock_take(&isolate->lock);
    gt_guest* last = last_guest_of(isolate);
    gt_lock_release(&isolate->lock);
    if (!last || !last->atomic.stop)
      return;
    gt_guest_tear_down(last);
  }
}

static void build(gt_isolate* isolate, bool wanted) {
  tear_down_stopped_guests(isolate);
  gt_lock_take(&isolate->lock);
  bool needed = isolate->users && (wanted || first_guest(isolate));
  gt_lock_release(&isolate->lock);
  if (!needed)
    return;

  gt_isolate_config config = isolate->config;
  if (!config.image)
    config.image = gt_base_image_for(&config);
  isolate->engine = gt_engine_new(isolate, &config, isolate->memory);
  if (!isolate->engine) {
    gt_isolate_stop_guests(isolate, GT_STOP_OUT_OF_MEMORY);
    tear_down_stopped_guests(isolate);
    return;
  }
  gt_registry_note_settled();
  gt_lock_take(&isolate->lock);
  isolate->built = true;
  gt_lock_release(&isolate->lock);
}

// For a carrier whose task was abandoned (monitor/abandon.h), and has ended
// after all.
static void undo_abandonment(gt_runner* self) {
  // The thread that abandoned it may still be doing so.
  while (!self->written_off)
    uv_sleep(1);
  gt_os_end_throttle();
  gt_registry_count_abandoned(-1, self->leaked_bytes);
  self->written_off = false;
  gt_lock_take(&self->lock);
  self->abandoned = false;
  gt_lock_release(&self->lock);
}

// The engine cannot be entered afterwards, so the guest is torn down here.
static void save_if_ready(turn* self) {
  gt_isolate* isolate = self->isolate;
  gt_lock_take(&isolate->lock);
  gt_guest* guest = first_guest(isolate);
  gt_lock_release(&isolate->lock);
  if (!guest || !guest->own.context || !gt_prelude_is_ready_to_save(guest))
    return;
  gt_task_watch(self->runner, gt_prelude_save, guest);
  gt_guest_tear_down(guest);
}

static void run_claimed(turn* self) {
  GT_ASSERT(gt_isolate_is_mine(self->isolate) && gt_holds_no_lock());
  gt_isolate* isolate = self->isolate;
  gt_runner* runner = self->runner;
  runner->builds_warm_isolate = self->wants_build;
  self->is_repeat = !self->wants_build && isolate->engine &&
                    runner->last_served == (uintptr_t)isolate;
  runner->last_served = (uintptr_t)isolate;
  if (!isolate->engine)
    build(isolate, self->wants_build);
  if (isolate->engine)
    gt_engine_enter(isolate->engine, serve, self);
  if (isolate->config.is_for_saving)
    save_if_ready(self);
  atomic_store_explicit(&runner->carrier.slice_started_at, 0,
                        memory_order_relaxed);
  // Other threads set `abandoned` only during a task, so it needs no lock here.
  if (runner->abandoned)
    undo_abandonment(runner);
  runner->builds_warm_isolate = false;
  if (self->wants_build)
    isolate->on_built(isolate, isolate->engine && !isolate->broken);

  gt_lock_take(&isolate->lock);
  if (isolate->users == 0) {
    gt_lock_release(&isolate->lock);
    gt_isolate_dispose(isolate);
  } else {
    // After a long turn, the isolate's work takes the heavy lane for as long
    // again.
    bool was_long = self->cpu_used > GT_QUICK_TURN;
    isolate->heavy_until =
        was_long ? uv_hrtime() + gt_min(self->cpu_used, 50 * GT_MS) : 0;
    isolate->state = GT_ISOLATE_IDLE;
    isolate->runner = NULL;
    gt_isolate_wake_and_unlock(isolate);
  }
  runner->isolate = NULL;
}

// Does nothing if another thread has the isolate.
static void run(gt_carrier* carrier, gt_runnable* runnable, bool from_lane) {
  gt_runner* runner = gt_runner_of(carrier);
  gt_isolate* isolate = GT_CONTAINER_OF(runnable, gt_isolate, runnable);
  turn self = {.runner = runner, .isolate = isolate};
  gt_lock_take(&isolate->lock);
  if (from_lane)
    isolate->queued = false;
  bool claimed = gt_isolate_claim(isolate, runner, false);
  if (claimed) {
    self.wants_build = isolate->wants_build;
    isolate->wants_build = false;
  }
  gt_lock_release(&isolate->lock);
  if (claimed)
    run_claimed(&self);
  gt_isolate_release(isolate);
}

static bool init_runner(gt_carrier* carrier) {
  return gt_lock_init(&gt_runner_of(carrier)->lock, GT_RANK_LEAF);
}

static bool interrupt_task(gt_carrier* carrier) {
  gt_runner* runner = gt_runner_of(carrier);
  gt_lock_take(&runner->lock);
  bool in_task = runner->task.isolate && !runner->abandoned;
  if (in_task)
    gt_runner_interrupt(runner);
  gt_lock_release(&runner->lock);
  return in_task;
}

// A guest that has been stopped or cancelled is about to end its task, and
// never queues for that.
static bool may_queue(gt_carrier* carrier) {
  const gt_guest* guest = gt_runner_of(carrier)->task.guest;
  return guest && !guest->atomic.stop && !guest->atomic.has_cancels;
}

const gt_carrier_methods gt_turn_methods = {sizeof(gt_runner), init_runner, run,
                                            interrupt_task, may_queue};

void gt_turn_dispose_here(gt_isolate* isolate) {
  gt_lock_take(&isolate->lock);
  bool claimed = gt_isolate_claim(isolate, NULL, true);
  gt_lock_release(&isolate->lock);
  if (!claimed)
    return;
  gt_isolate_stop_guests(isolate, GT_STOP_TERMINATED);
  if (isolate->engine)
    gt_engine_enter(isolate->engine, tear_down_stopped_guests, isolate);
  else
    tear_down_stopped_guests(isolate);
  gt_isolate_dispose(isolate);
}
