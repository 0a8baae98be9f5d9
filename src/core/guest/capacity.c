#include "core/guest/capacity.h"

#include "core/os/os.h"
#include "core/sched/carrier.h"
#include "core/sched/run_queue.h"

// Enough for an idle isolate on any supported version of V8, and its carrier.
static const uint64_t kMappingsEach = 20;
static const uint64_t kAddressSpaceEach = 850 * GT_MB;

// Any isolate may come to hold a carrier: a stack, and the guard page under it.
static const uint64_t kCarrierMappings = 2;

// Counting mappings takes milliseconds once there are many.
static const uint64_t kRecountInterval = 250 * GT_MS;

static const size_t kMaxAbandoned = 64;

static uint64_t ceiling = GT_MAX_ISOLATES / 2;
static uint64_t allowance;  // Isolates to admit before counting again.
static uint64_t counted_at;
static bool freed_since_count;

static uint64_t count_room(size_t built, size_t unbuilt) {
  // Read first: a carrier that starts meanwhile is then counted twice, and not
  // missed.
  uint64_t carriers_to_come = gt_saturating_sub(built, gt_carrier_count());
  uint64_t limit;
  uint64_t mappings = gt_saturating_sub(gt_os_spare_mappings(&limit),
                                        carriers_to_come * kCarrierMappings);
  uint64_t space = gt_saturating_sub(gt_os_spare_address_space(),
                                     carriers_to_come * GT_CARRIER_STACK_SIZE);
  // A tenth stays free for the heaps that exist, and for the host.
  uint64_t by_mappings =
      gt_saturating_sub(mappings, limit / 10) / kMappingsEach;
  uint64_t by_space = gt_saturating_sub(space / kAddressSpaceEach, 1);
  return gt_saturating_sub(gt_min(by_mappings, by_space), unbuilt);
}

static bool too_much_has_leaked(const gt_registry_stats* stats) {
  if (!stats->abandoned)
    return false;
  uint64_t memory = uv_get_total_memory();
  uint64_t constrained = uv_get_constrained_memory();
  if (constrained)
    memory = gt_min(memory, constrained);
  return stats->abandoned >= kMaxAbandoned ||
         stats->abandoned_bytes > memory / 4;
}

bool gt_capacity_admit(const gt_registry_stats* stats, size_t unbuilt) {
  if (stats->isolates >= ceiling || too_much_has_leaked(stats))
    return false;
  if (!allowance) {
    uint64_t now = uv_hrtime();
    if (!freed_since_count && now - counted_at < kRecountInterval)
      return false;
    uint64_t room = count_room(stats->isolates - unbuilt, unbuilt);
    // Heaps grow meanwhile, so only part of the room is handed out unchecked.
    allowance = gt_min((room + 3) / 4, 512);
    counted_at = allowance ? 0 : now;
    freed_since_count = false;
    if (!allowance)
      return false;
  }
  allowance--;
  return true;
}

void gt_capacity_fix_ceiling(void) {
  ceiling = gt_min(ceiling, count_room(0, 0));
}

void gt_capacity_note_freed(void) {
  freed_since_count = true;
}
