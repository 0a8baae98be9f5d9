#include "core/monitor/task_check.h"

#include "core/guest/probe.h"
#include "core/monitor/abandon.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"

// A task that is younger than this is checked when it ends.
static const uint64_t kYoungTask = 200 * GT_US;
// CPU time that a carrier may go on using after an interrupt was asked for,
// before it loses its slot.
static const uint64_t kAnswerTime = 10 * GT_MS;
// CPU time left to an interrupt, to see where a stopped guest was before it is
// terminated.
static const uint64_t kLocatingTime = 200 * GT_US;
// A metered call that runs for this long with no interrupt is in a built-in.
static const uint64_t kLongestUncharged = 2 * GT_MS;
static const uint64_t kFootprintInterval = 4 * GT_MS;

typedef struct {
  gt_stop_reason stop;
  bool abandon;
  bool evict;
  bool measures;
  bool announce;
} verdict;

static _Atomic(gt_footprint_request) request_footprint;

void gt_check_footprints_through(gt_footprint_request request) {
  request_footprint = request;
}

// False if no reading was due.
static bool measure_growth(gt_runner* runner, uint64_t now) {
  gt_task_view* task = &runner->task;
  gt_os_footprint reading;
  if (now < gt_max(task->footprint_due, task->started_at + kFootprintInterval))
    return false;
  task->footprint_due = now + kFootprintInterval;
  if (!request_footprint &&
      gt_os_read_footprint(&runner->carrier.thread, &reading))
    task->growth = gt_growth_note(&task->growth_meter, &reading);
  return true;
}

void gt_check_take_footprint(int64_t thread,
                             uint64_t generation,
                             const gt_os_footprint* footprint) {
  GT_EACH_AWAKE_RUNNER (runner) {
    gt_lock_take(&runner->lock);
    if (runner->task.isolate && runner->task.generation == generation &&
        !runner->task.is_in_quiet_probe && runner->carrier.thread.id == thread)
      runner->task.growth =
          gt_growth_note(&runner->task.growth_meter, footprint);
    gt_lock_release(&runner->lock);
  }
}

static bool ignores_its_turn(gt_runner* runner, uint64_t cpu) {
  uint64_t interrupt_sent_cpu = runner->carrier.interrupt_sent_cpu;
  return runner->carrier.has_slot && interrupt_sent_cpu &&
         gt_saturating_sub(cpu, interrupt_sent_cpu) > kAnswerTime;
}

// The engine's own work may take seconds, and always ends. No more of a stopped
// guest's code will run, so its exit need not wait for that.
static verdict judge_quiet_probe(gt_runner* runner,
                                 uint64_t now,
                                 uint64_t cpu) {
  gt_task_view* task = &runner->task;
  bool expired = gt_scheduler_slice_expired(&runner->carrier, now);
  if (expired)
    gt_runner_interrupt(runner);
  verdict result = {.evict = expired && ignores_its_turn(runner, cpu),
                    .announce = task->guest && task->guest->atomic.stop};
  measure_growth(runner, now);
  gt_probe_pressure pressure =
      gt_probe_judge_memory(task->growth, task->growth_meter.last.resident,
                            gt_total_memory_of_machine());
  if (pressure != GT_PROBE_FITS)
    runner->probe_must_end = true;
  if (pressure == GT_PROBE_ENDANGERS_PROCESS)
    result = (verdict){.stop = GT_STOP_TOTAL_MEMORY, .abandon = true};
  if (result.abandon)
    task->stopping_since = gt_running_time();
  return result;
}

