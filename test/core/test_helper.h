// Real helper processes for scripted guests. Each is this program again.
#ifndef GT_TEST_TEST_HELPER_H_
#define GT_TEST_TEST_HELPER_H_

#include "core/process/helper_pool.h"
#include "test_host.h"

gt_helper_pool* new_helper_pool(void);
// Waits until it is up.
gt_helper* new_helper(void);
// Once its guests have been freed. Checks that nothing else holds it.
void free_helper(gt_helper* helper);
// With no limits, and known to have started.
party* live_guest_in(gt_helper* helper);

#endif  // GT_TEST_TEST_HELPER_H_
