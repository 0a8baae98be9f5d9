// Decides which carrier runs which isolate. It knows one only as a runnable.
//
// A *slot* is the right to run guest code; a *turn* is a carrier's stay in one
// isolate. Work waits in three lanes:
//
//   quick      isolates whose turns have been short; a lock-free ring
//   heavy      isolates to make or dispose of, or whose last turn was long
//   preempted  carriers asleep in the middle of a task
//
// Quick work goes first. The other two take turns, and get a protected slice
// whenever quick work has kept them out for a while, so nothing starves.
// Within each of those two, see line.h.
//
// Waking: a submitter publishes its work, then wakes a carrier only if a slot
// is free and nobody is searching. A searcher stops being one, then looks at
// the lanes again. All of that is sequentially consistent, so one of the two
// sees the other.
//
// Rejected: a queue for each slot with stealing (submitters are mostly hosts,
// which have no slot), and switching stacks (V8 scans the thread's own).
#ifndef GT_CORE_SCHED_SCHEDULER_H_
#define GT_CORE_SCHED_SCHEDULER_H_

#include "core/message/handoff.h"
#include "core/sched/carrier.h"

// How many carriers may work beyond the slots, once spares are bounded.
#ifndef GT_SPARE_CARRIERS
#define GT_SPARE_CARRIERS 128
#endif

// A turn that uses more than this is long.
#define GT_QUICK_TURN GT_MS

typedef struct {
  unsigned slots;
  unsigned busy_slots;
  unsigned carriers;
  unsigned preempted;
  unsigned blocked;
  unsigned waiting;   // Runnables that have no carrier yet.
  bool starved;       // Isolates wait, and no carrier can be had for them.
  uint64_t progress;  // Changes whenever a waiting runnable gets a carrier.
} gt_scheduler_stats;

bool gt_scheduler_init(unsigned slots, const gt_carrier_methods* methods);
void gt_scheduler_read(gt_scheduler_stats* stats);
// At first every isolate may have a carrier, as far as the system allows.
void gt_scheduler_bound_spares(bool bounded);
// Raises that bound.
void gt_scheduler_set_extra_carriers(unsigned count);
// Uses no more than `count` of its slots. A carrier that has one too many gives
// it up at its next interrupt, or after its turn.
void gt_scheduler_limit_slots(unsigned count);

// Takes a reference, which it passes to the `run` method. It never calls into
// the engine.
void gt_scheduler_submit(gt_runnable* runnable, bool heavy);
// After a submit, holding no lock: has a long task give way now, and not on the
// watchdog's next round.
void gt_scheduler_nudge(void);
// If the pool is starved, takes a reference as above and runs it on the carrier
// kept for that. False if it did not.
bool gt_scheduler_hurry(gt_runnable* runnable);
bool gt_scheduler_has_waiting_work(void);
bool gt_scheduler_is_busy(void);
unsigned gt_scheduler_free_slots(void);

// ---- For a carrier's own thread.

void gt_scheduler_work(gt_carrier* self);
// Spins without leaving the turn. True, and the carrier should stay, if its
// `called` is set or the handoff fills before any other work comes.
bool gt_scheduler_spin_in_turn(gt_carrier* self, gt_handoff* handoff);
// In an interrupt: sleeps, its stack intact, if others should run first.
void gt_scheduler_yield(gt_carrier* self);
// Gives up the slot until `done`, which must not lock, is true after a
// gt_scheduler_wake(). False at once if no carrier could take its place.
bool gt_scheduler_block(gt_carrier* self, bool (*done)(void*), void* argument);
// Between tasks: gives up the slot until gt_scheduler_end_rest().
void gt_scheduler_rest(gt_carrier* self);

// ---- For other threads.

// Only while the carrier rests, or is about to, or has just done so.
void gt_scheduler_end_rest(gt_carrier* carrier);
// Wakes a sleeping carrier without a slot, so that it can see a stop.
void gt_scheduler_wake(gt_carrier* carrier);
// Whether the carrier should be asked to yield.
bool gt_scheduler_slice_expired(gt_carrier* carrier, uint64_t now);
// Takes the slot of a carrier that does not answer.
void gt_scheduler_evict(gt_carrier* carrier);
// Takes its slot and its place under the cap, for good.
void gt_scheduler_write_off(gt_carrier* carrier);
// Tries again where a thread could not be started.
void gt_scheduler_fill_slots(void);

#endif  // GT_CORE_SCHED_SCHEDULER_H_
