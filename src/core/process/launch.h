// What every helper of this process is started with. None of it is read from
// the package's folder, which may have been upgraded or removed since the host
// loaded it, or be in an archive that only the host's loader can read.
#ifndef GT_CORE_PROCESS_LAUNCH_H_
#define GT_CORE_PROCESS_LAUNCH_H_

#include "core/os/process.h"

// Gives a helper's input, for free(), with NULL for the bytes if memory has run
// out.
typedef gt_bytes (*gt_launch_input)(void);

// Opens the addon's file for good. `variables` are the helpers' environment:
// each NAME=value, and a zero byte after it. From any thread; the first call
// stays. False if memory has run out.
bool gt_launch_prepare(gt_bytes variables, gt_launch_input input);

// As gt_os_spawn().
int gt_launch(char* const* arguments,
              int socket,
              gt_os_ties* ties,
              char failure[GT_FAILURE_SIZE]);

#endif  // GT_CORE_PROCESS_LAUNCH_H_
