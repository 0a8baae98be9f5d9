#include "core/guest/recording.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/table.h"

// What is left out, each guest asks its host for.
static const size_t kLargestSize = 128 * GT_MB;

gt_recording* gt_recording_new(void) {
  gt_recording* recording = calloc(1, sizeof *recording);
  if (recording)
    recording->refs = 1;
  return recording;
}

gt_recording* gt_recording_retain(gt_recording* recording) {
  recording->refs++;
  return recording;
}

void gt_recording_release(gt_recording* recording) {
  if (!recording || --recording->refs != 0)
    return;
  gt_frame_queue_free(&recording->frames);
  free(recording->exchanges);
  free(recording);
}

// A guest is given a frame's buffers themselves, and may write to them.
static bool attach_copy(gt_frame* copy, const gt_attachment* attachment) {
  gt_resource* resource = attachment->resource;
  if (attachment->handle || !resource || !gt_resource_is_buffer(resource))
    return false;
  uint8_t* bytes = gt_frame_attach_bytes(copy, resource->bytes.size);
  if (bytes && resource->bytes.size)
    memcpy(bytes, resource->bytes.bytes, resource->bytes.size);
  return bytes != NULL;
}

gt_frame* gt_recording_copy(const gt_frame* frame) {
  gt_frame_kind kind = frame->header.kind;
  if (kind != GT_FRAME_START && kind != GT_FRAME_CALL &&
      kind != GT_FRAME_RESULT)
    return NULL;
  gt_frame* copy = gt_frame_copy(&(gt_frame){.header = frame->header,
                                             .data = frame->data,
                                             .size = frame->size,
                                             .refs_size = frame->refs_size});
  for (size_t i = 0; copy && i < frame->attachment_count; i++) {
    if (!attach_copy(copy, &frame->attachments[i])) {
      gt_frame_free(copy);
      return NULL;
    }
  }
  return copy;
}

bool gt_recording_add(gt_recording* recording, gt_frame* copy) {
  size_t size = recording->size + gt_frame_cost(copy);
  if (size > kLargestSize && recording->frames.head)
    return false;
  recording->size = size;
  gt_frame_queue_push(&recording->frames, copy);
  return true;
}

bool gt_recording_seal(gt_recording* recording, uint64_t cpu_time) {
  size_t count = 1;
  for (gt_frame* frame = recording->frames.head; frame; frame = frame->next)
    count += frame->header.kind == GT_FRAME_RESULT;
  gt_exchange* exchanges = calloc(count, sizeof *exchanges);
  gt_table open = {0};
  bool is_whole = exchanges != NULL;
  count = 0;
  for (gt_frame* frame = recording->frames.head; frame && is_whole;
       frame = frame->next) {
    uint64_t id = frame->header.id;
    if (frame->header.kind == GT_FRAME_START)
      recording->start = frame;
    else if (frame->header.kind == GT_FRAME_CALL)
      is_whole = gt_table_put(&open, id, frame);
    else if (gt_table_get(&open, id))
      exchanges[count++] = (gt_exchange){gt_table_take(&open, id), frame};
  }
  gt_table_clear(&open, NULL);
  recording->exchanges = exchanges;
  recording->exchange_count = count;
  recording->cpu_time = cpu_time;
  return is_whole && recording->start;
}

static bool is_same_question(const gt_frame* a, const gt_frame* b) {
  return a->header.target == b->header.target &&
         a->header.detail == b->header.detail && a->size == b->size &&
         !a->attachment_count && !b->attachment_count &&
         memcmp(a->data, b->data, a->size) == 0;
}

gt_frame* gt_recording_answer(const gt_recording* recording,
                              const gt_frame* call,
                              size_t* cursor) {
  for (size_t i = 0; i < recording->exchange_count; i++) {
    size_t at = (*cursor + i) % recording->exchange_count;
    if (!is_same_question(recording->exchanges[at].question, call))
      continue;
    *cursor = at + 1;
    gt_frame* answer = gt_recording_copy(recording->exchanges[at].answer);
    if (answer) {
      answer->header.id = call->header.id;
      answer->header.invocation = call->header.invocation;
      answer->header.flags &= ~(uint32_t)GT_FLAG_SYNC;
      answer->header.flags |= call->header.flags & GT_FLAG_SYNC;
    }
    return answer;
  }
  return NULL;
}
