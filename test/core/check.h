// Declaring tests and making assertions. The core's state is process-wide, so
// each test runs in a process of its own.
#ifndef GT_TEST_CHECK_H_
#define GT_TEST_CHECK_H_

#include "core/util/base.h"

#define TEST(name)                                            \
  static void name(void);                                     \
  __attribute__((constructor)) static void add_##name(void) { \
    test_add(__FILE__, #name, name);                          \
  }                                                           \
  static void name(void)

#define CHECK(condition) \
  ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, #condition))

#define CHECK_EQ(actual, expected)                                  \
  test_check_equal(__FILE__, __LINE__, #actual, (uint64_t)(actual), \
                   (uint64_t)(expected))

// For what another thread is due to bring about. No test depends on how long
// that takes; the deadline only turns a hang into a message.
#define EVENTUALLY(condition)                                          \
  for (uint64_t deadline = test_deadline(); !(condition); uv_sleep(1)) \
  (uv_hrtime() < deadline                                              \
       ? (void)0                                                       \
       : test_fail(__FILE__, __LINE__, "never " #condition))

void test_add(const char* file, const char* name, void (*body)(void));
_Noreturn void test_fail(const char* file, int line, const char* what);
void test_check_equal(const char* file,
                      int line,
                      const char* what,
                      uint64_t actual,
                      uint64_t expected);
uint64_t test_deadline(void);

// From the environment's SEED, or else fixed.
uint64_t test_seed(void);
// Below `bound`.
uint64_t test_random(uint64_t* state, uint64_t bound);

#endif  // GT_TEST_CHECK_H_
