#include "test_host.h"

#include <stdlib.h>

#include "core/guest/timer.h"
#include "core/host/local_transport.h"
#include "core/host/pool_request.h"
#include "core/process/remote_transport.h"
#include "core/runtime.h"

static _Thread_local struct {
  uv_loop_t loop;
  uv_timer_t tick;
  gt_host* core;
  party own;
  gt_list guests;
} host;

static void keep(party* to, const gt_frame* frame) {
  gt_frame* copy = gt_frame_copy(frame);
  CHECK(copy && !to->exited);
  gt_frame_queue_push(&to->received, copy);
  to->exited = frame->header.kind == GT_FRAME_EXIT;
}

static bool deliver(void* context, gt_link* from, gt_frame* frame) {
  (void)context;
  if (frame->header.kind == GT_FRAME_WORK_LEFT)
    ((party*)from->id)->calls_with_work += frame->header.detail ? 1 : -1;
  else
    keep(from->id ? (party*)from->id : &host.own, frame);
  return true;
}

void host_begin(unsigned slots) {
  CHECK(gt_runtime_start(slots, uv_available_parallelism()));
  gt_runtime_add_host();
  CHECK_EQ(uv_loop_init(&host.loop), 0);
  CHECK_EQ(uv_timer_init(&host.loop, &host.tick), 0);
  host.core = gt_host_new(&host.loop, deliver, NULL);
  CHECK(host.core);
  gt_host_keep_loop_alive(host.core, true);
  host.own = (party){.link = host.core->own_link};
  gt_list_init(&host.guests);
}

static void forget_frames(party* self) {
  gt_frame_queue_free(&self->received);
  gt_frame_free(self->current);
}

void free_guest(party* guest) {
  gt_list_remove(&guest->in_host);
  forget_frames(guest);
  gt_link_release(guest->link);
  free(guest);
}

static void on_closed(void* context) {
  (void)context;
}

bool host_leave(bool process_exits) {
  gt_host_close(host.core, on_closed);
  bool is_clean = gt_runtime_remove_host(process_exits);
  for (gt_list* node; (node = gt_list_shift(&host.guests));)
    free_guest(GT_CONTAINER_OF(node, party, in_host));
  forget_frames(&host.own);
  uv_close((uv_handle_t*)&host.tick, NULL);
  CHECK_EQ(uv_run(&host.loop, UV_RUN_DEFAULT), 0);
  CHECK_EQ(uv_loop_close(&host.loop), 0);
  host.core = NULL;
  return is_clean;
}

void host_end(void) {
  CHECK(host_leave(false));
  CHECK_EQ(census.engines, 0);
  CHECK_EQ(census.contexts, 0);
  CHECK_EQ(census.jobs, 0);
  CHECK_EQ(gt_timers_total(), 0);
  EVENTUALLY(!gt_scheduler_is_busy());
}

party* host_party(void) {
  return &host.own;
}

gt_warm_request* pool_request(uint64_t id) {
  gt_warm_request* request = gt_pool_request_new(host.core, id);
  CHECK(request);
  return request;
}

static void on_tick(uv_timer_t* timer) {
  uv_stop(timer->loop);
}

void host_poll(bool wait) {
  if (wait)
    uv_timer_start(&host.tick, on_tick, 10, 0);
  uv_run(&host.loop, wait ? UV_RUN_ONCE : UV_RUN_NOWAIT);
}

gt_status try_guest(guest_options options, party** out) {
  party* guest = calloc(1, sizeof *guest);
  CHECK(guest);
  guest->link =
      gt_link_new(host.core, (uintptr_t)guest,
                  options.max_queued ? options.max_queued : 64 * GT_MB);
  CHECK(guest->link);
  gt_list_append(&host.guests, &guest->in_host);
  gt_link_set_origin(guest->link, options.origin);
  gt_isolate_config config = {.limits.total = options.memory};
  gt_status status =
      options.helper ? gt_remote_transport_connect(guest->link, options.helper,
                                                   config.limits, options.cpu)
                     : gt_local_transport_connect(guest->link, options.shared,
                                                  &config, options.cpu);
  if (status != GT_OK)
    free_guest(guest);
  *out = status == GT_OK ? guest : NULL;
  return status;
}

party* new_guest(guest_options options) {
  party* guest;
  CHECK(try_guest(options, &guest) == GT_OK);
  return guest;
}

