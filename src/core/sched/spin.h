// A short busy wait for an answer that is due, since sleeping and waking costs
// some forty times as much. A waiter whose spins fail spins ever more rarely.
// Zeroed memory is a fresh state; one thread uses it.
#ifndef GT_CORE_SCHED_SPIN_H_
#define GT_CORE_SCHED_SPIN_H_

#include "core/util/base.h"

typedef struct {
  unsigned hits;    // Spins in a row that found something, up to a bound.
  unsigned misses;  // Recent spins that ended with nothing.
  unsigned skips;   // Chances to pass up before the next try.
  bool is_relayed;  // A thread that reads a socket will bring the answer.
  uint64_t yields_from;
} gt_spin;

// Spinning only helps while the other side has a CPU of its own.
void gt_spin_configure(unsigned cpus);
// For a helper process, before it has carriers.
void gt_spin_relay_all(void);

// Whether `ready` became true in time.
bool gt_spin_until(gt_spin* spin, bool (*ready)(void*), void* argument);

#endif  // GT_CORE_SCHED_SPIN_H_
