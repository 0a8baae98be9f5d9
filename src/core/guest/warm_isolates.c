#include "core/guest/warm_isolates.h"

#include <stdlib.h>

#include "core/guest/isolate.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"
#include "core/util/lock.h"

enum { MAX_POOLS = 256 };

// A build would only take CPU from a burst of starts, and cannot keep up with
// it. So builds wait until a pool is empty, or runs low with CPU to spare, or
// no isolate has been taken for this long.
static const uint64_t kBurstGap = 5 * GT_MS;

typedef struct {
  gt_list node;
  gt_isolate_config config;
  gt_warm_pool isolates;
} pool;

// No function that is called under this lock comes back to take it.
static struct {
  gt_lock lock;
  gt_list pools;
  atomic_size_t pool_count;
  size_t max_building;
  _Atomic(uint64_t) refill_at;  // 0 unless a burst is under way.
} warm;

bool gt_warm_isolates_init(unsigned slots) {
  gt_list_init(&warm.pools);
  warm.max_building = gt_max(slots / 2, 1);
  return gt_lock_init(&warm.lock, GT_RANK_WARM_POOL);
}

static pool* find_pool(const gt_isolate_config* config) {
  GT_LIST_EACH (node, &warm.pools) {
    pool* candidate = GT_CONTAINER_OF(node, pool, node);
    const gt_isolate_config* own = &candidate->config;
    if (own->limits.total == config->limits.total &&
        own->limits.old_generation == config->limits.old_generation &&
        own->limits.young_generation == config->limits.young_generation &&
        own->group == config->group)
      return candidate;
  }
  return NULL;
}

static gt_isolate* isolate_of(gt_warm_item* item) {
  return GT_CONTAINER_OF(item, gt_isolate, in_warm_pool);
}

// Only makes the record. start_planned_builds() has the engine built.
static gt_status plan_build(gt_warm_pool* isolates, gt_warm_item** out) {
  gt_isolate* isolate;
  gt_status status = gt_isolate_new(
      &GT_CONTAINER_OF(isolates, pool, isolates)->config, &isolate);
  if (status == GT_OK)
    *out = &isolate->in_warm_pool;
  return status;
}

static void discard(gt_warm_item* item) {
  gt_isolate_leave(isolate_of(item));
}

static const gt_warm_kind kIsolates = {.make = plan_build, .discard = discard};

static void on_built(gt_isolate* isolate, bool built);

static bool builds_can_wait(void) {
  if (!warm.refill_at)
    return false;
  // Besides the builds, the guest that is starting and its host each need a
  // CPU.
  bool has_spare_cpu = gt_scheduler_free_slots() >= warm.max_building + 2;
  GT_LIST_EACH (node, &warm.pools) {
    const gt_warm_pool* each = &GT_CONTAINER_OF(node, pool, node)->isolates;
    size_t low = has_spare_cpu ? each->size / 4 : 0;
    if (!gt_list_empty(&each->requests) || each->ready_count <= low)
      return false;
  }
  return true;
}

static void start_planned_builds(void) {
  GT_LIST_EACH (node, &warm.pools) {
    GT_LIST_EACH (entry,
                  &GT_CONTAINER_OF(node, pool, node)->isolates.starting) {
      gt_isolate* isolate =
          isolate_of(GT_CONTAINER_OF(entry, gt_warm_item, node));
      if (isolate->on_built)
        continue;
      gt_lock_take(&isolate->lock);
      isolate->wants_build = true;
      isolate->on_built = on_built;
      gt_isolate_wake_and_unlock(isolate);
    }
  }
}

// Moves every pool toward its size, and frees those whose size is 0.
static void rebalance(void) {
  size_t room = warm.max_building;
  GT_LIST_EACH (node, &warm.pools) {
    room -= GT_CONTAINER_OF(node, pool, node)->isolates.starting_count;
  }
  for (gt_list *node = warm.pools.next, *next; node != &warm.pools;
       node = next) {
    next = node->next;
    pool* self = GT_CONTAINER_OF(node, pool, node);
    room -= gt_warm_pool_fill(&self->isolates, room);
    if (self->isolates.size)
      continue;
    gt_list_remove(node);
    warm.pool_count--;
    gt_resource_release(self->config.group);
    free(self);
  }
  if (!builds_can_wait())
    start_planned_builds();
}

static void on_built(gt_isolate* isolate, bool built) {
  gt_lock_take(&warm.lock);
  gt_warm_pool_note_started(&isolate->in_warm_pool,
                            built ? GT_OK : GT_NO_MEMORY);
  rebalance();
  gt_lock_release(&warm.lock);
}

static pool* add_pool(const gt_isolate_config* config) {
  pool* self = calloc(1, sizeof *self);
  if (!self)
    return NULL;
  self->config = *config;
  if (config->group)
    gt_resource_retain(config->group);
  gt_warm_pool_init(&self->isolates, &kIsolates);
  gt_list_append(&warm.pools, &self->node);
  warm.pool_count++;
  return self;
}

void gt_warm_isolates_resize(const gt_isolate_config* config,
                             size_t size,
                             gt_warm_request* request) {
  gt_lock_take(&warm.lock);
  pool* self = find_pool(config);
  if (!self && size && warm.pool_count >= MAX_POOLS) {
    request->answer(request, GT_TOO_MANY);
  } else if (!self && !(self = add_pool(config))) {
    request->answer(request, GT_NO_MEMORY);
  } else {
    gt_warm_pool_resize(&self->isolates, size, request);
    rebalance();
  }
  gt_lock_release(&warm.lock);
}

gt_status gt_warm_isolates_take(const gt_isolate_config* config,
                                gt_isolate** out) {
  *out = NULL;
  if (warm.pool_count && !config->image && !config->is_for_saving &&
      !config->is_inspected) {
    gt_lock_take(&warm.lock);
    pool* self = find_pool(config);
    if (self) {
      gt_warm_item* item = gt_warm_pool_take(&self->isolates);
      *out = item ? isolate_of(item) : NULL;
      warm.refill_at = uv_hrtime() + kBurstGap;
      gt_watchdog_begin_rounds();
      rebalance();
    }
    gt_lock_release(&warm.lock);
  }
  return *out ? GT_OK : gt_isolate_new(config, out);
}

bool gt_warm_isolates_refill(uint64_t now) {
  uint64_t due = warm.refill_at;
  if (!due || now < due)
    return due != 0;
  // The watchdog must not block, and the lock's holder may be reading /proc to
  // admit an isolate.
  if (!gt_lock_try(&warm.lock))
    return true;
  warm.refill_at = 0;
  start_planned_builds();
  gt_lock_release(&warm.lock);
  return false;
}

size_t gt_warm_isolates_count(void) {
  gt_lock_take(&warm.lock);
  size_t count = 0;
  GT_LIST_EACH (node, &warm.pools) {
    count += GT_CONTAINER_OF(node, pool, node)->isolates.ready_count;
  }
  gt_lock_release(&warm.lock);
  return count;
}

void gt_warm_isolates_empty_all(void) {
  gt_lock_take(&warm.lock);
  GT_LIST_EACH (node, &warm.pools) {
    gt_warm_pool_empty(&GT_CONTAINER_OF(node, pool, node)->isolates);
  }
  rebalance();
  gt_lock_release(&warm.lock);
}
