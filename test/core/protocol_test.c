#include "protocol_cases.h"
#include "test_helper.h"

static bool allows(gt_sender sender, gt_frame* frame) {
  bool is_allowed = gt_protocol_allows(sender, frame);
  gt_frame_free(frame);
  return is_allowed;
}

TEST(each_sender_may_send_all_that_the_table_gives_it_and_no_more) {
  for (gt_sender sender = 0; sender < GT_SENDER_COUNT; sender++) {
    for (gt_frame_kind kind = 0; kind < GT_FRAME_KIND_COUNT; kind++) {
      gt_frame_rule rule = gt_frame_rules[kind];
      uint32_t flags = rule.flags[sender];
      CHECK_EQ(
          allows(sender, frame_with(kind, flags & ~GT_MAY_SEND, rule.fields)),
          (flags & GT_MAY_SEND) != 0);
    }
    for (size_t i = 0; i < FORBIDDEN_CASES; i++) {
      gt_frame* frame = forbidden_frame(sender, i);
      CHECK(!frame || !allows(sender, frame));
    }
  }
}

// What the core's limits rest on, whatever else the table comes to say.
TEST(the_table_lets_no_guest_pass_a_quota_or_speak_for_the_core) {
  static const gt_frame_kind kOfTheCore[] = {GT_FRAME_STOPPED,
                                             GT_FRAME_EXIT,
                                             GT_FRAME_STALL,
                                             GT_FRAME_POOL_READY,
                                             GT_FRAME_PORT_NOTIFICATION,
                                             GT_FRAME_CHANNEL_DONE};
  for (gt_sender sender = GT_FROM_GUEST; sender <= GT_FROM_HELPER; sender++) {
    for (gt_frame_kind kind = 0; kind < GT_FRAME_KIND_COUNT; kind++) {
      CHECK(!allows(sender, frame_with(kind, GT_FLAG_UNBOUNDED, 0)));
      CHECK_EQ(allows(sender, frame_with(kind, GT_FLAG_TEXT, 0)),
               sender == GT_FROM_HELPER && (kind == GT_FRAME_CANCELLED ||
                                            kind == GT_FRAME_PROBE_CHUNK));
    }
    for (size_t i = 0; i < sizeof kOfTheCore / sizeof *kOfTheCore; i++)
      CHECK(!allows(sender, frame_with(kOfTheCore[i], 0, 0)));
    CHECK(!allows(sender, frame_with(GT_FRAME_MESSAGE, GT_FLAG_FORCED, 0)));
  }
  CHECK(!allows(GT_FROM_GUEST, frame_with(GT_FRAME_WORK_LEFT, 0, 0)));
}

static void send_all_that_is_forbidden(gt_engine_context* self,
                                       const gt_frame* order) {
  (void)order;
  uint64_t refused = 0;
  for (size_t i = 0; i < FORBIDDEN_CASES; i++) {
    gt_frame* frame = forbidden_frame(GT_FROM_GUEST, i);
    if (frame) {
      CHECK_EQ(script_send(self, frame), GT_BAD_FRAME);
      refused++;
    }
  }
  script_say(self, refused);
}

static void check_refusals(party* guest) {
  post(guest, send_all_that_is_forbidden, 0);
  CHECK(expect_number(guest) > FORBIDDEN_CASES / 2);
  for (size_t i = 0; i < FORBIDDEN_CASES; i++) {
    gt_frame* frame = forbidden_frame(GT_FROM_HOST, i);
    if (frame)
      CHECK_EQ(try_send(guest, frame), GT_BAD_FRAME);
  }
  expect_quiet(guest);
}

TEST(forbidden_frames_are_refused_both_ways_in_one_process) {
  host_begin(1);
  check_refusals(live_guest());
  host_end();
}

TEST(forbidden_frames_are_refused_both_ways_across_a_helper) {
  host_begin(1);
  gt_helper* helper = new_helper();
  party* guest = live_guest_in(helper);
  check_refusals(guest);
  stop(guest, GT_STOP_TERMINATED);
  expect_exit(guest, GT_STOP_TERMINATED);
  free_guest(guest);
  free_helper(helper);
  host_end();
}
