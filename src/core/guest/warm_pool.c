#include "core/guest/warm_pool.h"

void gt_warm_pool_init(gt_warm_pool* pool, const gt_warm_kind* kind) {
  *pool = (gt_warm_pool){.kind = kind};
  gt_list_init(&pool->ready);
  gt_list_init(&pool->starting);
  gt_list_init(&pool->taken_early);
  gt_list_init(&pool->requests);
}

static size_t item_count(const gt_warm_pool* pool) {
  return pool->ready_count + pool->starting_count;
}

static gt_warm_item* item_at(gt_list* node) {
  return GT_CONTAINER_OF(node, gt_warm_item, node);
}

static gt_warm_item* forget(gt_warm_item* item) {
  gt_list_remove(&item->node);
  item->pool = NULL;
  return item;
}

static bool is_met(const gt_warm_pool* pool, const gt_warm_request* request) {
  if (pool->ready_count == pool->size)
    return true;
  if (!pool->kind->is_usable_early)
    return false;
  const gt_list* oldest =
      gt_list_empty(&pool->taken_early) ? &pool->starting : &pool->taken_early;
  return gt_list_empty(oldest) ||
         item_at(oldest->next)->serial > request->last_serial;
}

// A failure goes to every request, and GT_OK to those that are met.
static void answer_requests(gt_warm_pool* pool, gt_status status) {
  while (!gt_list_empty(&pool->requests)) {
    gt_warm_request* request =
        GT_CONTAINER_OF(pool->requests.next, gt_warm_request, node);
    if (status == GT_OK && !is_met(pool, request))
      return;
    gt_list_shift(&pool->requests);
    request->answer(request, status);
  }
}

// The items that are furthest from being ready go first.
static void set_size(gt_warm_pool* pool, size_t size) {
  pool->size = pool->target = size;
  for (; item_count(pool) > size && pool->starting_count;
       pool->starting_count--)
    pool->kind->discard(forget(item_at(pool->starting.prev)));
  for (; pool->ready_count > size; pool->ready_count--)
    pool->kind->discard(forget(item_at(pool->ready.prev)));
}

void gt_warm_pool_empty(gt_warm_pool* pool) {
  set_size(pool, 0);
  while (!gt_list_empty(&pool->taken_early))
    forget(item_at(pool->taken_early.next));
  answer_requests(pool, GT_OK);
}

size_t gt_warm_pool_fill(gt_warm_pool* pool, size_t limit) {
  gt_status status = GT_OK;
  size_t made = 0;
  for (; made < limit && item_count(pool) < pool->target; made++) {
    gt_warm_item* item;
    status = pool->kind->make(pool, &item);
    if (status != GT_OK)
      break;
    item->pool = pool;
    item->serial = ++pool->last_serial;
    gt_list_append(&pool->starting, &item->node);
    pool->starting_count++;
  }
  answer_requests(pool, status);
  return made;
}

void gt_warm_pool_resize(gt_warm_pool* pool,
                         size_t size,
                         gt_warm_request* request) {
  set_size(pool, size);
  request->last_serial = pool->last_serial + (size - item_count(pool));
  gt_list_append(&pool->requests, &request->node);
}

gt_warm_item* gt_warm_pool_take(gt_warm_pool* pool) {
  pool->target = gt_min(pool->target + 1, pool->size);
  if (pool->ready_count) {
    pool->ready_count--;
    return forget(item_at(pool->ready.next));
  }
  if (!pool->starting_count || !pool->kind->is_usable_early)
    return NULL;
  gt_warm_item* item = item_at(gt_list_shift(&pool->starting));
  pool->starting_count--;
  item->is_taken = true;
  gt_list_append(&pool->taken_early, &item->node);
  return item;
}

void gt_warm_pool_note_started(gt_warm_item* item, gt_status status) {
  gt_warm_pool* pool = item->pool;
  if (!pool)
    return;
  if (item->is_taken) {
    forget(item);  // Its user hears of a failure.
    return;
  }
  pool->starting_count--;
  if (status == GT_OK) {
    gt_list_remove(&item->node);
    gt_list_append(&pool->ready, &item->node);
    pool->ready_count++;
    return;
  }
  pool->kind->discard(forget(item));
  pool->target = item_count(pool);
  answer_requests(pool, status);
}
