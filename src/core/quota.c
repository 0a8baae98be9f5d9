#include "core/quota.h"

#include <stdlib.h>

gt_quota* gt_quota_new(size_t limit) {
  gt_quota* quota = calloc(1, sizeof *quota);
  if (!quota)
    return NULL;
  quota->refs = 1;
  quota->limit = limit;
  return quota;
}

void gt_quota_release(gt_quota* quota) {
  if (quota && --quota->refs == 0)
    free(quota);
}

bool gt_quota_charge(gt_quota* quota, size_t bytes, bool force) {
  size_t used = quota->used;
  do {
    if (!force && bytes > gt_saturating_sub(quota->limit, used))
      return false;
  } while (!atomic_compare_exchange_weak(&quota->used, &used, used + bytes));
  quota->refs++;
  return true;
}

void gt_quota_refund(gt_quota* quota, size_t bytes) {
  quota->used -= bytes;
  gt_quota_release(quota);
}
