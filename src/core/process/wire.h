// The messages between a host's core and a helper process, as bytes. Both ends
// are one build on one machine, so numbers are in its own order. The reader
// trusts none of them.
#ifndef GT_CORE_PROCESS_WIRE_H_
#define GT_CORE_PROCESS_WIRE_H_

#include "core/message/frame.h"

typedef enum {
  GT_WIRE_FRAME,  // Either way. It needs no answer.
  // From the host.
  GT_WIRE_SPAWN,
  GT_WIRE_STOP,
  GT_WIRE_ANSWER,
  GT_WIRE_QUERY,    // Asks for a report.
  GT_WIRE_COLLECT,  // Asks for a full collection.
  // From the helper.
  GT_WIRE_READY,
  GT_WIRE_REQUEST,  // A frame whose sender waits for its status.
  GT_WIRE_FETCH,    // Trades a ticket for its frame.
  GT_WIRE_REPORT,
  GT_WIRE_EXITED,
  GT_WIRE_MEMORY,  // Its size has changed.
  // From the host, for no one guest. Its frame holds a gt_region.
  GT_WIRE_REGION,
  GT_WIRE_OP_COUNT,
} gt_wire_op;

typedef enum { GT_WIRE_BUSY, GT_WIRE_IDLE, GT_WIRE_BLOCKED } gt_wire_activity;

typedef struct {
  uint64_t op;
  uint64_t guest;
  union {
    struct {
      uint64_t memory, old_generation, young_generation;
      uint64_t task_cpu, cpu, max_queued;
    } spawn;
    struct {
      uint64_t charged;  // Against the host's quota, until it is consumed.
      uint64_t ticket;   // If set, this stands for a frame that the host keeps.
      uint64_t status;   // Of a request; or the reason for a stop.
      uint64_t credit;   // Bytes that may be sent without asking.
    } down;
    struct {
      uint64_t consumed, cpu_time, memory, tasks;
      uint64_t subject;  // A ticket; a reason; how many frames have come.
      uint64_t state;    // Refused; abandoned; collected; a gt_wire_activity.
    } up;
  };
} gt_envelope;

// How many bytes gt_wire_write() needs. `frame` may be NULL.
size_t gt_wire_size(const gt_frame* frame);
// Buffers are copied. Shared memory and compiled code are left out.
void gt_wire_write(const gt_envelope*, const gt_frame* frame, uint8_t* to);

typedef enum {
  GT_WIRE_WHOLE,
  GT_WIRE_PARTIAL,
  GT_WIRE_INVALID,  // Or memory ran out. The stream is of no more use.
} gt_wire_result;

// Reads one message of at most `limit` bytes. *length is its length, as far as
// that is known. *frame is the caller's, or NULL if the message has none.
gt_wire_result gt_wire_read(gt_bytes input,
                            size_t limit,
                            size_t* length,
                            gt_envelope* envelope,
                            gt_frame** frame);

#endif  // GT_CORE_PROCESS_WIRE_H_
