#include "core/spin.h"

#include "core/os/os.h"

// Longer than a wake-up takes, or two sides that both sleep would never find
// each other awake again.
static const uint64_t kSpinTime = 50 * GT_US;
// What each hit in a row adds, so that a long exchange outlasts an interrupt or
// a small collection on the other side.
static const uint64_t kCredit = GT_US;

enum { MAX_HITS = 200, FORGIVEN_MISSES = 2, MAX_MISSES = FORGIVEN_MISSES + 6 };

static bool can_spin;

void gt_spin_configure(unsigned cpus) {
  can_spin = cpus > 1;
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
  do {
    for (int i = 0; i < 8; i++) {
      gt_os_pause();
      if (ready(argument)) {
        spin->hits += spin->hits < MAX_HITS;
        spin->misses = 0;
        return true;
      }
    }
  } while (uv_hrtime() < deadline);
  spin->hits = 0;
  if (spin->misses < MAX_MISSES)
    spin->misses++;
  if (spin->misses > FORGIVEN_MISSES)
    spin->skips = 1U << (spin->misses - FORGIVEN_MISSES);
  return false;
}
