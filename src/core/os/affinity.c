#include "core/os/os.h"

#if defined(__linux__)

#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

// The system's form of a gt_cpu_set.
typedef struct {
  cpu_set_t parts[GT_MAX_CPUS / CPU_SETSIZE];
} mask;

// The lock keeps a new thread of ours from being taken for an heir of the main
// thread just as it moves itself.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool pins_own;
static bool pins_main;
static mask own_mask;
static mask main_mask;
static mask original_mask;

static mask to_mask(const gt_cpu_set* cpus) {
  mask result;
  CPU_ZERO_S(sizeof result, result.parts);
  for (unsigned cpu = 0; cpu < GT_MAX_CPUS; cpu++) {
    if (gt_cpu_set_has(cpus, cpu))
      CPU_SET_S(cpu, sizeof result, result.parts);
  }
  return result;
}

static bool get_mask(pid_t thread, mask* out) {
  return sched_getaffinity(thread, sizeof *out, out->parts) == 0;
}

static bool set_mask(pid_t thread, const mask* cpus) {
  return sched_setaffinity(thread, sizeof *cpus, cpus->parts) == 0;
}

bool gt_os_main_thread_cpus(gt_cpu_set* out) {
  mask current;
  if (!get_mask(getpid(), &current))
    return false;
  *out = (gt_cpu_set){{0}};
  for (unsigned cpu = 0; cpu < GT_MAX_CPUS; cpu++) {
    if (CPU_ISSET_S(cpu, sizeof current, current.parts))
      gt_cpu_set_add(out, cpu);
  }
  return true;
}

bool gt_os_pin(const gt_cpu_set* own_cpus, const gt_cpu_set* main_cpus) {
  pthread_mutex_lock(&lock);
  own_mask = to_mask(own_cpus);
  if (main_cpus)
    main_mask = to_mask(main_cpus);
  // With no pin to set, setting the old mask shows whether pins are allowed.
  pins_own = get_mask(getpid(), &original_mask) &&
             set_mask(getpid(), main_cpus ? &main_mask : &original_mask);
  pins_main = pins_own && main_cpus;
  bool pinned = pins_own;
  pthread_mutex_unlock(&lock);
  return pinned;
}

void gt_os_thread_take_place(void) {
  pthread_mutex_lock(&lock);
  if (pins_own)
    set_mask(0, &own_mask);
  pthread_mutex_unlock(&lock);
}

void gt_os_unpin_heirs(void) {
  pthread_mutex_lock(&lock);
  DIR* threads = pins_main ? opendir("/proc/self/task") : NULL;
  for (struct dirent* entry; threads && (entry = readdir(threads));) {
    pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
    mask current;
    if (thread > 0 && thread != getpid() && get_mask(thread, &current) &&
        CPU_EQUAL_S(sizeof current, current.parts, main_mask.parts))
      set_mask(thread, &original_mask);
  }
  if (threads)
    closedir(threads);
  pthread_mutex_unlock(&lock);
}

#else

bool gt_os_main_thread_cpus(gt_cpu_set* out) {
  (void)out;
  return false;
}

bool gt_os_pin(const gt_cpu_set* own_cpus, const gt_cpu_set* main_cpus) {
  (void)own_cpus;
  (void)main_cpus;
  return false;
}

void gt_os_thread_take_place(void) {}

void gt_os_unpin_heirs(void) {}

#endif
