#include "core/os/os.h"

#if defined(_WIN32)
#include <stdlib.h>
#include <windows.h>
#else
#include <pthread.h>
#include <sched.h>
#include <time.h>
#endif

#if defined(__linux__)
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(__APPLE__)
#include <mach/mach.h>
#endif

#if defined(_WIN32)

typedef struct {
  uv_thread_cb run;
  void* argument;
} thread_work;

static DWORD WINAPI run_work(void* allocated) {
  thread_work work = *(thread_work*)allocated;
  free(allocated);
  work.run(work.argument);
  return 0;
}

// libuv would commit the whole stack, and a thousand carriers would take 8 GB.
bool gt_os_thread_start(size_t stack_size, uv_thread_cb run, void* argument) {
  thread_work* work = malloc(sizeof *work);
  if (!work)
    return false;
  *work = (thread_work){run, argument};
  HANDLE thread = CreateThread(NULL, stack_size, run_work, work,
                               STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
  if (thread)
    CloseHandle(thread);
  else
    free(work);
  return thread != NULL;
}

#else

bool gt_os_thread_start(size_t stack_size, uv_thread_cb run, void* argument) {
  uv_thread_t thread;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, stack_size};
  return uv_thread_create_ex(&thread, &options, run, argument) == 0;
}

#endif

void gt_os_thread_begin(gt_os_thread* self, const char* name) {
  *self = (gt_os_thread){.handle = uv_thread_self()};
  gt_os_thread_take_place();
  gt_os_unblock_traps();
#if defined(__linux__)
  clockid_t clock;
  if (pthread_getcpuclockid(pthread_self(), &clock) == 0)
    self->cpu_clock = clock;
  self->id = syscall(SYS_gettid);
  prctl(PR_SET_NAME, name);
#elif defined(__APPLE__)
  self->id = pthread_mach_thread_np(pthread_self());
  pthread_setname_np(name);
#else
  (void)name;
#endif
}

void gt_os_thread_detach(void) {
#if defined(_WIN32)
  CloseHandle(uv_thread_self());
#else
  pthread_detach(pthread_self());
#endif
}

uint64_t gt_os_thread_cpu_time(const gt_os_thread* thread) {
#if defined(__linux__)
  struct timespec time;
  if (thread->cpu_clock &&
      clock_gettime((clockid_t)thread->cpu_clock, &time) == 0)
    return (uint64_t)time.tv_sec * 1000 * GT_MS + (uint64_t)time.tv_nsec;
#elif defined(__APPLE__)
  thread_basic_info_data_t info;
  mach_msg_type_number_t count = THREAD_BASIC_INFO_COUNT;
  if (thread_info((thread_act_t)thread->id, THREAD_BASIC_INFO,
                  (thread_info_t)&info, &count) == KERN_SUCCESS) {
    uint64_t seconds = info.user_time.seconds + info.system_time.seconds;
    uint64_t micros =
        info.user_time.microseconds + info.system_time.microseconds;
    return seconds * 1000 * GT_MS + micros * GT_US;
  }
#elif defined(_WIN32)
  FILETIME created, exited, kernel, user;
  if (GetThreadTimes(thread->handle, &created, &exited, &kernel, &user)) {
    uint64_t high = (uint64_t)kernel.dwHighDateTime + user.dwHighDateTime;
    return ((high << 32) + kernel.dwLowDateTime + user.dwLowDateTime) * 100;
  }
#else
  (void)thread;
#endif
  return uv_hrtime();
}

void gt_os_thread_prefer_latency(void) {
#if defined(__linux__)
  // From Linux 6.12, a thread that asks for a short slice preempts others when
  // it wakes. It needs no privilege, and older kernels ignore it.
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
  } attributes;
  if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
      attributes.policy == SCHED_OTHER) {
    attributes.runtime = 100 * GT_US;
    // The threads that it starts must not inherit the slice. This flag would
    // also take a raised priority from them.
    enum { RESET_ON_FORK = 1 };
    if (attributes.nice >= 0)
      attributes.flags |= RESET_ON_FORK;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
  }
#endif
}

void gt_os_thread_demote(const gt_os_thread* thread) {
#if defined(__linux__)
  setpriority(PRIO_PROCESS, (id_t)thread->id, 19);
#elif defined(_WIN32)
  SetThreadPriority(thread->handle, THREAD_PRIORITY_IDLE);
#else
  struct sched_param lowest = {.sched_priority =
                                   sched_get_priority_min(SCHED_OTHER)};
  pthread_setschedparam(thread->handle, SCHED_OTHER, &lowest);
#endif
}

bool gt_os_wait_for(uv_cond_t* condition, uv_mutex_t* mutex, uint64_t time) {
#if defined(_WIN32)
  // libuv rounds down to whole milliseconds, so a short wait would be a spin.
  time += GT_MS - 1;
#endif
  return uv_cond_timedwait(condition, mutex, time) == 0;
}

void gt_os_yield(void) {
#if defined(_WIN32)
  SwitchToThread();
#else
  sched_yield();
#endif
}

void gt_os_pause(void) {
#if defined(_WIN32)
  YieldProcessor();
#elif defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}
