#include "core/runtime.h"

#include "core/guest/base_image.h"
#include "core/guest/registry.h"
#include "core/guest/turn.h"
#include "core/guest/warm_isolates.h"
#include "core/host/rest.h"
#include "core/memory/total_memory.h"
#include "core/message/cycles.h"
#include "core/monitor/abandon.h"
#include "core/monitor/stall.h"
#include "core/monitor/watchdog.h"
#include "core/os/region.h"
#include "core/process/helper_pool.h"
#include "core/process/spill.h"
#include "core/process/template_copies.h"
#include "core/sched/alarm.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"
#include "core/sources.h"
#include "core/util/lock.h"
#include "core/util/table.h"

static uv_once_t lock_once = UV_ONCE_INIT;
static bool has_lock;
static gt_lock lock;  // Held through a drain, so that no host joins then.
static enum { NOT_STARTED, STARTED, FAILED } state;

static void make_lock(void) {
  has_lock = gt_lock_init(&lock, GT_RANK_RUNTIME);
}

static void wake_watchdog(void) {
  gt_watchdog_wake_by(0);
}

static bool start(unsigned slots, unsigned cpus) {
  uint64_t seed;
  if (uv_random(NULL, NULL, &seed, sizeof seed, 0, NULL) != 0)
    seed = uv_hrtime();
  gt_table_seed(seed);
  gt_spin_configure(cpus);
  gt_abandon_init();
  return gt_watchdog_sleep_init() && gt_alarms_init() &&
         gt_total_memory_init(wake_watchdog) && gt_registry_init() &&
         gt_scheduler_init(slots, &gt_turn_methods) && gt_stall_init() &&
         gt_warm_isolates_init(slots) && gt_helper_pools_init() &&
         gt_spill_init(gt_spill_bounds_for(gt_total_memory_of_machine())) &&
         gt_sources_init() && gt_base_image_init() && gt_cycles_init() &&
         gt_template_copies_init() && gt_region_init() && gt_watchdog_start();
}

bool gt_runtime_start(unsigned slots, unsigned cpus) {
  uv_once(&lock_once, make_lock);
  if (!has_lock)
    return false;
  gt_lock_take(&lock);
  if (state == NOT_STARTED)
    state = start(slots, cpus) ? STARTED : FAILED;
  bool started = state == STARTED;
  gt_lock_release(&lock);
  return started;
}

void gt_runtime_add_host(void) {
  gt_lock_take(&lock);
  gt_rest_count_hosts(1);
  gt_lock_release(&lock);
}

bool gt_runtime_remove_host(bool process_exits) {
  bool is_clean = true;
  gt_lock_take(&lock);
  if (gt_rest_count_hosts(-1) == 0 || process_exits) {
    gt_warm_isolates_empty_all();
    is_clean = gt_registry_drain(process_exits);
    gt_base_image_stop();
  }
  gt_lock_release(&lock);
  return is_clean;
}

bool gt_runtime_prepare_exit(void) {
  gt_runtime_add_host();
  return gt_runtime_remove_host(true);
}
