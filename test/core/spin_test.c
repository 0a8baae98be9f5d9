#include "core/sched/spin.h"

#include "check.h"

// The linker sends every call of gt_os_yield to the second of these.
void real_yield(void) __asm__("__real_gt_os_yield");
void scripted_yield(void) __asm__("__wrap_gt_os_yield");

static bool relay_is_scripted;
static bool has_answer;

// The relay gets the CPU, and keeps it for longer than any spin lasts.
void scripted_yield(void) {
  if (!relay_is_scripted) {
    real_yield();
    return;
  }
  uv_sleep(2);
  has_answer = true;
}

static bool is_answered(void* unused) {
  (void)unused;
  return has_answer;
}

static bool spin_for_answer(gt_spin* spin) {
  gt_spin_configure(2);
  relay_is_scripted = true;
  return gt_spin_until(spin, is_answered, NULL);
}

TEST(a_spin_finds_the_answer_that_its_last_yield_brought) {
  gt_spin spin = {.is_relayed = true};
  CHECK(spin_for_answer(&spin));
  CHECK_EQ(spin.misses, 0);
}

TEST(every_spin_of_a_helper_yields) {
  gt_spin_relay_all();
  CHECK(spin_for_answer(&(gt_spin){0}));
}

TEST(a_spin_with_no_relay_keeps_its_cpu) {
  gt_spin spin = {0};
  CHECK(!spin_for_answer(&spin));
  CHECK(!has_answer);
  CHECK_EQ(spin.misses, 1);
}

TEST(a_spin_that_lost_a_slice_does_not_yield_for_a_while) {
  gt_spin spin = {.is_relayed = true};
  uint64_t before = uv_hrtime();
  spin_for_answer(&spin);
  CHECK(spin.yields_from > before);

  // However long this test is kept waiting.
  spin.yields_from = UINT64_MAX;
  has_answer = false;
  CHECK(!spin_for_answer(&spin));
  CHECK(!has_answer);
}
