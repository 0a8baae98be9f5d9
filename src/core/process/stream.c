#include "core/process/stream.h"

#include <stdlib.h>
#include <string.h>

#include "core/os/process.h"

enum { USUAL_INPUT_CAPACITY = 64 * 1024 };

typedef struct {
  gt_list node;
  size_t size;
  size_t written;
  gt_stream_charge charge;
  uint8_t bytes[];
} chunk;

static void refund(gt_stream_charge* charge) {
  if (charge->quota)
    gt_quota_refund(charge->quota, charge->bytes);
  charge->quota = NULL;
}

bool gt_stream_init(gt_stream* stream, int socket) {
  *stream = (gt_stream){.socket = socket};
  gt_list_init(&stream->backlog);
  if (!gt_os_socket_pair(stream->wake))
    return false;
  if (gt_lock_init(&stream->lock, GT_RANK_LEAF))
    return true;
  gt_os_close(stream->wake[0]);
  gt_os_close(stream->wake[1]);
  return false;
}

void gt_stream_close(gt_stream* stream) {
  gt_lock_take(&stream->lock);
  for (gt_list* node; (node = gt_list_shift(&stream->backlog));) {
    chunk* unsent = GT_CONTAINER_OF(node, chunk, node);
    refund(&unsent->charge);
    free(unsent);
  }
  if (stream->socket >= 0) {
    gt_os_close(stream->socket);
    gt_os_close(stream->wake[0]);
    gt_os_close(stream->wake[1]);
  }
  stream->socket = stream->wake[0] = stream->wake[1] = -1;
  gt_lock_release(&stream->lock);
  free(stream->input);
  stream->input = NULL;
}

void gt_stream_destroy(gt_stream* stream) {
  gt_stream_close(stream);
  gt_lock_destroy(&stream->lock);
}

void gt_stream_wake(gt_stream* stream) {
  gt_lock_take(&stream->lock);
  // If the wake socket is full, a wake-up is already pending.
  (void)gt_os_send(stream->wake[1], "", 1);
  gt_lock_release(&stream->lock);
}

void gt_stream_break(gt_stream* stream) {
  stream->broken = true;
  gt_stream_wake(stream);
}

// Under the lock. If the other end has gone, reading finds that out.
static void flush(gt_stream* stream) {
  for (gt_list* node; (node = gt_list_shift(&stream->backlog));) {
    chunk* first = GT_CONTAINER_OF(node, chunk, node);
    refund(&first->charge);
    size_t left = first->size - first->written;
    int64_t sent =
        gt_os_send(stream->socket, first->bytes + first->written, left);
    size_t done = sent < 0 ? left : (size_t)sent;
    first->written += done;
    stream->unsent -= done;
    if (done < left) {
      gt_list_prepend(&stream->backlog, node);
      break;
    }
    free(first);
  }
  stream->backlog_bytes = stream->unsent;
}

void gt_stream_send(gt_stream* stream,
                    const gt_envelope* envelope,
                    const gt_frame* frame) {
  gt_stream_send_charged(stream, envelope, frame, (gt_stream_charge){0});
}

void gt_stream_send_charged(gt_stream* stream,
                            const gt_envelope* envelope,
                            const gt_frame* frame,
                            gt_stream_charge charge) {
  size_t size = gt_wire_size(frame);
  chunk* added = malloc(sizeof *added + size);
  if (!added) {
    refund(&charge);
    gt_stream_break(stream);
    return;
  }
  added->size = size;
  added->written = 0;
  added->charge = charge;
  gt_wire_write(envelope, frame, added->bytes);

  gt_lock_take(&stream->lock);
  bool was_clear = gt_list_empty(&stream->backlog);
  gt_list_append(&stream->backlog, &added->node);
  stream->unsent += size;
  if (was_clear)
    flush(stream);
  else
    stream->backlog_bytes = stream->unsent;
  bool needs_pump = was_clear && stream->backlog_bytes;
  gt_lock_release(&stream->lock);
  if (needs_pump)
    gt_stream_wake(stream);
}

// Room grows only as bytes really arrive, whatever length a message claims.
static bool fit_input(gt_stream* stream) {
  size_t capacity = stream->input_capacity;
  if (stream->input_size < USUAL_INPUT_CAPACITY)
    capacity = USUAL_INPUT_CAPACITY;
  else if (stream->input_size == capacity)
    capacity *= 2;
  if (capacity == stream->input_capacity)
    return true;
  uint8_t* input = realloc(stream->input, capacity);
  if (!input)
    return false;
  stream->input = input;
  stream->input_capacity = capacity;
  return true;
}

static bool handle_input(gt_stream* stream,
                         const atomic_size_t* limit,
                         gt_stream_handler handle,
                         void* context) {
  gt_bytes rest = {stream->input_size, stream->input};
  for (;;) {
    size_t length;
    gt_envelope envelope;
    gt_frame* frame;
    gt_wire_result result =
        gt_wire_read(rest, *limit, &length, &envelope, &frame);
    if (result == GT_WIRE_PARTIAL)
      break;
    if (result == GT_WIRE_INVALID || !handle(context, &envelope, frame))
      return false;
    rest = (gt_bytes){rest.size - length, rest.bytes + length};
  }
  if (rest.bytes != stream->input)
    memmove(stream->input, rest.bytes, rest.size);
  stream->input_size = rest.size;
  return true;
}

bool gt_stream_pump(gt_stream* stream,
                    uint64_t timeout,
                    const atomic_size_t* limit,
                    gt_stream_handler handle,
                    void* context) {
  gt_os_readiness ready = gt_os_poll(stream->socket, stream->backlog_bytes != 0,
                                     stream->wake[0], timeout);
  char ignored[64];
  if (ready.woken)
    (void)gt_os_receive(stream->wake[0], ignored, sizeof ignored);
  if (ready.writable) {
    gt_lock_take(&stream->lock);
    flush(stream);
    gt_lock_release(&stream->lock);
  }
  if (stream->broken || !fit_input(stream))
    return false;
  if (!ready.readable)
    return true;
  int64_t size =
      gt_os_receive(stream->socket, stream->input + stream->input_size,
                    stream->input_capacity - stream->input_size);
  if (size < 0)
    return false;
  stream->input_size += (size_t)size;
  return handle_input(stream, limit, handle, context);
}
