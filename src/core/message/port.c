#include "core/message/port.h"

#include <stdlib.h>

#include "core/message/cycles.h"
#include "core/message/topic.h"
#include "core/util/lock.h"

// What a pair counts against its maker for as long as either end lives. It
// stands for the Node.js ports that a host may have to make for it.
static const size_t kCoupleCharge = 4096;

// A subscriber whose oldest message has waited this long is not just behind.
static const uint64_t kBurstTime = 1000 * GT_MS;

struct gt_port_couple {
  gt_lock lock;
  unsigned ends;
  gt_quota* quota;
  gt_port ports[2];
};

static gt_port* as_port(gt_resource* resource) {
  return resource ? GT_CONTAINER_OF(resource, gt_port, resource) : NULL;
}

static gt_port* find_port(gt_endpoint* endpoint, uint64_t handle) {
  return as_port(gt_endpoint_find(endpoint, handle, GT_RESOURCE_PORT));
}

// Notifies the port's owner of a message or of a close. `port` may be NULL.
static void notify_and_unlock(gt_port_couple* couple, gt_port* port) {
  GT_ASSERT(gt_holds(&couple->lock));
  gt_frame* notification = NULL;
  gt_endpoint* owner = NULL;
  if (port && port->notification &&
      (port->queue.head ? port->started
                        : port->hung_up && !port->told_closed)) {
    notification = port->notification;
    notification->header.detail =
        port->queue.head ? port->queue.head->posted_at : GT_NEVER;
    port->notification = NULL;
    owner = port->owner;
    owner->methods->retain(owner);
  }
  gt_lock_release(&couple->lock);
  if (!notification)
    return;
  GT_ASSERT(gt_holds_no_inner_lock());
  owner->methods->post(owner, notification);
  owner->methods->release(owner);
}

static void empty(gt_resource* resource) {
  gt_port* port = as_port(resource);
  gt_frame_queue unread = {0};
  gt_lock_take(&port->couple->lock);
  gt_cycles_leave_all(&port->queue, &unread);
  gt_lock_release(&port->couple->lock);
  gt_frame_queue_free(&unread);
}

static void destroy(gt_resource* resource) {
  gt_port* port = as_port(resource);
  gt_port_couple* couple = port->couple;
  if (port->topic)
    gt_topic_leave(port);
  gt_lock_take(&couple->lock);
  gt_frame_queue unread = {0};
  gt_cycles_leave_all(&port->queue, &unread);
  gt_port* peer = port->peer;
  if (peer) {
    peer->peer = NULL;
    peer->hung_up = true;
  }
  bool is_last = --couple->ends == 0;
  notify_and_unlock(couple, peer);
  gt_frame_queue_free(&unread);
  if (!is_last)
    return;
  gt_quota_refund(couple->quota, kCoupleCharge);
  gt_lock_destroy(&couple->lock);
  free(couple);
}

bool gt_port_has_peer(gt_resource* resource) {
  gt_port* port = as_port(resource);
  gt_lock_take(&port->couple->lock);
  bool has_peer = port->peer != NULL;
  gt_lock_release(&port->couple->lock);
  return has_peer;
}

gt_status gt_port_new(gt_quota* quota, gt_port** first, gt_port** second) {
  if (!gt_quota_charge(quota, kCoupleCharge, false))
    return GT_QUEUE_FULL;
  gt_port_couple* couple = calloc(1, sizeof *couple);
  if (!couple || !gt_lock_init(&couple->lock, GT_RANK_PORT)) {
    free(couple);
    gt_quota_refund(quota, kCoupleCharge);
    return GT_NO_MEMORY;
  }
  couple->quota = quota;
  couple->ends = second ? 2 : 1;
  for (unsigned i = 0; i < couple->ends; i++) {
    gt_port* port = &couple->ports[i];
    gt_resource_init(&port->resource, GT_RESOURCE_PORT, destroy);
    port->resource.empty = empty;
    gt_list_init(&port->in_topic);
    port->couple = couple;
    port->peer = second ? &couple->ports[1 - i] : NULL;
  }
  *first = &couple->ports[0];
  if (second)
    *second = &couple->ports[1];
  return GT_OK;
}

gt_status gt_port_pair(gt_endpoint* endpoint, uint64_t first, uint64_t second) {
  gt_port* ports[2];
  gt_status status = gt_port_new(endpoint->quota, &ports[0], &ports[1]);
  if (status != GT_OK)
    return status;
  status = gt_endpoint_add(endpoint, first, &ports[0]->resource);
  if (status != GT_OK) {
    gt_resource_release(&ports[1]->resource);
    return status;
  }
  status = gt_endpoint_add(endpoint, second, &ports[1]->resource);
  if (status != GT_OK)
    gt_endpoint_drop(endpoint, first);
  return status;
}

bool gt_port_adopt(gt_resource* resource, gt_endpoint* owner, uint64_t handle) {
  gt_port* port = as_port(resource);
  gt_frame* notification = gt_frame_new(GT_FRAME_PORT_NOTIFICATION, 0);
  if (!notification)
    return false;
  notification->header.target = handle;
  gt_lock_take(&port->couple->lock);
  owner->methods->retain(owner);
  port->owner = owner;
  port->notification = notification;
  gt_lock_release(&port->couple->lock);
  return true;
}

