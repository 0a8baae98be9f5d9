#include "core/guest/registry.h"

#include "core/guest/capacity.h"
#include "core/guest/guest.h"
#include "core/guest/turn.h"
#include "core/util/lock.h"

// How long an exit waits with no isolate going away before it gives up.
static const uint64_t kDrainPatience = 400 * GT_MS;

static struct {
  gt_lock lock;
  uv_cond_t shrunk;
  gt_list isolates;
  gt_registry_stats stats;
  size_t unbuilt;
  bool closed;
} registry;

bool gt_registry_init(void) {
  gt_list_init(&registry.isolates);
  return gt_lock_init(&registry.lock, GT_RANK_REGISTRY) &&
         uv_cond_init(&registry.shrunk) == 0;
}

static void count_guests(gt_isolate* isolate, gt_guest_census* census) {
  gt_lock_take(&isolate->lock);
  GT_LIST_EACH (node, &isolate->guests) {
    gt_guest* guest = GT_CONTAINER_OF(node, gt_guest, locked.in_isolate);
    if (guest->atomic.stop)
      census->stopping += !guest->locked.announced;
    else if (isolate->running != guest)
      ++*(gt_list_empty(&guest->locked.in_ready) ? &census->idle
                                                 : &census->ready);
    else if (isolate->runner->carrier.state == GT_CARRIER_ACTIVE)
      census->running++;
    else
      census->parked++;
  }
  gt_lock_release(&isolate->lock);
}

void gt_registry_read(gt_registry_stats* stats, gt_guest_census* guests) {
  gt_lock_take(&registry.lock);
  *stats = registry.stats;
  if (guests) {
    *guests = (gt_guest_census){0};
    GT_LIST_EACH (node, &registry.isolates) {
      count_guests(GT_CONTAINER_OF(node, gt_isolate, in_registry), guests);
    }
  }
  gt_lock_release(&registry.lock);
}

gt_status gt_registry_add(gt_isolate* isolate) {
  gt_status status = GT_OK;
  gt_lock_take(&registry.lock);
  if (registry.closed) {
    status = GT_CLOSED;
  } else if (!gt_capacity_admit(&registry.stats, registry.unbuilt)) {
    status = GT_CAPACITY;
  } else {
    gt_list_append(&registry.isolates,
                   &gt_isolate_retain(isolate)->in_registry);
    registry.stats.isolates++;
    registry.unbuilt++;
    gt_isolate_account_open(isolate);
  }
  gt_lock_release(&registry.lock);
  return status;
}

void gt_registry_note_settled(void) {
  gt_lock_take(&registry.lock);
  registry.unbuilt--;
  gt_lock_release(&registry.lock);
}

void gt_registry_remove(gt_isolate* isolate) {
  GT_ASSERT(isolate->state == GT_ISOLATE_GONE);
  gt_account_close(&isolate->account.account);
  gt_lock_take(&registry.lock);
  gt_list_remove(&isolate->in_registry);
  registry.stats.isolates--;
  if (!isolate->built)
    registry.unbuilt--;
  gt_capacity_note_freed();
  uv_cond_broadcast(&registry.shrunk);
  gt_lock_release(&registry.lock);
  gt_isolate_release(isolate);
}

void gt_registry_count_abandoned(int count, size_t bytes) {
  gt_lock_take(&registry.lock);
  registry.stats.abandoned += (size_t)count;
  registry.stats.abandoned_bytes += (size_t)count * bytes;
  uv_cond_broadcast(&registry.shrunk);
  gt_lock_release(&registry.lock);
}

// Calls `visit` without the lock. Each isolate moves to the back of the list as
// it is visited, so that others may come and go meanwhile.
static void visit_all(void (*visit)(gt_isolate*)) {
  GT_ASSERT(gt_holds(&registry.lock));
  for (size_t left = registry.stats.isolates; left > 0; left--) {
    gt_list* node = gt_list_shift(&registry.isolates);
    if (!node)
      return;
    gt_list_append(&registry.isolates, node);
    gt_isolate* isolate =
        gt_isolate_retain(GT_CONTAINER_OF(node, gt_isolate, in_registry));
    gt_lock_release(&registry.lock);
    visit(isolate);
    gt_isolate_release(isolate);
    gt_lock_take(&registry.lock);
  }
}

static void stop_guests(gt_isolate* isolate) {
  gt_isolate_stop_guests(isolate, GT_STOP_TERMINATED);
}

bool gt_registry_drain(bool for_good) {
  gt_lock_take(&registry.lock);
  bool was_closed = registry.closed;
  registry.closed = true;
  visit_all(stop_guests);
  uint64_t deadline = 0;
  for (size_t count = SIZE_MAX;
       registry.stats.isolates > registry.stats.abandoned;) {
    visit_all(gt_turn_dispose_here);
    if (registry.stats.isolates < count)
      deadline = uv_hrtime() + kDrainPatience;
    count = registry.stats.isolates;
    if (count <= registry.stats.abandoned || uv_hrtime() > deadline)
      break;
    (void)gt_os_wait_for(&registry.shrunk, &registry.lock.mutex, 5 * GT_MS);
  }
  registry.closed = was_closed || for_good;
  bool drained = registry.stats.isolates == 0;
  gt_lock_release(&registry.lock);
  return drained;
}
