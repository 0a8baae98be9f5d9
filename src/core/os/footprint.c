#include "core/os/os.h"

#if defined(__linux__)

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { RESIDENT = 1, FILE_BACKED = 2, MINOR_FAULTS = 7 };

// Reads the first `count` numbers of a line in /proc. A name in parentheses may
// hold spaces, so counting starts after it.
static bool read_fields(const char* path, uint64_t* fields, int count) {
  char text[512];
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return false;
  ssize_t size = read(fd, text, sizeof text - 1);
  close(fd);
  if (size <= 0)
    return false;
  text[size] = '\0';
  const char* at = strrchr(text, ')');
  at = at ? at + 2 : text;
  for (int i = 0; i < count; i++) {
    if (!at)
      return false;
    fields[i] = strtoull(at, NULL, 10);
    at = strchr(at + 1, ' ');
  }
  return true;
}

static uint64_t page_size(void) {
  return (uint64_t)sysconf(_SC_PAGESIZE);
}

bool gt_os_read_footprint(const gt_os_thread* thread, gt_os_footprint* out) {
  uint64_t pages[FILE_BACKED + 1];
  uint64_t status[MINOR_FAULTS + 1];
  struct rusage usage;
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/self/task/%lld/stat",
                 (long long)thread->id);
  if (!read_fields("/proc/self/statm", pages, FILE_BACKED + 1) ||
      !read_fields(path, status, MINOR_FAULTS + 1) ||
      getrusage(RUSAGE_SELF, &usage) != 0)
    return false;
  out->resident = (pages[RESIDENT] - pages[FILE_BACKED]) * page_size();
  out->process_touched = (uint64_t)usage.ru_minflt * page_size();
  out->thread_touched = status[MINOR_FAULTS] * page_size();
  return true;
}

// A huge page takes the place of one page of 8-byte entries.
uint64_t gt_os_huge_page_ratio(void) {
  return page_size() / 8;
}

bool gt_os_read_footprint_in(int process,
                             int64_t thread,
                             gt_os_footprint* out) {
  uint64_t pages[FILE_BACKED + 1];
  uint64_t all[MINOR_FAULTS + 1];
  uint64_t own[MINOR_FAULTS + 1];
  char paths[3][64];
  (void)snprintf(paths[0], sizeof *paths, "/proc/%d/statm", process);
  (void)snprintf(paths[1], sizeof *paths, "/proc/%d/task/%lld/stat", process,
                 (long long)thread);
  (void)snprintf(paths[2], sizeof *paths, "/proc/%d/stat", process);
  if (!read_fields(paths[0], pages, FILE_BACKED + 1) ||
      !read_fields(paths[1], own, MINOR_FAULTS + 1) ||
      !read_fields(paths[2], all, MINOR_FAULTS + 1))
    return false;
  out->resident = (pages[RESIDENT] - pages[FILE_BACKED]) * page_size();
  out->process_touched = all[MINOR_FAULTS] * page_size();
  out->thread_touched = own[MINOR_FAULTS] * page_size();
  return true;
}

gt_os_process_size gt_os_read_process_size(int process) {
  static const char* const kKilobytes[] = {
      "RssAnon:", "RssShmem:", "VmPTE:", "VmSwap:"};
  static const char kThreads[] = "Threads:";
  gt_os_process_size size = {0};
  char line[256];
  (void)snprintf(line, sizeof line, "/proc/%d/status", process);
  FILE* file = fopen(line, "re");
  if (!file)
    return size;
  // A process chooses its own name, but the kernel escapes line breaks in it.
  while (!size.threads && fgets(line, sizeof line, file)) {
    for (size_t i = 0; i < sizeof kKilobytes / sizeof *kKilobytes; i++) {
      size_t length = strlen(kKilobytes[i]);
      if (strncmp(line, kKilobytes[i], length) == 0)
        size.bytes += strtoull(line + length, NULL, 10) * 1024;
    }
    if (strncmp(line, kThreads, strlen(kThreads)) == 0)
      size.threads = strtoull(line + strlen(kThreads), NULL, 10);
  }
  (void)fclose(file);
  return size;
}

uint64_t gt_os_spare_mappings(uint64_t* limit) {
  *limit = 0;
  if (!read_fields("/proc/sys/vm/max_map_count", limit, 1))
    return GT_NEVER;
  int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return GT_NEVER;
  uint64_t lines = 0;
  char text[4096];
  for (ssize_t size; (size = read(fd, text, sizeof text)) > 0;) {
    for (ssize_t i = 0; i < size; i++)
      lines += text[i] == '\n';
  }
  close(fd);
  return gt_saturating_sub(*limit, lines);
}

uint64_t gt_os_mapping_limit(void) {
  uint64_t limit;
  return read_fields("/proc/sys/vm/max_map_count", &limit, 1) ? limit
                                                              : GT_NEVER;
}

uint64_t gt_os_address_space_limit(void) {
  struct rlimit limit;
  return getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY
             ? GT_NEVER
             : limit.rlim_cur;
}

uint64_t gt_os_spare_address_space(void) {
  uint64_t limit = gt_os_address_space_limit();
  uint64_t pages;
  if (limit == GT_NEVER || !read_fields("/proc/self/statm", &pages, 1))
    return GT_NEVER;
  return gt_saturating_sub(limit, pages * page_size());
}

#else

uint64_t gt_os_huge_page_ratio(void) {
  return 1;
}

gt_os_process_size gt_os_read_process_size(int process) {
  (void)process;
  return (gt_os_process_size){0};
}

bool gt_os_read_footprint_in(int process,
                             int64_t thread,
                             gt_os_footprint* out) {
  (void)process, (void)thread, (void)out;
  return false;
}

uint64_t gt_os_mapping_limit(void) {
  return GT_NEVER;
}

uint64_t gt_os_address_space_limit(void) {
  return GT_NEVER;
}

bool gt_os_read_footprint(const gt_os_thread* thread, gt_os_footprint* out) {
  (void)thread;
  (void)out;
  return false;
}

uint64_t gt_os_spare_mappings(uint64_t* limit) {
  *limit = 0;
  return GT_NEVER;
}

uint64_t gt_os_spare_address_space(void) {
  return GT_NEVER;
}

#endif
