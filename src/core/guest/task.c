#include "core/guest/task.h"

#include <stdlib.h>

#include "core/guest/closing.h"
#include "core/guest/debugger.h"
#include "core/guest/invocation.h"
#include "core/guest/pin.h"
#include "core/guest/prelude.h"
#include "core/guest/probe.h"
#include "core/guest/timer.h"
#include "core/os/region.h"
#include "core/sched/scheduler.h"

enum { TASKS_PER_MEASUREMENT = 64 };

// Where stopping it would interrupt other calls, the code of a cancelled
// invocation has this long in each task to come to rest by itself.
static const uint64_t kTidyingTime = 5 * GT_MS;
// A dormant timer fires so that a load which others await can finish.
static const uint64_t kDormantTickTime = 250 * GT_MS;
// The runtime survives being cut off, but may lose count of a stub or a wait.
// So the stop waits this long for a sample that finds the guest's own code.
static const uint64_t kBookkeepingTime = 15 * GT_MS;
// Where async modules may start, a task has this long to end by itself. One
// that goes on is in a loop, where a termination is taken at once.
static const uint64_t kModuleTime = 200 * GT_US;

bool gt_task_is_ending(const gt_guest* guest) {
  return guest->atomic.stop || guest->own.task.aborted;
}

// True wherever guest code is about to run, or has called into the core.
// Inline, so that a build with no asserts emits none of it, even at -O0.
static inline bool may_run_code(const gt_runner* self) {
  return self && self == gt_runner_current() && self->task.isolate &&
         gt_isolate_is_mine(self->task.isolate) && gt_holds_no_lock();
}

static uint64_t cpu_budget(const gt_guest* guest) {
  gt_cpu_limits limits = guest->cpu_limits;
  uint64_t budget = limits.task ? limits.task : GT_NEVER;
  if (limits.total)
    budget =
        gt_min(budget, gt_saturating_sub(limits.total, guest->atomic.cpu_used));
  return budget;
}

// Stops the guest if a task of this length is over one of its limits.
static void check_cpu(gt_guest* guest, uint64_t used_before, uint64_t used) {
  gt_cpu_limits limits = guest->cpu_limits;
  if (limits.total && used_before + used >= limits.total)
    gt_guest_stop(guest, GT_STOP_CPU_LIMIT);
  else if (limits.task && used >= limits.task)
    gt_guest_stop(guest, GT_STOP_TASK_CPU_LIMIT);
}

static uint64_t overdue_at(const gt_guest* guest,
                           gt_invocation* invocation,
                           uint64_t cpu) {
  if (!invocation)
    return GT_NEVER;
  return invocation->cancelled ? cpu
                               : gt_saturating_add(cpu, gt_invocation_cpu_left(
                                                            guest, invocation));
}

// Lets the watchdog bill code that takes no interrupts.
static void show_meter(gt_task_view* task,
                       const gt_invocation* owner,
                       uint64_t cpu) {
  task->owner_used = owner ? owner->cpu_used : 0;
  task->charged_cpu = gt_invocation_is_metered(owner) ? cpu : GT_NEVER;
}

static void catch_up_with_region(gt_isolate* isolate) {
  uint64_t version = gt_region_version();
  if (isolate->region_version == version)
    return;
  isolate->region_version = version;
  gt_engine_forget_time_zone(isolate->engine);
}

