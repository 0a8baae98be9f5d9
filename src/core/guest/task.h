// One metered entry into a guest, with the microtasks that follow, and what the
// engine may ask of the core meanwhile. Only on the isolate's carrier.
#ifndef GT_CORE_GUEST_TASK_H_
#define GT_CORE_GUEST_TASK_H_

#include "core/guest/guest.h"

// Each takes its last argument, and returns the CPU time used. `guest` is NULL
// for a job of a shared isolate.
uint64_t gt_task_deliver(gt_runner* self, gt_guest* guest, gt_frame* frame);
uint64_t gt_task_run_job(gt_runner* self, gt_guest* guest, gt_engine_job* job);
// Serves the probes that wait. `guest` is NULL for the quiet ones alone.
uint64_t gt_task_serve_probes(gt_runner* self, gt_guest* guest);
// A full collection, charged to no guest. As a task, it can lose its slot.
uint64_t gt_task_collect(gt_runner* self);
// The engine's own work on a guest's heap, inside the engine or not. It is
// charged to no guest. As a task it can lose its slot, and a crash in it ends
// only the isolate.
uint64_t gt_task_watch(gt_runner* self,
                       void (*work)(gt_guest*),
                       gt_guest* guest);

// ---- For the engine.

// Where limits are checked and carriers are preempted.
void gt_task_interrupted(void);
// Whether the running code is being cut off, so that none should be started.
bool gt_task_is_ending(const gt_guest* guest);
// Takes the frame if it succeeds. The caller delivers and frees any *reply.
gt_status gt_task_send(gt_guest* guest, gt_frame* frame, gt_frame** reply);
// Sleeps until a synchronous call has a result. GT_CLOSED if the task is cut
// off first; GT_CAPACITY if no carrier is left to stand in.
gt_status gt_task_await_result(gt_guest* guest, gt_frame** result);

#endif  // GT_CORE_GUEST_TASK_H_
