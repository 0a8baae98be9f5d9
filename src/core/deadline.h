// The deadlines of a host's calls. They ring on the watchdog's thread, so a
// call is stopped on time however busy its host is. The news joins the link's
// inbox behind any result, so a call that was answered in time keeps that.
//
// Only the host's thread calls these.
#ifndef GT_CORE_DEADLINE_H_
#define GT_CORE_DEADLINE_H_

#include "core/base.h"

// `flags` are those of the call.
gt_status gt_deadline_set(gt_link* link,
                          uint64_t call,
                          uint32_t flags,
                          uint64_t timeout);
// Does nothing if the call has none.
void gt_deadline_clear(gt_link* link, uint64_t call);
void gt_deadlines_clear(gt_link* link);

#endif  // GT_CORE_DEADLINE_H_
