#include "core/util/assert.h"

#ifdef GT_DEBUG

#include <stdio.h>
#include <stdlib.h>

void gt_assert_fail(const char* file, int line, const char* condition) {
  (void)fprintf(stderr, "green-threads: %s:%d: assertion failed: %s\n", file,
                line, condition);
  abort();
}

#endif
