#include "core/process/helper_pool.h"

#include <stdlib.h>
#include <string.h>

#include "core/host/host.h"
#include "core/process/remote_transport.h"
#include "core/process/spill.h"

struct gt_helper_pool {
  gt_host* host;
  gt_helper_command* command;
  // Under `lock`.
  gt_warm_pool warm;
  char failure[GT_FAILURE_SIZE];
};

struct gt_shared_helper {
  size_t memory_limit;
  gt_helper* helper;  // With a use and a reference; or NULL.
};

// One for all pools, since a helper may report its start after its pool has
// been freed.
static gt_lock lock;

bool gt_helper_pools_init(void) {
  return gt_lock_init(&lock, GT_RANK_WARM_POOL);
}

// Gives up a use and a reference.
static void let_go(gt_helper* helper) {
  if (!helper)
    return;
  gt_helper_leave(helper);
  gt_helper_release(helper);
}

// ---- Warm helpers.

static gt_helper* helper_of(gt_warm_item* item) {
  return GT_CONTAINER_OF(item, gt_helper, in_warm_pool);
}

static void on_started(gt_helper* helper, bool is_up) {
  gt_lock_take(&lock);
  gt_warm_pool* warm = helper->in_warm_pool.pool;
  if (warm && !is_up)
    memcpy(GT_CONTAINER_OF(warm, gt_helper_pool, warm)->failure,
           helper->failure, GT_FAILURE_SIZE);
  gt_warm_pool_note_started(&helper->in_warm_pool, is_up ? GT_OK : GT_CAPACITY);
  if (warm)
    gt_warm_pool_fill(warm, SIZE_MAX);
  gt_lock_release(&lock);
}

static gt_status start_warm(gt_warm_pool* warm, gt_warm_item** out) {
  gt_helper* helper;
  gt_status status =
      gt_helper_start(GT_CONTAINER_OF(warm, gt_helper_pool, warm)->command,
                      on_started, &helper);
  if (status == GT_OK)
    *out = &helper->in_warm_pool;
  return status;
}

static void discard(gt_warm_item* item) {
  let_go(helper_of(item));
}

// What is sent to a helper that is starting waits in its socket.
static const gt_warm_kind kHelpers = {.make = start_warm,
                                      .discard = discard,
                                      .is_usable_early = true};

gt_helper_pool* gt_helper_pool_new(gt_host* host,
                                   const char* node,
                                   const char* script,
                                   const char* argument) {
  gt_helper_pool* pool = calloc(1, sizeof *pool);
  if (!pool ||
      !(pool->command = gt_helper_command_new(node, script, argument))) {
    free(pool);
    return NULL;
  }
  pool->host = gt_host_retain(host);
  gt_warm_pool_init(&pool->warm, &kHelpers);
  return pool;
}

void gt_helper_pool_free(gt_helper_pool* pool) {
  gt_lock_take(&lock);
  gt_warm_pool_empty(&pool->warm);
  gt_lock_release(&lock);
  gt_spill_forget(pool);
  gt_host_release(pool->host);
  free(pool->command);
  free(pool);
}

void gt_helper_pool_resize(gt_helper_pool* pool,
                           size_t size,
                           gt_warm_request* request) {
  gt_lock_take(&lock);
  pool->failure[0] = '\0';
  gt_warm_pool_resize(&pool->warm, size, request);
  gt_warm_pool_fill(&pool->warm, SIZE_MAX);
  gt_lock_release(&lock);
}

void gt_helper_pool_read_failure(gt_helper_pool* pool,
                                 char failure[GT_FAILURE_SIZE]) {
  gt_lock_take(&lock);
  memcpy(failure, pool->failure, GT_FAILURE_SIZE);
  gt_lock_release(&lock);
}

// ---- Choosing a helper.

// A helper that has had no guest, with a use and a reference. It comes before
// the refill, which might use up the last descriptors.
static gt_status take_unused(gt_helper_pool* pool,
                             bool may_be_warm,
                             gt_helper** out) {
  gt_lock_take(&lock);
  gt_warm_item* item = may_be_warm ? gt_warm_pool_take(&pool->warm) : NULL;
  gt_status status = GT_OK;
  if (item)
    *out = helper_of(item);
  else
    status = gt_helper_start(pool->command, NULL, out);
  gt_warm_pool_fill(&pool->warm, SIZE_MAX);
  gt_lock_release(&lock);
  return status;
}

// GT_CLOSED if the helper has ended. A link serves for one attempt only.
static gt_status spawn_in(gt_helper_pool* pool,
                          gt_helper* helper,
                          const gt_remote_guest_config* config,
                          gt_link** out) {
  gt_link* link = gt_link_new(pool->host, config->link_id, config->max_queued);
  if (!link)
    return GT_NO_MEMORY;
  gt_link_set_origin(link, config->origin);
  gt_status status =
      gt_remote_transport_connect(link, helper, config->memory, config->cpu);
  if (status == GT_OK)
    *out = link;
  else
    gt_link_release(link);
  return status;
}

static gt_status spawn_in_shared(gt_helper_pool* pool,
                                 gt_shared_helper* shared,
                                 const gt_remote_guest_config* config,
                                 gt_link** out) {
  gt_status status =
      shared->helper ? spawn_in(pool, shared->helper, config, out) : GT_CLOSED;
  // If a warm helper has died while it waited then so may the rest have, and
  // the second try is with a new one.
  for (int tries = 0; status == GT_CLOSED && tries < 2; tries++) {
    gt_helper* helper;
    status = take_unused(pool, tries == 0, &helper);
    if (status != GT_OK)
      return status;
    helper->memory_limit = shared->memory_limit;
    let_go(shared->helper);
    shared->helper = helper;
    status = spawn_in(pool, helper, config, out);
  }
  return status == GT_CLOSED ? GT_CAPACITY : status;
}

gt_status gt_helper_pool_spawn(gt_helper_pool* pool,
                               gt_shared_helper* shared,
                               const gt_remote_guest_config* config,
                               gt_link** out) {
  if (shared)
    return spawn_in_shared(pool, shared, config, out);
  // A group of one, after which the guest is the helper's only user.
  gt_shared_helper own = {.memory_limit = config->memory.total};
  gt_status status = spawn_in_shared(pool, &own, config, out);
  let_go(own.helper);
  return status;
}

gt_status gt_helper_pool_spill(gt_helper_pool* pool,
                               const gt_remote_guest_config* config,
                               gt_link** out) {
  uint64_t size = config->memory.total ? gt_saturating_add(config->memory.total,
                                                           config->max_queued)
                                       : GT_NEVER;
  gt_status status = GT_CLOSED;
  // A helper may die between the choice and the spawn.
  for (int tries = 0; status == GT_CLOSED && tries < 2; tries++) {
    gt_helper* helper;
    status = gt_spill_choose(pool, pool->command, size, &helper);
    if (status != GT_OK)
      return status;
    status = spawn_in(pool, helper, config, out);
    gt_spill_settle(helper);
  }
  return status == GT_CLOSED ? GT_CAPACITY : status;
}

gt_shared_helper* gt_shared_helper_new(size_t memory_limit) {
  gt_shared_helper* shared = calloc(1, sizeof *shared);
  if (shared)
    shared->memory_limit = memory_limit;
  return shared;
}

void gt_shared_helper_free(gt_shared_helper* shared) {
  let_go(shared->helper);
  free(shared);
}
