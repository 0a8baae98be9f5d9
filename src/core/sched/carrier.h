// An OS thread that runs guests. Records are recycled and never freed, so a
// stale pointer to one is safe to follow.
#ifndef GT_CORE_SCHED_CARRIER_H_
#define GT_CORE_SCHED_CARRIER_H_

#include "core/guest/engine.h"
#include "core/os/os.h"
#include "core/sched/line.h"
#include "core/sched/spin.h"
#include "core/util/lock.h"

// V8 gets about what Node's main thread gives it; the rest is for native
// frames.
#define GT_CARRIER_STACK_SIZE (8 * GT_MB)
#define GT_GUEST_STACK_SIZE (984 * (size_t)1024)

// Twice the most isolates, which leaves room for idle carriers.
#define GT_MAX_CARRIERS 32768

// What others may know of the running task. CPU figures are readings of the
// carrier's CPU clock; those of budgets, as gt_metered_cpu() gives it.
typedef struct {
  gt_isolate* isolate;  // NULL between tasks. Alive while it is set.
  gt_engine* engine;
  gt_guest* guest;  // NULL for a job of a shared isolate.
  uint64_t generation;
  uint64_t started_at;
  uint64_t started_cpu;
  uint64_t limit_cpu;    // Where the guest's CPU budget ends.
  uint64_t owner;        // The invocation being charged.
  uint64_t overdue_cpu;  // Where that invocation should have been stopped.
  uint64_t excused;  // Spent loading the runtime, before any load in progress.
  uint64_t loading_since;
  uint64_t excusable;  // Of the load in progress; 0 with none.
  uint64_t stopping_since;
  uint64_t stopping_cpu;
  uint64_t footprint_due;
  gt_os_footprint footprint;  // Its first reading, once has_footprint.
  uint64_t growth;            // Of resident memory, at least, since then.
  uint64_t terminated_at;     // When the watchdog first saw `terminated`.
  bool has_footprint;
  bool sampled;  // Wants an interrupt on each of the watchdog's rounds.
  bool terminated;
  bool is_past_waiting;  // It is terminated even where modules may start.
} gt_task_view;

// Takes from a reading of the CPU clock what the task is not charged for.
static inline uint64_t gt_metered_cpu(const gt_task_view* task, uint64_t cpu) {
  uint64_t loading =
      gt_min(gt_saturating_sub(cpu, task->loading_since), task->excusable);
  return gt_saturating_sub(cpu, task->excused + loading);
}

typedef enum {
  GT_CARRIER_UNUSED,  // The record has no thread.
  GT_CARRIER_IDLE,
  GT_CARRIER_ACTIVE,
  GT_CARRIER_PREEMPTED,
  GT_CARRIER_BLOCKED,  // In a synchronous call to the host.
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
  bool searching;        // Counted as a searcher; its own while it is active.
  gt_isolate* assigned;  // For the carrier that is kept for hurried work.

  // A leaf among the core's locks. Terminating under it is what keeps a
  // termination from reaching the next task.
  gt_lock lock;
  gt_task_view task;
  uint64_t next_interrupt_cpu;
  bool abandoned;
  size_t leaked_bytes;
  GT_ATOMIC(bool) written_off;  // Its abandonment has been accounted for.

  gt_cache_gap before_called;
  GT_ATOMIC(bool) called;  // The isolate that it spins in may have work.
  gt_cache_gap after_called;

  GT_ATOMIC(uint64_t) slice_started_at;  // 0 until guest code runs in a turn.
  GT_ATOMIC(uint64_t)
  interrupt_sent_cpu;  // Of an unanswered interrupt, or else 0.

  // The thread's own.
  gt_isolate* isolate;    // For the length of a turn.
  uintptr_t last_served;  // The address of the last turn's isolate.
  uint64_t arrived_at;    // Of the work of this turn, as in line.h.
  uint64_t slice_started_cpu;
  uint64_t slice_used;  // Before it last gave way to quick work.
  uint64_t anchor_at;
  uint64_t anchor_cpu;
  gt_spin spin;
};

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
gt_carrier* gt_carrier_spawn(void);
// Under the scheduler's lock.
void gt_carrier_set_state(gt_carrier* carrier, gt_carrier_state state);

// Its own CPU clock. Reading that is a system call, so the wall clock stands in
// for it up to a quarter of a millisecond after the last reading.
uint64_t gt_carrier_cpu(gt_carrier* self, uint64_t now);
uint64_t gt_carrier_exact_cpu(gt_carrier* self, uint64_t now);

// Under the carrier's lock, during a task.
uint64_t gt_carrier_read_meter(const gt_carrier* carrier);
// All that the task's guest has used, this task included.
uint64_t gt_carrier_read_guest_cpu(const gt_carrier* carrier);
void gt_carrier_interrupt(gt_carrier* carrier);
// Where async modules may start, it only asks for an interrupt to do that.
void gt_carrier_terminate(gt_carrier* carrier);

#endif  // GT_CORE_SCHED_CARRIER_H_
