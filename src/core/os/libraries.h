// The shared libraries of this process, the addon among them. Where a system
// cannot be asked, nothing is found.
#ifndef GT_CORE_OS_LIBRARIES_H_
#define GT_CORE_OS_LIBRARIES_H_

#include "core/util/base.h"

// Our threads outlive any Worker that loaded the addon, so it must stay loaded.
bool gt_os_keep_own_binary(void);

// A descriptor of the addon's own file, or -1.
int gt_os_open_own_binary(void);

// Whether the path by which any library was loaded starts with `prefix`.
bool gt_os_has_library_from(const char* prefix);

// What the earliest library that exports `name` has under it, or NULL.
void* gt_os_find_in_libraries(const char* name);

#endif  // GT_CORE_OS_LIBRARIES_H_
