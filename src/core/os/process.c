#include "core/os/process.h"

#if defined(__linux__)

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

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

enum { DESCRIPTORS = GT_HELPER_LIFELINE + 1 };

typedef struct {
  const gt_os_launch* launch;
  int given[DESCRIPTORS];  // By the helper's numbers; -1 for /dev/null.
  long descriptor_limit;
  pid_t parent;
  volatile int error;  // The child's, which shares this memory until it execs.
} birth;

static bool arrange_descriptors(const birth* plan) {
  int null = open("/dev/null", O_RDWR);
  int moved[DESCRIPTORS];
  // Out of the way first, since one may have the number that another needs.
  for (int fd = 0; fd < DESCRIPTORS; fd++) {
    int given = plan->given[fd] < 0 ? null : plan->given[fd];
    moved[fd] = given >= 0 && given < DESCRIPTORS
                    ? fcntl(given, F_DUPFD, DESCRIPTORS)
                    : given;
    if (moved[fd] < 0)
      return false;
  }
  for (int fd = 0; fd < DESCRIPTORS; fd++) {
    if (dup2(moved[fd], fd) != fd)
      return false;
  }
  // Older headers lack it; it is the same everywhere.
  enum { CLOSE_RANGE = 436 };
  if (syscall(CLOSE_RANGE, DESCRIPTORS, ~0U, 0) != 0) {
    for (int fd = DESCRIPTORS; fd < plan->descriptor_limit; fd++)
      close(fd);
  }
  return true;
}

// A sandbox may refuse one of the two ways, so either will do.
static bool tie_to_parent(const birth* plan) {
  int lifeline = plan->given[GT_HELPER_LIFELINE];
  bool by_lifeline = fcntl(lifeline, F_SETOWN, getpid()) == 0 &&
                     fcntl(lifeline, F_SETSIG, SIGKILL) == 0 &&
                     fcntl(lifeline, F_SETFL, O_ASYNC) == 0;
  bool by_signal = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
  return (by_lifeline || by_signal) && getppid() == plan->parent;
}

// In the child of a vfork(), so it makes system calls and nothing else.
static void become_helper(birth* plan) {
  // SIGQUIT may come before it is ignored. lockdown.c explains the size.
  setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1});
  // Node.js unblocks its signals as it starts.
  if (tie_to_parent(plan) && setsid() >= 0 && chdir("/") == 0 &&
      arrange_descriptors(plan))
    execve(plan->launch->arguments[0], plan->launch->arguments,
           plan->launch->environment);
  plan->error = errno;
  _exit(127);
}

// Not posix_spawn(), which cannot tie the child's life to ours; not fork(),
// which would copy the page tables of every isolate.
static pid_t give_birth(birth* plan) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  // NOLINTBEGIN(clang-analyzer-*fork)
  pid_t child = vfork();
  if (child == 0)
    become_helper(plan);
  // NOLINTEND(clang-analyzer-*fork)
  if (child < 0)
    plan->error = errno;
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return child < 0 ? 0 : child;
}

static void close_if_open(int* fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}

// A file in memory, or -1.
static int new_file(gt_bytes content) {
  enum { CLOSE_ON_EXEC = 1 };
  int file = (int)syscall(SYS_memfd_create, "green-threads", CLOSE_ON_EXEC);
  for (size_t at = 0; file >= 0 && at < content.size;) {
    ssize_t written = write(file, content.bytes + at, content.size - at);
    if (written > 0)
      at += (size_t)written;
    else if (errno != EINTR)
      close_if_open(&file);
  }
  return file;
}

int gt_os_spawn(const gt_os_launch* launch,
                gt_os_ties* ties,
                char failure[GT_FAILURE_SIZE]) {
  int lifeline[2] = {-1, -1};
  int log = new_file((gt_bytes){0});
  int input = log < 0 ? -1 : new_file(launch->input);
  bool has_files = input >= 0 && pipe2(lifeline, O_CLOEXEC) == 0;
  birth plan = {
      launch,
      {-1, -1, log, launch->socket, launch->binary, input, lifeline[0]},
      0,
      getpid(),
      has_files ? 0 : errno};
  plan.descriptor_limit = sysconf(_SC_OPEN_MAX);
  pid_t child = has_files ? give_birth(&plan) : 0;
  close_if_open(&input);
  close_if_open(&lifeline[0]);
  *ties = (gt_os_ties){lifeline[1], log};
  if (!plan.error)
    return child;
  gt_os_end_process(child, ties);
  char name[32];
  char text[128];
  (void)snprintf(failure, GT_FAILURE_SIZE, "%s could not be run: %s (%s)",
                 launch->arguments[0],
                 uv_strerror_r(-plan.error, text, sizeof text),
                 uv_err_name_r(-plan.error, name, sizeof name));
  return 0;
}

void gt_os_close_log(gt_os_ties* ties) {
  close_if_open(&ties->log);
}

void gt_os_explain_failure(int process,
                           const gt_os_ties* ties,
                           char failure[GT_FAILURE_SIZE]) {
  siginfo_t end = {0};
  waitid(P_PID, (id_t)process, &end, WEXITED | WNOHANG | WNOWAIT);
  const char* how =
      end.si_code == CLD_EXITED ? "exited with status" : "was ended by signal";
  int length = end.si_pid ? snprintf(failure, GT_FAILURE_SIZE, "it %s %d\n",
                                     how, end.si_status)
                          : snprintf(failure, GT_FAILURE_SIZE,
                                     "it never said that it was ready\n");
  ssize_t printed =
      pread(ties->log, failure + length, GT_FAILURE_SIZE - 1 - length, 0);
  failure[length + (printed > 0 ? printed : 0)] = '\0';
}

gt_bytes gt_os_take_input(void) {
  // The kernel has named the process "exe", after /proc/self/exe.
  prctl(PR_SET_NAME, "gt-helper");
  struct stat file;
  size_t size = fstat(GT_HELPER_INPUT, &file) == 0 ? (size_t)file.st_size : 0;
  uint8_t* bytes = size ? malloc(size) : NULL;
  if (bytes && pread(GT_HELPER_INPUT, bytes, size, 0) != (ssize_t)size) {
    free(bytes);
    bytes = NULL;
  }
  close(GT_HELPER_INPUT);
  close(GT_HELPER_BINARY);
  return (gt_bytes){size, bytes};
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

void gt_os_end_process(int process, gt_os_ties* ties) {
  close_if_open(&ties->log);
  close_if_open(&ties->lifeline);
  if (!process)
    return;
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

int gt_os_spawn(const gt_os_launch* launch,
                gt_os_ties* ties,
                char failure[GT_FAILURE_SIZE]) {
  (void)launch, (void)ties, (void)failure;
  return 0;
}

void gt_os_close_log(gt_os_ties* ties) {
  (void)ties;
}

void gt_os_explain_failure(int process,
                           const gt_os_ties* ties,
                           char failure[GT_FAILURE_SIZE]) {
  (void)process, (void)ties, (void)failure;
}

gt_bytes gt_os_take_input(void) {
  return (gt_bytes){0};
}

void gt_os_ignore_service_signals(void) {}

gt_os_process_state gt_os_read_process(int process) {
  (void)process;
  return GT_PROCESS_ENDED;
}

void gt_os_end_process(int process, gt_os_ties* ties) {
  (void)process, (void)ties;
}

#endif
