#include "core/memory/memory.h"

#include <stdlib.h>

// V8 dies if it cannot fit its snapshot, so smaller limits are enforced by
// gt_memory_exceeded() alone.
static const size_t kMinOldGeneration = 6 * GT_MB;
static const size_t kMinYoungGeneration = 3 * GT_MB;
static const size_t kMaxYoungGeneration = 48 * GT_MB;

// From 2 GB on, V8 maps a copy of its built-ins for each isolate, which adds
// 1.5 MB to the resident size of each.
static const size_t kDefaultOldGeneration = 2047 * GT_MB;

// V8 keeps typed arrays this small on its heap, and treats a failure to move
// one off it as fatal.
static const size_t kAlwaysGrantedBytes = 64;

gt_memory* gt_memory_new(size_t limit) {
  gt_memory* memory = calloc(1, sizeof *memory);
  if (!memory)
    return NULL;
  memory->refs = 1;
  memory->limit = limit;
  return memory;
}

gt_memory* gt_memory_retain(gt_memory* memory) {
  memory->refs++;
  return memory;
}

void gt_memory_release(gt_memory* memory) {
  if (memory && --memory->refs == 0)
    free(memory);
}

gt_memory_limits gt_memory_heap_plan(gt_memory_limits limits,
                                     size_t usual_old) {
  gt_memory_limits plan = limits;
  if (limits.total) {
    if (!plan.old_generation || plan.old_generation > limits.total)
      plan.old_generation = limits.total;
    if (!plan.young_generation && limits.total < GT_ROOMY_LIMIT)
      plan.young_generation = gt_min(limits.total / 8, kMaxYoungGeneration);
  }
  plan.old_generation = plan.old_generation
                            ? gt_max(plan.old_generation, kMinOldGeneration)
                            : gt_min(usual_old, kDefaultOldGeneration);
  if (plan.young_generation)
    plan.young_generation = gt_max(plan.young_generation, kMinYoungGeneration);
  return plan;
}

size_t gt_memory_unwind_limit(size_t heap_limit, unsigned* grants) {
  // A built-in that keeps asking is not unwinding, and is better abandoned.
  if (++*grants > 2)
    return heap_limit;
  return heap_limit + gt_max(heap_limit / 4, 32 * GT_MB);
}

size_t gt_memory_resident_ceiling(size_t limit) {
  return limit + limit / 2 + 32 * GT_MB;
}

size_t gt_memory_usable(size_t limit) {
  return limit - limit / 16;
}

size_t gt_memory_clone_limit(const gt_memory* memory) {
  return memory->limit ? memory->limit : 1024 * GT_MB;
}

bool gt_memory_try_charge(gt_memory* memory, size_t bytes) {
  size_t ceiling = gt_memory_usable(memory->limit);
  size_t used =
      memory->heap + memory->buffers + memory->growable + memory->estimated;
  if (memory->limit && bytes > kAlwaysGrantedBytes &&
      bytes > gt_saturating_sub(ceiling, used))
    return false;
  gt_memory_charge(memory, bytes);
  return true;
}

static void note_peak(gt_memory* memory) {
  size_t used = gt_memory_used(memory);
  size_t peak = memory->peak;
  while (used > peak &&
         !atomic_compare_exchange_weak(&memory->peak, &peak, used)) {
  }
}

void gt_memory_charge(gt_memory* memory, size_t bytes) {
  memory->buffers += bytes;
  note_peak(memory);
}

void gt_memory_refund(gt_memory* memory, size_t bytes) {
  memory->buffers -= bytes;
}

bool gt_memory_has_room(const gt_memory* memory, size_t bytes) {
  return gt_memory_could_hold(memory, gt_memory_used(memory) + bytes);
}

void gt_memory_expect_growth(gt_memory* memory, size_t bytes) {
  memory->growable += bytes;
  memory->external += bytes;
}

void gt_memory_report(gt_memory* memory, size_t heap, size_t external) {
  memory->heap = heap;
  memory->external = external;
  note_peak(memory);
}

size_t gt_memory_used(const gt_memory* memory) {
  // V8's count and ours overlap in all but shared buffers and some Wasm memory.
  return memory->heap + memory->estimated +
         gt_max(memory->buffers + memory->growable, memory->external);
}

size_t gt_memory_peak(const gt_memory* memory) {
  return gt_max(memory->peak, gt_memory_used(memory));
}

bool gt_memory_exceeded(const gt_memory* memory) {
  return memory->limit && gt_memory_used(memory) > memory->limit;
}

bool gt_memory_could_hold(const gt_memory* memory, size_t bytes) {
  return !memory->limit || bytes < gt_memory_usable(memory->limit);
}
