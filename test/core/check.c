#include "check.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_TESTS = 256, WAIT_SECONDS = 30, TEST_SECONDS = 180 };

static struct {
  const char* file;
  const char* name;
  void (*body)(void);
} tests[MAX_TESTS];
static int test_count;

void test_add(const char* file, const char* name, void (*body)(void)) {
  CHECK(test_count < MAX_TESTS);
  tests[test_count].file = strrchr(file, '/') + 1;
  tests[test_count].name = name;
  tests[test_count++].body = body;
}

void test_fail(const char* file, int line, const char* what) {
  (void)fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
  abort();
}

void test_check_equal(const char* file,
                      int line,
                      const char* what,
                      uint64_t actual,
                      uint64_t expected) {
  if (actual == expected)
    return;
  char text[256];
  (void)snprintf(text, sizeof text, "%s is %" PRIu64 ", not %" PRIu64, what,
                 actual, expected);
  test_fail(file, line, text);
}

uint64_t test_deadline(void) {
  return uv_hrtime() + GT_MS * 1000 * WAIT_SECONDS;
}

uint64_t test_seed(void) {
  const char* seed = getenv("SEED");
  return seed ? strtoull(seed, NULL, 10) : 1;
}

uint64_t test_random(uint64_t* state, uint64_t bound) {
  *state = *state * UINT64_C(6364136223846793005) + 1;
  return (*state >> 33) % bound;
}

static bool passes(void (*body)(void)) {
  pid_t child = fork();
  CHECK(child >= 0);
  if (child == 0) {
    alarm(TEST_SECONDS);
    body();
    exit(EXIT_SUCCESS);
  }
  int status;
  CHECK(waitpid(child, &status, 0) == child);
  return status == 0;
}

int main(int argc, char** argv) {
  const char* filter = argc > 1 ? argv[1] : "";
  int passed = 0;
  int failed = 0;
  for (int i = 0; i < test_count; i++) {
    if (!strstr(tests[i].name, filter) && !strstr(tests[i].file, filter))
      continue;
    bool ok = passes(tests[i].body);
    ++*(ok ? &passed : &failed);
    printf("%s %s: %s\n", ok ? "ok    " : "FAILED", tests[i].file,
           tests[i].name);
    (void)fflush(stdout);
  }
  printf("%d passed, %d failed, with SEED=%" PRIu64 "\n", passed, failed,
         test_seed());
  return passed && !failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
