#include "core/os/process.h"

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

// Memory, threads, clocks and the descriptors that are open already. All that
// is not named fails with EPERM.
static const uint32_t kAllowed[] = {
    SYS_read,
    SYS_write,
    SYS_writev,
    SYS_sendto,
    SYS_recvfrom,
    SYS_ppoll,
    SYS_epoll_pwait,
    SYS_munmap,
    SYS_mprotect,
    SYS_mremap,
    SYS_madvise,
    SYS_brk,
    SYS_pkey_mprotect,
    SYS_membarrier,
    SYS_futex,
    SYS_set_robust_list,
    SYS_rseq,
    SYS_sched_yield,
    SYS_sched_getaffinity,
    SYS_getpid,
    SYS_gettid,
    SYS_exit,
    SYS_exit_group,
    SYS_restart_syscall,
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_rt_sigreturn,
    SYS_sigaltstack,
    SYS_clock_gettime,
    SYS_clock_getres,
    SYS_clock_nanosleep,
    SYS_nanosleep,
    SYS_gettimeofday,
    SYS_timer_create,
    SYS_timer_settime,
    SYS_timer_delete,
    SYS_getrandom,
    SYS_getrusage,
    SYS_sysinfo,
#if defined(__x86_64__)
    SYS_poll,
    SYS_epoll_wait,
    SYS_time,
#endif
};

enum { ALLOWED_COUNT = sizeof kAllowed / sizeof *kAllowed, CLONE3 = 435 };

#define LOAD(field) \
  BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define UNLESS_EQUAL_SKIP(value, count) \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define ALLOW RETURN(SECCOMP_RET_ALLOW)
#define DENY RETURN(SECCOMP_RET_ERRNO | EPERM)
// Allows a call only if the low half of its first argument passes the test.
#define ALLOW_IF(call, test, value)          \
  UNLESS_EQUAL_SKIP(call, 4), LOAD(args[0]), \
      BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), ALLOW, DENY

bool gt_os_has_helpers(void) {
  return true;
}

static bool dumps_go_to_socket(void) {
  char first = 0;
  int file = open("/proc/sys/kernel/core_pattern", O_RDONLY | O_CLOEXEC);
  bool is_socket = file >= 0 && read(file, &first, 1) == 1 && first == '@';
  if (file >= 0)
    close(file);
  return is_socket;
}

// A core dump would be a file that the guest wrote. The kernel ignores the size
// limit when it pipes a dump to a program, unless that is exactly 1, which is
// also too small for a file. Not being dumpable is the last resort, as it hides
// the helper from its own user's profilers and from /proc.
static bool forbid_core_dumps(void) {
  return (setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) == 0 &&
          !dumps_go_to_socket()) ||
         prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0;
}

bool gt_os_lock_down(void) {
  const struct sock_filter rules[] = {
      LOAD(arch),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
      RETURN(SECCOMP_RET_KILL_PROCESS),
      LOAD(nr),
      // Its flags cannot be read here, so libc is sent back to clone().
      UNLESS_EQUAL_SKIP(CLONE3, 1),
      RETURN(SECCOMP_RET_ERRNO | ENOSYS),
      UNLESS_EQUAL_SKIP(SYS_close, 4),
      LOAD(args[0]),
      UNLESS_EQUAL_SKIP(GT_HELPER_LIFELINE, 1),
      DENY,
      ALLOW,
      // Shared pages can be kept without being mapped, where the host's reading
      // of this process's size would miss them.
      UNLESS_EQUAL_SKIP(SYS_mmap, 4),
      LOAD(args[3]),
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_SHARED, 1, 0),
      ALLOW,
      DENY,
      ALLOW_IF(SYS_clone, BPF_JSET, CLONE_THREAD),
      ALLOW_IF(SYS_tgkill, BPF_JEQ, (uint32_t)getpid()),
      ALLOW_IF(SYS_prctl, BPF_JEQ, PR_SET_NAME),
  };
  struct sock_filter
      program[sizeof rules / sizeof *rules + (size_t)2 * ALLOWED_COUNT + 1];
  unsigned short length = 0;
  for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
    program[length++] = rules[i];
  for (size_t i = 0; i < ALLOWED_COUNT; i++) {
    program[length++] = (struct sock_filter)UNLESS_EQUAL_SKIP(kAllowed[i], 1);
    program[length++] = (struct sock_filter)ALLOW;
  }
  program[length++] = (struct sock_filter)DENY;
  // A container may refuse this, having set it already. If it is needed and not
  // set, the kernel refuses the filter.
  (void)prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (!forbid_core_dumps() ||
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
              &(struct sock_fprog){length, program}) != 0) {
    perror("The system refused to lock the helper down with seccomp");
    return false;
  }
  // A helper's is a file in memory, which it could fill without limit.
  close(STDERR_FILENO);
  return true;
}

#else

bool gt_os_has_helpers(void) {
  return false;
}

bool gt_os_lock_down(void) {
  return false;
}

#endif
