// A guest whose runtime is taken over, and that calls every frame a notice.
#include "test_host.h"

enum { LIMIT = 4096, TRIES = 2000, STUBS = 100 };

static atomic_int accepted;
static atomic_bool is_done;

static void flood(gt_engine_context* self, const gt_frame* frame) {
  gt_frame_kind kind = (gt_frame_kind)frame->header.detail;
  for (uint64_t i = 1; i <= TRIES; i++) {
    gt_frame* notice = gt_frame_new(kind, kind == GT_FRAME_RESULT ? i : 0);
    notice->header.flags = GT_FLAG_FORCED;
    accepted += script_send(self, notice) == GT_OK;
  }
  is_done = true;
}

// How many frames got past the limit while the host read none.
static int count_excess(gt_frame_kind kind, size_t refs_size) {
  static const char kReferences[STUBS * 8];
  party* guest = new_guest((guest_options){.max_queued = LIMIT});
  accepted = 0;
  is_done = false;
  gt_frame* order = with_bytes(script_frame(GT_FRAME_MESSAGE, flood, kind),
                               kReferences, refs_size);
  order->refs_size = refs_size;
  send_frame(guest, order);
  while (!is_done)
    uv_sleep(1);
  return accepted - (int)(LIMIT / sizeof(gt_frame));
}

TEST(a_notice_passes_the_quota_only_if_there_was_something_to_end) {
  host_begin(1);
  CHECK(count_excess(GT_FRAME_RESULT, 0) < 0);
  CHECK_EQ(count_excess(GT_FRAME_RELEASE, 0), 0);
  CHECK_EQ(count_excess(GT_FRAME_ABORT, 0), 0);
  CHECK_EQ(count_excess(GT_FRAME_UNCAUGHT, 0), 0);
  count_excess(GT_FRAME_RELEASE, (size_t)STUBS * 8);
  CHECK_EQ(accepted, STUBS);
  host_end();
}
