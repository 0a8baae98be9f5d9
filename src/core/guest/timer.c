#include "core/guest/timer.h"

#include <stdlib.h>

#include "core/guest/invocation.h"
#include "core/sched/alarm.h"

// For each guest, since each holds a callback; and for each cancelled call,
// which has no budget left to stop a loop over timers.
enum { MAX_DORMANT = 64, MAX_DORMANT_TICKS = 16 };

// As a due time: the tick is queued now, with no wait for the watchdog.
enum { AT_ONCE = 0 };

// One that is due later than this is no step of a load that others await.
static const uint64_t kLongestDormancy = 60000 * GT_MS;

typedef enum {
  LIVE,
  DORMANT,
  OVERDUE,  // Dormant, and its tick has come and gone.
  DROPPED,  // Its tick only has the guest let go of the callback.
} timer_state;

typedef struct {
  gt_alarm alarm;
  gt_frame* tick;  // Under the alarm lock. NULL while it is in the mailbox.
  gt_guest* guest;
  uint64_t id;
  uint64_t period;  // 0 if it runs once.
  timer_state state;
  uint64_t last_open;  // The newest call when it fell dormant.
  bool is_background;
  bool is_immediate;
  gt_invocation* invocation;  // With a reference; and its work, while LIVE.
  gt_list node;  // In that invocation's list, or else among the dormant.
} timer;

static atomic_size_t total;

size_t gt_timers_total(void) {
  return total;
}

static void ring(gt_alarm* alarm) {
  timer* due = GT_CONTAINER_OF(alarm, timer, alarm);
  gt_isolate* isolate = due->guest->isolate;
  gt_lock_take(&isolate->lock);
  if (gt_guest_enqueue(due->guest, due->tick))
    due->tick = NULL;
  gt_isolate_wake_and_unlock(isolate);
}

static bool arm(timer* self, uint64_t due) {
  gt_frame* tick = gt_frame_new(GT_FRAME_TIMER, self->id);
  if (!tick)
    return false;
  tick->header.invocation = self->invocation ? self->invocation->id : 0;
  gt_alarms_lock();
  self->tick = tick;
  bool armed = true;
  if (due == AT_ONCE)
    ring(&self->alarm);
  else
    armed = gt_alarm_set(&self->alarm, due);
  gt_alarms_unlock();
  return armed;
}

static void rearm(timer* self, uint64_t due) {
  if (!arm(self, due))
    gt_guest_stop(self->guest, GT_STOP_OUT_OF_MEMORY);
}

// Takes it out of every count and list that its state put it in.
static void leave_state(timer* self) {
  gt_guest* guest = self->guest;
  gt_list_remove(&self->node);
  if (self->state == LIVE) {
    guest->atomic.timer_count--;
    guest->own.timers.background_count -= self->is_background;
    total--;
    gt_invocation_finish_work(guest, self->invocation);
  }
  guest->own.timers.dormant_count -=
      self->state == DORMANT || self->state == OVERDUE;
  guest->own.timers.overdue_count -= self->state == OVERDUE;
}

static void destroy(void* value) {
  timer* self = value;
  gt_alarms_lock();
  gt_alarm_cancel(&self->alarm);
  gt_alarms_unlock();
  gt_frame_free(self->tick);
  leave_state(self);
  if (self->invocation)
    gt_invocation_release(self->guest, self->invocation);
  free(self);
}

static void drop(timer* self) {
  if (self->state == OVERDUE) {
    rearm(self, AT_ONCE);
  } else {
    gt_alarms_lock();
    if (gt_alarm_cancel(&self->alarm))
      ring(&self->alarm);
    gt_alarms_unlock();
  }
  leave_state(self);
  self->state = DROPPED;
  self->guest->own.loss = GT_LOSS_FINAL;
}

static void cancel(timer* self) {
  gt_guest* guest = self->guest;
  if (self->period || self->invocation->cancelled == GT_STOP_CPU_LIMIT ||
      self->invocation->dormant_ticks >= MAX_DORMANT_TICKS ||
      self->alarm.due > uv_hrtime() + kLongestDormancy) {
    drop(self);
    return;
  }
  leave_state(self);
  self->state = DORMANT;
  self->last_open = guest->own.invocations.last_id;
  if (!guest->own.loss)
    guest->own.loss = GT_LOSS_DORMANT;
  gt_list_append(&guest->own.timers.dormant, &self->node);
  if (++guest->own.timers.dormant_count > MAX_DORMANT)
    drop(GT_CONTAINER_OF(guest->own.timers.dormant.next, timer, node));
}

