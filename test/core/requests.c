#include "requests.h"

#include <string.h>

typedef struct {
  gt_frame* frame;
  gt_status status;
  atomic_bool done;
} errand;

gt_frame* request_frame(request what) {
  gt_frame* frame = number_frame(what.kind, what.target, what.number);
  frame->header.id = what.id;
  frame->header.detail = what.detail;
  frame->header.flags = what.flags;
  if (what.attached)
    CHECK(gt_frame_attach(frame, NULL, what.attached));
  return frame;
}

static void run_errand(gt_engine_context* self, const gt_frame* frame) {
  errand* task = (errand*)frame->header.detail;
  task->status = script_send(self, task->frame);
  task->done = true;
}

// A helper shares no memory with the test, so the status comes as a frame.
static void run_remote_errand(gt_engine_context* self, const gt_frame* frame) {
  request what;
  memcpy(&what, frame->data, sizeof what);
  gt_status status = script_send(self, request_frame(what));
  script_send(self, number_frame(GT_FRAME_CONSOLE, 0, status));
}

static gt_status attempt_remotely(party* who, request what) {
  send_frame(who,
             with_bytes(script_frame(GT_FRAME_MESSAGE, run_remote_errand, 0),
                        &what, sizeof what));
  gt_frame_queue earlier = {0};
  while (next_frame(who)->header.kind != GT_FRAME_CONSOLE) {
    gt_frame_queue_push(&earlier, who->current);
    who->current = NULL;
  }
  gt_frame_queue_move(&earlier, &who->received);
  gt_frame_queue_move(&who->received, &earlier);
  return (gt_status)number_in(who->current);
}

gt_status attempt(party* who, request what) {
  if (who->link->outlet.is_remote)
    return attempt_remotely(who, what);
  if (who == host_party())
    return try_send(who, request_frame(what));
  errand task = {.frame = request_frame(what)};
  post(who, run_errand, (uintptr_t)&task);
  EVENTUALLY(task.done);
  return task.status;
}

void perform(party* who, request what) {
  CHECK_EQ(attempt(who, what), GT_OK);
}

request hear(party* who, gt_frame_kind kind) {
  const gt_frame* frame = next_frame(who);
  gt_frame_header header = frame->header;
  uint64_t attached =
      frame->attachment_count ? frame->attachments[0].handle : 0;
  if (who != host_party()) {
    attached = relayed_handle(frame);
    header = relayed_header(frame);
  }
  CHECK_EQ(header.kind, kind);
  return (request){kind,         header.target,
                   header.id,    header.detail,
                   header.flags, frame->size ? number_in(frame) : 0,
                   attached};
}

uint64_t hand_over(party* guest, uint64_t handle) {
  send_frame(guest,
             request_frame((request){GT_FRAME_MESSAGE, .attached = handle}));
  return hear(guest, GT_FRAME_MESSAGE).attached;
}