static void publish(gt_runner* self,
                    gt_guest* guest,
                    uint64_t invocation,
                    bool wakes_dormant) {
  GT_ASSERT(!self->task.isolate && (!guest || self->isolate->running == guest));
  uint64_t now = uv_hrtime();
  uint64_t cpu = gt_carrier_cpu(&self->carrier, now);
  if (!self->carrier.slice_started_at) {
    self->carrier.slice_started_cpu = cpu;
    self->carrier.slice_used = 0;
    atomic_store_explicit(&self->carrier.slice_started_at, now,
                          memory_order_relaxed);
  }
  self->carrier.task_started_cpu = cpu;
  gt_task_view view = {.isolate = self->isolate,
                       .engine = self->isolate->engine,
                       .guest = guest,
                       .started_at = now,
                       .started_cpu = cpu,
                       .limit_cpu = GT_NEVER,
                       .owner = invocation,
                       .overdue_cpu = GT_NEVER,
                       .charged_cpu = GT_NEVER};
  if (guest) {
    guest->own.task = (gt_task){.invocation = invocation,
                                .sampled_cpu = cpu,
                                .wakes_dormant = wakes_dormant};
    view.limit_cpu = gt_saturating_add(cpu, cpu_budget(guest));
    view.sampled = guest->own.invocations.are_limited;
    if (view.sampled) {
      gt_invocation* owner = gt_invocation_find(guest, invocation);
      view.overdue_cpu = overdue_at(guest, owner, cpu);
      show_meter(&view, owner, cpu);
    }
  }
  gt_lock_take(&self->lock);
  view.generation = self->task.generation + 1;
  self->task = view;
  // A cancellation that came just now found no task to interrupt.
  if (guest && guest->atomic.has_cancels)
    self->task.sampled = true;
  gt_lock_release(&self->lock);
}

static void begin(gt_runner* self,
                  gt_guest* guest,
                  uint64_t invocation,
                  bool wakes_dormant) {
  publish(self, guest, invocation, wakes_dormant);
  // After the task is published: a later change of zone then interrupts it.
  catch_up_with_region(self->isolate);
  GT_ASSERT(may_run_code(self));
}

// Charges the time since the last sample, and returns to whom.
static gt_invocation* charge(gt_guest* guest, uint64_t owner, uint64_t cpu) {
  uint64_t used = gt_saturating_sub(cpu, guest->own.task.sampled_cpu);
  guest->own.task.sampled_cpu = cpu;
  gt_invocation* invocation = gt_invocation_find(guest, owner);
  if (invocation)
    gt_invocation_charge(guest, invocation, used);
  return invocation;
}

static void check_memory(gt_isolate* isolate) {
  gt_engine_measure(isolate->engine, false);
  if (!gt_memory_exceeded(isolate->memory))
    return;
  gt_engine_measure(isolate->engine, true);
  if (gt_memory_exceeded(isolate->memory))
    gt_isolate_stop_guests(isolate, GT_STOP_OUT_OF_MEMORY);
}

static uint64_t end(gt_runner* self, gt_guest* guest) {
  GT_ASSERT(may_run_code(self));
  uint64_t cpu =
      gt_metered_cpu(&self->task, gt_carrier_cpu(&self->carrier, uv_hrtime()));
  uint64_t used = gt_saturating_sub(cpu, self->task.started_cpu);
  uint64_t used_before = guest ? guest->atomic.cpu_used : 0;

  gt_lock_take(&self->lock);
  if (guest)
    atomic_store_explicit(&guest->atomic.cpu_used, used_before + used,
                          memory_order_relaxed);
  bool terminated = self->task.terminated;
  self->task.isolate = NULL;
  self->task.guest = NULL;
  if (self->carrier.interrupt_sent_cpu)
    self->carrier.interrupt_sent_cpu = 0;
  gt_lock_release(&self->lock);

  if (terminated)
    gt_engine_resume(self->isolate->engine);
  if (!guest || guest->atomic.stop)
    return used;

  if (guest->locked.awaited_call)
    gt_guest_set_awaited_call(guest, 0);
  if (guest->own.task.lost_microtasks)
    gt_invocations_doubt(guest);
  if (guest->own.invocations.are_limited) {
    gt_invocation* owner = charge(guest, self->task.owner, cpu);
    if (owner && owner->open && owner->cpu_left == 0)
      gt_invocation_cancel(guest, owner, GT_STOP_CPU_LIMIT, NULL);
  }
  gt_invocations_end_task(guest);
  gt_timers_end_task(guest);
  gt_top_level* top = &guest->own.top_level;
  top->is_over = top->has_finished && !top->answers_due;
  check_cpu(guest, used_before, used);
  if (guest->atomic.tasks++ % TASKS_PER_MEASUREMENT == 0 || used > 100 * GT_US)
    check_memory(self->isolate);
  if (guest->own.close_after_task)
    gt_guest_stop(guest, GT_STOP_CLOSED);
  return used;
}

static void run_microtasks(gt_guest* guest) {
  GT_ASSERT(may_run_code(gt_runner_current()));
  if (gt_task_is_ending(guest))
    return;
  guest->own.task.is_shared = true;
  gt_engine_run_microtasks(guest->own.context);
  guest->own.task.is_shared = false;
}

