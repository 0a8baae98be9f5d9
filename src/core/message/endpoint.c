#include "core/message/endpoint.h"

#include "core/message/channel.h"
#include "core/message/cycles.h"
#include "core/message/port.h"
#include "core/message/topic.h"

bool gt_endpoint_init(gt_endpoint* endpoint,
                      const gt_endpoint_methods* methods,
                      gt_quota* quota) {
  endpoint->methods = methods;
  endpoint->quota = quota;
  return gt_lock_init(&endpoint->lock, GT_RANK_ENDPOINT);
}

static void drop(void* value) {
  gt_resource* resource = value;
  if (resource && resource->type == GT_RESOURCE_PORT)
    gt_port_disown(resource);
  gt_resource_release(resource);
}

static void refund_share(void* share) {
  if (share)
    gt_quota_refund(share, 1);
}

// Under the lock.
static gt_resource* let_go(gt_endpoint* endpoint, uint64_t handle) {
  GT_ASSERT(gt_holds(&endpoint->lock));
  refund_share(gt_table_take(&endpoint->shares, handle));
  return gt_table_take(&endpoint->handles, handle);
}

void gt_endpoint_close(gt_endpoint* endpoint) {
  endpoint->deaf = true;
  gt_lock_take(&endpoint->lock);
  endpoint->closed = true;
  gt_table handles = endpoint->handles;
  endpoint->handles = (gt_table){0};
  gt_table_clear(&endpoint->shares, refund_share);
  bool may_leave_cycles = endpoint->has_sent_handles;
  gt_lock_release(&endpoint->lock);
  gt_channel_withdraw_all(endpoint);
  gt_table_clear(&handles, drop);
  if (may_leave_cycles)
    gt_cycles_collect();
}

void gt_endpoint_destroy(gt_endpoint* endpoint) {
  gt_table_clear(&endpoint->waits, NULL);
  gt_table_clear(&endpoint->waits_by_invocation, NULL);
  gt_lock_destroy(&endpoint->lock);
}

gt_resource* gt_endpoint_find(gt_endpoint* endpoint,
                              uint64_t handle,
                              gt_resource_type type) {
  gt_lock_take(&endpoint->lock);
  gt_resource* resource = gt_table_get(&endpoint->handles, handle);
  resource =
      resource && resource->type == type ? gt_resource_retain(resource) : NULL;
  gt_lock_release(&endpoint->lock);
  return resource;
}

// Under the lock. Takes the reference if it succeeds.
static gt_status hold(gt_endpoint* endpoint,
                      uint64_t handle,
                      gt_resource* resource,
                      gt_quota* share) {
  GT_ASSERT(gt_holds(&endpoint->lock));
  if (endpoint->closed)
    return GT_CLOSED;
  if (gt_table_get(&endpoint->handles, handle))
    return GT_BAD_FRAME;
  if (share
          ? !gt_quota_charge(share, 1, false)
          : endpoint->handles.count - endpoint->shares.count >= GT_MAX_HANDLES)
    return GT_TOO_MANY;
  if (share && !gt_table_put(&endpoint->shares, handle, share)) {
    refund_share(share);
    return GT_NO_MEMORY;
  }
  if (gt_table_put(&endpoint->handles, handle, resource) &&
      (resource->type != GT_RESOURCE_PORT ||
       gt_port_adopt(resource, endpoint, handle)))
    return GT_OK;
  let_go(endpoint, handle);
  return GT_NO_MEMORY;
}

gt_status gt_endpoint_add(gt_endpoint* endpoint,
                          uint64_t handle,
                          gt_resource* resource) {
  gt_lock_take(&endpoint->lock);
  gt_status status =
      handle % 2 ? hold(endpoint, handle, resource, NULL) : GT_BAD_FRAME;
  gt_lock_release(&endpoint->lock);
  if (status != GT_OK)
    gt_resource_release(resource);
  return status;
}

gt_status gt_endpoint_export(gt_endpoint* endpoint,
                             gt_frame* frame,
                             gt_quota* quota) {
  gt_status status = gt_frame_charge(frame, quota);
  if (status != GT_OK || !frame->attachment_count)
    return status;

  gt_lock_take(&endpoint->lock);
  for (size_t i = 0; i < frame->attachment_count; i++) {
    gt_attachment* attachment = &frame->attachments[i];
    if (!attachment->resource &&
        !gt_table_get(&endpoint->handles, attachment->handle))
      status = GT_BAD_FRAME;
  }
  for (size_t i = 0; status == GT_OK && i < frame->attachment_count; i++) {
    gt_attachment* attachment = &frame->attachments[i];
    if (attachment->resource)
      continue;
    gt_resource* resource =
        gt_table_get(&endpoint->handles, attachment->handle);
    if (!resource)
      continue;  // A port that was listed twice.
    attachment->resource = resource;
    endpoint->has_sent_handles = true;
    if (resource->type == GT_RESOURCE_PORT) {
      let_go(endpoint, attachment->handle);
      gt_port_disown(resource);
    } else {
      gt_resource_retain(resource);
    }
  }
  gt_lock_release(&endpoint->lock);
  return status;
}

