// A count of queued bytes with a ceiling. Reference counted, because what a
// guest queued on a port or a channel outlives the guest. Any thread.
#ifndef GT_CORE_QUOTA_H_
#define GT_CORE_QUOTA_H_

#include "core/base.h"

typedef struct {
  GT_ATOMIC(size_t) refs;
  GT_ATOMIC(size_t) used;
  size_t limit;
} gt_quota;

gt_quota* gt_quota_new(size_t limit);
void gt_quota_release(gt_quota* quota);

// A charge holds a reference until it is refunded. With `force` it may pass
// the limit.
bool gt_quota_charge(gt_quota* quota, size_t bytes, bool force);
void gt_quota_refund(gt_quota* quota, size_t bytes);

#endif  // GT_CORE_QUOTA_H_
