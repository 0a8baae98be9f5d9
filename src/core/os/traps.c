#include "core/os/os.h"

#if defined(_WIN32)

#include <windows.h>

// What `throw` raises. V8's writer of snapshots catches none.
#define CXX_EXCEPTION 0xe06d7363

static _Atomic(void (*)(void)) trap_callback;
static _Thread_local volatile bool traps_bad_reads;

// Windows holds no lock while this runs, and each copy of the addon has its
// own.
static LONG WINAPI handle_exception(EXCEPTION_POINTERS* exception) {
  DWORD code = exception->ExceptionRecord->ExceptionCode;
  bool is_bad_read =
      code == EXCEPTION_ACCESS_VIOLATION || code == CXX_EXCEPTION;
  if (code == EXCEPTION_BREAKPOINT || code == EXCEPTION_ILLEGAL_INSTRUCTION ||
      (is_bad_read && traps_bad_reads))
    trap_callback();
  return EXCEPTION_CONTINUE_SEARCH;
}

void gt_os_catch_traps(void (*on_trap)(void)) {
  // Last in line, so that Node's handler for WebAssembly comes first.
  if (!atomic_exchange(&trap_callback, on_trap))
    AddVectoredExceptionHandler(false, handle_exception);
}

void gt_os_reclaim_traps(void) {}

void gt_os_unblock_traps(void) {}

void gt_os_trap_bad_reads(bool is_on) {
  traps_bad_reads = is_on;
}

#else

#include <pthread.h>
#include <signal.h>

#include "core/os/faults.h"

typedef void (*plain_handler)(int);
typedef void (*informed_handler)(int, siginfo_t*, void*);

// A signal that a guest can raise, and the handler that ours stands before.
typedef struct {
  int signal;
  _Atomic(informed_handler) informed;  // If NULL, it is `plain`.
  _Atomic(plain_handler) plain;
} guarded_signal;

// Which of the first two V8's trap raises depends on its version and the
// processor. WebAssembly raises the last for an access out of bounds. Node.js
// handles that one, until a listener replaces its handler.
static guarded_signal guarded[] = {
    {.signal = SIGTRAP},
    {.signal = SIGILL},
    {.signal = SIGSEGV},
#if defined(__APPLE__)
    {.signal = SIGBUS},
#endif
};
enum { GUARDED_COUNT = sizeof guarded / sizeof *guarded };

static const char kRecoverWasmSymbol[] =
#if defined(__APPLE__)
    "_ZN2v829TryHandleWebAssemblyTrapPosixEiP9__siginfoPv";
#else
    "_ZN2v829TryHandleWebAssemblyTrapPosixEiP9siginfo_tPv";
#endif

// For those who install handlers. No other lock is taken under it.
static pthread_mutex_t installing = PTHREAD_MUTEX_INITIALIZER;
static void (*trap_callback)(void);
static bool (*recover_wasm)(int, siginfo_t*, void*);

static atomic_int bad_read_takers;  // Spares other threads the thread-local.
static _Thread_local volatile bool traps_bad_reads;

void gt_os_trap_bad_reads(bool is_on) {
  traps_bad_reads = is_on;
  bad_read_takers += is_on ? 1 : -1;
}

static void offer_trap(const char* message) {
  (void)message;
  trap_callback();
}

static bool is_bad_access(int signal) {
  return signal == SIGSEGV || signal == SIGBUS;
}

// A signal that some process sent says nothing about this thread.
static bool is_own_fault(const siginfo_t* info) {
#if defined(__APPLE__) && defined(__aarch64__)
  // Its code is 0 either way. Its address is that of the thread's next
  // instruction, which after a trap is the BRK.
  if (info->si_signo == SIGTRAP)
    return (*(const uint32_t*)info->si_addr & 0xffe0001f) == 0xd4200000;
#endif
  return info->si_code > 0;
}

static void handle_signal(int signal, siginfo_t* info, void* context) {
  bool is_fault = is_own_fault(info);
  if (is_fault &&
      (!is_bad_access(signal) || (bad_read_takers && traps_bad_reads)))
    gt_faults_report(GT_FAULT_TRAP, NULL);
  if (is_bad_access(signal) && recover_wasm &&
      recover_wasm(signal, info, context))
    return;

  guarded_signal* next = guarded;
  while (next->signal != signal)
    next++;
  informed_handler informed = next->informed;
  plain_handler plain = next->plain;
  if (informed) {
    informed(signal, info, context);
  } else if (plain != SIG_DFL && plain != SIG_IGN) {
    plain(signal);
  } else if (plain == SIG_DFL || is_fault) {
    sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    (void)raise(signal);
  }
}

static bool is_informed(const struct sigaction* action) {
  return (action->sa_flags & SA_SIGINFO) && action->sa_handler != SIG_DFL &&
         action->sa_handler != SIG_IGN;
}

static void pass_on_to(guarded_signal* each, const struct sigaction* action) {
  if (!is_informed(action))
    each->plain = action->sa_handler;
  each->informed = is_informed(action) ? action->sa_sigaction : NULL;
}

// A later handler that takes a siginfo_t stays in front. It is native code's,
// such as a crash reporter's, and passes signals on to ours: passing them back
// would never end.
static void stand_in_front(guarded_signal* each, bool of_any) {
  struct sigaction current;
  if (sigaction(each->signal, NULL, &current) != 0 ||
      (is_informed(&current) && !of_any))
    return;
  // Before too, for a signal that comes as soon as ours is in place.
  pass_on_to(each, &current);
  struct sigaction ours = {.sa_sigaction = handle_signal,
                           .sa_flags = SA_SIGINFO | SA_RESTART};
  sigemptyset(&ours.sa_mask);
  if (sigaction(each->signal, &ours, &current) == 0)
    pass_on_to(each, &current);
}

void gt_os_catch_traps(void (*on_trap)(void)) {
  pthread_mutex_lock(&installing);
  bool is_first = !trap_callback;
  trap_callback = on_trap;
  if (is_first)
    gt_faults_listen(GT_FAULT_TRAP, offer_trap);
  (void)gt_os_find_symbol(kRecoverWasmSymbol, (void*)&recover_wasm);
  for (int i = 0; i < GUARDED_COUNT; i++)
    stand_in_front(&guarded[i], !is_bad_access(guarded[i].signal));
  pthread_mutex_unlock(&installing);
}

void gt_os_reclaim_traps(void) {
  pthread_mutex_lock(&installing);
  for (int i = 0; trap_callback && i < GUARDED_COUNT; i++)
    stand_in_front(&guarded[i], false);
  pthread_mutex_unlock(&installing);
}

void gt_os_unblock_traps(void) {
  sigset_t signals;
  sigemptyset(&signals);
  for (int i = 0; i < GUARDED_COUNT; i++)
    sigaddset(&signals, guarded[i].signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

#endif
