#include "test_helper.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/process/helper_service.h"
#include "core/runtime.h"

static const char kHelperMark[] = "as-helper";

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*)
// A sanitizer needs system calls that the filter refuses.
bool __wrap_gt_os_lock_down(void);
bool __wrap_gt_os_lock_down(void) {
  return true;
}

// A helper has no environment to give this in. Its test sees it crash.
const char* __tsan_default_options(void);
const char* __tsan_default_options(void) {
  return "halt_on_error=1";
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

// glibc passes a constructor the arguments of main().
__attribute__((constructor)) static void serve_if_helper(int argc,
                                                         char** argv) {
  if (argc < 2 || strcmp(argv[argc - 1], kHelperMark) != 0)
    return;
  // So that a sanitizer's report is seen.
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/%d/fd/2", (int)getppid());
  int errors = open(path, O_WRONLY | O_APPEND);
  if (errors >= 0)
    dup2(errors, STDERR_FILENO);
  CHECK(gt_runtime_start(2, uv_available_parallelism()));
  gt_runtime_add_host();
  gt_helper_serve();
  _exit(EXIT_FAILURE);
}

static atomic_bool is_up;

static void note_start(gt_helper* helper, bool has_come_up) {
  (void)helper;
  CHECK(has_come_up);
  is_up = true;
}

gt_helper_pool* new_helper_pool(void) {
  gt_helper_pool* pool = gt_helper_pool_new(host_party()->link->host,
                                            "/proc/self/exe", "", kHelperMark);
  CHECK(pool);
  return pool;
}

gt_helper* new_helper(void) {
  gt_helper_command* command =
      gt_helper_command_new("/proc/self/exe", "", kHelperMark);
  CHECK(command);
  gt_helper* helper = NULL;
  is_up = false;
  CHECK_EQ(gt_helper_start(command, note_start, &helper), GT_OK);
  free(command);
  EVENTUALLY(is_up);
  return helper;
}

void free_helper(gt_helper* helper) {
  gt_helper_leave(helper);
  EVENTUALLY((host_poll(false), helper->refs == 1));
  gt_helper_release(helper);
}

party* live_guest_in(gt_helper* helper) {
  party* guest = new_guest((guest_options){.helper = helper});
  expect_quiet(guest);
  return guest;
}
