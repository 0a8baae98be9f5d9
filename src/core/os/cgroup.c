#include "core/os/os.h"

#if defined(__linux__)

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static FILE* open_in(const char* folder, const char* name) {
  char path[PATH_MAX];
  int length = snprintf(path, sizeof path, "%s/%s", folder, name);
  return length < (int)sizeof path ? fopen(path, "re") : NULL;
}

// Fills `numbers` from the file's first line. What is absent, or a word such as
// "max", reads as 0.
static void read_numbers(const char* folder,
                         const char* name,
                         double* numbers,
                         int count) {
  char line[64] = "";
  FILE* file = open_in(folder, name);
  if (file && !fgets(line, sizeof line, file))
    line[0] = '\0';
  if (file)
    (void)fclose(file);
  char* at = line;
  for (int i = 0; i < count; i++)
    numbers[i] = (double)strtoll(at, &at, 10);
}

static double quota_of(const char* folder, bool unified) {
  double time_and_period[2];
  if (unified) {
    read_numbers(folder, "cpu.max", time_and_period, 2);
  } else {
    read_numbers(folder, "cpu.cfs_quota_us", &time_and_period[0], 1);
    read_numbers(folder, "cpu.cfs_period_us", &time_and_period[1], 1);
  }
  bool is_set = time_and_period[0] > 0 && time_and_period[1] > 0;
  return is_set ? time_and_period[0] / time_and_period[1] : 0;
}

static double tasks_of(const char* folder, bool unified) {
  (void)unified;
  double tasks;
  read_numbers(folder, "pids.max", &tasks, 1);
  return tasks;
}

typedef struct {
  const char* name;
  double (*limit_of)(const char* folder, bool unified);  // 0 for none.
} controller;

static double tighter(double a, double b) {
  return a > 0 && (b <= 0 || a < b) ? a : b;
}

// A parent's limit binds too. In a container, only the top may be visible.
static double limit_along(const char* root,
                          controller wanted,
                          char* group,
                          bool unified) {
  double limit = 0;
  for (char* end = group + strlen(group); end; end = strrchr(group, '/')) {
    *end = '\0';
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root,
                 unified ? "." : wanted.name, group) < (int)sizeof folder)
      limit = tighter(limit, wanted.limit_of(folder, unified));
  }
  return limit;
}

static bool names(char* controllers, controller wanted) {
  for (char* name; (name = strsep(&controllers, ","));) {
    if (strcmp(name, wanted.name) == 0)
      return true;
  }
  return false;
}

static double find_limit(const char* root, controller wanted) {
  FILE* file = open_in(root, "proc/self/cgroup");
  if (!file)
    return 0;
  double limit = 0;
  // Each line is "number:controllers:group". Version 2 names no controllers.
  for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
    char* rest = line;
    strsep(&rest, ":");
    char* controllers = strsep(&rest, ":");
    char* group = strsep(&rest, "\n");
    if (!group)
      continue;
    bool unified = !*controllers;
    if (unified || names(controllers, wanted))
      limit = tighter(limit, limit_along(root, wanted, group, unified));
  }
  (void)fclose(file);
  return limit;
}

double gt_os_cpu_quota(const char* root) {
  return find_limit(root, (controller){"cpu", quota_of});
}

uint64_t gt_os_thread_limit(const char* root) {
  double tasks = find_limit(root, (controller){"pids", tasks_of});
  uint64_t limit = tasks > 0 ? (uint64_t)tasks : GT_NEVER;
  struct rlimit user;
  if (getrlimit(RLIMIT_NPROC, &user) == 0 && user.rlim_cur != RLIM_INFINITY)
    limit = gt_min(limit, user.rlim_cur);
  return limit;
}

#else

double gt_os_cpu_quota(const char* root) {
  (void)root;
  return 0;
}

uint64_t gt_os_thread_limit(const char* root) {
  (void)root;
  return GT_NEVER;
}

#endif
