// One end of the socket between a host's core and a helper. Any thread may
// send, and never blocks: what the socket will not take waits for the one
// thread that pumps the stream.
#ifndef GT_CORE_PROCESS_STREAM_H_
#define GT_CORE_PROCESS_STREAM_H_

#include "core/memory/quota.h"
#include "core/process/wire.h"
#include "core/util/list.h"
#include "core/util/lock.h"

typedef struct {
  int socket;
  int wake[2];

  gt_lock lock;  // A leaf.
  gt_list backlog;
  size_t unsent;
  // The same, for those who hold no lock. It never shows a message that the
  // socket takes at once, so above 0 means that the other end is behind.
  GT_ATOMIC(size_t) backlog_bytes;
  GT_ATOMIC(bool) broken;

  // The pumping thread's.
  uint8_t* input;
  size_t input_size;
  size_t input_capacity;
} gt_stream;

// Takes the frame, if there is one. False ends the stream.
typedef bool (*gt_stream_handler)(void* context, const gt_envelope*, gt_frame*);

// Takes the socket if it succeeds.
bool gt_stream_init(gt_stream* stream, int socket);
// Lets go of the descriptors early. What is sent afterwards is dropped.
void gt_stream_close(gt_stream* stream);
void gt_stream_destroy(gt_stream* stream);

// A message that cannot be sent breaks the stream, as there would be a gap.
void gt_stream_send(gt_stream*, const gt_envelope*, const gt_frame* frame);

// What gt_quota_charge() was given. `quota` may be NULL.
typedef struct {
  gt_quota* quota;
  size_t bytes;
} gt_stream_charge;

// The same, and refunds the charge just before the message's first byte is
// written. So while the charge stands, the other end cannot have read it.
void gt_stream_send_charged(gt_stream*,
                            const gt_envelope*,
                            const gt_frame* frame,
                            gt_stream_charge charge);
// Makes gt_stream_pump() return.
void gt_stream_wake(gt_stream* stream);
// Makes it return false.
void gt_stream_break(gt_stream* stream);

// Waits for up to `timeout`, then writes what it can and handles what has come,
// in messages of at most `*limit` bytes. False once the stream has ended.
bool gt_stream_pump(gt_stream* stream,
                    uint64_t timeout,
                    const GT_ATOMIC(size_t) * limit,
                    gt_stream_handler handle,
                    void* context);

#endif  // GT_CORE_PROCESS_STREAM_H_
