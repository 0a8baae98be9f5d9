#include "core/host/rest.h"

#include "core/guest/timer.h"
#include "core/sched/scheduler.h"

static atomic_int hosts;
// A blocked thread blocks all of its hosts, so only other threads' can act.
static _Thread_local int own_hosts;
static _Atomic(uint64_t) helpers_woken;
static _Atomic(uint64_t) helpers_rested;

int gt_rest_count_hosts(int change) {
  own_hosts += change;
  return atomic_fetch_add(&hosts, change) + change;
}

void gt_rest_note_helper_woken(void) {
  helpers_woken++;
}

void gt_rest_note_helper_rests(void) {
  helpers_rested++;
}

// The two counts of helpers are read at either end, so they are equal only if
// no helper worked at any time between.
bool gt_guests_are_at_rest(void) {
  gt_scheduler_stats before;
  gt_scheduler_stats after;
  uint64_t rested = helpers_rested;
  gt_scheduler_read(&before);
  bool at_rest = !gt_timers_total() && !gt_scheduler_is_busy();
  GT_EACH_AWAKE_CARRIER (carrier) {
    at_rest &= carrier->state != GT_CARRIER_ACTIVE;
  }
  gt_scheduler_read(&after);
  return at_rest && before.progress == after.progress &&
         helpers_woken == rested;
}

bool gt_is_at_rest(void) {
  return hosts == own_hosts && gt_guests_are_at_rest();
}
