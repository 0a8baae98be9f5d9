#include "core/os/os.h"

#if defined(_WIN32)

void gt_os_catch_traps(void (*on_trap)(void)) {
  (void)on_trap;
}

#else

#include <signal.h>
#include <unistd.h>

// Which of the two V8's trap raises depends on its version and the processor.
static const int kTrapSignals[] = {SIGTRAP, SIGILL};
static struct sigaction previous[2];
static void (*trap_callback)(void);

static void handle_trap(int signal, siginfo_t* info, void* context) {
  // A signal that some process sent says nothing about this thread.
  bool is_fault = info->si_code > 0;
  if (is_fault)
    trap_callback();

  const struct sigaction* next = &previous[signal == kTrapSignals[1]];
  if (next->sa_handler == SIG_IGN && !is_fault)
    return;
  if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(signal);
  } else if (next->sa_flags & SA_SIGINFO) {
    next->sa_sigaction(signal, info, context);
  } else {
    next->sa_handler(signal);
  }
}

void gt_os_catch_traps(void (*on_trap)(void)) {
  trap_callback = on_trap;
  struct sigaction action = {.sa_sigaction = handle_trap,
                             .sa_flags = SA_SIGINFO | SA_RESTART};
  sigemptyset(&action.sa_mask);
  for (int i = 0; i < 2; i++)
    sigaction(kTrapSignals[i], &action, &previous[i]);
}

#endif
