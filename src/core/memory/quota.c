#include "core/memory/quota.h"

#include <stdlib.h>

// The owner's release tops `refunds` up, so that the last one reaches this.
static const uint64_t kAllRefunded = UINT64_C(1) << 63;

gt_quota* gt_quota_new(size_t limit) {
  gt_quota* quota = calloc(1, sizeof *quota);
  if (quota)
    quota->limit = limit;
  return quota;
}

static void count_refunds(gt_quota* quota, uint64_t count) {
  if (atomic_fetch_add(&quota->refunds, count) + count == kAllRefunded)
    free(quota);
}

void gt_quota_release(gt_quota* quota) {
  if (quota)
    count_refunds(quota, kAllRefunded - quota->charges);
}

// Gives `removed` and `added` as they both were at one moment.
static uint64_t read_totals(const gt_quota* quota, uint64_t* added) {
  for (;;) {
    uint64_t removed = quota->removed;
    *added = quota->added;
    if (removed == quota->removed)
      return removed;
  }
}

size_t gt_quota_used(const gt_quota* quota) {
  uint64_t added;
  uint64_t removed = read_totals(quota, &added);
  return added - removed;
}

static bool fits(const gt_quota* quota, uint64_t used, size_t bytes) {
  return bytes <= gt_saturating_sub(quota->limit, used);
}

bool gt_quota_charge(gt_quota* quota, size_t bytes, bool force) {
  uint64_t removed = quota->removed_before;
  uint64_t added = quota->added;
  do {
    if (force || fits(quota, added - removed, bytes))
      continue;
    quota->removed_before = removed = read_totals(quota, &added);
    if (!fits(quota, added - removed, bytes))
      return false;
  } while (!atomic_compare_exchange_weak(&quota->added, &added, added + bytes));
  quota->charges++;
  return true;
}

void gt_quota_refund(gt_quota* quota, size_t bytes) {
  gt_quota_remove(quota, bytes);
  count_refunds(quota, 1);
}

void gt_quota_add(gt_quota* quota, size_t bytes) {
  quota->added += bytes;
}

void gt_quota_remove(gt_quota* quota, size_t bytes) {
  quota->removed += bytes;
}
