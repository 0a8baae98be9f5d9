#include "core/process/wire.h"

#include <stdlib.h>
#include <string.h>

// A message is a prefix; then, if it has a frame, a frame_head, the frame's
// data, and for each attachment an attachment_head and any bytes.
typedef struct {
  uint64_t length;
  gt_envelope envelope;
} prefix;

typedef struct {
  uint32_t kind, flags;
  uint64_t id, target, detail, invocation, cpu_limit;
  uint64_t size, refs_size, attachment_count;
} frame_head;

typedef struct {
  uint64_t handle;  // 0 for a buffer.
  uint64_t size;
} attachment_head;

enum { MAX_ATTACHMENTS = 1 << 19 };

static bool crosses(const gt_attachment* attachment) {
  const gt_resource* resource = attachment->resource;
  return attachment->handle || (resource && gt_resource_is_buffer(resource));
}

static gt_bytes bytes_of(const gt_attachment* attachment) {
  return attachment->handle ? (gt_bytes){0} : attachment->resource->bytes;
}

size_t gt_wire_size(const gt_frame* frame) {
  if (!frame)
    return sizeof(prefix);
  size_t size = sizeof(prefix) + sizeof(frame_head) + frame->size;
  for (size_t i = 0; i < frame->attachment_count; i++) {
    if (crosses(&frame->attachments[i]))
      size += sizeof(attachment_head) + bytes_of(&frame->attachments[i]).size;
  }
  return size;
}

static uint8_t* put(uint8_t* to, const void* from, size_t size) {
  if (size)
    memcpy(to, from, size);
  return to + size;
}

void gt_wire_write(const gt_envelope* envelope,
                   const gt_frame* frame,
                   uint8_t* to) {
  to = put(to, &(prefix){gt_wire_size(frame), *envelope}, sizeof(prefix));
  if (!frame)
    return;
  const gt_frame_header* header = &frame->header;
  frame_head head = {header->kind,     header->flags,
                     header->id,       header->target,
                     header->detail,   header->invocation,
                     frame->cpu_limit, frame->size,
                     frame->refs_size, 0};
  for (size_t i = 0; i < frame->attachment_count; i++)
    head.attachment_count += crosses(&frame->attachments[i]);
  to = put(to, &head, sizeof head);
  to = put(to, frame->data, frame->size);
  for (size_t i = 0; i < frame->attachment_count; i++) {
    const gt_attachment* attachment = &frame->attachments[i];
    if (!crosses(attachment))
      continue;
    gt_bytes bytes = bytes_of(attachment);
    to = put(to, &(attachment_head){attachment->handle, bytes.size},
             sizeof(attachment_head));
    to = put(to, bytes.bytes, bytes.size);
  }
}

static bool take(gt_bytes* input, void* to, size_t size) {
  if (size > input->size)
    return false;
  put(to, input->bytes, size);
  *input = (gt_bytes){input->size - size, input->bytes + size};
  return true;
}

static bool read_attachment(gt_bytes* input, gt_frame* frame) {
  attachment_head head;
  if (!take(input, &head, sizeof head) || head.size > input->size)
    return false;
  if (head.handle)
    return !head.size && gt_frame_attach(frame, NULL, head.handle);

  uint8_t* bytes = gt_frame_attach_bytes(frame, head.size);
  return bytes && take(input, bytes, head.size);
}

static gt_frame* read_frame(gt_bytes input) {
  frame_head head;
  if (!take(&input, &head, sizeof head) || head.size > input.size ||
      head.refs_size > head.size || head.attachment_count > MAX_ATTACHMENTS)
    return NULL;
  gt_frame* frame = gt_frame_new((gt_frame_kind)head.kind, head.id);
  if (!frame)
    return NULL;
  frame->header = (gt_frame_header){
      (gt_frame_kind)head.kind, head.flags, head.id, head.target, head.detail,
      head.invocation};
  frame->cpu_limit = head.cpu_limit;
  frame->size = head.size;
  frame->refs_size = head.refs_size;
  bool whole = gt_frame_reserve(frame, head.size, 0) &&
               take(&input, frame->data, head.size);
  for (uint64_t i = 0; whole && i < head.attachment_count; i++)
    whole = read_attachment(&input, frame);
  if (whole && input.size == 0)
    return frame;
  gt_frame_free(frame);
  return NULL;
}

gt_wire_result gt_wire_read(gt_bytes input,
                            size_t limit,
                            size_t* length,
                            gt_envelope* envelope,
                            gt_frame** frame) {
  prefix first;
  *frame = NULL;
  *length = sizeof first;
  if (!take(&input, &first, sizeof first))
    return GT_WIRE_PARTIAL;
  if (first.length < sizeof first || first.length > limit ||
      first.envelope.op >= GT_WIRE_OP_COUNT)
    return GT_WIRE_INVALID;
  *length = first.length;
  size_t rest = first.length - sizeof first;
  if (rest > input.size)
    return GT_WIRE_PARTIAL;
  *envelope = first.envelope;
  if (rest)
    *frame = read_frame((gt_bytes){rest, input.bytes});
  return rest && !*frame ? GT_WIRE_INVALID : GT_WIRE_WHOLE;
}
