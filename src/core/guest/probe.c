#include "core/guest/probe.h"

#include <stdlib.h>

#include "core/guest/probe_stream.h"
#include "core/sched/scheduler.h"

// In its isolate's list, until it is served or its guest's exit is announced.
typedef struct {
  gt_list node;
  gt_guest* guest;
  gt_frame* frame;
} probe;

static bool is_quiet(const probe* self) {
  return self->frame->header.detail != GT_PROBE_INSPECT;
}

static _Atomic(size_t)* count_of(const probe* self) {
  return is_quiet(self) ? &self->guest->isolate->quiet_probes
                        : &self->guest->atomic.loud_probes;
}

static void unlist(probe* self) {
  GT_ASSERT(gt_holds(&self->guest->isolate->lock));
  gt_list_remove(&self->node);
  --*count_of(self);
}

// A task that is only about to start is interrupted by the watchdog.
static void alert(gt_runner* runner, const gt_isolate* isolate) {
  gt_lock_take(&runner->lock);
  bool is_inside = runner->task.isolate == isolate && !runner->abandoned;
  if (is_inside)
    gt_runner_interrupt(runner);
  gt_lock_release(&runner->lock);
  if (is_inside)
    gt_scheduler_wake(&runner->carrier);
}

void gt_probe_post(gt_guest* guest, gt_frame* frame) {
  gt_outlet* outlet = guest->outlet;
  if (frame->header.kind == GT_FRAME_PROBE_READ) {
    gt_probe_stream_note_read(guest, &frame->header);
    gt_frame_free(outlet->methods->accept(outlet, frame));
    return;
  }
  probe* posted = malloc(sizeof *posted);
  if (!posted)
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);

  gt_isolate* isolate = guest->isolate;
  gt_lock_take(&isolate->lock);
  bool is_taken = posted && !guest->atomic.stop;
  if (is_taken) {
    *posted = (probe){.guest = guest, .frame = frame};
    gt_list_append(&isolate->probes, &posted->node);
    ++*count_of(posted);
  }
  gt_runner* runner = isolate->runner;
  gt_isolate_wake_and_unlock(isolate);
  if (!is_taken) {
    free(posted);
    outlet->methods->discard(outlet, frame);
  } else if (runner) {
    alert(runner, isolate);
  }
}

void gt_probes_drop(gt_guest* guest) {
  GT_ASSERT(guest->atomic.stop);
  gt_isolate* isolate = guest->isolate;
  gt_frame_queue unserved = {0};
  gt_lock_take(&isolate->lock);
  for (gt_list* node = isolate->probes.next; node != &isolate->probes;) {
    probe* each = GT_CONTAINER_OF(node, probe, node);
    node = node->next;
    if (each->guest != guest)
      continue;
    unlist(each);
    gt_frame_queue_push(&unserved, each->frame);
    free(each);
  }
  gt_lock_release(&isolate->lock);
  for (gt_frame* frame; (frame = gt_frame_queue_shift(&unserved));)
    guest->outlet->methods->discard(guest->outlet, frame);
  gt_probe_streams_drop(guest);
}

gt_guest* gt_probes_next_guest(gt_isolate* isolate, bool* quiet) {
  GT_ASSERT(gt_holds(&isolate->lock));
  if (gt_list_empty(&isolate->probes))
    return NULL;
  probe* first = GT_CONTAINER_OF(isolate->probes.next, probe, node);
  *quiet = is_quiet(first);
  return first->guest;
}

static probe* take(gt_isolate* isolate, const gt_guest* running) {
  probe* found = NULL;
  gt_lock_take(&isolate->lock);
  GT_LIST_EACH (node, &isolate->probes) {
    probe* each = GT_CONTAINER_OF(node, probe, node);
    if (is_quiet(each) || each->guest == running) {
      found = each;
      break;
    }
  }
  if (found)
    unlist(found);
  gt_lock_release(&isolate->lock);
  return found;
}

static void set_quiet(gt_runner* self, bool quiet) {
  gt_lock_take(&self->lock);
  gt_task_view* task = &self->task;
  task->is_in_quiet_probe = quiet;
  self->probe_must_end = false;
  // Neither what the probe allocated nor how long it took is the task's doing.
  task->growth_meter = (gt_growth_meter){0};
  task->growth = 0;
  task->stopping_since = 0;
  gt_lock_release(&self->lock);
}

void gt_probe_run_quietly(gt_runner* self, void (*work)(gt_engine*)) {
  gt_meter_pause pause = gt_runner_pause_meter(self);
  set_quiet(self, true);
  work(self->isolate->engine);
  set_quiet(self, false);
  gt_runner_resume_meter(self, pause);
}

static void serve(gt_runner* self, probe* next) {
  gt_guest* guest = next->guest;
  gt_outlet* outlet = guest->outlet;
  bool quiet = is_quiet(next);
  gt_frame* frame = outlet->methods->accept(outlet, next->frame);
  free(next);
  bool is_metered = !quiet && frame && frame->header.target;
  gt_meter_pause pause = {0};
  if (!is_metered)
    pause = gt_runner_pause_meter(self);
  if (quiet)
    set_quiet(self, true);
  self->probe_depth++;
  if (frame && !guest->atomic.stop)
    gt_engine_probe(self->isolate->engine, guest, frame);
  self->probe_depth--;
  gt_frame_free(frame);
  if (quiet)
    set_quiet(self, false);
  if (!is_metered)
    gt_runner_resume_meter(self, pause);
}

static void serve_all(gt_runner* self, gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(self->task.isolate) && gt_holds_no_lock());
  // A task that is being cut off would cut off the probe too.
  for (probe* next; gt_probes_are_due(self->isolate, guest) &&
                    !(self->task.guest && self->task.guest->atomic.stop) &&
                    (next = take(self->isolate, guest));)
    serve(self, next);
}

void gt_probes_serve(gt_runner* self, gt_guest* guest) {
  serve_all(self, self->probe_depth ? NULL : guest);
}

static bool has_news(void* argument) {
  gt_guest* guest = argument;
  return guest->atomic.stop || gt_probes_are_due(guest->isolate, guest);
}

gt_status gt_probe_await(gt_guest* guest) {
  gt_runner* self = gt_runner_current();
  GT_ASSERT(self->task.guest == guest);
  if (!gt_scheduler_block(&self->carrier, has_news, guest))
    return GT_CAPACITY;
  serve_all(self, guest);
  return guest->atomic.stop ? GT_CLOSED : GT_OK;
}

bool gt_probe_is_wanted(const gt_guest* guest) {
  return !guest->atomic.stop && !gt_runner_current()->probe_must_end;
}

gt_probe_pressure gt_probe_judge_memory(uint64_t growth,
                                        uint64_t resident,
                                        uint64_t machine) {
  // A small probe is not to blame for a process that was large already.
  if (!machine || growth < machine / 32 || resident < machine / 4 * 3)
    return GT_PROBE_FITS;
  return growth < machine / 16 || resident < machine / 8 * 7
             ? GT_PROBE_TOO_LARGE
             : GT_PROBE_ENDANGERS_PROCESS;
}
