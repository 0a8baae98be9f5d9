#include "core/host/local_transport.h"

#include "core/guest/debugger.h"
#include "core/guest/warm_isolates.h"
#include "core/host/host.h"
#include "core/host/rest.h"
#include "core/sched/watchdog_sleep.h"

static void post(void* guest, gt_frame* frame) {
  gt_guest_post(guest, frame);
}

static void stop(void* guest, gt_stop_reason reason) {
  gt_guest_stop(guest, reason);
}

static void read_usage(void* record, gt_usage* usage) {
  gt_guest* guest = record;
  usage->cpu_time = gt_guest_cpu_time(guest);
  usage->tasks = guest->atomic.tasks;
  usage->peak_memory = gt_memory_peak(guest->isolate->memory);
  usage->memory =
      guest->atomic.stop ? 0 : gt_memory_used(guest->isolate->memory);
}

static bool is_stuck(void* record, bool is_listening) {
  gt_guest* guest = record;
  bool blocked;
  if (gt_guest_is_waiting(guest, &blocked))
    return blocked || !is_listening ||
           (gt_is_at_rest() && gt_guest_is_waiting(guest, &blocked));
  gt_isolate_hurry(guest->isolate);
  return false;
}

static void postpone_stall(void* guest, uint64_t delay) {
  ((gt_guest*)guest)->atomic.stall_due =
      gt_saturating_add(gt_running_time(), delay);
}

static void release(void* guest) {
  gt_guest_release(guest);
}

static const gt_transport kLocalTransport = {
    post, stop, read_usage, is_stuck, postpone_stall, release};

gt_status gt_local_transport_connect(gt_link* link,
                                     gt_isolate* shared,
                                     const gt_isolate_config* config,
                                     gt_cpu_limits cpu_limits) {
  gt_isolate_config own = *config;
  own.shared = shared != NULL;
  own.is_inspected = link->origin.inspect != GT_INSPECT_OFF;
  GT_ASSERT(!shared || !own.is_inspected);
  gt_prelude* prelude;
  gt_status status = gt_prelude_new(link->origin, &own, &prelude);
  gt_isolate* isolate = shared;
  if (status == GT_OK)
    status = shared ? gt_isolate_join(shared)
                    : gt_warm_isolates_take(&own, &isolate);
  if (status != GT_OK) {
    gt_prelude_withdraw(prelude);
    return status;
  }
  // Ready before the guest exists, since anybody may stop it from then on.
  gt_host_add_link(link);
  link->guest =
      gt_guest_new(isolate, &gt_link_retain(link)->outlet, cpu_limits);
  if (link->guest) {
    link->transport = &kLocalTransport;
    if (link->origin.inspect == GT_INSPECT_WAIT)
      gt_debugger_begin_wait(link->guest);
    gt_prelude_begin(link->guest, prelude);
    return GT_OK;
  }
  gt_prelude_withdraw(prelude);
  gt_host_remove_link(link);
  gt_link_release(link);
  gt_isolate_leave(isolate);
  return GT_NO_MEMORY;
}