// Only the guest's own runtime knows whether it still waits for the host.
static void offer_to_close(gt_guest* guest) {
  GT_ASSERT(may_run_code(gt_runner_current()));
  if (!gt_task_is_ending(guest) && gt_closing_is_due(guest))
    gt_engine_deliver(guest->own.context,
                      &(gt_frame){.header.kind = GT_FRAME_IDLE});
}

// For a call to the host or a wait on channels, whose answer will be a frame.
static void note_question(gt_guest* guest, const gt_frame_header* question) {
  if (question->invocation == GT_TOP_LEVEL)
    guest->own.top_level.answers_due += question->kind == GT_FRAME_CALL;
  else
    gt_invocation_add_work(guest, question->invocation);
}

static void note_answer(gt_guest* guest, const gt_frame_header* answer) {
  if (guest->own.prelude && answer->kind == GT_FRAME_RESULT)
    gt_prelude_note_answer(guest);
  if (answer->invocation == GT_TOP_LEVEL)
    guest->own.top_level.answers_due -= answer->kind == GT_FRAME_RESULT;
  else
    gt_invocation_finish_work(guest,
                              gt_invocation_find(guest, answer->invocation));
}

// Does the core's part for a frame. False if there is nothing to deliver.
static bool prepare(gt_guest* guest, gt_frame* frame) {
  switch (frame->header.kind) {
    case GT_FRAME_CALL:
      return gt_invocation_open(guest, frame);
    case GT_FRAME_TIMER:
      return gt_timer_begin_tick(guest, frame);
    case GT_FRAME_RESULT:
      if (!(frame->header.flags & GT_FLAG_SYNC))
        note_answer(guest, &frame->header);
      return true;
    case GT_FRAME_CHANNEL_DONE:
      note_answer(guest, &frame->header);
      return true;
    case GT_FRAME_RELEASE:
      guest->own.pressure.is_due |= !frame->header.target;
      return frame->header.target != 0;
    case GT_FRAME_CLOSE:
      gt_closing_begin(guest, frame);
      return true;
    default:
      return true;
  }
}

static bool settles_promise(const gt_frame* frame) {
  return frame->header.kind == GT_FRAME_RESULT ||
         frame->header.kind == GT_FRAME_CHANNEL_DONE;
}

static bool wakes_dormant(gt_guest* guest, const gt_frame* frame) {
  return frame->header.kind == GT_FRAME_TIMER &&
         !(frame->header.flags & GT_FLAG_CANCELLED) &&
         gt_invocation_is_cancelled(guest, frame->header.invocation);
}

// Tells the guest's runtime that a cancellation has left promises unsettled.
// That must come before any more of the guest's code can await one.
static void report_loss(gt_guest* guest) {
  if (!guest->own.loss)
    return;
  gt_engine_deliver(guest->own.context,
                    &(gt_frame){.header = {.kind = GT_FRAME_WORK_LOST,
                                           .detail = guest->own.loss}});
  if (!guest->own.task.aborted)
    guest->own.loss = GT_LOSS_NONE;
}

// A task that was cut off early leaves its microtasks behind. They get a task
// of their own, or stopping them would interrupt the next call.
static uint64_t run_leftovers(gt_runner* self, gt_guest* guest) {
  if (guest->atomic.stop || !guest->own.task.aborted ||
      guest->own.task.lost_microtasks)
    return 0;
  begin(self, guest, guest->own.task.invocation, false);
  run_microtasks(guest);
  return end(self, guest);
}

// The collection counts toward the guest's total, but is no part of any task or
// call of its own, whose limits it could pass alone.
static uint64_t relieve_pressure(gt_runner* self, gt_guest* guest) {
  guest->own.pressure.is_due = false;
  uint64_t used = guest->atomic.stop ? 0 : gt_task_collect(self);
  guest->atomic.cpu_used += used;
  return used;
}

