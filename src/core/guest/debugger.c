#include "core/guest/debugger.h"

#include "core/guest/invocation.h"
#include "core/guest/probe.h"
#include "core/guest/task.h"

// The engine takes a step, and describes the stack, before it says that the
// guest has paused. Each pause gives back up to this much CPU time for that.
static const uint64_t kPausingTime = 10 * GT_MS;

// A command in the midst of a task would see its work half done. So it waits
// for the task to end, unless that has used this much CPU time.
static const uint64_t kPatience = 50 * GT_MS;

void gt_debugger_begin_wait(gt_guest* guest) {
  gt_lock_take(&guest->isolate->lock);
  guest->locked.waits_for_debugger = true;
  gt_lock_release(&guest->isolate->lock);
}

bool gt_debugger_is_early(const gt_guest* guest) {
  GT_ASSERT(gt_holds(&guest->isolate->lock));
  const gt_frame* next = guest->locked.mailbox.head;
  return next && next->header.kind == GT_FRAME_START;
}

bool gt_debugger_may_interrupt(gt_runner* self) {
  const gt_task_view* task = &self->task;
  if (!task->isolate->config.is_inspected)
    return true;
  uint64_t cpu = gt_carrier_cpu(&self->carrier, uv_hrtime());
  return gt_saturating_sub(cpu, task->started_cpu) >= kPatience;
}

static void tell_link(gt_guest* guest) {
  gt_frame* notice = gt_frame_new(GT_FRAME_PAUSED, 0);
  if (notice)
    notice->header.detail =
        guest->own.is_paused || guest->locked.waits_for_debugger;
  if (!notice || !gt_guest_notify_host(guest, notice))
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
}

static bool has_blocked_caller(const gt_guest* guest) {
  const gt_table* calls = &guest->own.invocations.by_id;
  for (size_t i = 0; i < calls->capacity; i++) {
    const gt_invocation* call = calls->entries[i].value;
    if (call && call->open && (call->flags & GT_FLAG_SYNC))
      return true;
  }
  return false;
}

bool gt_debugger_may_pause(const gt_guest* guest) {
  const gt_runner* self = gt_runner_current();
  return self && self->task.guest == guest && !guest->own.is_paused &&
         !gt_task_is_ending(guest) && !has_blocked_caller(guest);
}

// Takes nothing back that a call has been charged, or from before the task's
// last pause.
static void begin_pause(gt_runner* self, gt_task* task) {
  gt_lock_take(&self->lock);
  uint64_t meter = gt_runner_read_meter(self);
  uint64_t refund = gt_min(
      gt_saturating_sub(meter, gt_max(task->sampled_cpu, task->paused_cpu)),
      kPausingTime);
  self->task.excused += refund;
  self->task.is_paused = true;
  gt_lock_release(&self->lock);
  task->paused_cpu = meter - refund;
}

static void end_pause(gt_runner* self, uint64_t began) {
  gt_lock_take(&self->lock);
  self->task.is_paused = false;
  // The stall policy ends the task that is oldest.
  self->task.started_at += uv_hrtime() - began;
  gt_lock_release(&self->lock);
}

void gt_debugger_pause(gt_guest* guest) {
  if (!gt_debugger_may_pause(guest))
    return;
  gt_runner* self = gt_runner_current();
  GT_ASSERT(guest->isolate->config.is_inspected && gt_holds_no_lock());
  uint64_t began = uv_hrtime();
  begin_pause(self, &guest->own.task);
  gt_meter_pause meter = gt_runner_pause_meter(self);
  guest->own.is_paused = true;
  tell_link(guest);
  while (guest->own.is_paused && gt_probe_await(guest) == GT_OK) {
  }
  gt_debugger_resume(guest);
  gt_runner_resume_meter(self, meter);
  end_pause(self, began);
}

// The link hears of it here, ahead of the answer to the debugger's command. So
// a host that has that answer may block on the guest.
void gt_debugger_resume(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (!guest->own.is_paused)
    return;
  guest->own.is_paused = false;
  tell_link(guest);
}

void gt_debugger_end_wait(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (!guest->locked.waits_for_debugger)
    return;
  gt_lock_take(&guest->isolate->lock);
  guest->locked.waits_for_debugger = false;
  gt_mail_hold hold = guest->locked.hold;
  gt_lock_release(&guest->isolate->lock);
  tell_link(guest);
  gt_guest_hold_mail(guest, hold);
}
