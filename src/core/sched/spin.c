#include "core/sched/spin.h"

#include "core/os/os.h"

// Longer than a wake-up takes. Otherwise, once one side of an exchange has
// slept, each side's spin would end before the other had woken to answer.
static const uint64_t kSpinTime = 50 * GT_US;
// What each hit in a row adds, so that a long exchange outlasts an interrupt or
// a small collection on the other side.
static const uint64_t kCredit = GT_US;
// A yield that lasts this long gave the CPU to a busy thread, for its slice.
static const uint64_t kLostSlice = 500 * GT_US;
static const uint64_t kPauseAfterLostSlice = 100 * GT_MS;

enum { MAX_HITS = 200, FORGIVEN_MISSES = 2, MAX_MISSES = FORGIVEN_MISSES + 6 };

static bool can_spin;
static bool all_are_relayed;

void gt_spin_configure(unsigned cpus) {
  can_spin = cpus > 1;
}

void gt_spin_relay_all(void) {
  all_are_relayed = true;
}

// Yields to the thread that reads the socket, which may be waiting for this
// CPU. Gives the time afterwards.
static uint64_t let_relay_run(gt_spin* spin) {
  uint64_t before = uv_hrtime();
  if (!(spin->is_relayed || all_are_relayed) || before < spin->yields_from)
    return before;
  gt_os_yield();
  uint64_t after = uv_hrtime();
  if (after - before > kLostSlice)
    spin->yields_from = after + kPauseAfterLostSlice;
  return after;
}

static bool look_briefly(bool (*ready)(void*), void* argument) {
  for (int i = 0; i < 8; i++) {
    gt_os_pause();
    if (ready(argument))
      return true;
  }
  return false;
}

bool gt_spin_until(gt_spin* spin, bool (*ready)(void*), void* argument) {
  if (ready(argument))
    return true;
  if (!can_spin)
    return false;
  if (spin->skips) {
    spin->skips--;
    return false;
  }
  uint64_t deadline = uv_hrtime() + kSpinTime + spin->hits * kCredit;
  bool is_ready = look_briefly(ready, argument);
  // A look follows even the last yield, which may be what brings the answer.
  for (bool is_in_time = true; is_in_time && !is_ready;) {
    is_in_time = let_relay_run(spin) < deadline;
    is_ready = look_briefly(ready, argument);
  }
  if (is_ready) {
    spin->hits += spin->hits < MAX_HITS;
    spin->misses = 0;
    return true;
  }
  spin->hits = 0;
  if (spin->misses < MAX_MISSES)
    spin->misses++;
  if (spin->misses > FORGIVEN_MISSES)
    spin->skips = 1U << (spin->misses - FORGIVEN_MISSES);
  return false;
}
