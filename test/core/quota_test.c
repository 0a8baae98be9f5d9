#include "core/memory/quota.h"
#include "check.h"

TEST(a_quota_is_exact_though_senders_seldom_look_at_refunds) {
  enum { LIMIT = 1000, SLOTS = 16 };
  gt_quota* quota = gt_quota_new(LIMIT);
  size_t charges[SLOTS] = {0};
  size_t used = 0;
  uint64_t random = test_seed();
  for (int step = 0; step < 100000; step++) {
    size_t* charge = &charges[test_random(&random, SLOTS)];
    size_t bytes = 1 + test_random(&random, LIMIT / 4);
    bool force = test_random(&random, 10) == 0;
    if (*charge) {
      gt_quota_refund(quota, *charge);
      used -= *charge;
      *charge = 0;
    } else {
      bool should_fit = force || used + bytes <= LIMIT;
      CHECK_EQ(gt_quota_charge(quota, bytes, force), should_fit);
      used += * charge = should_fit ? bytes : 0;
    }
    CHECK_EQ(gt_quota_used(quota), used);
  }
  // The sanitizer sees that the last refund frees it, and no earlier one.
  gt_quota_release(quota);
  for (int i = 0; i < SLOTS; i++) {
    if (charges[i])
      gt_quota_refund(quota, charges[i]);
  }
}

enum { THREADS = 4 };

static void charge_own_share(void* quota) {
  for (int i = 0; i < 50000; i++) {
    CHECK(gt_quota_charge(quota, 1, false));
    CHECK(gt_quota_used(quota) <= THREADS);
    gt_quota_refund(quota, 1);
  }
}

TEST(a_quota_refuses_nothing_that_fits_when_threads_share_it) {
  gt_quota* quota = gt_quota_new(THREADS);
  uv_thread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    CHECK_EQ(uv_thread_create(&threads[i], charge_own_share, quota), 0);
  for (int i = 0; i < THREADS; i++)
    CHECK_EQ(uv_thread_join(&threads[i]), 0);
  CHECK_EQ(gt_quota_used(quota), 0);
  gt_quota_release(quota);
}