uint64_t gt_task_deliver(gt_runner* self, gt_guest* guest, gt_frame* frame) {
  gt_outlet* outlet = guest->outlet;
  gt_invocations_take_cancels(guest);
  if (frame && frame->origin &&
      gt_invocation_is_cancelled(guest, frame->header.invocation))
    frame = outlet->methods->refuse(outlet, frame);
  bool has_frame = frame && prepare(guest, frame);

  begin(self, guest, has_frame ? frame->header.invocation : 0,
        has_frame && wakes_dormant(guest, frame));
  report_loss(guest);
  // Accepting moves a value's ports and channels to this guest, so from then on
  // the value cannot be given back.
  bool is_too_late = guest->atomic.stop;
  if (has_frame && !is_too_late) {
    frame = outlet->methods->accept(outlet, frame);
    guest->own.task.is_shared =
        frame && (settles_promise(frame) || guest->own.task.wakes_dormant);
    guest->own.task.is_tick = frame && frame->header.kind == GT_FRAME_TIMER;
    GT_ASSERT(may_run_code(self));
    if (frame)
      gt_engine_deliver(guest->own.context, frame);
  }
  run_microtasks(guest);
  offer_to_close(guest);
  uint64_t used = end(self, guest);
  used += run_leftovers(self, guest);

  if (frame && is_too_late)
    outlet->methods->discard(outlet, frame);
  else
    gt_frame_free(frame);
  if (guest->own.pressure.is_due)
    used += relieve_pressure(self, guest);
  return used;
}

uint64_t gt_task_run_job(gt_runner* self, gt_guest* guest, gt_engine_job* job) {
  begin(self, guest, 0, false);
  if (!guest || !guest->atomic.stop)
    gt_engine_run_job(guest ? guest->own.context : NULL, job);
  if (guest) {
    run_microtasks(guest);
    offer_to_close(guest);
  }
  gt_engine_job_free(job);
  return end(self, guest);
}

uint64_t gt_task_serve_probes(gt_runner* self, gt_guest* guest) {
  begin(self, guest, 0, false);
  gt_probes_serve(self, guest);
  if (guest) {
    run_microtasks(guest);
    offer_to_close(guest);
  }
  return end(self, guest);
}

uint64_t gt_task_collect(gt_runner* self) {
  begin(self, NULL, 0, false);
  gt_engine_measure(self->isolate->engine, true);
  return end(self, NULL);
}

uint64_t gt_task_watch(gt_runner* self,
                       void (*work)(gt_guest*),
                       gt_guest* guest) {
  publish(self, NULL, 0, false);
  work(guest);
  return end(self, NULL);
}

static void terminate(gt_runner* self, gt_guest* guest, uint64_t cpu) {
  if (!guest->own.task.ending_since)
    guest->own.task.ending_since = cpu;
  gt_lock_take(&self->lock);
  self->task.is_past_waiting |=
      cpu - guest->own.task.ending_since >= kModuleTime;
  gt_runner_terminate(self);
  gt_lock_release(&self->lock);
}

static void abort_task(gt_guest* guest) {
  guest->own.task.aborted = true;
  guest->own.task.lost_microtasks = guest->own.task.is_shared;
  // Code that is cut off before its first `await` has handed out no promise.
  if (guest->own.task.is_shared || guest->own.task.is_tick)
    guest->own.loss = GT_LOSS_FINAL;
  // V8 cannot go on with a module whose evaluation was cut off.
  if (guest->own.task.evaluates_module)
    gt_guest_stop(guest, GT_STOP_INTERRUPTED);
}

// Finds out whose code is running, and cuts it off if that has no more time.
static void sample(gt_runner* self, gt_guest* guest, uint64_t cpu) {
  gt_invocations_take_cancels(guest);
  if (!guest->own.invocations.are_limited)
    return;
  // Code of no known invocation runs on behalf of the one that set it off.
  uint64_t id = gt_engine_invocation(guest->own.context);
  if (!gt_invocation_find(guest, id))
    id = guest->own.task.invocation;
  gt_invocation* owner = charge(guest, id, cpu);

  gt_lock_take(&self->lock);
  uint64_t overdue = overdue_at(guest, owner, cpu);
  if (self->task.owner == id && owner && owner->cancelled)
    overdue = gt_min(overdue, self->task.overdue_cpu);
  self->task.owner = id;
  self->task.overdue_cpu = overdue;
  show_meter(&self->task, owner, cpu);
  gt_lock_release(&self->lock);
  if (!owner)
    return;

  if (!owner->cancelled) {
    if (owner->cpu_left != 0)
      return;
    char where[GT_WHERE_SIZE];
    gt_engine_where(self->isolate->engine, where, sizeof where);
    gt_invocation_cancel(guest, owner, GT_STOP_CPU_LIMIT, where);
  }
  if (!guest->own.task.tidying_since)
    guest->own.task.tidying_since = cpu;
  uint64_t tidied_for = cpu - guest->own.task.tidying_since;
  bool is_spared =
      (guest->own.task.is_shared &&
       tidied_for <
           (guest->own.task.wakes_dormant ? kDormantTickTime : kTidyingTime)) ||
      (tidied_for < kBookkeepingTime &&
       gt_engine_is_in_runtime(self->isolate->engine));
  if (!is_spared)
    abort_task(guest);
}

