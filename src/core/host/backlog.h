// Results that wait for a busy host. A call that has run keeps its result, so
// one that does not fit the quota is queued all the same. The link then has a
// *backlog*, and its guest sleeps until the host has read enough.
#ifndef GT_CORE_HOST_BACKLOG_H_
#define GT_CORE_HOST_BACKLOG_H_

#include "core/host/link.h"

// ---- For the thread that passes on the guest's frames.

// Whether a result may pass the quota.
bool gt_backlog_admits(gt_link* link, const gt_frame* result);
// After a result was queued: tells the guest to sleep, if it must.
void gt_backlog_note_queued(gt_link* link);
// The most that an honest guest can have waiting.
size_t gt_backlog_ceiling(const gt_link* link);

// ---- For the host's thread.

// After a frame was read: wakes the guest, if there is room again.
void gt_backlog_note_read(gt_link* link);
// A host in a synchronous call reads no results, and may be waiting for the
// guest that sleeps. This gives that guest more room. False if it does not
// sleep, or has used that room too.
bool gt_backlog_lend_room(gt_link* link);
// Once the event loop reads the link again.
void gt_backlog_take_back_room(gt_link* link);

#endif  // GT_CORE_HOST_BACKLOG_H_