// A resource that the endpoint cannot hold arrives as a handle to nothing.
static void import(gt_endpoint* endpoint, gt_frame* frame, gt_quota* share) {
  gt_lock_take(&endpoint->lock);
  for (size_t i = 0; i < frame->attachment_count; i++) {
    gt_attachment* attachment = &frame->attachments[i];
    if (!attachment->handle)
      continue;
    attachment->handle = endpoint->last_handle += 2;
    if (attachment->resource && hold(endpoint, attachment->handle,
                                     attachment->resource, share) == GT_OK)
      attachment->resource = NULL;
  }
  gt_lock_release(&endpoint->lock);
}

gt_frame* gt_endpoint_accept(gt_endpoint* endpoint,
                             gt_frame* frame,
                             gt_quota* share) {
  if (frame->header.kind == GT_FRAME_PORT_NOTIFICATION)
    frame = gt_port_take_notified(endpoint, frame);
  if (frame && frame->attachment_count)
    import(endpoint, frame, share);
  // Its reader may ask for the next one before it has done with this.
  if (frame)
    gt_frame_refund(frame);
  return frame;
}

bool gt_endpoint_is_listening(gt_endpoint* endpoint) {
  gt_lock_take(&endpoint->lock);
  bool listening = endpoint->waits.count || endpoint->answers_under_way;
  for (size_t i = 0; !listening && i < endpoint->handles.capacity; i++) {
    gt_resource* resource = endpoint->handles.entries[i].value;
    listening = resource && resource->type == GT_RESOURCE_PORT;
  }
  gt_lock_release(&endpoint->lock);
  return listening;
}

bool gt_endpoint_has_open_port(gt_endpoint* endpoint) {
  gt_lock_take(&endpoint->lock);
  bool has_one = false;
  for (size_t i = 0; !has_one && i < endpoint->handles.capacity; i++) {
    gt_resource* resource = endpoint->handles.entries[i].value;
    has_one = resource && resource->type == GT_RESOURCE_PORT &&
              gt_port_has_peer(resource);
  }
  gt_lock_release(&endpoint->lock);
  return has_one;
}

void gt_endpoint_drop(gt_endpoint* endpoint, uint64_t handle) {
  gt_lock_take(&endpoint->lock);
  gt_resource* resource = let_go(endpoint, handle);
  gt_lock_release(&endpoint->lock);
  drop(resource);
}

// The requests that carry no value.
static gt_status obey(gt_endpoint* endpoint, const gt_frame_header* request) {
  switch (request->kind) {
    case GT_FRAME_HANDLE_DROP:
      gt_endpoint_drop(endpoint, request->target);
      return GT_OK;
    case GT_FRAME_PORT_PAIR:
      return gt_port_pair(endpoint, request->id, request->target);
    case GT_FRAME_PORT_START:
      return gt_port_start(
          endpoint, request->target,
          (gt_port_mode)gt_min(request->detail, GT_PORT_DRAINING));
    case GT_FRAME_TOPIC_NEW:
      return gt_topic_new(endpoint, request->id);
    case GT_FRAME_TOPIC_JOIN:
      return gt_topic_join(endpoint, request->target, request->id);
    case GT_FRAME_CHANNEL_NEW:
      return gt_channel_new(endpoint, request->id, request->detail);
    case GT_FRAME_CHANNEL_CLOSE:
      return gt_channel_close(endpoint, request->target);
    case GT_FRAME_CHANNEL_WITHDRAW:
      gt_channel_withdraw(endpoint, request->id);
      return GT_OK;
    default:
      return GT_BAD_FRAME;
  }
}

gt_status gt_endpoint_request(gt_endpoint* endpoint,
                              gt_frame* frame,
                              gt_frame** reply) {
  gt_status status;
  switch (frame->header.kind) {
    case GT_FRAME_PORT_POST:
    case GT_FRAME_PORT_UNREAD:
      return gt_port_post(endpoint, frame);
    case GT_FRAME_CHANNEL_PUT:
    case GT_FRAME_CHANNEL_TAKE:
      status = gt_channel_select(endpoint, frame, reply);
      if (*reply)
        *reply = gt_endpoint_accept(endpoint, *reply, NULL);
      return status;
    default:
      status = obey(endpoint, &frame->header);
      if (status == GT_OK)
        gt_frame_free(frame);
      return status;
  }
}
