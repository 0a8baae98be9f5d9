#include "core/os/os.h"

// Setting a variable changes an entry of `environ`, and glibc never frees the
// string that it replaces. So equal entries mean equal variables, and no string
// need be read.
#if defined(__GLIBC__)

#include <unistd.h>

enum { MAX_ENTRIES = 2048 };

static char** seen_at;
static char* seen[MAX_ENTRIES];
static size_t seen_count;  // With the NULL at the end.

gt_os_change gt_os_watch_environment(void) {
  char** entries = environ;
  if (entries && entries == seen_at) {
    size_t same = 0;
    size_t count = seen_count;
    // In order, as the list may have been shortened in place.
#pragma GCC unroll 8
    for (; same < count; same++) {
      if (entries[same] != seen[same])
        break;
    }
    if (same == count)
      return GT_UNCHANGED;
  }
  seen_at = NULL;
  for (seen_count = 0; entries && !seen_at && seen_count < MAX_ENTRIES;
       seen_count++) {
    seen[seen_count] = entries[seen_count];
    if (!seen[seen_count])
      seen_at = entries;
  }
  return seen_at ? GT_CHANGED : GT_CANNOT_TELL;
}

#else

gt_os_change gt_os_watch_environment(void) {
  return GT_CANNOT_TELL;
}

#endif
