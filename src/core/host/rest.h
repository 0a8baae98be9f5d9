// Whether the whole process is at rest: nothing can happen until its one host
// acts. A host that is blocked then would wait for ever. From any thread.
#ifndef GT_CORE_HOST_REST_H_
#define GT_CORE_HOST_REST_H_

#include "core/util/base.h"

// Gives the new number of hosts.
int gt_rest_count_hosts(int change);
// Guests in helper processes, whose work this process cannot see.
void gt_rest_count_remote_guests(int change);

bool gt_is_at_rest(void);

#endif  // GT_CORE_HOST_REST_H_
