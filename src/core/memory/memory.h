// One isolate's memory budget. The engine reports what V8 does and asks before
// it allocates; the verdicts are made here. Any thread. Reference counted,
// because a buffer may outlive its isolate.
#ifndef GT_CORE_MEMORY_MEMORY_H_
#define GT_CORE_MEMORY_MEMORY_H_

#include "core/util/base.h"

// From this limit on, a guest has room for V8's own young generation, and for
// the garbage that it holds.
#define GT_ROOMY_LIMIT (512 * GT_MB)

// In bytes; 0 sets no limit.
typedef struct {
  size_t total;
  size_t old_generation;
  size_t young_generation;
} gt_memory_limits;

typedef struct {
  GT_ATOMIC(size_t) refs;
  GT_ATOMIC(size_t) heap;       // As last reported.
  GT_ATOMIC(size_t) committed;  // The heap's pages, free room and all.
  GT_ATOMIC(size_t) buffers;    // Exact.
  GT_ATOMIC(size_t) external;   // V8's own count of all that is off its heap.
  GT_ATOMIC(size_t) growable;   // Buffers that bypass the allocator.
  GT_ATOMIC(size_t) estimated;  // What estimate.h puts a price on.
  GT_ATOMIC(size_t) peak;       // Of gt_memory_used().
  size_t limit;
} gt_memory;

gt_memory* gt_memory_new(size_t limit);
gt_memory* gt_memory_retain(gt_memory* memory);
void gt_memory_release(gt_memory* memory);

// The generation sizes to give V8, which would choose `usual_old` itself. A
// young generation of 0 leaves its default.
gt_memory_limits gt_memory_heap_plan(gt_memory_limits limits, size_t usual_old);
// What to raise a heap limit to when it is reached, so that the guest can
// unwind. `grants` counts the times.
size_t gt_memory_unwind_limit(size_t heap_limit, unsigned* grants);

// How far resident memory may grow under a limit. Garbage and the collector's
// own space lie between the two.
size_t gt_memory_resident_ceiling(size_t limit);

// What buffers and values may take of a limit: 15/16.
size_t gt_memory_usable(size_t limit);
// The most that a guest's structuredClone() may write.
size_t gt_memory_clone_limit(const gt_memory* memory);

// Counts a buffer, unless it would take the guest past what is usable.
bool gt_memory_try_charge(gt_memory* memory, size_t bytes);
void gt_memory_charge(gt_memory* memory, size_t bytes);
void gt_memory_refund(gt_memory* memory, size_t bytes);

// Whether all that is counted, and `bytes` more, stay within 15/16 of the
// limit.
bool gt_memory_has_room(const gt_memory* memory, size_t bytes);
// Counts a growable buffer's new bytes until the next report.
void gt_memory_expect_growth(gt_memory* memory, size_t bytes);

void gt_memory_report(gt_memory* memory, size_t heap, size_t external);
size_t gt_memory_used(const gt_memory* memory);
size_t gt_memory_peak(const gt_memory* memory);
// Whether a value of this size would fit, were the guest to hold nothing else.
bool gt_memory_could_hold(const gt_memory* memory, size_t bytes);
// Garbage counts too, so this is final only right after a full collection.
bool gt_memory_exceeded(const gt_memory* memory);

#endif  // GT_CORE_MEMORY_MEMORY_H_
