// The core as a whole: one to a process, shared by all its hosts.
#ifndef GT_CORE_RUNTIME_H_
#define GT_CORE_RUNTIME_H_

#include "core/util/base.h"

// The first call starts it, and fixes the pool's size. From any thread.
bool gt_runtime_start(unsigned slots, unsigned cpus);

// Around each host's life, after gt_host_stop() at its end. When the last one
// goes, or the process exits, every isolate is disposed of: V8 cannot shut down
// otherwise. False if some could not be, so that the process must not try.
void gt_runtime_add_host(void);
bool gt_runtime_remove_host(bool process_exits);

// The same as the process exits, for a main thread that is no host.
bool gt_runtime_prepare_exit(void);

#endif  // GT_CORE_RUNTIME_H_
