#include "core/guest/guest.h"

#include <stdlib.h>

#include "core/guest/invocation.h"
#include "core/guest/prelude.h"
#include "core/guest/probe.h"
#include "core/guest/timer.h"
#include "core/sched/scheduler.h"

gt_guest* gt_guest_new(gt_isolate* isolate,
                       gt_outlet* outlet,
                       gt_cpu_limits limits) {
  gt_guest* guest = calloc(1, sizeof *guest);
  if (!guest)
    return NULL;
  guest->refs = 2;  // The caller's and the isolate's.
  guest->isolate = isolate;
  guest->outlet = outlet;
  guest->outlet_holds = 2;
  guest->cpu_limits = limits;
  gt_list_init(&guest->locked.in_ready);
  gt_list_init(&guest->own.invocations.past);
  gt_list_init(&guest->own.invocations.spent);
  gt_list_init(&guest->own.timers.dormant);
  gt_lock_take(&isolate->lock);
  gt_list_prepend(&isolate->guests, &guest->locked.in_isolate);
  gt_lock_release(&isolate->lock);
  return guest;
}

gt_guest* gt_guest_retain(gt_guest* guest) {
  guest->refs++;
  return guest;
}

void gt_guest_release(gt_guest* guest) {
  if (--guest->refs != 0)
    return;
  GT_ASSERT(guest->locked.announced && !guest->own.context);
  gt_frame_free(guest->atomic.sync_result);
  gt_isolate_release(guest->isolate);
  free(guest->own.where);
  free(guest);
}

static void let_go_of_outlet(gt_guest* guest) {
  if (--guest->outlet_holds == 0)
    guest->outlet->methods->release(guest->outlet);
}

// False if it has been released.
static bool hold_outlet(gt_guest* guest) {
  GT_ASSERT(gt_holds_no_inner_lock());
  unsigned holds = guest->outlet_holds;
  while (holds && !atomic_compare_exchange_weak(&guest->outlet_holds, &holds,
                                                holds + 1)) {
  }
  return holds != 0;
}

void gt_guest_report_call_cpu(gt_guest* guest, uint64_t call, uint64_t used) {
  if (!hold_outlet(guest))
    return;
  guest->outlet->methods->note_call_cpu(guest->outlet, call, used);
  let_go_of_outlet(guest);
}

bool gt_guest_notify_host(gt_guest* guest, gt_frame* frame) {
  bool holds = hold_outlet(guest);
  gt_frame* reply = NULL;
  bool is_sent = holds && guest->outlet->methods->send(guest->outlet, frame,
                                                       &reply) == GT_OK;
  if (!is_sent)
    gt_frame_free(frame);
  if (holds)
    let_go_of_outlet(guest);
  return is_sent;
}

void gt_guest_mark_ready(gt_guest* guest) {
  GT_ASSERT(gt_holds(&guest->isolate->lock));
  if (gt_list_empty(&guest->locked.in_ready))
    gt_list_append(&guest->isolate->ready_guests, &guest->locked.in_ready);
}

void gt_guest_shut_handoff(gt_guest* guest) {
  GT_ASSERT(gt_holds(&guest->isolate->lock));
  gt_frame* frame = gt_handoff_shut(&guest->handoff);
  if (!frame)
    return;
  gt_frame_queue_push(&guest->locked.mailbox, frame);
  gt_guest_mark_ready(guest);
}

bool gt_guest_enqueue(gt_guest* guest, gt_frame* frame) {
  GT_ASSERT(gt_holds(&guest->isolate->lock));
  if (guest->atomic.stop)
    return false;
  gt_guest_shut_handoff(guest);
  gt_frame_queue_push(&guest->locked.mailbox, frame);
  gt_guest_mark_ready(guest);
  return true;
}

static bool is_held(const gt_guest* guest, const gt_frame_header* header) {
  gt_frame_kind kind = header->kind;
  bool is_from_host =
      kind == GT_FRAME_MESSAGE || kind == GT_FRAME_CALL ||
      kind == GT_FRAME_CLOSE || kind == GT_FRAME_RELEASE ||
      kind == GT_FRAME_ABORT ||
      (kind == GT_FRAME_START && header->detail != GT_REPLAYED_START);
  if (guest->locked.waits_for_debugger ||
      (guest->locked.is_in_prelude && is_from_host))
    return true;
  gt_mail_hold hold = guest->locked.hold;
  if (hold == GT_HOLD_ALL_BUT_ANSWERS)
    return kind != GT_FRAME_RESULT && kind != GT_FRAME_TIMER;
  return hold == GT_HOLD_MESSAGES && kind == GT_FRAME_MESSAGE;
}

