// A *probe* is a host's request that is served inside a guest's isolate, ahead
// of the mailbox: between tasks if the isolate is idle, and in an interrupt if
// it runs. lib/host/calls/probes.js is the host's end.
//
//   GT_FRAME_PROBE        host to guest: an id, a service and a text
//   GT_FRAME_PROBE_CHUNK  guest to host: part of a message for that id
//   GT_FRAME_PROBE_READ   host to guest: it has done with a chunk
//
// The host may send any number of probes with one id. The engine answers with
// gt_probe_write(), in probe_stream.h.
//
// No CPU limit counts the time spent serving a probe. A *quiet* service runs no
// guest code. It is served in any task of the isolate, even one that waits for
// the host, and no limit of a guest's applies. A *loud* one is served only in a
// task of its own guest's, which can be stopped as usual. It is metered if it
// asks to be, or once it is found running the guest's code. One with no text
// says that its debugger has left.
#ifndef GT_CORE_GUEST_PROBE_H_
#define GT_CORE_GUEST_PROBE_H_

#include "core/guest/guest.h"

// ---- For the engine, on the isolate's carrier. It serves a probe in
// gt_engine_probe().

// For a guest that is paused in a task of its own, or in a probe. Sleeps with
// no slot until probes come, and serves them. GT_CLOSED once the guest has
// stopped; GT_CAPACITY if no carrier is left to stand in.
gt_status gt_probe_await(gt_guest* guest);
// Whether a long quiet probe should go on.
bool gt_probe_is_wanted(const gt_guest* guest);

// ---- For the core.

// A heap snapshot can take a hundred times the heap's size. Only the machine's
// memory bounds that, and V8 cannot be stopped within one large object.
typedef enum {
  GT_PROBE_FITS,
  GT_PROBE_TOO_LARGE,          // It is asked to end.
  GT_PROBE_ENDANGERS_PROCESS,  // Its isolate is abandoned.
} gt_probe_pressure;

// Given how far a quiet probe has grown the process, and to what size.
gt_probe_pressure gt_probe_judge_memory(uint64_t growth,
                                        uint64_t resident,
                                        uint64_t machine);

// Takes a GT_FRAME_PROBE or GT_FRAME_PROBE_READ. From any thread, with no lock.
void gt_probe_post(gt_guest* guest, gt_frame* frame);
// Drops a stopped guest's probes and chunks. From any thread, with no lock.
void gt_probes_drop(gt_guest* guest);

// Whether any waits that a task of `guest`, which may be NULL, could serve.
static inline bool gt_probes_are_due(const gt_isolate* isolate,
                                     const gt_guest* guest) {
  return isolate->quiet_probes || (guest && guest->atomic.loud_probes);
}

// Under the isolate's lock: whose probe has waited longest, or NULL.
gt_guest* gt_probes_next_guest(gt_isolate* isolate, bool* is_quiet);
// In a task: serves the quiet ones that wait, and the rest of `guest`'s if that
// is not NULL. Within a probe it serves only the quiet ones, to keep the order.
void gt_probes_serve(gt_runner* self, gt_guest* guest);
// In an interrupt of a loud probe, which shows that it runs the guest's code,
// such as a getter. No limit holds in a pause, so there this cuts off a command
// whose debugger has left.
void gt_probe_note_code(gt_runner* self);
// In a task: does the engine's own work, on the terms of a quiet probe.
void gt_probe_run_quietly(gt_runner* self, void (*work)(gt_engine*));

#endif  // GT_CORE_GUEST_PROBE_H_
