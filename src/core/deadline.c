#include "core/deadline.h"

#include <stdlib.h>

#include "core/alarm.h"
#include "core/link.h"

typedef struct {
  gt_alarm alarm;
  atomic_uint refs;  // The link's table's, and the alarm's until it has rung.
  gt_link* link;     // With a reference.
  uint64_t call;
  uint32_t flags;
} deadline;

static void release(deadline* self, unsigned count) {
  if (atomic_fetch_sub(&self->refs, count) != count)
    return;
  gt_link_release(self->link);
  free(self);
}

static void ring(gt_alarm* alarm) {
  deadline* self = GT_CONTAINER_OF(alarm, deadline, alarm);
  gt_link* link = self->link;
  gt_frame* order = gt_frame_new(GT_FRAME_CANCEL, self->call);
  gt_frame* notice = gt_frame_new(GT_FRAME_CANCELLED, self->call);
  if (order && notice) {
    order->header.detail = notice->header.detail = GT_STOP_TIMEOUT;
    notice->header.flags = self->flags & GT_FLAG_SYNC;
    // In this order, so that what the host does next finds the call cancelled.
    gt_link_cancel(link, order);
    gt_link_post_to_host(link, notice);
  } else {
    gt_frame_free(order);
    gt_frame_free(notice);
    link->transport->stop(link->guest, GT_STOP_OUT_OF_MEMORY);
  }
  release(self, 1);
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
  deadline* self = malloc(sizeof *self);
  if (!self || !gt_table_put(&link->deadlines, call, self)) {
    free(self);
    return GT_NO_MEMORY;
  }
  *self = (deadline){.alarm = {.ring = ring, .rings_unlocked = true},
                     .refs = 2,
                     .link = gt_link_retain(link),
                     .call = call,
                     .flags = flags};
  uint64_t due = gt_saturating_add(uv_hrtime(), timeout);
  gt_alarms_lock();
  bool is_set = gt_alarm_set(&self->alarm, due);
  gt_alarms_unlock();
  if (!is_set)
    release(gt_table_take(&link->deadlines, call), 2);
  return is_set ? GT_OK : GT_NO_MEMORY;
}

void gt_deadline_clear(gt_link* link, uint64_t call) {
  deadline* self = gt_table_take(&link->deadlines, call);
  if (self)
    disarm(self);
}

void gt_deadlines_clear(gt_link* link) {
  gt_table_clear(&link->deadlines, disarm);
}
