// Whose memory it is, when a process grows.
#include "core/memory/growth.h"

#include "check.h"

// The growth that is put down to a thread, after 50 steps like this one.
static uint64_t growth_after(uint64_t resident, uint64_t own, uint64_t others) {
  gt_growth_meter meter = {0};
  uint64_t growth = 0;
  for (uint64_t step = 0; step <= 50; step++) {
    growth = gt_growth_note(
        &meter, &(gt_os_footprint){.resident = GT_MB + step * resident,
                                   .process_touched = step * (own + others),
                                   .thread_touched = step * own});
  }
  return growth;
}

TEST(growth_in_small_pages_is_the_toucher_s) {
  CHECK_EQ(growth_after(3 * GT_MB, 2 * GT_MB, GT_MB), 100 * GT_MB);
  CHECK_EQ(growth_after(GT_MB, 2 * GT_MB, GT_MB), 0);
}

// As under gVisor.
TEST(where_the_system_counts_no_faults_no_thread_is_blamed) {
  CHECK_EQ(growth_after(8 * GT_MB, 0, 0), 0);
}

TEST(growth_that_is_skipped_does_not_count_and_the_rest_does) {
  gt_growth_meter meter = {0};
  uint64_t growth = 0;
  for (uint64_t step = 1; step <= 5; step++) {
    meter.skips = step == 3;
    growth = gt_growth_note(&meter,
                            &(gt_os_footprint){.resident = step * GT_MB,
                                               .process_touched = step * GT_MB,
                                               .thread_touched = step * GT_MB});
  }
  CHECK_EQ(growth, 3 * GT_MB);
}

TEST(growth_in_huge_pages_is_counted_whole) {
  uint64_t faults = 8 * GT_MB / gt_os_huge_page_ratio();
  CHECK_EQ(growth_after(8 * GT_MB, faults, 0), 400 * GT_MB);
  CHECK(growth_after(16 * GT_MB, faults, faults) > 390 * GT_MB);
}

TEST(the_huge_pages_of_others_never_count_as_a_thread_s_growth) {
  uint64_t faults = 8 * GT_MB / gt_os_huge_page_ratio();
  CHECK_EQ(growth_after(8 * GT_MB, 0, faults), 0);
  CHECK_EQ(growth_after(9 * GT_MB, GT_MB, faults), 50 * GT_MB);
}
