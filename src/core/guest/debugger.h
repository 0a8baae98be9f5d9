// What a debugger may do to a guest that has the option `inspect`: hold it back
// at its start, and pause it. The engine has the debugger's sessions, whose
// messages are probes (probe.h).
//
// A paused guest's carrier sleeps in the middle of its task, as it does in a
// synchronous call. So it holds no slot, and the watchdog passes over it. Its
// meter stands still, and its link is told, so that deadlines do too. A guest
// that waits at its start has no carrier: its mail is held.
#ifndef GT_CORE_GUEST_DEBUGGER_H_
#define GT_CORE_GUEST_DEBUGGER_H_

#include "core/guest/guest.h"

// By whoever makes the guest, before anything is posted, holding no lock.
void gt_debugger_begin_wait(gt_guest* guest);

// Whether a command must let the guest's source run first. Under the isolate's
// lock.
bool gt_debugger_is_early(const gt_guest* guest);
// Whether one may be served in an interrupt of the task in progress.
bool gt_debugger_may_interrupt(gt_runner* self);

// ---- For the engine, on the isolate's carrier.

// False if its host is blocked in a call to it, and so could not resume it.
bool gt_debugger_may_pause(const gt_guest* guest);
// If it may, serves probes until one resumes it or it is stopped.
void gt_debugger_pause(gt_guest* guest);
// Each does nothing unless the guest is in that state.
void gt_debugger_resume(gt_guest* guest);
void gt_debugger_end_wait(gt_guest* guest);

#endif  // GT_CORE_GUEST_DEBUGGER_H_
