// Helper processes and the sockets to them. Only Linux has these: elsewhere
// gt_os_has_helpers() is false, and the rest fail.
#ifndef GT_CORE_OS_PROCESS_H_
#define GT_CORE_OS_PROCESS_H_

#include "core/util/base.h"

// Where a helper finds its socket.
#define GT_HELPER_SOCKET 3

typedef struct {
  bool readable, writable, woken;
} gt_os_readiness;

// ---- process.c. No socket call but gt_os_poll() blocks.

bool gt_os_socket_pair(int sockets[2]);
void gt_os_close(int socket);
// Both give the bytes moved, perhaps 0, or -1 once the other end has gone.
int64_t gt_os_send(int socket, const void* bytes, size_t size);
int64_t gt_os_receive(int socket, void* bytes, size_t size);
gt_os_readiness gt_os_poll(int socket,
                           bool for_writing,
                           int wake,
                           uint64_t timeout);

// With an empty environment, and no descriptor but `socket`. It is killed when
// the calling thread ends. Gives its id, or 0.
int gt_os_spawn(char* const* arguments, int socket);

// The signals that ask a service to stop or to reload go to each of its
// processes, and are the host's to act on. A helper calls this as it starts.
void gt_os_ignore_service_signals(void);

typedef enum {
  GT_PROCESS_RUNNING,
  GT_PROCESS_ENDED_WITH_SERVICE,  // By one of those signals.
  GT_PROCESS_ENDED,
} gt_os_process_state;

// Does not wait. One that has ended still needs gt_os_end_process().
gt_os_process_state gt_os_read_process(int process);

// Kills it, and waits until it has gone.
void gt_os_end_process(int process);

// ---- lockdown.c

bool gt_os_has_helpers(void);
// For good, and on every thread: no files, sockets, processes or signals to
// others.
bool gt_os_lock_down(void);

#endif  // GT_CORE_OS_PROCESS_H_
