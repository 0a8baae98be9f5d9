#include "core/message/frame.h"

#include <stdlib.h>
#include <string.h>

// A forced frame tells the other side that something is over. There is at most
// one for each thing that was itself counted, and it is this small.
enum { MAX_FORCED_BYTES = 8192 };

gt_frame* gt_frame_new(gt_frame_kind kind, uint64_t id) {
  gt_frame* frame = malloc(sizeof *frame);
  if (!frame)
    return NULL;
  *frame = (gt_frame){.header = {.kind = kind, .id = id}};
  frame->data = frame->inline_data;
  return frame;
}

gt_frame* gt_frame_copy(const gt_frame* frame) {
  gt_frame* copy = gt_frame_new(frame->header.kind, frame->header.id);
  if (!copy)
    return NULL;
  bool whole = gt_frame_reserve(copy, frame->size, 0);
  for (size_t i = 0; whole && i < frame->attachment_count; i++) {
    gt_attachment attachment = frame->attachments[i];
    whole = gt_frame_attach(copy, attachment.resource, attachment.handle);
    if (whole && attachment.resource)
      gt_resource_retain(attachment.resource);
  }
  if (!whole) {
    gt_frame_free(copy);
    return NULL;
  }
  memcpy(copy->data, frame->data, frame->size);
  copy->header = frame->header;
  copy->size = frame->size;
  copy->refs_size = frame->refs_size;
  copy->weight = frame->weight;
  return copy;
}

void gt_frame_free(gt_frame* frame) {
  if (!frame)
    return;
  gt_frame_refund(frame);
  for (size_t i = 0; i < frame->attachment_count; i++)
    gt_resource_release(frame->attachments[i].resource);
  gt_resource_release(frame->origin);
  free(frame->attachments);
  if (frame->data != frame->inline_data)
    free(frame->data);
  free(frame);
}

bool gt_frame_reserve(gt_frame* frame, size_t capacity, size_t keep) {
  bool is_inline = frame->data == frame->inline_data;
  if (is_inline && capacity <= sizeof frame->inline_data)
    return true;
  uint8_t* data = realloc(is_inline ? NULL : frame->data, capacity);
  if (!data)
    return false;
  if (is_inline)
    memcpy(data, frame->inline_data, gt_min(keep, sizeof frame->inline_data));
  frame->data = data;
  return true;
}

bool gt_frame_set_text(gt_frame* frame, const char* text) {
  size_t size = strlen(text);
  if (!gt_frame_reserve(frame, size + 1, 0))
    return false;
  memcpy(frame->data, text, size + 1);
  frame->size = size;
  frame->header.flags |= GT_FLAG_TEXT;
  return true;
}

bool gt_frame_attach(gt_frame* frame, gt_resource* resource, uint64_t handle) {
  size_t count = frame->attachment_count;
  bool is_full = (count & (count - 1)) == 0;  // Capacities are powers of two.
  if (is_full) {
    gt_attachment* grown =
        realloc(frame->attachments, (count ? count * 2 : 1) * sizeof *grown);
    if (!grown)
      return false;
    frame->attachments = grown;
  }
  frame->attachments[count] = (gt_attachment){resource, handle};
  frame->attachment_count++;
  return true;
}

static void free_copy(gt_resource* copy) {
  free((void*)copy->bytes.bytes);
  free(copy);
}

uint8_t* gt_frame_attach_bytes(gt_frame* frame, size_t size) {
  gt_resource* copy = malloc(sizeof *copy);
  uint8_t* bytes = malloc(size ? size : 1);
  if (!copy || !bytes || !gt_frame_attach(frame, copy, 0)) {
    free(copy);
    free(bytes);
    return NULL;
  }
  gt_resource_init(copy, GT_RESOURCE_COPIED_BUFFER, free_copy);
  copy->bytes = (gt_bytes){size, bytes};
  frame->weight += size;
  return bytes;
}

bool gt_frame_shares_memory(const gt_frame* frame) {
  for (size_t i = 0; i < frame->attachment_count; i++) {
    const gt_attachment* attachment = &frame->attachments[i];
    if (!attachment->handle && attachment->resource &&
        !gt_resource_is_buffer(attachment->resource))
      return true;
  }
  return false;
}

size_t gt_frame_cost(const gt_frame* frame) {
  return sizeof *frame + frame->size + frame->weight +
         frame->attachment_count * sizeof(gt_attachment);
}

gt_status gt_frame_charge(gt_frame* frame, gt_quota* quota) {
  size_t bytes = gt_frame_cost(frame);
  uint32_t flags = frame->header.flags;
  bool force = (flags & GT_FLAG_UNBOUNDED) ||
               ((flags & GT_FLAG_FORCED) && bytes <= MAX_FORCED_BYTES);
  if (!gt_quota_charge(quota, bytes, force))
    return GT_QUEUE_FULL;
  frame->quota = quota;
  frame->charged = bytes;
  return GT_OK;
}

void gt_frame_refund(gt_frame* frame) {
  if (frame->quota)
    gt_quota_refund(frame->quota, frame->charged);
  frame->quota = NULL;
}

void gt_frame_queue_push(gt_frame_queue* queue, gt_frame* frame) {
  frame->next = NULL;
  gt_frame_queue_move(queue, &(gt_frame_queue){frame, frame});
}

void gt_frame_queue_unshift(gt_frame_queue* queue, gt_frame* frame) {
  frame->next = queue->head;
  if (!queue->head)
    queue->tail = frame;
  queue->head = frame;
}

gt_frame* gt_frame_queue_shift(gt_frame_queue* queue) {
  gt_frame* frame = queue->head;
  if (frame)
    queue->head = frame->next;
  return frame;
}

void gt_frame_queue_move(gt_frame_queue* to, gt_frame_queue* from) {
  if (!from->head)
    return;
  if (to->head)
    to->tail->next = from->head;
  else
    to->head = from->head;
  to->tail = from->tail;
  from->head = NULL;
}

void gt_frame_queue_free(gt_frame_queue* queue) {
  while (queue->head)
    gt_frame_free(gt_frame_queue_shift(queue));
}
