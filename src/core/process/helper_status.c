#include "core/process/helper_status.h"

#include <string.h>

#include "core/guest/registry.h"
#include "core/guest/runner.h"
#include "core/host/rest.h"
#include "core/monitor/watchdog.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"

static const uint64_t kInterval = 4 * GT_MS;

static struct {
  gt_stream* stream;
  _Atomic(uint64_t) obeyed;
  _Atomic(uint64_t) spawns;
  atomic_bool is_sent_often;
  uint64_t due;  // The watchdog's.

  gt_lock
      lock;  // Held while sending, so that the last to be sent is the newest.
  gt_wire_status sent;
} self;

static uint32_t count_running(void) {
  uint32_t count = 0;
  GT_EACH_AWAKE_RUNNER (runner) {
    gt_lock_take(&runner->lock);
    count += runner->task.guest && runner->carrier.state == GT_CARRIER_ACTIVE;
    gt_lock_release(&runner->lock);
  }
  return count;
}

void gt_helper_status_send(void) {
  gt_lock_take(&self.lock);
  // These two are read first, so that the rest takes in all that they count.
  uint64_t obeyed = self.obeyed;
  uint64_t spawns = self.spawns;
  gt_registry_stats registry;
  gt_scheduler_stats pool;
  gt_registry_read(&registry, NULL);
  gt_scheduler_read(&pool);
  bool is_working = gt_watchdog_makes_rounds();
  gt_envelope envelope = {
      .op = GT_WIRE_STATUS,
      .status = {.obeyed = obeyed,
                 .disposed = gt_saturating_sub(spawns, registry.isolates),
                 .abandoned_bytes = registry.abandoned_bytes,
                 .abandoned = (uint32_t)registry.abandoned,
                 .running = count_running(),
                 .ready = pool.waiting,
                 .parked = pool.preempted + pool.blocked,
                 .is_working = is_working,
                 .is_at_rest = !is_working && gt_guests_are_at_rest()}};
  if (memcmp(&envelope.status, &self.sent, sizeof self.sent) != 0)
    gt_stream_send(self.stream, &envelope, NULL);
  self.sent = envelope.status;
  gt_lock_release(&self.lock);
}

static void after_round(uint64_t now, bool is_last) {
  if (!is_last && (!self.is_sent_often || now < self.due))
    return;
  self.due = is_last ? 0 : now + kInterval;
  gt_helper_status_send();
}

bool gt_helper_status_init(gt_stream* stream) {
  self.stream = stream;
  if (!gt_lock_init(&self.lock, GT_RANK_HELPER_STATUS))
    return false;
  gt_watchdog_observe(after_round);
  return true;
}

void gt_helper_status_send_often(void) {
  self.is_sent_often = true;
}

void gt_helper_status_count(gt_wire_op op) {
  if (op != GT_WIRE_SPAWN && op != GT_WIRE_FRAME && op != GT_WIRE_STOP)
    return;
  self.spawns += op == GT_WIRE_SPAWN;
  self.obeyed++;
  // The host waits to hear of rest, even if this message made no work.
  gt_watchdog_begin_rounds();
}
