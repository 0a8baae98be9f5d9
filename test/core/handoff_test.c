// The short cut past the queues, for a guest and for a host that spins.
#include "test_host.h"

enum { ROUNDS = 3000 };

TEST(a_handoff_takes_one_frame_and_only_while_it_is_open) {
  gt_handoff handoff = {0};
  gt_frame frames[2];
  CHECK(!gt_handoff_put(&handoff, &frames[0]));
  gt_handoff_open(&handoff);
  CHECK(!gt_handoff_has_news(&handoff));
  CHECK(gt_handoff_put(&handoff, &frames[0]));
  CHECK(gt_handoff_has_news(&handoff));
  CHECK(!gt_handoff_put(&handoff, &frames[1]));
  CHECK(gt_handoff_shut(&handoff) == &frames[0]);
  CHECK(!gt_handoff_shut(&handoff));
  CHECK(!gt_handoff_put(&handoff, &frames[1]));

  gt_handoff_open(&handoff);
  CHECK(!gt_handoff_shut(&handoff));
  CHECK(gt_handoff_has_news(&handoff));
  CHECK(!gt_handoff_put(&handoff, &frames[1]));
}

// Prints as many numbers as its argument says, counting on from the last, and
// returns the next.
static void count_on(gt_engine_context* self, const gt_frame* frame) {
  for (uint64_t i = 0; i < frame->header.detail; i++)
    script_send(self, number_frame(GT_FRAME_CONSOLE, 0, ++self->counter));
  gt_frame* result = number_frame(GT_FRAME_RESULT, 0, ++self->counter);
  result->header.id = frame->header.id;
  result->header.flags = GT_FLAG_SYNC;
  script_send(self, result);
}

// As the binding does it.
static gt_frame* block_for(party* guest, uint64_t id) {
  gt_frame* frame = gt_host_take_result(guest->link, id);
  if (frame)
    CHECK_EQ(frame->header.id, id);
  else
    CHECK_EQ(gt_host_wait(guest->link, test_deadline() - uv_hrtime(), &frame),
             GT_WAIT_SERVED);
  return frame;
}

TEST(frames_keep_their_order_through_handoffs_and_queues) {
  host_begin(2);
  party* guest = live_guest();
  uint64_t random = test_seed();
  uint64_t count = 0;
  for (int round = 0; round < ROUNDS; round++) {
    uint64_t first = guest->last_call + 1;
    for (uint64_t calls = 1 + test_random(&random, 3); calls; calls--)
      call(guest, count_on, test_random(&random, 2), 0);
    for (uint64_t id = first; id <= guest->last_call;) {
      gt_frame* frame = block_for(guest, id);
      CHECK_EQ(number_in(frame), ++count);
      if (frame->header.kind == GT_FRAME_RESULT)
        CHECK_EQ(frame->header.id, id++);
      gt_frame_free(frame);
    }
  }
  CHECK_EQ(usage_of(guest).queued, 0);
  host_end();
}

// Only those who send to the queue wake the loop.
TEST(a_result_that_a_blocked_host_passes_over_reaches_its_loop) {
  host_begin(2);
  party* guest = live_guest();
  for (int round = 0; round < ROUNDS; round++) {
    call(guest, echo, round, 0);
    gt_frame* urgent;
    CHECK_EQ(gt_host_wait(guest->link, 0, &urgent), GT_WAIT_TIMED_OUT);
    CHECK_EQ(number_in(expect(guest, GT_FRAME_RESULT)), round);
  }
  host_end();
}

TEST(a_stop_leaves_no_frame_in_a_handoff) {
  host_begin(2);
  for (int round = 0; round < ROUNDS / 10; round++) {
    party* guest = live_guest();
    for (int i = 0; i < 4; i++)
      gt_frame_free(block_for(guest, call(guest, count_on, 0, 0)));
    post(guest, spin, 0);
    stop(guest, GT_STOP_TERMINATED);
    post(guest, spin, 0);
    expect_exit(guest, GT_STOP_TERMINATED);
    CHECK_EQ(usage_of(guest).queued, 0);
    free_guest(guest);
  }
  host_end();
}
