// A signal is the one way onto a thread that has given us no event loop.
#include "core/os/os.h"

#if defined(__linux__)

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATIENCE_MS = 1000 };

static void* (*_Atomic question)(void);
static void* _Atomic answer;
static atomic_bool is_answered;

static void on_signal(int signal) {
  (void)signal;
  int saved_errno = errno;
  if (syscall(SYS_gettid) == getpid()) {
    answer = question();
    is_answered = true;
  }
  errno = saved_errno;
}

// Takes one that nobody handles, from the other end than throttle.c does.
static int borrow_signal(struct sigaction* previous) {
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask);
  for (int signal = SIGRTMIN + 8; signal < SIGRTMAX; signal++) {
    if (sigaction(signal, NULL, previous) == 0 &&
        previous->sa_handler == SIG_DFL &&
        sigaction(signal, &action, NULL) == 0)
      return signal;
  }
  return 0;
}

void* gt_os_ask_main_thread(void* (*ask)(void)) {
  question = ask;
  is_answered = false;
  struct sigaction previous;
  int signal = borrow_signal(&previous);
  if (!signal)
    return NULL;
  bool is_sent = syscall(SYS_tgkill, getpid(), getpid(), signal) == 0;
  for (int waited = 0; is_sent && !is_answered; waited++) {
    // The handler stays, as the signal may still come.
    if (waited == PATIENCE_MS)
      return NULL;
    uv_sleep(1);
  }
  sigaction(signal, &previous, NULL);
  return is_sent ? answer : NULL;
}

#else

void* gt_os_ask_main_thread(void* (*ask)(void)) {
  (void)ask;
  return NULL;
}

#endif
