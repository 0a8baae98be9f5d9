#include "core/guest/warm_isolates.h"

#include <stdlib.h>

#include "core/host/link.h"
#include "core/monitor/watchdog.h"
#include "core/sched/scheduler.h"
#include "core/util/lock.h"

enum { MAX_POOLS = 256 };

// Building is slower than a burst of starts, and would only take its CPU. So
// builds wait until a pool is empty, or runs low with CPU to spare, or all have
// been left alone for this long.
static const uint64_t kBurstGap = 5 * GT_MS;

typedef struct {
  gt_list node;
  gt_link* link;
  gt_frame* answer;
} request;

typedef struct {
  gt_list node;
  gt_isolate_config config;
  size_t size;
  size_t ready_count;
  size_t building_count;
  gt_list ready;
  gt_list building;
  gt_list requests;
} pool;

// No function that is called under this lock comes back to take it.
static struct {
  gt_lock lock;
  gt_list pools;
  atomic_size_t pool_count;
  size_t ready_count;
  size_t building_count;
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

static gt_isolate* shift_ready(pool* self) {
  gt_list* node = gt_list_shift(&self->ready);
  if (!node)
    return NULL;
  self->ready_count--;
  warm.ready_count--;
  return GT_CONTAINER_OF(node, gt_isolate, in_warm_pool);
}

static void answer_requests(pool* self, gt_status status) {
  for (gt_list* node; (node = gt_list_shift(&self->requests));) {
    request* waiting = GT_CONTAINER_OF(node, request, node);
    waiting->answer->header.detail = status;
    gt_link_post_to_host(waiting->link, waiting->answer);
    gt_link_release(waiting->link);
    free(waiting);
  }
}

static void on_built(gt_isolate* isolate, bool built);

static gt_status plan_build(pool* self) {
  gt_isolate* isolate;
  gt_status status = gt_isolate_new(&self->config, &isolate);
  if (status != GT_OK)
    return status;
  gt_list_append(&self->building, &isolate->in_warm_pool);
  self->building_count++;
  warm.building_count++;
  return GT_OK;
}

static bool builds_can_wait(void) {
  if (!warm.refill_at)
    return false;
  // Besides the builds, the start at hand and its host each need one.
  bool has_spare_cpu = gt_scheduler_free_slots() >= warm.max_building + 2;
  GT_LIST_EACH (node, &warm.pools) {
    const pool* each = GT_CONTAINER_OF(node, pool, node);
    size_t low = has_spare_cpu ? each->size / 4 : 0;
    if (!gt_list_empty(&each->requests) || each->ready_count <= low)
      return false;
  }
  return true;
}

static void start_planned_builds(void) {
  GT_LIST_EACH (node, &warm.pools) {
    GT_LIST_EACH (entry, &GT_CONTAINER_OF(node, pool, node)->building) {
      gt_isolate* isolate = GT_CONTAINER_OF(entry, gt_isolate, in_warm_pool);
      if (isolate->on_built)
        continue;
      gt_lock_take(&isolate->lock);
      isolate->wants_build = true;
      isolate->on_built = on_built;
      gt_isolate_wake_and_unlock(isolate);
    }
  }
}

// Moves every pool toward its size, and frees those that are done with.
static void rebalance(void) {
  for (gt_list *node = warm.pools.next, *next; node != &warm.pools;
       node = next) {
    next = node->next;
    pool* self = GT_CONTAINER_OF(node, pool, node);
    while (self->ready_count > self->size)
      gt_isolate_leave(shift_ready(self));
    gt_status status = GT_OK;
    while (status == GT_OK && warm.building_count < warm.max_building &&
           self->ready_count + self->building_count < self->size)
      status = plan_build(self);
    if (status != GT_OK || self->ready_count == self->size)
      answer_requests(self, status);
    if (self->size || self->building_count)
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
  // Emptying all the pools disowns what is being built.
  if (!gt_list_empty(&isolate->in_warm_pool)) {
    pool* self = find_pool(&isolate->config);
    gt_list_remove(&isolate->in_warm_pool);
    self->building_count--;
    warm.building_count--;
    if (built) {
      gt_list_append(&self->ready, &isolate->in_warm_pool);
      self->ready_count++;
      warm.ready_count++;
    } else {
      gt_isolate_leave(isolate);
      answer_requests(self, GT_NO_MEMORY);
      self->size = self->ready_count;
    }
    rebalance();
  }
  gt_lock_release(&warm.lock);
}

static pool* add_pool(const gt_isolate_config* config) {
  pool* self = calloc(1, sizeof *self);
  if (!self)
    return NULL;
  self->config = *config;
  if (config->group)
    gt_resource_retain(config->group);
  gt_list_init(&self->ready);
  gt_list_init(&self->building);
  gt_list_init(&self->requests);
  gt_list_append(&warm.pools, &self->node);
  warm.pool_count++;
  return self;
}

gt_status gt_warm_isolates_resize(const gt_isolate_config* config,
                                  size_t size,
                                  gt_link* requester,
                                  uint64_t id) {
  request* waiting = malloc(sizeof *waiting);
  gt_frame* answer = gt_frame_new(GT_FRAME_POOL_READY, id);
  gt_lock_take(&warm.lock);
  pool* self = find_pool(config);
  gt_status status = GT_NO_MEMORY;
  if (!self && size && warm.pool_count >= MAX_POOLS) {
    status = GT_TOO_MANY;
  } else if (waiting && answer && (self || (self = add_pool(config)))) {
    waiting->link = gt_link_retain(requester);
    waiting->answer = answer;
    gt_list_append(&self->requests, &waiting->node);
    self->size = size;
    rebalance();
    status = GT_OK;
  }
  gt_lock_release(&warm.lock);
  if (status != GT_OK) {
    free(waiting);
    gt_frame_free(answer);
  }
  return status;
}

gt_status gt_warm_isolates_take(const gt_isolate_config* config,
                                gt_isolate** out) {
  *out = NULL;
  if (warm.pool_count) {
    gt_lock_take(&warm.lock);
    pool* self = find_pool(config);
    if (self) {
      *out = shift_ready(self);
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
  // The watchdog waits for nobody who may be reading /proc.
  if (!gt_lock_try(&warm.lock))
    return true;
  warm.refill_at = 0;
  start_planned_builds();
  gt_lock_release(&warm.lock);
  return false;
}

size_t gt_warm_isolates_count(void) {
  gt_lock_take(&warm.lock);
  size_t count = warm.ready_count;
  gt_lock_release(&warm.lock);
  return count;
}

void gt_warm_isolates_empty_all(void) {
  gt_lock_take(&warm.lock);
  GT_LIST_EACH (node, &warm.pools) {
    pool* self = GT_CONTAINER_OF(node, pool, node);
    self->size = 0;
    self->building_count = 0;
    for (gt_list* entry; (entry = gt_list_shift(&self->building));)
      gt_isolate_leave(GT_CONTAINER_OF(entry, gt_isolate, in_warm_pool));
  }
  warm.building_count = 0;
  rebalance();
  gt_lock_release(&warm.lock);
}
