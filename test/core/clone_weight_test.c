// Clones that no serializer wrote, as a helper that was taken over may send.
#include "core/message/clone_weight.h"

#include <string.h>

#include "check.h"

enum { LEVELS = 40, MOST_BYTES = 1024 };

static gt_status weigh(const uint8_t* bytes, size_t size, size_t max_queued) {
  gt_frame* frame = gt_frame_new(GT_FRAME_MESSAGE, 0);
  CHECK(frame && gt_frame_reserve(frame, size, 0));
  memcpy(frame->data, bytes, size);
  frame->size = size;
  gt_status status = gt_clone_weigh(frame, max_queued);
  gt_frame_free(frame);
  return status;
}

static size_t append(uint8_t* to, size_t at, const char* bytes, size_t size) {
  memcpy(to + at, bytes, size);
  return at + size;
}

// Nested pairs, each of one array and a reference to it, around a view.
static size_t write_pairs(uint8_t* to, int levels) {
  size_t size = append(to, 0, "\xff\x0f", 2);
  for (int i = 0; i < levels; i++)
    size = append(to, size, "A\2", 2);
  size = append(to, size, "B\1xVB\0\1\0", 8);
  for (int i = levels; i > 0; i--) {
    char rest[] = {'^', (char)(i == levels ? i + 1 : i), '$', 0, 2};
    size = append(to, size, rest, sizeof rest);
  }
  return size;
}

TEST(a_clone_is_weighed_by_what_it_expands_to) {
  uint8_t bytes[MOST_BYTES];
  CHECK_EQ(weigh(bytes, write_pairs(bytes, 20), GT_MB), GT_OK);
  CHECK_EQ(weigh(bytes, write_pairs(bytes, 24), GT_MB), GT_EXPANDS);
  CHECK_EQ(weigh(bytes, write_pairs(bytes, 24), 1024 * GT_MB), GT_OK);
  CHECK_EQ(weigh(bytes, write_pairs(bytes, 100), GT_MB), GT_EXPANDS);
  CHECK_EQ(weigh(bytes, write_pairs(bytes, 100), SIZE_MAX), GT_OK);
}

TEST(a_clone_that_is_damaged_gets_a_verdict) {
  static const char kTags[] = "^VAao{$@;:',r.Btu~\\msR\1\2\3\x7f\xff";
  uint64_t state = test_seed();
  size_t verdicts[GT_EXPANDS + 1] = {0};
  for (int round = 0; round < 20000; round++) {
    uint8_t bytes[MOST_BYTES];
    size_t size = write_pairs(bytes, LEVELS);
    for (uint64_t left = 1 + test_random(&state, 3); left > 0; left--)
      bytes[test_random(&state, size)] =
          (uint8_t)kTags[test_random(&state, sizeof kTags)];
    gt_status status = weigh(bytes, size, GT_MB);
    CHECK(status == GT_OK || status == GT_BAD_FRAME || status == GT_EXPANDS);
    verdicts[status]++;
  }
  CHECK(verdicts[GT_OK] && verdicts[GT_BAD_FRAME] && verdicts[GT_EXPANDS]);
}

static void weigh_nested_objects(void* unused) {
  (void)unused;
  enum { MOST_LEVELS = 10000 };
  static uint8_t bytes[5 * MOST_LEVELS + 16];
  for (int levels = MOST_LEVELS; levels <= MOST_LEVELS + 1; levels++) {
    size_t size = append(bytes, 0, "\xff\x0f", 2);
    for (int i = 0; i < levels; i++)
      size = append(bytes, size, "oI\2", 3);
    size = append(bytes, size, "T", 1);
    for (int i = 0; i < levels; i++)
      size = append(bytes, size, "{\1", 2);
    CHECK_EQ(weigh(bytes, size, GT_MB),
             levels == MOST_LEVELS ? GT_OK : GT_BAD_FRAME);
    // A key may be an object too, as far as the scan can tell.
    memset(bytes + 2, 'o', size - 2);
    CHECK_EQ(weigh(bytes, size, GT_MB), GT_BAD_FRAME);
  }
}

TEST(the_deepest_clone_fits_the_stack_that_is_kept_for_it) {
  uv_thread_t thread;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, GT_CLONE_STACK_SIZE};
  CHECK_EQ(uv_thread_create_ex(&thread, &options, weigh_nested_objects, NULL),
           0);
  CHECK_EQ(uv_thread_join(&thread), 0);
}
