#include "core/guest/capacity.h"

#include "core/guest/base_image.h"
#include "core/memory/total_memory.h"
#include "core/os/os.h"
#include "core/sched/carrier.h"
#include "core/sched/run_queue.h"

// Enough for an idle isolate on any supported version of V8, and its carrier.
static const uint64_t kMappingsEach = 20;
static const uint64_t kMappingsEachFromImage = 12;
static const uint64_t kAddressSpaceEach = 850 * GT_MB;

// Any isolate may come to hold a carrier: a stack, and the guard page under it.
static const uint64_t kCarrierMappings = 2;

// Counting mappings takes milliseconds once there are many.
static const uint64_t kRecountInterval = 250 * GT_MS;

static uint64_t fixed_ceiling = GT_NEVER;
static uint64_t allowance;  // Isolates to admit before counting again.
static uint64_t counted_at;
static bool freed_since_count;
static const char* scarcest = "mappings";  // At the last count.
static _Atomic(const char*) last_shortage;

static uint64_t most_isolates(void) {
  return gt_min(GT_MAX_ISOLATES / 2, gt_engine_most_isolates());
}

// A tenth of the mappings stays free for the heaps that exist, and for the
// host.
static uint64_t room_in_mappings(uint64_t spare,
                                 uint64_t limit,
                                 bool has_image) {
  return gt_saturating_sub(spare, limit / 10) /
         (has_image ? kMappingsEachFromImage : kMappingsEach);
}

static uint64_t room_in_space(uint64_t spare) {
  return gt_saturating_sub(spare / kAddressSpaceEach, 1);
}

static uint64_t count_room(size_t built, size_t unbuilt) {
  // Read first: a carrier that starts meanwhile is then counted twice, and not
  // missed.
  uint64_t carriers_to_come = gt_saturating_sub(built, gt_carrier_count());
  uint64_t limit;
  uint64_t mappings = gt_saturating_sub(gt_os_spare_mappings(&limit),
                                        carriers_to_come * kCarrierMappings);
  uint64_t space = gt_saturating_sub(gt_os_spare_address_space(),
                                     carriers_to_come * GT_CARRIER_STACK_SIZE);
  uint64_t by_mappings = room_in_mappings(
      mappings, limit, gt_base_image_state() == GT_IMAGE_READY);
  uint64_t by_space = room_in_space(space);
  scarcest = by_mappings < by_space ? "mappings" : "address-space";
  return gt_saturating_sub(gt_min(by_mappings, by_space), unbuilt);
}

static bool too_much_has_leaked(const gt_registry_stats* stats) {
  return stats->abandoned >= GT_MAX_ABANDONED ||
         stats->abandoned_bytes > gt_total_memory_of_machine() / 4;
}

static bool refuse(const char* shortage) {
  last_shortage = shortage;
  return false;
}

bool gt_capacity_admit(const gt_registry_stats* stats, size_t unbuilt) {
  // A helper's leaks are its host's to bound.
  if (fixed_ceiling != GT_NEVER)
    return stats->isolates < fixed_ceiling;
  if (too_much_has_leaked(stats))
    return refuse("abandoned");
  if (stats->isolates >= most_isolates())
    return refuse("isolates");
  if (!allowance) {
    uint64_t now = uv_hrtime();
    if (!freed_since_count && now - counted_at < kRecountInterval)
      return refuse(scarcest);
    uint64_t room = count_room(stats->isolates - unbuilt, unbuilt);
    // Heaps grow meanwhile, so only part of the room is handed out unchecked.
    allowance = gt_min((room + 3) / 4, 512);
    counted_at = allowance ? 0 : now;
    freed_since_count = false;
    if (!allowance)
      return refuse(scarcest);
  }
  allowance--;
  return true;
}

const char* gt_capacity_last_shortage(void) {
  return last_shortage;
}

uint64_t gt_capacity_of_new_process(void) {
  uint64_t mappings = gt_os_mapping_limit();
  return gt_min(gt_min(room_in_mappings(mappings, mappings, false),
                       room_in_space(gt_os_address_space_limit())),
                most_isolates());
}

void gt_capacity_fix_ceiling(void) {
  fixed_ceiling = gt_min(most_isolates(), count_room(0, 0));
}

void gt_capacity_note_freed(void) {
  freed_since_count = true;
}
