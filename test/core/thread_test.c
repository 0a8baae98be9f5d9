#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"
#include "core/os/os.h"

// 0 before Linux 6.12, where there are no slices to ask for.
static void read_slice(void* out) {
  enum { RUNTIME = 3 };
  uint64_t attributes[6];
  CHECK_EQ(syscall(SYS_sched_getattr, 0, attributes, sizeof attributes, 0), 0);
  *(uint64_t*)out = attributes[RUNTIME];
}

// The watchdog starts carriers, which must not take its precedence with them.
TEST(a_preference_for_latency_is_not_inherited) {
  uint64_t usual;
  uint64_t inherited;
  read_slice(&usual);
  gt_os_thread_prefer_latency();
  uv_thread_t thread;
  CHECK_EQ(uv_thread_create(&thread, read_slice, &inherited), 0);
  CHECK_EQ(uv_thread_join(&thread), 0);
  CHECK_EQ(inherited, usual);
}
