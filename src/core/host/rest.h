// Whether the whole process is at rest, and its helpers too: nothing can happen
// until its one host acts. A host that is blocked then would wait for ever.
// From any thread.
#ifndef GT_CORE_HOST_REST_H_
#define GT_CORE_HOST_REST_H_

#include "core/util/base.h"

// Gives the new number of hosts.
int gt_rest_count_hosts(int change);
// A helper counts as working from when it is sent work until it has said that
// it is at rest. Whatever it sent before that must have been passed on.
void gt_rest_note_helper_woken(void);
void gt_rest_note_helper_rests(void);

bool gt_is_at_rest(void);
// The same, whatever the hosts may do.
bool gt_guests_are_at_rest(void);

#endif  // GT_CORE_HOST_REST_H_
