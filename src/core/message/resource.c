#include "core/message/resource.h"

#include "core/util/lock.h"

// A port may hold a frame that holds a port, to any depth that a guest likes,
// so destruction is a loop over this list and never a recursion.
static _Thread_local gt_resource* doomed;
static _Thread_local bool destroying;

void gt_resource_init(gt_resource* resource,
                      gt_resource_type type,
                      void (*destroy)(gt_resource*)) {
  atomic_init(&resource->refs, 1);
  resource->type = type;
  resource->is_marked = false;
  resource->bytes = (gt_bytes){0};
  resource->destroy = destroy;
  resource->next_doomed = NULL;
  resource->empty = NULL;
  gt_list_init(&resource->carrying);
  gt_list_init(&resource->in_holders);
}

gt_resource* gt_resource_retain(gt_resource* resource) {
  resource->refs++;
  return resource;
}

bool gt_resource_try_retain(gt_resource* resource) {
  size_t refs = resource->refs;
  while (refs != 0) {
    if (atomic_compare_exchange_weak(&resource->refs, &refs, refs + 1))
      return true;
  }
  return false;
}

void gt_resource_release(gt_resource* resource) {
  GT_ASSERT(!resource || resource->type < GT_RESOURCE_PORT ||
            gt_holds_no_inner_lock());
  if (!resource || --resource->refs != 0)
    return;
  resource->next_doomed = doomed;
  doomed = resource;
  if (destroying)
    return;
  destroying = true;
  while (doomed) {
    gt_resource* next = doomed;
    doomed = next->next_doomed;
    next->destroy(next);
  }
  destroying = false;
}