gt_status gt_timer_start(gt_guest* guest,
                         uint64_t delay,
                         gt_timer_kind kind,
                         uint64_t invocation,
                         uint64_t* id) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  if (guest->own.timers.by_id.count >= GT_MAX_TIMERS)
    return GT_TOO_MANY;
  timer* self = calloc(1, sizeof *self);
  if (!self)
    return GT_NO_MEMORY;
  self->alarm.ring = ring;
  self->guest = guest;
  self->id = ++guest->own.timers.last_id;
  self->period = kind == GT_TIMER_REPEATING ? gt_max(delay, GT_MS) : 0;
  self->is_background = kind == GT_TIMER_BACKGROUND;
  self->is_immediate = kind == GT_TIMER_ONCE && delay <= GT_MS;
  gt_list_init(&self->node);
  guest->atomic.timer_count++;
  guest->own.timers.background_count += self->is_background;
  total++;
  self->invocation = gt_invocation_add_work(guest, invocation);
  if (self->invocation)
    gt_list_append(&gt_invocation_retain(self->invocation)->timers,
                   &self->node);
  if (!gt_table_put(&guest->own.timers.by_id, self->id, self) ||
      !arm(self, delay ? gt_saturating_add(uv_hrtime(), delay) : AT_ONCE)) {
    gt_table_take(&guest->own.timers.by_id, self->id);
    destroy(self);
    return GT_NO_MEMORY;
  }
  if (self->invocation && self->invocation->cancelled)
    cancel(self);
  *id = self->id;
  return GT_OK;
}

void gt_timer_clear(gt_guest* guest, uint64_t id) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  timer* self = gt_table_take(&guest->own.timers.by_id, id);
  if (self)
    destroy(self);
}

bool gt_timer_begin_tick(gt_guest* guest, gt_frame* frame) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  timer* self = gt_table_get(&guest->own.timers.by_id, frame->header.id);
  if (!self)
    return false;
  if (self->state == DORMANT &&
      !gt_invocations_may_wait(guest, self->last_open)) {
    self->state = OVERDUE;
    guest->own.timers.overdue_count++;
    return false;
  }
  if (self->state == DORMANT) {
    self->invocation->dormant_ticks++;
    gt_invocation_remember(guest, self->invocation);
  }
  if (self->state == DROPPED)
    frame->header.flags |= GT_FLAG_CANCELLED;
  if (self->state != LIVE || !self->period) {
    gt_timer_clear(guest, self->id);
    return true;
  }
  // Missed ticks merge into this one.
  uint64_t now = uv_hrtime();
  uint64_t due = self->alarm.due + self->period;
  frame->header.flags |= GT_FLAG_MORE;
  rearm(self, due > now ? due : now + self->period);
  return true;
}

void gt_timers_cancel(gt_list* timers) {
  while (!gt_list_empty(timers))
    cancel(GT_CONTAINER_OF(timers->next, timer, node));
}

size_t gt_timers_count_intervals(const gt_list* timers) {
  size_t count = 0;
  GT_LIST_EACH (node, timers) {
    count += GT_CONTAINER_OF(node, timer, node)->period != 0;
  }
  return count;
}

void gt_timers_end_task(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  bool has_new_waiter = guest->own.timers.has_new_waiter;
  guest->own.timers.has_new_waiter = false;
  if (!has_new_waiter || !guest->own.timers.overdue_count)
    return;
  guest->own.timers.overdue_count = 0;
  GT_LIST_EACH (node, &guest->own.timers.dormant) {
    timer* self = GT_CONTAINER_OF(node, timer, node);
    if (self->state == OVERDUE)
      rearm(self, self->alarm.due);
    self->state = DORMANT;
  }
}

bool gt_timers_are_all_immediate(const gt_guest* guest) {
  const gt_table* timers = &guest->own.timers.by_id;
  for (size_t i = 0; i < timers->capacity; i++) {
    const timer* each = timers->entries[i].value;
    if (each && !each->is_immediate)
      return false;
  }
  return timers->count != 0;
}

void gt_timers_free(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate));
  gt_table_clear(&guest->own.timers.by_id, destroy);
}
