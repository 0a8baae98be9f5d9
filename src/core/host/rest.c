#include "core/host/rest.h"

#include "core/guest/timer.h"
#include "core/sched/scheduler.h"

static atomic_int hosts;
// A blocked thread blocks all of its hosts, so only other threads' can act.
static _Thread_local int own_hosts;
static atomic_int remote_guests;

int gt_rest_count_hosts(int change) {
  own_hosts += change;
  return atomic_fetch_add(&hosts, change) + change;
}

void gt_rest_count_remote_guests(int change) {
  remote_guests += change;
}

bool gt_is_at_rest(void) {
  gt_scheduler_stats before;
  gt_scheduler_stats after;
  gt_scheduler_read(&before);
  bool at_rest = hosts == own_hosts && !remote_guests && !gt_timers_total() &&
                 !gt_scheduler_is_busy();
  GT_EACH_AWAKE_CARRIER (carrier) {
    at_rest &= carrier->state != GT_CARRIER_ACTIVE;
  }
  gt_scheduler_read(&after);
  return at_rest && before.progress == after.progress;
}
