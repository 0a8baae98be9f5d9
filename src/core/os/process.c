#include "core/os/process.h"

#if defined(__linux__)

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool gt_os_socket_pair(int sockets[2]) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) == 0;
}

void gt_os_close(int socket) {
  close(socket);
}

static int64_t outcome(ssize_t moved) {
  return moved < 0 && (errno == EAGAIN || errno == EINTR) ? 0 : moved;
}

int64_t gt_os_send(int socket, const void* bytes, size_t size) {
  return outcome(send(socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL));
}

int64_t gt_os_receive(int socket, void* bytes, size_t size) {
  ssize_t moved = recv(socket, bytes, size, MSG_DONTWAIT);
  return moved == 0 ? -1 : outcome(moved);
}

gt_os_readiness gt_os_poll(int socket,
                           bool for_writing,
                           int wake,
                           uint64_t timeout) {
  struct pollfd watched[] = {
      {socket, (short)(POLLIN | (for_writing ? POLLOUT : 0)), 0},
      {wake, POLLIN, 0}};
  int ms =
      timeout == GT_NEVER ? -1 : (int)gt_min(timeout / GT_MS + 1, INT32_MAX);
  if (poll(watched, 2, ms) <= 0)
    return (gt_os_readiness){0};
  return (gt_os_readiness){(watched[0].revents & ~POLLOUT) != 0,
                           (watched[0].revents & POLLOUT) != 0,
                           watched[1].revents != 0};
}

// In the child of a vfork(), so it makes system calls and nothing else.
static void become_helper(char* const* arguments,
                          int socket,
                          pid_t parent,
                          long descriptors) {
  // Above the standard streams first, in case the host has closed one.
  int moved = fcntl(socket, F_DUPFD, GT_HELPER_SOCKET + 1);
  int null = open("/dev/null", O_RDWR);
  bool ready = moved >= 0 && null >= 0 &&
               prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
               setsid() >= 0 && chdir("/") == 0;
  for (int fd = 0; ready && fd <= GT_HELPER_SOCKET; fd++)
    ready = dup2(fd == GT_HELPER_SOCKET ? moved : null, fd) == fd;
  enum {
    CLOSE_RANGE = 436
  };  // Older headers lack it; it is the same everywhere.
  if (syscall(CLOSE_RANGE, GT_HELPER_SOCKET + 1, ~0U, 0) != 0) {
    for (int fd = GT_HELPER_SOCKET + 1; fd < descriptors; fd++)
      close(fd);
  }
  // SIGQUIT may come before it is ignored.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  // Node.js unblocks its signals as it starts.
  if (ready)
    execve(arguments[0], arguments, (char* const[]){NULL});
  _exit(127);
}

// Not posix_spawn(), which cannot tie the child's life to ours; not fork(),
// which would copy the page tables of every isolate.
int gt_os_spawn(char* const* arguments, int socket) {
  pid_t parent = getpid();
  long descriptors = sysconf(_SC_OPEN_MAX);
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  // NOLINTBEGIN(clang-analyzer-*fork)
  pid_t child = vfork();
  if (child == 0)
    become_helper(arguments, socket, parent, descriptors);
  // NOLINTEND(clang-analyzer-*fork)
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return child < 0 ? 0 : child;
}

static const int kServiceSignals[] = {SIGTERM, SIGINT,  SIGHUP,
                                      SIGQUIT, SIGUSR1, SIGUSR2};
enum { SERVICE_SIGNALS = sizeof kServiceSignals / sizeof *kServiceSignals };

void gt_os_ignore_service_signals(void) {
  for (int i = 0; i < SERVICE_SIGNALS; i++)
    sigaction(kServiceSignals[i], &(struct sigaction){.sa_handler = SIG_IGN},
              NULL);
}

gt_os_process_state gt_os_read_process(int process) {
  siginfo_t end = {0};
  if (waitid(P_PID, (id_t)process, &end, WEXITED | WNOHANG | WNOWAIT) != 0)
    return GT_PROCESS_ENDED;
  if (!end.si_pid)
    return GT_PROCESS_RUNNING;
  for (int i = 0; end.si_code != CLD_EXITED && i < SERVICE_SIGNALS; i++) {
    if (end.si_status == kServiceSignals[i])
      return GT_PROCESS_ENDED_WITH_SERVICE;
  }
  return GT_PROCESS_ENDED;
}

void gt_os_end_process(int process) {
  // Nobody else waits for it, so its id is not reused before this.
  kill(process, SIGKILL);
  while (waitpid(process, NULL, 0) < 0 && errno == EINTR) {
  }
}

#else

bool gt_os_socket_pair(int sockets[2]) {
  (void)sockets;
  return false;
}

void gt_os_close(int socket) {
  (void)socket;
}

int64_t gt_os_send(int socket, const void* bytes, size_t size) {
  (void)socket, (void)bytes, (void)size;
  return -1;
}

int64_t gt_os_receive(int socket, void* bytes, size_t size) {
  (void)socket, (void)bytes, (void)size;
  return -1;
}

gt_os_readiness gt_os_poll(int socket,
                           bool for_writing,
                           int wake,
                           uint64_t timeout) {
  (void)socket, (void)for_writing, (void)wake, (void)timeout;
  return (gt_os_readiness){.readable = true};
}

int gt_os_spawn(char* const* arguments, int socket) {
  (void)arguments, (void)socket;
  return 0;
}

void gt_os_ignore_service_signals(void) {}

gt_os_process_state gt_os_read_process(int process) {
  (void)process;
  return GT_PROCESS_ENDED;
}

void gt_os_end_process(int process) {
  (void)process;
}

#endif