party* live_guest(void) {
  party* guest = new_guest((guest_options){0});
  expect_quiet(guest);
  return guest;
}

party* spinning_guest(atomic_ullong* rounds) {
  party* guest = new_guest((guest_options){0});
  post(guest, spin, (uintptr_t)rounds);
  EVENTUALLY(*rounds);
  return guest;
}

gt_isolate* new_shared_isolate(size_t memory) {
  gt_isolate* isolate = NULL;
  gt_isolate_config config = {.limits.total = memory, .shared = true};
  CHECK_EQ(gt_isolate_new(&config, &isolate), GT_OK);
  return isolate;
}

gt_template* new_template(size_t size) {
  gt_template* made = gt_template_new(gt_template_next_id());
  gt_frame* start = number_frame(GT_FRAME_START, 0, 0);
  void* text = calloc(1, size + 1);
  CHECK(made && text);
  gt_template_record(made, with_bytes(start, text, size));
  CHECK(gt_template_seal(made, 0));
  gt_frame_free(start);
  free(text);
  return made;
}

gt_status try_send(party* to, gt_frame* frame) {
  gt_frame* reply = NULL;
  gt_status status = gt_link_send(to->link, frame, &reply);
  if (status != GT_OK)
    gt_frame_free(frame);
  if (reply)
    keep(&host.own, reply);
  gt_frame_free(reply);
  return status;
}

void send_frame(party* to, gt_frame* frame) {
  CHECK_EQ(try_send(to, frame), GT_OK);
}

void post(party* guest, script code, uint64_t argument) {
  send_frame(guest, script_frame(GT_FRAME_MESSAGE, code, argument));
}

uint64_t call(party* guest,
              script code,
              uint64_t argument,
              uint64_t cpu_limit) {
  gt_frame* frame = script_frame(GT_FRAME_CALL, code, argument);
  frame->header.id = ++guest->last_call;
  frame->cpu_limit = cpu_limit;
  send_frame(guest, frame);
  return guest->last_call;
}

void cancel(party* guest, uint64_t id) {
  gt_frame* frame = number_frame(GT_FRAME_CANCEL, 0, 0);
  frame->header.id = id;
  send_frame(guest, frame);
}

void answer_sync_call(party* guest, uint64_t number) {
  gt_frame* result = number_frame(GT_FRAME_RESULT, 0, number);
  result->header.flags = GT_FLAG_SYNC;
  send_frame(guest, result);
}

void stop(party* guest, gt_stop_reason reason) {
  guest->link->transport->stop(guest->link->guest, reason);
}

gt_usage usage_of(party* guest) {
  gt_usage usage;
  gt_link_read_usage(guest->link, &usage);
  return usage;
}

gt_scheduler_stats pool_stats(void) {
  gt_scheduler_stats stats;
  gt_scheduler_read(&stats);
  return stats;
}

gt_registry_stats registry_stats(void) {
  gt_registry_stats stats;
  gt_guest_census guests;
  gt_registry_read(&stats, &guests);
  return stats;
}

const gt_frame* next_frame(party* from) {
  for (uint64_t deadline = test_deadline(); !from->received.head;) {
    CHECK(uv_hrtime() < deadline && !from->exited);
    host_poll(true);
  }
  gt_frame_free(from->current);
  return from->current = gt_frame_queue_shift(&from->received);
}

const gt_frame* expect(party* from, gt_frame_kind kind) {
  const gt_frame* frame = next_frame(from);
  CHECK_EQ(frame->header.kind, kind);
  return frame;
}

uint64_t expect_number(party* from) {
  const gt_frame* frame = next_frame(from);
  if (frame->header.kind != GT_FRAME_RESULT)
    CHECK_EQ(frame->header.kind, GT_FRAME_MESSAGE);
  return number_in(frame);
}

const gt_frame* expect_exit(party* guest, gt_stop_reason reason) {
  CHECK_EQ(expect(guest, GT_FRAME_STOPPED)->header.detail, reason);
  gt_frame* stopped = guest->current;
  guest->current = NULL;
  CHECK_EQ(expect(guest, GT_FRAME_EXIT)->header.detail, reason);
  gt_frame_free(guest->current);
  return guest->current = stopped;
}

void expect_quiet(party* guest) {
  enum { MARK = 0x600d };
  post(guest, echo, MARK);
  CHECK_EQ(expect_number(guest), MARK);
}
