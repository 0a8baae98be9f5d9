// Helper processes and the sockets to them. Only Linux has these: elsewhere
// gt_os_has_helpers() is false, and the rest fail.
#ifndef GT_CORE_OS_PROCESS_H_
#define GT_CORE_OS_PROCESS_H_

#include "core/util/base.h"

// The descriptors that a helper starts with.
enum {
  GT_HELPER_SOCKET = 3,
  GT_HELPER_BINARY = 4,  // lib/host/native/helper-launch.js names this number.
  GT_HELPER_INPUT = 5,
  // The kernel kills the helper when the host closes the other end, or dies.
  // Unlike kill() and PR_SET_PDEATHSIG, that outlasts a change of the host's
  // user, and the start of a program that has file capabilities.
  GT_HELPER_LIFELINE = 6,
};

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

typedef struct {
  char* const* arguments;
  char* const* environment;
  int socket;
  int binary;      // Or -1.
  gt_bytes input;  // The helper gets a copy, as a file.
} gt_os_launch;

// What a host holds of a helper besides its id. Each is -1 once closed.
typedef struct {
  int lifeline;
  int log;  // Its standard error, until it is up.
} gt_os_ties;

// Room for why a helper did not start.
enum { GT_FAILURE_SIZE = 1024 };

// The process gets no other descriptor, and is killed when the calling thread
// ends. Gives its id, or else 0 and the reason.
int gt_os_spawn(const gt_os_launch* launch,
                gt_os_ties* ties,
                char failure[GT_FAILURE_SIZE]);
void gt_os_close_log(gt_os_ties* ties);
// For one that has not come up: how it ended, and what it printed.
void gt_os_explain_failure(int process,
                           const gt_os_ties* ties,
                           char failure[GT_FAILURE_SIZE]);
// In a helper, once it has loaded its binary. Gives its input, for free(), with
// NULL for the bytes if that cannot be read.
gt_bytes gt_os_take_input(void);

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

// Kills it, and waits until it has gone. Takes 0 for none.
void gt_os_end_process(int process, gt_os_ties* ties);

// ---- lockdown.c

bool gt_os_has_helpers(void);
// For good, and on every thread: no files, sockets, processes or signals to
// others, no core dump, and no standard error.
bool gt_os_lock_down(void);

#endif  // GT_CORE_OS_PROCESS_H_