// Whether the task must end here.
static bool enforce_limits(gt_runner* self, gt_guest* guest) {
  uint64_t cpu = gt_metered_cpu(
      &self->task, gt_carrier_exact_cpu(&self->carrier, uv_hrtime()));
  check_cpu(guest, guest->atomic.cpu_used,
            gt_saturating_sub(cpu, self->task.started_cpu));
  bool out_of_cpu = guest->atomic.stop == GT_STOP_CPU_LIMIT ||
                    guest->atomic.stop == GT_STOP_TASK_CPU_LIMIT;
  if (out_of_cpu && !guest->own.where &&
      (guest->own.where = malloc(GT_WHERE_SIZE)))
    gt_engine_where(self->isolate->engine, guest->own.where, GT_WHERE_SIZE);
  // A cancellation waits for a pause to end, or would cut off the debugger.
  if (!gt_task_is_ending(guest) && !self->task.is_paused)
    sample(self, guest, cpu);
  if (!gt_task_is_ending(guest))
    return false;
  terminate(self, guest, cpu);
  return true;
}

void gt_task_interrupted(void) {
  gt_runner* self = gt_runner_current();
  if (!self || !self->task.isolate || self->task.is_in_quiet_probe)
    return;
  GT_ASSERT(may_run_code(self));
  gt_guest* guest = self->task.guest;
  self->carrier.interrupt_sent_cpu = 0;
  if (self->serving)
    gt_probe_note_code(self);
  if (guest && enforce_limits(self, guest))
    return;
  check_memory(self->isolate);
  gt_isolate_account_answer(self);
  gt_pin_tend(self);
  if (guest && guest->atomic.stop)
    return;
  gt_scheduler_yield(&self->carrier);
  catch_up_with_region(self->isolate);
  // It may have been woken for a probe, a stop or a cancellation.
  gt_probes_serve(self, gt_debugger_may_interrupt(self) ? guest : NULL);
  if (guest && (guest->atomic.stop || guest->atomic.has_cancels))
    enforce_limits(self, guest);
}

static bool may_go_on(void* argument) {
  gt_guest* guest = argument;
  return guest->atomic.backlogs <= 0 || guest->atomic.stop;
}

static bool is_question(gt_frame_kind kind) {
  return kind == GT_FRAME_CALL || kind == GT_FRAME_CHANNEL_PUT ||
         kind == GT_FRAME_CHANNEL_TAKE;
}

// The CPU time of a call that is about to be answered.
static uint64_t read_meter(gt_guest* guest, const gt_invocation* answered) {
  gt_runner* self = gt_runner_current();
  uint64_t cpu =
      gt_metered_cpu(&self->task, gt_carrier_cpu(&self->carrier, uv_hrtime()));
  bool has_owner = gt_invocation_find(guest, self->task.owner);
  charge(guest, has_owner ? self->task.owner : answered->id, cpu);
  return answered->cpu_used;
}

