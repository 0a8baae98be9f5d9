// An OS thread that takes turns in runnables. Records are recycled and never
// freed, so a stale pointer to one is safe to follow.
#ifndef GT_CORE_SCHED_CARRIER_H_
#define GT_CORE_SCHED_CARRIER_H_

#include "core/os/os.h"
#include "core/sched/line.h"
#include "core/sched/runnable.h"
#include "core/sched/spin.h"

typedef struct gt_carrier gt_carrier;

// V8 gets about what Node's main thread gives it; the rest is for native
// frames.
#define GT_CARRIER_STACK_SIZE (8 * GT_MB)
#define GT_GUEST_STACK_SIZE (984 * (size_t)1024)

// Twice the most isolates, which leaves room for idle carriers.
#define GT_MAX_CARRIERS 32768

typedef enum {
  GT_CARRIER_UNUSED,  // The record has no thread.
  GT_CARRIER_IDLE,
  GT_CARRIER_ACTIVE,
  GT_CARRIER_PREEMPTED,
  GT_CARRIER_BLOCKED,  // In a synchronous call to the host, or resting.
  GT_CARRIER_ABANDONED,
} gt_carrier_state;

struct gt_carrier {
  unsigned index;       // Set once.
  gt_os_thread thread;  // Set before its first task.

  // Written under the scheduler's lock.
  GT_ATOMIC(gt_carrier_state) state;
  GT_ATOMIC(bool) has_slot;
  GT_ATOMIC(uint64_t) protection;  // CPU time before quick work may preempt it.
  uv_cond_t wake;
  gt_list in_idle;  // Or among the unused records.
  gt_line_place in_preempted;
  bool wake_requested;
  bool searching;         // Counted as a searcher; its own while it is active.
  gt_runnable* assigned;  // For the carrier that is kept for hurried work.

  gt_cache_gap before_called;
  GT_ATOMIC(bool) called;  // The runnable that it spins in may have work.
  gt_cache_gap after_called;

  GT_ATOMIC(uint64_t) slice_started_at;  // 0 until guest code runs in a turn.
  // Its CPU clock when it was sent an interrupt that it has yet to answer, or
  // 0.
  GT_ATOMIC(uint64_t) interrupt_sent_cpu;

  // The thread's own.
  uintptr_t stack_top;  // Above every frame of its turns.
  uint64_t task_started_cpu;
  uint64_t arrived_at;  // Of the work of this turn, as in line.h.
  uint64_t slice_started_cpu;
  uint64_t slice_used;  // Before it last gave way to quick work.
  uint64_t anchor_at;   // When its CPU clock was last read.
  uint64_t anchor_cpu;  // That reading.
  gt_spin spin;
};

// What the scheduler needs from the layer above, which knows what carriers run.
typedef struct {
  // Of that layer's record for a carrier, which starts with the gt_carrier.
  size_t record_size;
  // Prepares the rest of a zeroed record. Under the scheduler's lock.
  bool (*init)(gt_carrier* carrier);
  // Takes one turn, and the caller's reference to the runnable. `from_lane` is
  // false for one that was hurried, and may still be in its lane.
  void (*run)(gt_carrier* self, gt_runnable* runnable, bool from_lane);
  // Asks its task to call gt_scheduler_yield(). False if there is none to ask.
  bool (*interrupt)(gt_carrier* carrier);
  // Whether a task that was blocked may be made to wait for a slot. Under the
  // scheduler's lock.
  bool (*may_queue)(gt_carrier* self);
} gt_carrier_methods;

// Neither takes a lock. The *awake* carriers are the active and the abandoned:
// a walk of those touches none of the thousands that may be asleep.
// NOLINTBEGIN(bugprone-macro-parentheses): they declare a name.
#define GT_EACH_CARRIER(carrier)                        \
  for (gt_carrier* carrier = gt_carrier_at(0); carrier; \
       (carrier) = gt_carrier_at((carrier)->index + 1))
#define GT_EACH_AWAKE_CARRIER(carrier)                          \
  for (gt_carrier* carrier = gt_carrier_awake_from(0); carrier; \
       (carrier) = gt_carrier_awake_from((carrier)->index + 1))
// NOLINTEND(bugprone-macro-parentheses)

// NULL past the last.
gt_carrier* gt_carrier_at(unsigned index);
gt_carrier* gt_carrier_awake_from(unsigned index);
// How many have a thread.
unsigned gt_carrier_count(void);
// This thread's, or NULL.
gt_carrier* gt_carrier_current(void);

// Under the scheduler's lock: starts a thread in gt_scheduler_work().
gt_carrier* gt_carrier_spawn(const gt_carrier_methods* methods);
// Under the scheduler's lock.
void gt_carrier_set_state(gt_carrier* carrier, gt_carrier_state state);

// Its own CPU clock. Reading that is a system call, so the wall clock stands in
// for it up to a quarter of a millisecond after the last reading.
uint64_t gt_carrier_cpu(gt_carrier* self, uint64_t now);
uint64_t gt_carrier_exact_cpu(gt_carrier* self, uint64_t now);

#endif  // GT_CORE_SCHED_CARRIER_H_