void gt_port_disown(gt_resource* resource) {
  gt_port* port = as_port(resource);
  gt_lock_take(&port->couple->lock);
  gt_endpoint* owner = port->owner;
  gt_frame* notification = port->notification;
  port->owner = NULL;
  port->notification = NULL;
  port->started = false;
  gt_lock_release(&port->couple->lock);
  gt_frame_free(notification);  // It holds nothing, so any lock may be held.
  if (owner)
    owner->methods->release(owner);
}

gt_status gt_port_start(gt_endpoint* endpoint,
                        uint64_t handle,
                        gt_port_mode mode) {
  gt_port* port = find_port(endpoint, handle);
  if (!port)
    return GT_CLOSED;
  gt_lock_take(&port->couple->lock);
  port->started = mode != GT_PORT_PAUSED;
  port->told_closed = false;
  port->hung_up |= mode == GT_PORT_DRAINING;
  notify_and_unlock(port->couple, port);
  gt_resource_release(&port->resource);
  return GT_OK;
}

void gt_port_enqueue(gt_port* port, gt_frame* message) {
  message->posted_at = uv_hrtime();
  gt_lock_take(&port->couple->lock);
  gt_frame_queue_push(&port->queue, gt_cycles_enter(&port->resource, message));
  notify_and_unlock(port->couple, port);
}

static bool has_room(const gt_port* port, size_t cost, size_t burst) {
  GT_ASSERT(gt_holds(&port->couple->lock));
  const gt_quota* quota = port->owner ? port->owner->broadcasts : NULL;
  if (!quota)
    return false;
  size_t used = gt_quota_used(quota);
  if (!used || used + cost <= quota->limit)
    return true;
  return used + cost <= burst &&
         (!port->queue.head ||
          uv_hrtime() - port->queue.head->posted_at < kBurstTime);
}

void gt_port_offer(gt_port* port, const gt_frame* message, size_t burst) {
  gt_lock_take(&port->couple->lock);
  bool fits = has_room(port, gt_frame_cost(message), burst);
  gt_lock_release(&port->couple->lock);
  gt_frame* copy = fits ? gt_frame_copy(message) : NULL;

  gt_lock_take(&port->couple->lock);
  // While the port has an owner, that keeps the quota open.
  gt_quota* quota = port->owner ? port->owner->broadcasts : NULL;
  gt_frame* news = NULL;
  if (copy && quota) {
    copy->header.flags |= GT_FLAG_UNBOUNDED;
    (void)gt_frame_charge(copy, quota);
    news = copy;
    copy = NULL;
    port->has_gap = false;
  } else if (!port->has_gap &&
             (news = gt_frame_new(GT_FRAME_PORT_MESSAGE, 0))) {
    // Charged to nobody, as there is one at most after each that was.
    news->header.flags = GT_FLAG_REJECTED;
    port->has_gap = true;
  }
  if (news) {
    news->posted_at = uv_hrtime();
    gt_frame_queue_push(&port->queue, gt_cycles_enter(&port->resource, news));
  }
  notify_and_unlock(port->couple, port);
  gt_frame_free(copy);
}

static bool carries(const gt_frame* frame, const gt_port* port) {
  for (size_t i = 0; i < frame->attachment_count; i++) {
    if (frame->attachments[i].resource == &port->resource)
      return true;
  }
  return false;
}

// Takes the frame. As on the web, a message to a closed port is dropped, and so
// is one that carries the very port that it is for.
static void pass_on(gt_port* port, gt_frame* frame) {
  bool is_unread = frame->header.kind == GT_FRAME_PORT_UNREAD;
  frame->header =
      (gt_frame_header){.kind = GT_FRAME_PORT_MESSAGE,
                        .flags = frame->header.flags & GT_FLAG_REJECTED};
  frame->posted_at = uv_hrtime();
  gt_lock_take(&port->couple->lock);
  gt_port* to = is_unread ? port : port->peer;
  if (to && carries(frame, to))
    to = NULL;
  if (to)
    (is_unread ? gt_frame_queue_unshift : gt_frame_queue_push)(
        &to->queue, gt_cycles_enter(&to->resource, frame));
  notify_and_unlock(port->couple, to);
  if (!to)
    gt_frame_free(frame);
}

gt_status gt_port_post(gt_endpoint* endpoint, gt_frame* frame) {
  gt_port* port = find_port(endpoint, frame->header.target);
  if (!port)
    return GT_CLOSED;
  gt_status status;
  if (port->topic) {
    status = gt_topic_post(endpoint, port, frame);
  } else {
    status = gt_endpoint_export(endpoint, frame, endpoint->quota);
    if (status == GT_OK)
      pass_on(port, frame);
  }
  gt_resource_release(&port->resource);
  return status;
}

gt_frame* gt_port_take_notified(gt_endpoint* endpoint, gt_frame* notification) {
  uint64_t handle = notification->header.target;
  gt_port* port = find_port(endpoint, handle);
  gt_frame* news = NULL;
  if (port) {
    gt_lock_take(&port->couple->lock);
    if (port->hung_up && !port->queue.head) {
      // The notification is held back until the port is started again, since
      // its owner may not be listening yet.
      news = gt_frame_new(GT_FRAME_PORT_CLOSED, 0);
      port->told_closed = news != NULL;
    }
    if (port->owner == endpoint && !port->notification) {
      if (port->started && !news)
        news = gt_cycles_leave(gt_frame_queue_shift(&port->queue));
      port->notification = notification;
      notification = NULL;
    }
    notify_and_unlock(port->couple, port);
    gt_resource_release(&port->resource);
  }
  gt_frame_free(notification);
  if (news) {
    news->header.target = handle;
    news->header.detail = news->charged;
  }
  return news;
}
