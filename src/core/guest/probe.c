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

// A probe that is being served. On the stack of serve().
struct gt_serving {
  uint64_t stream;
  uint64_t began_cpu;
  gt_meter_pause pause;
  bool is_excused;
  bool is_cut_off;
};

// The CPU time that a command in a pause has, once its debugger has left.
static const uint64_t kOrphanTime = 100 * GT_MS;
// A quiet probe that uses less CPU time than this allocates next to nothing.
static const uint64_t kBriefProbe = GT_MS;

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

static uint64_t read_cpu(gt_runner* self) {
  return gt_carrier_exact_cpu(&self->carrier, uv_hrtime());
}

// The task's own growth, which is put aside while a quiet probe's is measured.
typedef struct {
  gt_growth_meter meter;
  uint64_t growth;
} task_growth;

static task_growth begin_quiet(gt_runner* self) {
  gt_lock_take(&self->lock);
  gt_task_view* task = &self->task;
  task_growth before = {task->growth_meter, task->growth};
  task->is_in_quiet_probe = true;
  task->growth_meter = (gt_growth_meter){0};
  task->growth = 0;
  self->probe_must_end = false;
  gt_lock_release(&self->lock);
  return before;
}

// Neither what the probe allocated nor how long it took is the task's doing.
// But brief ones may come between every two readings, so they skip none.
static void end_quiet(gt_runner* self, task_growth before, uint64_t began_cpu) {
  before.meter.skips |= read_cpu(self) - began_cpu >= kBriefProbe;
  gt_lock_take(&self->lock);
  gt_task_view* task = &self->task;
  task->is_in_quiet_probe = false;
  task->growth_meter = before.meter;
  task->growth = before.growth;
  task->stopping_since = 0;
  self->probe_must_end = false;
  gt_lock_release(&self->lock);
}

void gt_probe_run_quietly(gt_runner* self, void (*work)(gt_engine*)) {
  gt_meter_pause pause = gt_runner_pause_meter(self);
  task_growth before = begin_quiet(self);
  work(self->isolate->engine);
  end_quiet(self, before, pause.began);
  gt_runner_resume_meter(self, pause);
}

static void end_excuse(gt_runner* self, gt_serving* serving) {
  if (serving->is_excused)
    gt_runner_resume_meter(self, serving->pause);
  serving->is_excused = false;
}

static bool is_closing(gt_guest* guest, uint64_t stream) {
  bool found = false;
  gt_lock_take(&guest->isolate->lock);
  GT_LIST_EACH (node, &guest->isolate->probes) {
    const probe* each = GT_CONTAINER_OF(node, probe, node);
    found |= each->guest == guest && each->frame->header.id == stream &&
             !each->frame->size;
  }
  gt_lock_release(&guest->isolate->lock);
  return found;
}

void gt_probe_note_code(gt_runner* self) {
  gt_serving* serving = self->serving;
  if (!self->task.is_paused) {
    end_excuse(self, serving);
  } else if (read_cpu(self) - serving->began_cpu >= kOrphanTime &&
             is_closing(self->task.guest, serving->stream)) {
    serving->is_cut_off = true;
    gt_engine_terminate(self->isolate->engine);
  }
}

// The paused task goes on, unless it has been terminated too.
static void end_cutting_off(gt_runner* self) {
  gt_lock_take(&self->lock);
  if (!self->task.terminated)
    gt_engine_resume(self->isolate->engine);
  gt_lock_release(&self->lock);
}

static void serve(gt_runner* self, probe* next) {
  gt_guest* guest = next->guest;
  gt_outlet* outlet = guest->outlet;
  bool quiet = is_quiet(next);
  gt_frame* frame = outlet->methods->accept(outlet, next->frame);
  free(next);
  if (!frame)
    return;
  gt_serving serving = {.stream = frame->header.id,
                        .began_cpu = read_cpu(self),
                        .is_excused = quiet || !frame->header.target};
  if (serving.is_excused)
    serving.pause = gt_runner_pause_meter(self);
  task_growth before = quiet ? begin_quiet(self) : (task_growth){0};
  gt_serving* outer = self->serving;
  self->serving = &serving;
  if (!guest->atomic.stop)
    gt_engine_probe(self->isolate->engine, guest, frame);
  self->serving = outer;
  gt_frame_free(frame);
  if (serving.is_cut_off)
    end_cutting_off(self);
  if (quiet)
    end_quiet(self, before, serving.began_cpu);
  end_excuse(self, &serving);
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
  serve_all(self, self->serving ? NULL : guest);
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
