// Which helper a guest gets. The helpers here come up, and then do nothing.
#include "core/process/helper_pool.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/process.h"
#include "test_host.h"

enum { MAX_HELPERS = 64 };

// Each helper appends its process id to this file before it says it is up.
static char roll[] = "/tmp/gt-helpers-XXXXXX";

// glibc gives a constructor the arguments of main().
__attribute__((constructor)) static void be_idle_helper(int argc, char** argv) {
  if (argc != 4 || strcmp(argv[2], "idle-helper") != 0)
    return;
  FILE* file = fopen(argv[3], "a");
  pid_t self = getpid();
  CHECK(file && fwrite(&self, sizeof self, 1, file) == 1 && fclose(file) == 0);
  gt_stream stream;
  CHECK(gt_stream_init(&stream, GT_HELPER_SOCKET));
  gt_stream_send(&stream, &(gt_envelope){.op = GT_WIRE_READY}, NULL);
  for (;;)
    pause();
}

static pid_t helpers[MAX_HELPERS];

// How many have come up. Fills `helpers`.
static size_t count_started(void) {
  FILE* file = fopen(roll, "r");
  CHECK(file);
  size_t count = fread(helpers, sizeof *helpers, MAX_HELPERS, file);
  CHECK_EQ(fclose(file), 0);
  return count;
}

static size_t count_alive(void) {
  size_t alive = 0;
  for (size_t i = count_started(); i > 0; i--)
    alive += kill(helpers[i - 1], 0) == 0;
  return alive;
}

// A helper is marked as ended before its thread reaps it.
static void kill_helpers(void) {
  for (size_t i = count_started(); i > 0; i--) {
    siginfo_t unused;
    if (waitid(P_PID, helpers[i - 1], &unused, WEXITED | WNOHANG | WNOWAIT) ==
        0)
      kill(helpers[i - 1], SIGKILL);
  }
  EVENTUALLY(count_alive() == 0);
}

static gt_helper_pool* begin(const char* program) {
  int file = mkstemp(roll);
  CHECK(file >= 0 && close(file) == 0);
  host_begin(1);
  gt_helper_pool* pool = gt_helper_pool_new(host_party()->link->host, program,
                                            "idle-helper", roll);
  CHECK(pool);
  return pool;
}

// Every helper must go without being killed from here.
static void end(gt_helper_pool* pool) {
  gt_helper_pool_free(pool);
  siginfo_t unused;
  EVENTUALLY(waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0);
  host_end();
  CHECK_EQ(unlink(roll), 0);
}

static gt_status resize(gt_helper_pool* pool, size_t size) {
  gt_helper_pool_resize(pool, size, pool_request(size));
  return (gt_status)expect(host_party(), GT_FRAME_POOL_READY)->header.detail;
}

static party* spawn(gt_helper_pool* pool, gt_shared_helper* shared) {
  party* guest = calloc(1, sizeof *guest);
  CHECK(guest);
  gt_list_init(&guest->in_host);
  gt_remote_guest_config config = {.link_id = (uintptr_t)guest,
                                   .max_queued = GT_MB};
  CHECK_EQ(gt_helper_pool_spawn(pool, shared, &config, &guest->link), GT_OK);
  return guest;
}

// A helper may be killed before its host has read that it is up.
static void expect_crash(party* guest) {
  uint64_t reason = expect(guest, GT_FRAME_STOPPED)->header.detail;
  CHECK(reason == GT_STOP_CRASHED || reason == GT_STOP_NOT_STARTED);
  expect(guest, GT_FRAME_EXIT);
  free_guest(guest);
}

TEST(a_guest_takes_a_warm_helper_and_keeps_it_when_the_pool_is_emptied) {
  gt_helper_pool* pool = begin("/proc/self/exe");
  CHECK_EQ(resize(pool, 2), GT_OK);
  CHECK_EQ(count_started(), 2);
  party* guest = spawn(pool, NULL);
  EVENTUALLY(count_started() == 3);
  CHECK_EQ(resize(pool, 0), GT_OK);
  EVENTUALLY(count_alive() == 1);
  CHECK(kill(helpers[2], 0) != 0);
  kill_helpers();
  expect_crash(guest);
  end(pool);
}

TEST(a_shared_helper_serves_all_its_guests_and_is_replaced_once_lost) {
  gt_helper_pool* pool = begin("/proc/self/exe");
  gt_shared_helper* shared = gt_shared_helper_new(0);
  for (size_t round = 1; round <= 2; round++) {
    party* guests[] = {spawn(pool, shared), spawn(pool, shared)};
    EVENTUALLY(count_started() >= round);
    kill_helpers();
    expect_crash(guests[0]);
    expect_crash(guests[1]);
    CHECK_EQ(count_started(), round);
  }
  gt_shared_helper_free(shared);
  end(pool);
}

TEST(a_guest_gets_a_new_helper_when_the_warm_ones_have_died) {
  gt_helper_pool* pool = begin("/proc/self/exe");
  CHECK_EQ(resize(pool, 3), GT_OK);
  kill_helpers();
  party* guest = spawn(pool, NULL);
  // The guest's, and one in place of the dead helper that was tried first.
  EVENTUALLY(count_started() == 5);
  kill_helpers();
  expect_crash(guest);
  end(pool);
}

TEST(a_pool_of_helpers_that_cannot_start_says_so) {
  gt_helper_pool* pool = begin("/dev/null");
  CHECK_EQ(resize(pool, 2), GT_CAPACITY);
  CHECK_EQ(resize(pool, 0), GT_OK);
  end(pool);
}

TEST(a_pool_may_be_freed_while_its_helpers_start) {
  gt_helper_pool* pool = begin("/proc/self/exe");
  for (int i = 0; i < 10; i++) {
    gt_helper_pool* brief = gt_helper_pool_new(
        host_party()->link->host, "/proc/self/exe", "idle-helper", roll);
    gt_helper_pool_resize(brief, 2, pool_request(0));
    uv_sleep(i);
    gt_helper_pool_free(brief);
    CHECK_EQ(expect(host_party(), GT_FRAME_POOL_READY)->header.detail, GT_OK);
  }
  end(pool);
}
