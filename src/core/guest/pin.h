// The engine's profiler samples only the thread that started it, and must not
// outlive that thread. So a *pinned* isolate keeps its carrier: when its work
// runs out, the turn goes on, and the carrier rests in it with no slot.
//
// Only for the isolate's owner, holding no lock.
#ifndef GT_CORE_GUEST_PIN_H_
#define GT_CORE_GUEST_PIN_H_

#include "core/guest/isolate.h"

// In a process. Each takes a carrier, and a thread that samples it.
#define GT_MAX_PINNED 64

// Pins are counted. The engine gives back those of a guest that has stopped in
// gt_engine_tend(), if not before.
gt_status gt_pin_take(gt_isolate* isolate);
void gt_pin_release(gt_isolate* isolate);

// The profiler cannot name some of the code that was running when it began. So
// this has gt_engine_trace() called on each of the watchdog's rounds, until the
// task ends, and then has that code collected. False unless a task of this
// guest's is in progress.
bool gt_pin_trace_task(const gt_guest* guest);

// Whether the turn should come to gt_pin_stay() before its next task.
static inline bool gt_pin_is_due(const gt_isolate* isolate) {
  return isolate->pins &&
         (isolate->was_traced || uv_hrtime() >= isolate->tend_due);
}

// Calls those of the engine's that are due. Between tasks, or in an interrupt.
void gt_pin_tend(gt_runner* self);
// Where a turn would end. True, once there is work, if it must go on instead.
bool gt_pin_stay(gt_runner* self);

#endif  // GT_CORE_GUEST_PIN_H_
