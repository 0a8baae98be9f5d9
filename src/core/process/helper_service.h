// The helper process's side: guests whose outlet is the socket to their host.
//
// A guest sends without waiting while it has credit, which is room that the
// host last said its quota had. Otherwise, and for anything that involves its
// endpoint, its carrier waits for the host's core to answer.
#ifndef GT_CORE_PROCESS_HELPER_SERVICE_H_
#define GT_CORE_PROCESS_HELPER_SERVICE_H_

// Locks the process down and serves the host on this thread. Returns when the
// host has gone or the process could not be locked down; it must then exit.
void gt_helper_serve(void);

#endif  // GT_CORE_PROCESS_HELPER_SERVICE_H_
