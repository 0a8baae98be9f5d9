#include "core/message/topic.h"

#include <stdlib.h>

#include "core/util/lock.h"

typedef struct {
  gt_resource resource;
  gt_lock lock;
  gt_list members;  // It holds no reference to them.
  size_t member_count;
} topic;

static topic* as_topic(gt_resource* resource) {
  return GT_CONTAINER_OF(resource, topic, resource);
}

static void destroy(gt_resource* resource) {
  gt_lock_destroy(&as_topic(resource)->lock);
  free(as_topic(resource));
}

gt_status gt_topic_new(gt_endpoint* endpoint, uint64_t handle) {
  topic* self = calloc(1, sizeof *self);
  if (!self || !gt_lock_init(&self->lock, GT_RANK_LEAF)) {
    free(self);
    return GT_NO_MEMORY;
  }
  gt_resource_init(&self->resource, GT_RESOURCE_TOPIC, destroy);
  gt_list_init(&self->members);
  return gt_endpoint_add(endpoint, handle, &self->resource);
}

gt_status gt_topic_join(gt_endpoint* endpoint, uint64_t name, uint64_t handle) {
  gt_resource* resource = gt_endpoint_find(endpoint, name, GT_RESOURCE_TOPIC);
  if (!resource)
    return GT_BAD_FRAME;
  gt_port* member;
  gt_status status = gt_port_new(endpoint->quota, &member, NULL);
  if (status != GT_OK) {
    gt_resource_release(resource);
    return status;
  }
  topic* self = as_topic(resource);
  member->topic = resource;
  member->started = true;
  member->is_of_host = !endpoint->broadcasts;
  gt_lock_take(&self->lock);
  gt_list_append(&self->members, &member->in_topic);
  self->member_count++;
  gt_lock_release(&self->lock);
  status = gt_endpoint_add(endpoint, handle, &member->resource);
  // Starting it notifies the owner of messages that came before it had one.
  return status == GT_OK ? gt_port_start(endpoint, handle, GT_PORT_STARTED)
                         : status;
}

void gt_topic_leave(gt_port* member) {
  topic* self = as_topic(member->topic);
  gt_lock_take(&self->lock);
  gt_list_remove(&member->in_topic);
  self->member_count--;
  gt_lock_release(&self->lock);
  gt_resource_release(member->topic);
}

// References to every member but `from`. NULL if memory ran out.
static gt_port** list_others(gt_port* from, size_t* count) {
  topic* self = as_topic(from->topic);
  gt_lock_take(&self->lock);
  gt_port** others = malloc(self->member_count * sizeof(gt_port*));
  GT_LIST_EACH (node, &self->members) {
    gt_port* member = GT_CONTAINER_OF(node, gt_port, in_topic);
    if (others && member != from && gt_resource_try_retain(&member->resource))
      others[(*count)++] = member;
  }
  gt_lock_release(&self->lock);
  return others;
}

// What has one holder at a time cannot go to many.
static bool can_be_shared(const gt_frame* frame) {
  for (size_t i = 0; i < frame->attachment_count; i++) {
    const gt_resource* resource = frame->attachments[i].resource;
    if (!resource || gt_resource_is_buffer(resource))
      return false;
  }
  return true;
}

gt_status gt_topic_post(gt_endpoint* endpoint, gt_port* from, gt_frame* frame) {
  if (!can_be_shared(frame))
    return GT_BAD_FRAME;
  size_t count = 0;
  gt_port** others = list_others(from, &count);
  if (!others)
    return GT_NO_MEMORY;

  frame->header.kind = GT_FRAME_PORT_MESSAGE;
  frame->header.invocation = 0;  // It would name a call of each receiver's.
  // The sender pays only for the host's copy. A guest may never read its own.
  gt_frame_queue copies = {0};
  gt_status status = GT_OK;
  for (size_t i = 0; status == GT_OK && i < count; i++) {
    if (!others[i]->is_of_host)
      continue;
    gt_frame* copy = gt_frame_copy(frame);
    if (copy)
      gt_frame_queue_push(&copies, copy);
    status = copy ? gt_frame_charge(copy, endpoint->quota) : GT_NO_MEMORY;
  }
  for (size_t i = 0; i < count; i++) {
    if (status == GT_OK && others[i]->is_of_host)
      gt_port_enqueue(others[i], gt_frame_queue_shift(&copies));
    else if (status == GT_OK)
      gt_port_offer(others[i], frame, endpoint->quota->limit);
    gt_resource_release(&others[i]->resource);
  }
  gt_frame_queue_free(&copies);
  free(others);
  if (status == GT_OK)
    gt_frame_free(frame);
  return status;
}
