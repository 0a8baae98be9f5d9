#include "core/guest/warm_isolates.h"

#include "test_host.h"

static void request(size_t memory, size_t size) {
  gt_isolate_config config = {.limits.total = memory};
  gt_warm_isolates_resize(&config, size, pool_request(size));
}

static gt_status resize(size_t memory, size_t size) {
  request(memory, size);
  gt_frame_header answer = expect(host_party(), GT_FRAME_POOL_READY)->header;
  CHECK_EQ(answer.id, size);
  return (gt_status)answer.detail;
}

static void say_if_warm(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  script_say(self, self->was_warm);
}

static bool starts_warm(guest_options options) {
  party* guest = new_guest(options);
  post(guest, say_if_warm, 0);
  return expect_number(guest);
}

TEST(a_pool_serves_guests_with_its_memory_limits_and_refills) {
  host_begin(2);
  CHECK_EQ(resize(32 * GT_MB, 4), GT_OK);
  CHECK_EQ(census.contexts, 4);
  CHECK(!starts_warm((guest_options){0}));
  for (int i = 0; i < 4; i++)
    CHECK(starts_warm(
        (guest_options){.memory = 32 * GT_MB, .cpu.task = GT_NEVER}));
  EVENTUALLY(gt_warm_isolates_count() == 4);
  CHECK_EQ(registry_stats().isolates, 9);

  CHECK_EQ(resize(32 * GT_MB, 1), GT_OK);
  EVENTUALLY(registry_stats().isolates == 6);
  host_end();
}

TEST(starts_from_one_pool_keep_no_other_from_filling) {
  host_begin(2);
  CHECK_EQ(resize(32 * GT_MB, 8), GT_OK);
  request(16 * GT_MB, 8);
  gt_isolate_config config = {.limits.total = 32 * GT_MB};
  while (gt_warm_isolates_count() <= 9) {
    gt_isolate* isolate;
    if (gt_warm_isolates_take(&config, &isolate) == GT_OK)
      gt_isolate_leave(isolate);
    uv_sleep(1);
  }
  CHECK_EQ(expect(host_party(), GT_FRAME_POOL_READY)->header.detail, GT_OK);
  host_end();
}

TEST(a_pool_that_cannot_be_filled_says_so) {
  host_begin(2);
  CHECK_EQ(resize(0, 1024), GT_CAPACITY);
  CHECK_EQ(resize(0, 0), GT_OK);
  EVENTUALLY(registry_stats().isolates == 0);
  census.out_of_engines = true;
  CHECK_EQ(resize(0, 2), GT_NO_MEMORY);
  census.out_of_engines = false;
  CHECK_EQ(resize(0, 2), GT_OK);
  host_end();
}

TEST(every_request_is_answered_when_sizes_change_midway) {
  enum { REQUESTS = 200 };
  host_begin(4);
  uint64_t random = test_seed();
  for (int i = 0; i < REQUESTS; i++)
    request(test_random(&random, 3) * GT_MB, test_random(&random, 8));
  for (int i = 0; i < REQUESTS; i++)
    expect(host_party(), GT_FRAME_POOL_READY);
  host_end();
}

TEST(shutdown_empties_pools_that_are_being_filled) {
  for (int i = 0; i < 100; i++) {
    host_begin(4);
    request(0, 16);
    uv_sleep(i % 2);
    host_end();
    CHECK_EQ(gt_warm_isolates_count(), 0);
  }
}