// Under the runner's lock.
static verdict judge(gt_runner* runner,
                     uint64_t now,
                     uint64_t running,
                     uint64_t cpu,
                     uint64_t grace_period) {
  GT_ASSERT(gt_holds(&runner->lock));
  gt_task_view* task = &runner->task;
  gt_guest* guest = task->guest;
  if (task->is_in_quiet_probe)
    return judge_quiet_probe(runner, now, cpu);
  uint64_t metered = gt_metered_cpu(task, cpu);
  verdict result = {0};

  size_t limit = task->isolate->memory->limit;
  uint64_t own_ceiling = limit ? gt_memory_resident_ceiling(limit) : GT_NEVER;
  uint64_t ceiling = gt_min(own_ceiling, gt_total_memory_task_ceiling());
  result.measures = measure_growth(runner, now);
  if (task->growth > ceiling) {
    result.stop =
        ceiling == own_ceiling ? GT_STOP_OUT_OF_MEMORY : GT_STOP_TOTAL_MEMORY;
    // It has been told to stop, and still grows.
    result.abandon = task->growth > ceiling + 32 * GT_MB;
  }

  // BigInt arithmetic heeds a termination, but takes no interrupts.
  if (task->terminated && !task->terminated_at)
    task->terminated_at = running;
  if (task->terminated && running - task->terminated_at >= grace_period / 4)
    task->is_past_waiting = true;

  if (guest && guest->atomic.stop) {
    if (!task->stopping_since) {
      task->stopping_since = running;
      task->stopping_cpu = cpu;
    }
    if (task->terminated || cpu - task->stopping_cpu >= kLocatingTime)
      gt_runner_terminate(runner);
    // A task that has only been waiting for a CPU is not abandoned.
    result.abandon |=
        running - task->stopping_since >= grace_period && task->terminated &&
        cpu - task->stopping_cpu >= gt_min(grace_period / 8, 20 * GT_MS);
  } else if (guest && metered >= task->limit_cpu) {
    uint64_t task_limit = guest->cpu_limits.task;
    result.stop = task_limit && metered - task->started_cpu >= task_limit
                      ? GT_STOP_TASK_CPU_LIMIT
                      : GT_STOP_CPU_LIMIT;
  } else if (gt_saturating_sub(metered, task->overdue_cpu) > grace_period) {
    // Only the guest's end can stop this invocation.
    task->stopping_since = running;
    result.stop = GT_STOP_CPU_LIMIT;
    result.abandon = true;
  } else if (task->terminated) {
    gt_runner_terminate(runner);
  }
  if (result.abandon && !task->stopping_since)
    task->stopping_since = running;

  bool expired = gt_scheduler_slice_expired(&runner->carrier, now);
  // V8 counts some memory only when it is asked, in an interrupt.
  if (expired || task->sampled || result.measures ||
      gt_probes_are_due(task->isolate, guest))
    gt_runner_interrupt(runner);
  result.evict = expired && ignores_its_turn(runner, cpu);
  return result;
}

uint64_t gt_check_task(gt_runner* runner,
                       uint64_t now,
                       uint64_t running,
                       uint64_t grace_period) {
  GT_ASSERT(gt_watchdog_is_current());
  gt_lock_take(&runner->lock);
  gt_task_view* task = &runner->task;
  if (!task->isolate || runner->abandoned ||
      now < task->started_at + kYoungTask) {
    gt_lock_release(&runner->lock);
    return GT_NEVER;
  }
  uint64_t cpu = gt_os_thread_cpu_time(&runner->carrier.thread);
  verdict result = judge(runner, now, running, cpu, grace_period);
  uint64_t generation = task->generation;
  int64_t thread = runner->carrier.thread.id;
  uint64_t cpu_left = gt_saturating_sub(
      gt_min(task->limit_cpu, task->overdue_cpu), gt_metered_cpu(task, cpu));
  uint64_t owner = task->owner;
  uint64_t uncharged =
      gt_saturating_sub(gt_metered_cpu(task, cpu), task->charged_cpu);
  uint64_t owner_used = task->owner_used + uncharged;
  gt_isolate* isolate = gt_isolate_retain(task->isolate);
  gt_guest* guest = task->guest ? gt_guest_retain(task->guest) : NULL;
  gt_lock_release(&runner->lock);

  gt_footprint_request request = request_footprint;
  if (request && result.measures)
    request(thread, generation);
  if (guest)
    gt_isolate_account_note(isolate);
  if (guest && uncharged >= kLongestUncharged)
    gt_guest_report_call_cpu(guest, owner, owner_used);
  if (result.stop == GT_STOP_OUT_OF_MEMORY ||
      result.stop == GT_STOP_TOTAL_MEMORY)
    gt_isolate_stop_guests(isolate, result.stop);
  if (result.announce)
    gt_guest_announce_exit(guest, false);
  if (result.abandon)
    gt_abandon_task(runner, generation,
                    result.stop ? result.stop : GT_STOP_TERMINATED);
  else if (result.stop && guest)
    gt_guest_stop_softly(guest, result.stop);
  else if (result.evict)
    gt_scheduler_evict(&runner->carrier);
  if (guest)
    gt_guest_release(guest);
  gt_isolate_release(isolate);
  if (!cpu_left)
    return GT_NEVER;
  return gt_saturating_add(now, gt_max(cpu_left, 100 * GT_US));
}
