#include "core/host/deadline.h"

#include <stdlib.h>

#include "core/host/host.h"
#include "core/sched/alarm.h"
#include "core/sched/watchdog_sleep.h"

// How often a deadline looks whether a debugger still holds its guest, at most.
static const uint64_t kPausedInterval = 10 * GT_MS;

typedef struct {
  gt_alarm alarm;
  atomic_uint refs;  // The link's table's, and the alarm's until it has rung.
  gt_link* link;     // With a reference.
  uint64_t call;
  _Atomic uint64_t due;  // On gt_deadline_clock(). The host may put it off.
  uint32_t flags;
  // Under the host's lock.
  bool is_met;
  uint64_t cpu_used;
  gt_frame* notice;  // From when it has passed until the host is told.
} deadline;

static void release(deadline* self, unsigned count) {
  if (atomic_fetch_sub(&self->refs, count) != count)
    return;
  gt_watch_for_pauses(false);
  gt_link_release(self->link);
  free(self);
}

void gt_deadline_note_pause(gt_link* link, bool is_paused) {
  // A helper must not stop the clock of a guest that has no debugger.
  if (!link->origin.inspect)
    return;
  uint64_t now = gt_running_time();
  gt_lock_take(&link->host->lock);
  if (link->paused_since)
    link->paused_for += gt_saturating_sub(now, link->paused_since);
  link->paused_since = is_paused ? now : 0;
  gt_lock_release(&link->host->lock);
}

bool gt_deadline_is_paused(gt_link* link) {
  if (!link->origin.inspect)
    return false;
  gt_lock_take(&link->host->lock);
  bool is_paused = link->paused_since != 0;
  gt_lock_release(&link->host->lock);
  return is_paused;
}

// Takes a running time.
static uint64_t clock_at(gt_link* link, uint64_t now) {
  if (!link->origin.inspect)
    return now;
  gt_lock_take(&link->host->lock);
  now = gt_saturating_sub(link->paused_since ? link->paused_since : now,
                          link->paused_for);
  gt_lock_release(&link->host->lock);
  return now;
}

uint64_t gt_deadline_clock(gt_link* link) {
  return clock_at(link, gt_running_time());
}

gt_frame* gt_deadline_note_result(gt_link* link, uint64_t call) {
  GT_ASSERT(gt_holds(&link->host->lock));
  link->newest_answered = gt_max(link->newest_answered, call);
  if (call == link->newest_deadline) {
    link->newest_is_met = true;
    return NULL;
  }
  deadline* self = gt_table_get(&link->deadlines, call);
  if (!self)
    return NULL;
  gt_frame* notice = self->notice;
  self->notice = NULL;
  self->is_met = true;
  return notice;
}

// Moves what the link knows of its newest deadline to that one's record.
static void replace_newest(gt_link* link, uint64_t call) {
  GT_ASSERT(gt_holds(&link->host->lock));
  deadline* met = link->newest_is_met
                      ? gt_table_get(&link->deadlines, link->newest_deadline)
                      : NULL;
  if (met)
    met->is_met = true;
  link->newest_deadline = call;
  link->newest_is_met = false;
}

// Gives `notice` to the deadline unless that was met, or the call is over.
static bool has_passed(deadline* self, gt_frame* notice) {
  gt_link* link = self->link;
  gt_lock_take(&link->host->lock);
  // A result counts from when it was handed off, however late its host is.
  gt_host_shut_handoff(link);
  replace_newest(link, 0);
  bool passed =
      !self->is_met && gt_table_get(&link->deadlines, self->call) == self;
  if (passed)
    self->notice = notice;
  notice->cpu_used = self->cpu_used;
  gt_lock_release(&link->host->lock);
  return passed;
}

static void tell_host(deadline* self) {
  gt_host* host = self->link->host;
  gt_lock_take(&host->lock);
  gt_frame* notice = self->notice;
  self->notice = NULL;
  gt_host_post_first_and_unlock(self->link, notice);
}

// Sets the alarm again after a pause, or if the deadline was put off.
static bool wait_longer(deadline* self) {
  uint64_t left = gt_saturating_sub(self->due, gt_deadline_clock(self->link));
  if (!left)
    return false;
  if (gt_deadline_is_paused(self->link))
    left = gt_max(left, kPausedInterval);
  gt_alarms_lock();
  bool is_set = gt_alarm_set(&self->alarm, uv_hrtime() + left);
  gt_alarms_unlock();
  return is_set;
}

