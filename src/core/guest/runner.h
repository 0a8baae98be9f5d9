// A carrier as this layer and the watchdog see it: which task it runs, and the
// meter of that task's CPU time. Every carrier is part of a runner.
#ifndef GT_CORE_GUEST_RUNNER_H_
#define GT_CORE_GUEST_RUNNER_H_

#include "core/guest/engine.h"
#include "core/memory/growth.h"
#include "core/sched/carrier.h"
#include "core/util/lock.h"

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
  // If that invocation is metered: what it had used as of `charged_cpu`.
  uint64_t owner_used;
  uint64_t charged_cpu;  // GT_NEVER if it is not.
  uint64_t excused;  // Spent loading the runtime, before any load in progress.
  uint64_t loading_since;
  uint64_t excusable;  // The most that the load in progress is spared, or 0.
  uint64_t stopping_since;  // A running time.
  uint64_t stopping_cpu;
  uint64_t footprint_due;
  gt_growth_meter growth_meter;
  uint64_t growth;         // As that last gave it.
  uint64_t terminated_at;  // Running time when the watchdog saw `terminated`.
  bool sampled;  // Wants an interrupt on each of the watchdog's rounds.
  bool is_in_quiet_probe;  // See probe.h.
  bool is_paused;          // See debugger.h.
  bool is_traced;          // See pin.h.
  bool terminated;
  bool is_past_waiting;  // Terminate it even if an async module may start.
} gt_task_view;

// Takes from a reading of the CPU clock what the task is not charged for.
static inline uint64_t gt_metered_cpu(const gt_task_view* task, uint64_t cpu) {
  uint64_t loading =
      gt_min(gt_saturating_sub(cpu, task->loading_since), task->excusable);
  return gt_saturating_sub(cpu, task->excused + loading);
}

typedef struct gt_serving gt_serving;

typedef struct {
  gt_carrier carrier;  // First.

  // Terminating under this lock keeps a termination from reaching the next
  // task. The runner's own thread reads `task` without it.
  gt_lock lock;
  gt_task_view task;
  uint64_t next_interrupt_cpu;
  bool abandoned;
  size_t leaked_bytes;
  GT_ATOMIC(bool) probe_must_end;  // The machine is short of memory for it.
  GT_ATOMIC(bool) written_off;     // Its abandonment has been accounted for.

  // The thread's own.
  gt_isolate* isolate;       // For the length of a turn.
  uintptr_t last_served;     // The address of the last turn's isolate.
  gt_serving* serving;       // The innermost probe that it is in, or NULL.
  bool builds_warm_isolate;  // The isolate's on_built() is yet to be called.
} gt_runner;

// NULL for NULL.
static inline gt_runner* gt_runner_of(gt_carrier* carrier) {
  return (gt_runner*)carrier;
}

// This thread's, or NULL.
static inline gt_runner* gt_runner_current(void) {
  return gt_runner_of(gt_carrier_current());
}

// As GT_EACH_AWAKE_CARRIER.
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define GT_EACH_AWAKE_RUNNER(runner)                                       \
  for (gt_runner* runner = gt_runner_of(gt_carrier_awake_from(0)); runner; \
       (runner) =                                                          \
           gt_runner_of(gt_carrier_awake_from((runner)->carrier.index + 1)))
// NOLINTEND(bugprone-macro-parentheses)

// ---- On its own thread, during a task.

typedef struct {
  uint64_t began;
  uint64_t excused;
  uint64_t loading_since;
  uint64_t excusable;
} gt_meter_pause;

// Between these two the task's meter stands still. Pauses may nest.
gt_meter_pause gt_runner_pause_meter(gt_runner* self);
void gt_runner_resume_meter(gt_runner* self, gt_meter_pause pause);

// ---- Under the runner's lock, during a task.

// Its CPU clock, as gt_metered_cpu() gives it.
uint64_t gt_runner_read_meter(const gt_runner* runner);
// All that the task's guest has used, this task included.
uint64_t gt_runner_read_guest_cpu(const gt_runner* runner);
void gt_runner_interrupt(gt_runner* runner);
// While an async module may start, it leaves the termination to an interrupt.
void gt_runner_terminate(gt_runner* runner);

#endif  // GT_CORE_GUEST_RUNNER_H_
