#include "core/sched/placement.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "check.h"
#include "core/os/os.h"

static uint64_t parsed(const char* list) {
  gt_cpu_set set;
  CHECK(gt_cpu_set_parse(list, &set));
  return set.words[0];
}

TEST(reads_cpu_lists) {
  CHECK_EQ(parsed("0"), 0x01);
  CHECK_EQ(parsed("0,2-5"), 0x3d);
  CHECK_EQ(parsed(" 0 ,\t2 - 5 \r\n"), 0x3d);
  CHECK_EQ(parsed("3-3,3,01"), 0x0a);
  gt_cpu_set set;
  CHECK(gt_cpu_set_parse("63-64,8191", &set));
  CHECK_EQ(gt_cpu_set_count(&set), 3);
  CHECK(gt_cpu_set_has(&set, 64) && gt_cpu_set_has(&set, 8191));
}

TEST(refuses_malformed_cpu_lists) {
  static const char* const kLists[] = {
      "",    ",",   "0,",  ",0",  "0,,1",  "-1",   "1-",         "3-1",
      "0 1", "0;1", "0x1", "1.5", "0-1-2", "8192", "4294967296", "all"};
  gt_cpu_set set;
  for (size_t i = 0; i < sizeof kLists / sizeof *kLists; i++)
    CHECK(!gt_cpu_set_parse(kLists[i], &set));
}

// On a machine where CPUs 0 to 7 are available.
static gt_placement plan(const char* own, const char* main, double quota) {
  gt_cpu_set available = {{0xff}};
  gt_placement result;
  gt_placement_plan(&(gt_placement_request){own, main, &available, quota},
                    &result);
  return result;
}

static bool pins(gt_placement result, uint64_t own, uint64_t main) {
  return !result.problem[0] && result.own.words[0] == own &&
         result.main.words[0] == main;
}

static bool refuses(gt_placement result, const char* words) {
  return strstr(result.problem, words) && !gt_cpu_set_count(&result.own) &&
         !gt_cpu_set_count(&result.main);
}

TEST(plans_pins) {
  CHECK(pins(plan(NULL, NULL, 0), 0, 0));
  CHECK(pins(plan("", " ", 0), 0, 0));
  CHECK(pins(plan("2-3", NULL, 0), 0x0c, 0));
  CHECK(pins(plan("1-7", "0", 0), 0xfe, 0x01));
  CHECK(pins(plan(NULL, "0,7", 0), 0x7e, 0x81));
  CHECK(pins(plan("1-2", "0", 2.5), 0x06, 0x01));
}

TEST(one_fault_refuses_both_pins) {
  CHECK(refuses(plan("1", "zero", 0), "NODE_MAIN_THREAD_AFFINITY must be"));
  CHECK(refuses(plan("6-9", "0", 0), "GREEN_THREADS_AFFINITY names CPU 8,"));
  CHECK(refuses(plan("1-3", "0,3", 0), "both name CPU 3"));
  CHECK(refuses(plan("0-7", NULL, 0), "every CPU"));
  CHECK(refuses(plan(NULL, "0-7", 0), "every CPU"));
  CHECK(refuses(plan("1-2", "0", 2), "quota is 2"));
  CHECK(refuses(plan(NULL, "0", 0.5), "quota is 0.5"));
  gt_placement unsupported;
  gt_placement_plan(&(gt_placement_request){.own_list = "1"}, &unsupported);
  CHECK(refuses(unsupported, "not supported"));
}

static void write_file(const char* name, const char* text) {
  char path[128];
  for (const char* slash = name; (slash = strchr(slash + 1, '/'));) {
    (void)snprintf(path, sizeof path, "%.*s", (int)(slash - name), name);
    mkdir(path, 0700);
  }
  FILE* file = fopen(name, "w");
  CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char* path,
                        const struct stat* status,
                        int type,
                        struct FTW* position) {
  (void)status, (void)type, (void)position;
  return remove(path);
}

TEST(finds_the_tightest_cgroup_quota) {
  char root[] = "/tmp/green-threads-cgroup-XXXXXX";
  CHECK(mkdtemp(root) && chdir(root) == 0);
  CHECK(gt_os_cpu_quota(root) == 0);

  write_file("proc/self/cgroup", "0::/pods/web\n");
  write_file("sys/fs/cgroup/pods/web/cpu.max", "max 100000\n");
  CHECK(gt_os_cpu_quota(root) == 0);
  write_file("sys/fs/cgroup/pods/web/cpu.max", "400000 100000\n");
  CHECK(gt_os_cpu_quota(root) == 4);
  write_file("sys/fs/cgroup/pods/cpu.max", "125000 50000\n");
  CHECK(gt_os_cpu_quota(root) == 2.5);

  // Version 1, in a container that sees its own group as the top.
  write_file("proc/self/cgroup", "3:cpuset:/a\n2:cpu,cpuacct:/docker/1\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  CHECK(gt_os_cpu_quota(root) == 0);
  write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  CHECK(gt_os_cpu_quota(root) == 0.5);

  write_file("proc/self/cgroup", "0::/pods/web\n");
  write_file("sys/fs/cgroup/pods/web/pids.max", "max\n");
  write_file("sys/fs/cgroup/pods/pids.max", "50\n");
  CHECK_EQ(gt_os_thread_limit(root), 50);
  write_file("proc/self/cgroup", "4:pids:/docker/1\n");
  write_file("sys/fs/cgroup/pids/pids.max", "40\n");
  CHECK_EQ(gt_os_thread_limit(root), 40);
  CHECK(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}