gt_frame* gt_guest_next_frame(gt_guest* guest) {
  GT_ASSERT(gt_holds(&guest->isolate->lock));
  gt_frame* frame;
  while ((frame = gt_frame_queue_shift(&guest->locked.mailbox)) &&
         is_held(guest, &frame->header))
    gt_frame_queue_push(&guest->locked.held, frame);
  return frame;
}

void gt_guest_hold_mail(gt_guest* guest, gt_mail_hold hold) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  gt_lock_take(&guest->isolate->lock);
  guest->locked.hold = hold;
  gt_frame_queue_move(&guest->locked.held, &guest->locked.mailbox);
  gt_frame_queue_move(&guest->locked.mailbox, &guest->locked.held);
  if (guest->locked.mailbox.head)
    gt_guest_mark_ready(guest);
  gt_lock_release(&guest->isolate->lock);
}

void gt_guest_set_awaited_call(gt_guest* guest, uint64_t id) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  gt_lock_take(&guest->isolate->lock);
  guest->locked.awaited_call = id;
  gt_frame* stale = atomic_exchange(&guest->atomic.sync_result, NULL);
  if (stale && gt_guest_enqueue(guest, stale))
    stale = NULL;
  gt_lock_release(&guest->isolate->lock);
  if (stale)
    guest->outlet->methods->discard(guest->outlet, stale);
}

// The runner that is in one of the guest's tasks, if any. Under the lock.
static gt_runner* runner_of(const gt_guest* guest) {
  GT_ASSERT(gt_holds(&guest->isolate->lock));
  return guest->isolate->running == guest ? guest->isolate->runner : NULL;
}

// Locks the runner if it is still in a task of this guest's.
static bool lock_task(gt_runner* runner, const gt_guest* guest) {
  if (!runner)
    return false;
  gt_lock_take(&runner->lock);
  if (runner->task.guest == guest && !runner->abandoned)
    return true;
  gt_lock_release(&runner->lock);
  return false;
}

static void interrupt_for_cancel(gt_guest* guest,
                                 gt_runner* runner,
                                 uint64_t invocation) {
  if (!lock_task(runner, guest))
    return;
  gt_task_view* task = &runner->task;
  task->sampled = true;
  if (task->owner == invocation)
    task->overdue_cpu = gt_min(task->overdue_cpu, gt_runner_read_meter(runner));
  gt_runner_interrupt(runner);
  gt_lock_release(&runner->lock);
  gt_scheduler_wake(&runner->carrier);
}

static void count_backlog(gt_guest* guest, bool must_sleep) {
  guest->atomic.backlogs += must_sleep ? 1 : -1;
  gt_lock_take(&guest->isolate->lock);
  gt_runner* runner = runner_of(guest);
  gt_lock_release(&guest->isolate->lock);
  if (runner && !must_sleep)
    gt_scheduler_wake(&runner->carrier);
}

void gt_guest_post(gt_guest* guest, gt_frame* frame) {
  GT_ASSERT(gt_holds_no_inner_lock());
  gt_frame_header header = frame->header;
  if (header.kind == GT_FRAME_BACKLOG) {
    gt_frame_free(frame);
    count_backlog(guest, header.detail);
    return;
  }
  if (header.kind == GT_FRAME_PROBE || header.kind == GT_FRAME_PROBE_READ) {
    gt_probe_post(guest, frame);
    return;
  }
  bool is_cancel = header.kind == GT_FRAME_CANCEL;
  if (!is_cancel && gt_handoff_put(&guest->handoff, frame))
    return;

  gt_lock_take(&guest->isolate->lock);
  bool is_sync_result = header.kind == GT_FRAME_RESULT &&
                        (header.flags & GT_FLAG_SYNC) &&
                        header.id == guest->locked.awaited_call;
  gt_runner* runner = runner_of(guest);
  if (is_sync_result) {
    frame = atomic_exchange(&guest->atomic.sync_result, frame);
  } else if (is_cancel && !guest->atomic.stop) {
    gt_frame_queue_push(&guest->locked.cancels, frame);
    guest->atomic.has_cancels = true;
    gt_guest_mark_ready(guest);
    frame = NULL;
  } else if (gt_guest_enqueue(guest, frame)) {
    frame = NULL;
  }
  gt_isolate_wake_and_unlock(guest->isolate);

  if (frame)
    guest->outlet->methods->discard(guest->outlet, frame);
  if (is_cancel)
    interrupt_for_cancel(guest, runner, header.id);
  if (is_sync_result && runner)
    gt_scheduler_wake(&runner->carrier);
}

