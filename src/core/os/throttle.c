// A thread that is stuck in a built-in cannot be killed, and may hold a lock
// that others need. So it is never put to sleep for good: a signal handler
// pauses, lets it run for a moment, and comes back. Pauses start short, which
// lets most locks go early, and avoid the system's libraries, where malloc's
// are, and stretches of work that are known to hold one for long.
#include "core/os/os.h"

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "core/util/lock.h"

static const long kFirstPause = 1000L * 1000;
static const long kLongestPause = 200L * 1000 * 1000;
static const long kWakingTime = 50L * 1000;

// A thread that is always found in libc is copying memory, not allocating it.
enum { MAX_POSTPONEMENTS = 16, MAX_LIBRARY_RANGES = 16 };

static uv_once_t install_once = UV_ONCE_INIT;
static atomic_int
    throttle_signal;  // 0 if every real-time signal has a handler.
static struct { uintptr_t start, end; } library_ranges[MAX_LIBRARY_RANGES];
static int library_range_count;

// gt_os_end_throttle() runs as each carrier starts, so the handler never has to
// allocate this storage.
static _Thread_local volatile struct {
  bool started;
  bool is_held_off;
  bool owes_pause;  // The signal came while held off, and the timer is idle.
  int timer;
  int postponements;
  long length;
} throttle;

static int note_library(struct dl_phdr_info* library, size_t size, void* data) {
  (void)size;
  (void)data;
  static const char* const kNames[] = {"/libc.",     "/libc-",    "/ld-",
                                       "/libstdc++", "malloc.so", "/libgcc_s"};
  bool holds_locks = false;
  for (size_t i = 0; i < sizeof kNames / sizeof *kNames; i++)
    holds_locks |= strstr(library->dlpi_name, kNames[i]) != NULL;
  for (int i = 0; holds_locks && i < library->dlpi_phnum; i++) {
    const ElfW(Phdr)* segment = &library->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) ||
        library_range_count == MAX_LIBRARY_RANGES)
      continue;
    uintptr_t start = library->dlpi_addr + segment->p_vaddr;
    library_ranges[library_range_count].start = start;
    library_ranges[library_range_count++].end = start + segment->p_memsz;
  }
  return 0;
}

static bool is_in_library(const ucontext_t* context) {
#if defined(__x86_64__)
  uintptr_t pc = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#else
  uintptr_t pc = (uintptr_t)context->uc_mcontext.pc;
#endif
  for (int i = 0; i < library_range_count; i++) {
    if (pc >= library_ranges[i].start && pc < library_ranges[i].end)
      return true;
  }
  return false;
}

// By system call, since libc's timer_create() is not safe in a handler.
static bool create_timer(void) {
  struct {
    union sigval value;
    int signal, notify, thread;
    char padding[64];
  } event = {.signal = throttle_signal,
             .notify = SIGEV_THREAD_ID,
             .thread = (int)syscall(SYS_gettid)};
  return syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &throttle.timer) ==
         0;
}

static void take_pause(void) {
  nanosleep(&(struct timespec){.tv_nsec = throttle.length}, NULL);
  throttle.length =
      throttle.length < kLongestPause / 2 ? throttle.length * 2 : kLongestPause;
  throttle.postponements = 0;
}

static void ask_for_next_signal(void) {
  struct itimerspec again = {.it_value.tv_nsec = kWakingTime};
  syscall(SYS_timer_settime, throttle.timer, 0, &again, NULL);
}

static void on_signal(int signal, siginfo_t* info, void* context) {
  (void)signal;
  int saved_errno = errno;
  if (!throttle.started && info->si_code == SI_TKILL &&
      info->si_pid == getpid()) {
    throttle.started = create_timer();
    throttle.length = kFirstPause;
  }
  if (throttle.started && throttle.is_held_off) {
    throttle.owes_pause = true;
  } else if (throttle.started) {
    if (!gt_lock_depth && (!is_in_library(context) ||
                           ++throttle.postponements > MAX_POSTPONEMENTS))
      take_pause();
    ask_for_next_signal();
  }
  errno = saved_errno;
}

// Takes a signal that nobody handles, so there is no earlier handler to call.
static void install(void) {
  dl_iterate_phdr(note_library, NULL);
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  sigemptyset(&action.sa_mask);
  for (int signal = SIGRTMAX - 4; signal >= SIGRTMIN && !throttle_signal;
       signal--) {
    struct sigaction current;
    if (sigaction(signal, NULL, &current) == 0 &&
        current.sa_handler == SIG_DFL && sigaction(signal, &action, NULL) == 0)
      throttle_signal = signal;
  }
}

bool gt_os_start_throttle(const gt_os_thread* thread) {
  uv_once(&install_once, install);
  return throttle_signal && pthread_kill(thread->handle, throttle_signal) == 0;
}

void gt_os_hold_off_throttle(bool holds_off) {
  throttle.is_held_off = holds_off;
  if (holds_off || !throttle.owes_pause)
    return;
  throttle.owes_pause = false;
  // Left to the timer, one such stretch could follow another with no pause.
  if (!gt_lock_depth)
    take_pause();
  ask_for_next_signal();
}

void gt_os_end_throttle(void) {
  if (!throttle.started)
    return;
  throttle.started = false;
  throttle.owes_pause = false;
  syscall(SYS_timer_delete, throttle.timer);
}

#else

bool gt_os_start_throttle(const gt_os_thread* thread) {
  (void)thread;
  return false;
}

void gt_os_hold_off_throttle(bool holds_off) {
  (void)holds_off;
}

void gt_os_end_throttle(void) {}

#endif
