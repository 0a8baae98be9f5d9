// A count of queued bytes with a ceiling. It may outlive its owner, as what a
// guest queued on a port or a channel outlives the guest. Any thread.
#ifndef GT_CORE_MEMORY_QUOTA_H_
#define GT_CORE_MEMORY_QUOTA_H_

#include "core/util/base.h"

// Senders and receivers keep totals of their own, so that a cache line does not
// cross between them with each frame.
typedef struct {
  size_t limit;
  GT_ATOMIC(uint64_t) added;
  GT_ATOMIC(uint64_t) charges;
  GT_ATOMIC(uint64_t) removed_before;  // Some earlier value of `removed`.
  gt_cache_gap between_sides;
  GT_ATOMIC(uint64_t) removed;
  GT_ATOMIC(uint64_t) refunds;
  gt_cache_gap after_sides;
} gt_quota;

gt_quota* gt_quota_new(size_t limit);
// By its one owner, after which nothing is charged to it.
void gt_quota_release(gt_quota* quota);
size_t gt_quota_used(const gt_quota* quota);

// A charge keeps it alive until it is refunded. With `force` it may pass the
// limit.
bool gt_quota_charge(gt_quota* quota, size_t bytes, bool force);
void gt_quota_refund(gt_quota* quota, size_t bytes);

// For its owner's own sums, which keep nothing alive.
void gt_quota_add(gt_quota* quota, size_t bytes);
void gt_quota_remove(gt_quota* quota, size_t bytes);

#endif  // GT_CORE_MEMORY_QUOTA_H_