static void ring(gt_alarm* alarm) {
  deadline* self = GT_CONTAINER_OF(alarm, deadline, alarm);
  if (wait_longer(self))
    return;
  gt_link* link = self->link;
  gt_frame* order = gt_frame_new(GT_FRAME_CANCEL, self->call);
  gt_frame* notice = gt_frame_new(GT_FRAME_CANCELLED, self->call);
  if (order && notice) {
    order->header.detail = notice->header.detail = GT_STOP_TIMEOUT;
    notice->header.flags = self->flags & GT_FLAG_SYNC;
  } else {
    link->transport->stop(link->guest, GT_STOP_OUT_OF_MEMORY);
  }
  if (order && notice && has_passed(self, notice)) {
    // In this order, so that what the host does next finds the call cancelled.
    gt_link_cancel(link, order);
    tell_host(self);
  } else {
    gt_frame_free(order);
    gt_frame_free(notice);
  }
  release(self, 1);
}

static deadline* take(gt_link* link, uint64_t call) {
  gt_lock_take(&link->host->lock);
  deadline* self = gt_table_take(&link->deadlines, call);
  gt_lock_release(&link->host->lock);
  return self;
}

static void disarm(void* value) {
  deadline* self = value;
  gt_alarms_lock();
  bool will_not_ring = gt_alarm_cancel(&self->alarm);
  gt_alarms_unlock();
  release(self, will_not_ring ? 2 : 1);
}

gt_status gt_deadline_set(gt_link* link,
                          uint64_t call,
                          uint32_t flags,
                          uint64_t timeout) {
  GT_ASSERT(gt_host_is_current(link->host));
  deadline* self = call > link->last_timed_call
                       ? NULL
                       : gt_table_get(&link->deadlines, call);
  link->last_timed_call = gt_max(link->last_timed_call, call);
  if (self) {
    self->due = gt_saturating_add(gt_deadline_clock(link), timeout);
    return GT_OK;
  }
  self = malloc(sizeof *self);
  if (!self)
    return GT_NO_MEMORY;
  gt_watch_for_pauses(true);
  gt_clocks now = gt_read_clocks();
  *self =
      (deadline){.alarm = {.ring = ring, .rings_unlocked = true},
                 .refs = 2,
                 .link = gt_link_retain(link),
                 .call = call,
                 .due = gt_saturating_add(clock_at(link, now.running), timeout),
                 .flags = flags};
  gt_lock_take(&link->host->lock);
  // Calls are numbered in order, and this is the last that was sent.
  self->is_met = link->newest_answered == call;
  replace_newest(link, call);
  bool is_listed = gt_table_put(&link->deadlines, call, self);
  gt_lock_release(&link->host->lock);
  uint64_t due = gt_saturating_add(now.real, timeout);
  gt_alarms_lock();
  bool is_set = is_listed && gt_alarm_set(&self->alarm, due);
  gt_alarms_unlock();
  if (is_set)
    return GT_OK;
  take(link, call);
  release(self, 2);
  return GT_NO_MEMORY;
}

void gt_deadline_clear(gt_link* link, uint64_t call) {
  GT_ASSERT(gt_host_is_current(link->host));
  deadline* self = call && link->deadlines.count ? take(link, call) : NULL;
  if (self)
    disarm(self);
}

void gt_deadline_note_cpu(gt_link* link, uint64_t call, uint64_t used) {
  gt_lock_take(&link->host->lock);
  deadline* self = call ? gt_table_get(&link->deadlines, call) : NULL;
  if (self)
    self->cpu_used = used;
  gt_lock_release(&link->host->lock);
}

uint64_t gt_deadline_read_cpu(gt_link* link, uint64_t call) {
  gt_lock_take(&link->host->lock);
  deadline* self = gt_table_get(&link->deadlines, call);
  uint64_t used = self ? self->cpu_used : 0;
  gt_lock_release(&link->host->lock);
  return used;
}

void gt_deadline_note_closing(gt_link* link, bool is_closing) {
  if (link->is_closing != is_closing)
    gt_watch_for_pauses(is_closing);
  link->is_closing = is_closing;
}

void gt_deadlines_clear(gt_link* link) {
  gt_deadline_note_closing(link, false);
  gt_lock_take(&link->host->lock);
  gt_table all = link->deadlines;
  link->deadlines = (gt_table){0};
  gt_lock_release(&link->host->lock);
  gt_table_clear(&all, disarm);
}