static gt_status send_result(gt_guest* guest,
                             gt_frame* frame,
                             gt_frame** reply) {
  gt_invocation* answered = gt_invocation_find(guest, frame->header.id);
  // A result may pass the quota, so each call gets only one.
  if (!answered || !answered->open)
    return GT_CLOSED;
  // An uncaught error answers a call of whose flags it knows nothing.
  frame->header.flags |= answered->flags & GT_FLAG_SYNC;
  if (gt_invocation_is_metered(answered))
    frame->cpu_used = read_meter(guest, answered);
  gt_status status = guest->outlet->methods->send(guest->outlet, frame, reply);
  if (status == GT_OK)
    gt_invocation_answer(guest, answered);
  // With no thread to stand in, it goes on, and its next result may be refused.
  if (!may_go_on(guest)) {
    guest->atomic.sleeps_for_room = true;
    (void)gt_scheduler_block(&gt_runner_current()->carrier, may_go_on, guest);
    guest->atomic.sleeps_for_room = false;
    catch_up_with_region(guest->isolate);
  }
  return status;
}

static gt_status send_out(gt_guest* guest, gt_frame* frame, gt_frame** reply) {
  return guest->own.prelude
             ? gt_prelude_send(guest, frame, reply)
             : guest->outlet->methods->send(guest->outlet, frame, reply);
}

static gt_status send_question(gt_guest* guest,
                               gt_frame* frame,
                               gt_frame** reply) {
  // A cancelled invocation may unwind, but starts nothing new.
  gt_invocations_take_cancels(guest);
  if (gt_invocation_is_cancelled(guest, frame->header.invocation))
    return GT_CLOSED;
  if (frame->header.kind == GT_FRAME_CHANNEL_TAKE &&
      gt_closing_check_take(guest, frame) != GT_OK)
    return GT_CLOSING;
  gt_frame_header header = frame->header;
  bool blocks = header.kind == GT_FRAME_CALL && (header.flags & GT_FLAG_SYNC);
  if (blocks)
    gt_guest_set_awaited_call(guest, header.id);
  gt_status status = send_out(guest, frame, reply);
  if (status == GT_OK && !blocks && !*reply && !(header.flags & GT_FLAG_MORE))
    note_question(guest, &header);
  return status;
}

static void watch_queue(gt_guest* guest, const gt_frame* request) {
  gt_outlet* outlet = guest->outlet;
  gt_pressure* pressure = &guest->own.pressure;
  size_t limit = outlet->max_frame_size;
  if (gt_pressure_note_request(pressure, gt_frame_cost(request), limit))
    gt_pressure_note_queue(pressure, outlet->methods->queued(outlet), limit);
}

gt_status gt_task_send(gt_guest* guest, gt_frame* frame, gt_frame** reply) {
  GT_ASSERT(may_run_code(gt_runner_current()));
  if (!gt_protocol_allows(GT_FROM_GUEST, frame))
    return GT_BAD_FRAME;
  if (guest->atomic.stop)
    return GT_CLOSED;
  if (frame->header.invocation == GT_TOP_LEVEL && guest->own.top_level.is_over)
    frame->header.invocation = 0;
  if (frame->header.kind == GT_FRAME_RESULT)
    return send_result(guest, frame, reply);
  if (gt_frame_is_request(frame))
    watch_queue(guest, frame);
  if (is_question(frame->header.kind))
    return send_question(guest, frame, reply);
  return send_out(guest, frame, reply);
}

static bool has_news(void* argument) {
  gt_guest* guest = argument;
  return guest->atomic.sync_result || guest->atomic.stop ||
         guest->atomic.has_cancels || guest->isolate->quiet_probes;
}

gt_status gt_task_await_result(gt_guest* guest, gt_frame** result) {
  gt_runner* self = gt_runner_current();
  GT_ASSERT(may_run_code(self));
  while (!(*result = atomic_exchange(&guest->atomic.sync_result, NULL))) {
    // Checked first, as an interrupt may have taken the news of a cancellation
    // and left the code to tidy up.
    if (gt_invocation_is_cancelled(guest,
                                   gt_engine_invocation(guest->own.context)))
      return GT_CLOSED;
    if (!gt_scheduler_block(&self->carrier, has_news, guest))
      return GT_CAPACITY;
    gt_probes_serve(self, NULL);
    if (!guest->atomic.stop && !guest->atomic.has_cancels)
      continue;
    if (enforce_limits(self, guest))
      return GT_CLOSED;
  }
  catch_up_with_region(self->isolate);
  *result = guest->outlet->methods->accept(guest->outlet, *result);
  return *result ? GT_OK : GT_NO_MEMORY;
}
