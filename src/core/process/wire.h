// The messages between a host's core and a helper process, as bytes. Both ends
// are one build on one machine, so numbers are in its own order. The reader
// trusts none of them.
#ifndef GT_CORE_PROCESS_WIRE_H_
#define GT_CORE_PROCESS_WIRE_H_

#include "core/message/frame.h"
#include "core/os/os.h"

typedef enum { GT_WIRE_BUSY, GT_WIRE_IDLE, GT_WIRE_BLOCKED } gt_wire_activity;

// What a helper says of itself as a whole.
typedef struct {
  uint64_t obeyed;  // How many SPAWN, FRAME and STOP messages it has acted on.
  uint64_t disposed;  // How many SPAWN messages have left it no isolate.
  uint64_t abandoned_bytes;
  uint32_t abandoned;
  uint32_t running, ready, parked;  // Guests, as in a gt_guest_census.
  uint32_t is_working;              // Its watchdog makes rounds.
  uint32_t is_at_rest;              // See host/rest.h.
} gt_wire_status;

typedef struct {
  uint64_t slots;
  uint64_t grace_period, abort_timeout;
  uint64_t stall_timeout, extra_carriers, stall_terminates;
} gt_wire_settings;

typedef struct {
  uint64_t op;     // A gt_wire_op.
  uint64_t guest;  // The id of its link.
  union {
    struct {
      uint64_t memory, old_generation, young_generation;
      uint64_t task_cpu, cpu, max_queued;
      uint64_t template_id;  // 0 for none.
      uint32_t role, inspect;
    } spawn;
    struct {
      uint64_t id, cpu_time;
    } copy;  // Of a template.
    struct {
      uint64_t charged;  // Against the host's quota, until it is consumed.
      uint64_t ticket;   // If set, this stands for a frame that the host keeps.
      uint64_t status;   // Of a request; a stop's reason; or a delay.
      uint64_t credit;   // Bytes that may be sent without asking.
    } down;              // From the host.
    struct {
      uint64_t consumed, cpu_time, memory, tasks;
      // FETCH: the ticket. EXITED: the stop reason. REPORT: how many frames the
      // guest has been sent. STALL: microseconds. CALL_CPU: the call.
      uint64_t subject;
      // FETCH: whether the call that asked was cancelled. EXITED: whether the
      // isolate was abandoned. MEMORY: whether it has just collected. REPORT: a
      // gt_wire_activity. CALL_CPU: nanoseconds.
      uint64_t state;
      uint64_t peak_memory;
    } up;  // From the helper.
    gt_wire_status status;
    gt_wire_settings settings;
    struct {
      int64_t thread;
      uint64_t generation;
      gt_os_footprint reading;  // In the answer.
    } footprint;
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
// that is known. *frame is the caller's, or NULL if the message has none. Its
// header has not been checked against the protocol table.
gt_wire_result gt_wire_read(gt_bytes input,
                            size_t limit,
                            size_t* length,
                            gt_envelope* envelope,
                            gt_frame** frame);

#endif  // GT_CORE_PROCESS_WIRE_H_
