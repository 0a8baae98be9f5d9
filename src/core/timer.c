#include "core/timer.h"

#include <stdlib.h>

#include "core/alarm.h"
#include "core/invocation.h"

typedef struct {
  gt_alarm alarm;
  gt_frame* tick;  // Under the alarm lock. NULL while it is in the mailbox.
  gt_guest* guest;
  uint64_t id;
  uint64_t period;  // 0 if it runs once.
  uint64_t invocation_id;
  gt_invocation* invocation;  // If that has limits.
  gt_list in_invocation;
} timer;

static atomic_size_t total;

size_t gt_timers_total(void) {
  return total;
}

static void ring(gt_alarm* alarm) {
  timer* due = GT_CONTAINER_OF(alarm, timer, alarm);
  gt_isolate* isolate = due->guest->isolate;
  uv_mutex_lock(&isolate->lock);
  if (gt_guest_enqueue(due->guest, due->tick))
    due->tick = NULL;
  gt_isolate_wake_and_unlock(isolate);
}

static bool arm(timer* self, uint64_t due) {
  gt_frame* tick = gt_frame_new(GT_FRAME_TIMER, self->id);
  if (!tick)
    return false;
  tick->header.invocation = self->invocation_id;
  gt_alarms_lock();
  self->tick = tick;
  bool armed = gt_alarm_set(&self->alarm, due);
  gt_alarms_unlock();
  return armed;
}

static void destroy(void* value) {
  timer* self = value;
  gt_alarms_lock();
  gt_alarm_cancel(&self->alarm);
  gt_alarms_unlock();
  gt_frame_free(self->tick);
  gt_list_remove(&self->in_invocation);
  if (self->invocation)
    gt_invocation_release(self->guest, self->invocation);
  self->guest->timer_count--;
  total--;
  free(self);
}

gt_status gt_timer_start(gt_guest* guest,
                         uint64_t delay,
                         bool repeats,
                         uint64_t invocation_id,
                         uint64_t* id) {
  if (guest->timers.count >= GT_MAX_TIMERS)
    return GT_TOO_MANY;
  timer* self = calloc(1, sizeof *self);
  if (!self)
    return GT_NO_MEMORY;
  self->alarm.ring = ring;
  self->guest = guest;
  self->id = ++guest->last_timer_id;
  self->period = repeats ? gt_max(delay, GT_MS) : 0;
  self->invocation_id = invocation_id;
  gt_list_init(&self->in_invocation);
  guest->timer_count++;
  total++;

  gt_invocation* invocation = gt_invocation_find(guest, invocation_id);
  if (invocation && invocation->limited) {
    self->invocation = gt_invocation_retain(invocation);
    gt_list_append(&invocation->timers, &self->in_invocation);
    if (invocation->cancelled)
      delay = 0;
  }
  if (!gt_table_put(&guest->timers, self->id, self) ||
      !arm(self, gt_saturating_add(uv_hrtime(), delay))) {
    gt_table_take(&guest->timers, self->id);
    destroy(self);
    return GT_NO_MEMORY;
  }
  *id = self->id;
  return GT_OK;
}

void gt_timer_clear(gt_guest* guest, uint64_t id) {
  timer* self = gt_table_take(&guest->timers, id);
  if (self)
    destroy(self);
}

bool gt_timer_begin_tick(gt_guest* guest, gt_frame* frame) {
  timer* self = gt_table_get(&guest->timers, frame->header.id);
  if (!self)
    return false;
  bool cancelled = self->invocation && self->invocation->cancelled;
  if (cancelled)
    frame->header.flags |= GT_FLAG_CANCELLED;
  if (cancelled || !self->period) {
    // The tick itself still runs under the invocation's budget.
    if (self->invocation)
      gt_invocation_remember(guest, self->invocation);
    gt_timer_clear(guest, self->id);
    return true;
  }
  // Missed ticks merge into this one.
  uint64_t now = uv_hrtime();
  uint64_t due = self->alarm.due + self->period;
  frame->header.flags |= GT_FLAG_MORE;
  if (!arm(self, due > now ? due : now + self->period))
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
  return true;
}

void gt_timers_cancel(gt_list* timers) {
  if (gt_list_empty(timers))
    return;
  gt_alarms_lock();
  GT_LIST_EACH (node, timers) {
    gt_alarm* alarm = &GT_CONTAINER_OF(node, timer, in_invocation)->alarm;
    if (gt_alarm_cancel(alarm))
      ring(alarm);
  }
  gt_alarms_unlock();
}

void gt_timers_free(gt_guest* guest) {
  gt_table_clear(&guest->timers, destroy);
}
