// The deadlines of a host's calls. They ring on the watchdog's thread, so a
// call is stopped on time however busy its host is. A call is in time if its
// result reaches the link's inbox first, which is decided under the host's
// lock. A pause of the whole process does not count, nor does the time for
// which a debugger holds the guest (guest/debugger.h).
//
// A metered call has one too, if only at GT_NEVER. It keeps the call's CPU time
// as last heard, since the host does not wait for a guest that it gives up on.
#ifndef GT_CORE_HOST_DEADLINE_H_
#define GT_CORE_HOST_DEADLINE_H_

#include "core/host/link.h"
#include "core/message/protocol.h"

// ---- From the host's thread, which alone changes a link's table of them.

// `flags` are those of the call. Its result may be in the inbox already.
// If the call has a deadline that has not passed, this puts it off.
gt_status gt_deadline_set(gt_link* link,
                          uint64_t call,
                          uint32_t flags,
                          uint64_t timeout);
// Does nothing if the call has none.
void gt_deadline_clear(gt_link* link, uint64_t call);
uint64_t gt_deadline_read_cpu(gt_link* link, uint64_t call);
// The host times a close itself, on the running time, so pauses must be seen.
void gt_deadline_note_closing(gt_link* link, bool is_closing);
void gt_deadlines_clear(gt_link* link);

// ---- From any thread.

void gt_deadline_note_cpu(gt_link* link, uint64_t call, uint64_t used);

// ---- From any thread that holds no lock.

void gt_deadline_note_pause(gt_link* link, bool is_paused);
bool gt_deadline_is_paused(gt_link* link);
// The running time, less the guest's pauses.
uint64_t gt_deadline_clock(gt_link* link);

// ---- Under the host's lock.

// As a result enters the inbox. If it is too late, this may give the news of
// the timeout, which must be queued ahead of all else.
gt_frame* gt_deadline_note_result(gt_link* link, uint64_t call);

#endif  // GT_CORE_HOST_DEADLINE_H_