static void stop(gt_guest* guest, gt_stop_reason reason, bool softly) {
  GT_ASSERT(gt_holds_no_inner_lock());
  gt_isolate* isolate = guest->isolate;
  gt_lock_take(&isolate->lock);
  if (guest->atomic.stop) {
    gt_lock_release(&isolate->lock);
    return;
  }
  gt_guest_shut_handoff(guest);
  guest->atomic.stop = reason;
  gt_list_remove(&guest->locked.in_isolate);
  gt_list_append(&isolate->guests, &guest->locked.in_isolate);
  gt_guest_mark_ready(guest);
  gt_runner* runner = runner_of(guest);
  gt_isolate_wake_and_unlock(isolate);

  if (!runner) {
    gt_guest_announce_exit(guest, false);
  } else if (lock_task(runner, guest)) {
    if (softly)
      gt_runner_interrupt(runner);
    else
      gt_runner_terminate(runner);
    gt_lock_release(&runner->lock);
    gt_scheduler_wake(&runner->carrier);
  }
}

void gt_guest_stop(gt_guest* guest, gt_stop_reason reason) {
  stop(guest, reason, false);
}

void gt_guest_stop_softly(gt_guest* guest, gt_stop_reason reason) {
  stop(guest, reason, true);
}

void gt_guest_announce_exit(gt_guest* guest, bool abandoned) {
  GT_ASSERT(gt_holds_no_inner_lock());
  GT_ASSERT(guest->atomic.stop);
  gt_frame_queue queued = {0};
  gt_lock_take(&guest->isolate->lock);
  bool is_first = !guest->locked.announced;
  guest->locked.announced = true;
  gt_frame_queue_move(&queued, &guest->locked.held);
  gt_frame_queue_move(&queued, &guest->locked.mailbox);
  gt_frame_queue_move(&queued, &guest->locked.cancels);
  gt_lock_release(&guest->isolate->lock);
  if (!is_first)
    return;

  gt_probes_drop(guest);
  // Last first: each value goes back to the front of its channel.
  gt_frame_queue reversed = {0};
  for (gt_frame* frame; (frame = gt_frame_queue_shift(&queued));)
    gt_frame_queue_unshift(&reversed, frame);
  const gt_outlet_methods* methods = guest->outlet->methods;
  for (gt_frame* frame; (frame = gt_frame_queue_shift(&reversed));)
    methods->discard(guest->outlet, frame);
  methods->exited(guest->outlet, guest->atomic.stop, abandoned,
                  abandoned ? NULL : guest->own.where);
  let_go_of_outlet(guest);
}

uint64_t gt_guest_cpu_time(gt_guest* guest) {
  GT_ASSERT(gt_holds_no_inner_lock());
  gt_lock_take(&guest->isolate->lock);
  gt_runner* runner = runner_of(guest);
  gt_lock_release(&guest->isolate->lock);
  if (!lock_task(runner, guest))
    return gt_max(guest->atomic.cpu_used, guest->atomic.cpu_when_abandoned);
  uint64_t time = gt_runner_read_guest_cpu(runner);
  gt_lock_release(&runner->lock);
  return time;
}

bool gt_guest_is_waiting(gt_guest* guest, bool* blocked) {
  GT_ASSERT(gt_holds_no_inner_lock());
  gt_isolate* isolate = guest->isolate;
  gt_lock_take(&isolate->lock);
  gt_guest* running = isolate->running;
  // The carrier's state is read last, since a carrier leaves BLOCKED before it
  // takes its answer.
  *blocked =
      running && !running->atomic.stop &&
      (running->atomic.sleeps_for_room
           ? running->atomic.backlogs > 0
           : !running->atomic.sync_result && !running->atomic.has_cancels) &&
      isolate->runner->carrier.state == GT_CARRIER_BLOCKED;
  bool idle =
      (isolate->state == GT_ISOLATE_IDLE ||
       (isolate->carrier_rests && !gt_isolate_has_work(isolate))) &&
      !guest->atomic.timer_count &&
      guest->own.timers.dormant_count == guest->own.timers.overdue_count &&
      !isolate->expects_job;
  bool waiting = !guest->atomic.stop && (idle || *blocked);
  gt_lock_release(&isolate->lock);
  return waiting;
}

void gt_guest_tear_down(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  GT_ASSERT(guest->atomic.stop);
  gt_guest_announce_exit(guest, false);
  // Another thread may be announcing it, and have yet to do this.
  gt_probes_drop(guest);
  gt_timers_free(guest);
  gt_invocations_free(guest);
  gt_prelude_free(guest->own.prelude);
  guest->own.prelude = NULL;
  gt_prelude_report_compiled(guest);
  if (guest->own.context)
    gt_engine_context_free(guest->own.context);
  guest->own.context = NULL;

  gt_isolate* isolate = guest->isolate;
  gt_lock_take(&isolate->lock);
  gt_list_remove(&guest->locked.in_isolate);
  gt_list_remove(&guest->locked.in_ready);
  isolate->users--;
  gt_lock_release(&isolate->lock);
  isolate->tend_due = 0;
  gt_frame_free(atomic_exchange(&guest->atomic.sync_result, NULL));
  let_go_of_outlet(guest);
  gt_guest_release(guest);
}
