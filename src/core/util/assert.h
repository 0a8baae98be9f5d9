// Checks of the core's own rules: threads, locks and states. Only a build with
// -DGT_DEBUG makes them. Never assert anything that a guest or a helper process
// could make false.
#ifndef GT_CORE_UTIL_ASSERT_H_
#define GT_CORE_UTIL_ASSERT_H_

#include <stdbool.h>

#ifdef GT_DEBUG
#define GT_ASSERT(condition) \
  ((condition) ? (void)0 : gt_assert_fail(__FILE__, __LINE__, #condition))
#else
// The condition is still compiled, so that it cannot go stale.
#define GT_ASSERT(condition) ((void)(false && (condition)))
#endif

// Prints the failure, and aborts.
void gt_assert_fail(const char* file, int line, const char* condition);

#endif  // GT_CORE_UTIL_ASSERT_H_
