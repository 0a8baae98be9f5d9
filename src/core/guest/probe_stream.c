#include "core/guest/probe_stream.h"

#include <stdlib.h>
#include <string.h>

// Under the isolate's lock. A stream exists while it has chunks that the host
// has not read.
struct gt_probe_stream {
  gt_probe_stream* next;
  uint64_t id;
  gt_frame_queue chunks;
  size_t waiting;   // The cost of those,
  size_t unread;    // and of those that have been sent.
  bool is_quiet;    // It answers a quiet probe.
  bool is_sending;  // One thread sends at a time, to keep the order.
};

// The place that points to the stream, or else to NULL at the list's end.
static gt_probe_stream** find(gt_guest* guest, uint64_t id) {
  GT_ASSERT(gt_holds(&guest->isolate->lock));
  gt_probe_stream** place = &guest->locked.probe_streams;
  while (*place && (*place)->id != id)
    place = &(*place)->next;
  return place;
}

static void take_waiting(gt_probe_stream* stream, gt_frame_queue* to) {
  gt_frame_queue_move(to, &stream->chunks);
  stream->waiting = 0;
}

static void send_and_unlock(gt_guest* guest, uint64_t id) {
  gt_lock* lock = &guest->isolate->lock;
  gt_probe_stream* stream = *find(guest, id);
  if (!stream || stream->is_sending) {
    gt_lock_release(lock);
    return;
  }
  bool is_sent = true;
  while (is_sent && stream && stream->chunks.head &&
         stream->unread < GT_PROBE_WINDOW) {
    gt_frame* chunk = gt_frame_queue_shift(&stream->chunks);
    stream->waiting -= gt_probe_chunk_cost(chunk);
    stream->unread += gt_probe_chunk_cost(chunk);
    stream->is_sending = true;
    gt_lock_release(lock);
    is_sent = gt_guest_notify_host(guest, chunk);
    gt_lock_take(lock);
    // It is gone if the guest has exited meanwhile.
    if ((stream = *find(guest, id)))
      stream->is_sending = false;
  }
  if (stream && !stream->chunks.head && !stream->unread) {
    *find(guest, id) = stream->next;
    free(stream);
  }
  gt_lock_release(lock);
  // The host would wait for that chunk for ever.
  if (!is_sent)
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
}

// Takes the chunks, which may be none if memory has run out.
static gt_status add(gt_guest* guest, uint64_t id, gt_frame_queue chunks) {
  gt_lock_take(&guest->isolate->lock);
  gt_probe_stream** place = find(guest, id);
  bool is_open = chunks.head && !guest->atomic.stop;
  if (is_open && !*place && (*place = calloc(1, sizeof **place)))
    (*place)->id = id;
  if (!is_open || !*place) {
    gt_lock_release(&guest->isolate->lock);
    gt_frame_queue_free(&chunks);
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
    return GT_CLOSED;
  }
  (*place)->is_quiet = gt_runner_current()->task.is_in_quiet_probe;
  for (const gt_frame* chunk = chunks.head; chunk; chunk = chunk->next)
    (*place)->waiting += gt_probe_chunk_cost(chunk);
  gt_frame_queue_move(&(*place)->chunks, &chunks);
  send_and_unlock(guest, id);
  return GT_OK;
}

// A heap snapshot may fill the backlog many times over. It is counted apart, or
// a debugger would lose its session at the next event.
static bool has_room(gt_guest* guest, size_t size) {
  const gt_runner* self = gt_runner_current();
  size_t room = GT_PROBE_BACKLOG;
  if (self->task.is_in_quiet_probe)
    room += GT_PROBE_HEAP_MULTIPLE * gt_memory_used(guest->isolate->memory);
  gt_lock_take(&guest->isolate->lock);
  for (const gt_probe_stream* each = guest->locked.probe_streams; each;
       each = each->next)
    size += each->is_quiet == self->task.is_in_quiet_probe ? each->waiting : 0;
  gt_lock_release(&guest->isolate->lock);
  return size <= room;
}

// The host decodes each chunk by itself, so none ends within a character.
static size_t first_chunk_size(gt_bytes text) {
  if (text.size <= GT_PROBE_CHUNK_SIZE)
    return text.size;
  size_t size = GT_PROBE_CHUNK_SIZE;
  while (size > GT_PROBE_CHUNK_SIZE - 3 && (text.bytes[size] & 0xC0) == 0x80)
    size--;
  return size;
}

gt_status gt_probe_write(gt_guest* guest,
                         uint64_t id,
                         gt_bytes text,
                         uint32_t flags) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate) && gt_holds_no_lock());
  if (!has_room(guest, text.size))
    return GT_QUEUE_FULL;
  gt_frame_queue chunks = {0};
  do {
    size_t size = first_chunk_size(text);
    gt_frame* chunk = gt_frame_new(GT_FRAME_PROBE_CHUNK, id);
    if (chunk)
      gt_frame_queue_push(&chunks, chunk);
    if (!chunk || !gt_frame_reserve(chunk, size, 0)) {
      gt_frame_queue_free(&chunks);
      break;
    }
    if (size) {
      memcpy(chunk->data, text.bytes, size);
      text = (gt_bytes){text.size - size, text.bytes + size};
    }
    chunk->size = size;
    chunk->header.flags = GT_FLAG_TEXT | (text.size ? GT_FLAG_MORE : flags);
  } while (text.size);
  return add(guest, id, chunks);
}

void gt_probe_fail(gt_guest* guest, uint64_t id, gt_status why) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate) && gt_holds_no_lock());
  gt_probe_stream_note_read(
      guest, &(gt_frame_header){.id = id, .flags = GT_FLAG_CANCELLED});
  gt_frame* failure = gt_frame_new(GT_FRAME_PROBE_CHUNK, id);
  if (failure) {
    failure->header.flags = GT_FLAG_TEXT | GT_FLAG_REJECTED;
    failure->header.detail = why;
  }
  add(guest, id, (gt_frame_queue){failure, failure});
}

void gt_probe_stream_note_read(gt_guest* guest, const gt_frame_header* read) {
  gt_frame_queue unwanted = {0};
  gt_lock_take(&guest->isolate->lock);
  gt_probe_stream* stream = *find(guest, read->id);
  if (stream)
    stream->unread = gt_saturating_sub(stream->unread, read->target);
  if (stream && (read->flags & GT_FLAG_CANCELLED))
    take_waiting(stream, &unwanted);
  send_and_unlock(guest, read->id);
  gt_frame_queue_free(&unwanted);
}

void gt_probe_streams_drop(gt_guest* guest) {
  gt_frame_queue unsent = {0};
  gt_lock_take(&guest->isolate->lock);
  for (gt_probe_stream* stream; (stream = guest->locked.probe_streams);) {
    guest->locked.probe_streams = stream->next;
    take_waiting(stream, &unsent);
    free(stream);
  }
  gt_lock_release(&guest->isolate->lock);
  gt_frame_queue_free(&unsent);
}
