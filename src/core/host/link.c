#include "core/host/link.h"

#include <stdlib.h>

#include "core/guest/probe_stream.h"
#include "core/host/backlog.h"
#include "core/host/deadline.h"
#include "core/host/host.h"
#include "core/message/channel.h"
#include "core/message/clone_weight.h"
#include "core/sched/scheduler.h"

// How far a link's queues may pass their limit. An honest guest forces only a
// few small frames past it, so a helper that sends this much is lying.
static const size_t kMaxOverdraft = 256 * GT_MB;

static gt_link* link_of(gt_outlet* outlet) {
  return GT_CONTAINER_OF(outlet, gt_link, outlet);
}

gt_link* gt_link_retain(gt_link* link) {
  link->refs++;
  return link;
}

void gt_link_set_origin(gt_link* link, gt_origin origin) {
  if (origin.from)
    gt_template_retain(origin.from);
  else
    origin.role = GT_ROLE_RUN;
  link->origin = origin;
  gt_deadline_note_pause(link, origin.inspect == GT_INSPECT_WAIT);
}

// For each frame that passes, either way, while a template's source first runs.
static void record(gt_link* link, gt_frame* frame) {
  gt_template_record(link->origin.from, frame);
  // The endpoint is here, wherever the guest is.
  if (frame->header.kind == GT_FRAME_PRELUDE_OVER &&
      gt_endpoint_has_open_port(&link->endpoint))
    frame->header.detail = GT_OUTCOME_PORTS;
}

static void free_parts(gt_link* link) {
  gt_template_release(link->origin.from);
  gt_frame_free(link->stopped);
  gt_frame_free(link->exit);
  gt_quota_release(link->to_guest);
  gt_quota_release(link->broadcasts);
  gt_quota_release(link->from_guest);
  gt_quota_release(link->results);
  gt_quota_release(link->output);
  gt_quota_release(link->handles);
  free(link);
}

void gt_link_release(gt_link* link) {
  if (!link || --link->refs != 0)
    return;
  if (link->transport)
    link->transport->release(link->guest);
  gt_endpoint_destroy(&link->endpoint);
  gt_host_release(link->host);
  free_parts(link);
}

void gt_link_discard(gt_link* link, gt_frame* frame) {
  // Set first, or the channel could hand a returned value to this link again.
  link->endpoint.deaf = true;
  if (frame->origin)
    gt_channel_give_back(frame);
  else
    gt_frame_free(frame);
}

void gt_link_post_to_host(gt_link* link, gt_frame* frame) {
  if (!gt_host_post(link, frame))
    gt_link_discard(link, frame);
}

void gt_link_cancel(gt_link* link, gt_frame* order) {
  uint64_t call = order->header.id;
  link->transport->post(link->guest, order);
  // After the order, so that the guest knows why its waits on channels fail.
  gt_channel_withdraw_invocation(&link->endpoint, call);
}

gt_status gt_link_send(gt_link* link, gt_frame* frame, gt_frame** reply) {
  GT_ASSERT(gt_host_is_current(link->host));
  if (!gt_protocol_allows(GT_FROM_HOST, frame))
    return GT_BAD_FRAME;
  gt_endpoint* own = &link->host->own_link->endpoint;
  gt_status status = GT_OK;
  if (gt_frame_is_request(frame)) {
    status = gt_endpoint_request(own, frame, reply);
    gt_host_keep_loop_alive(link->host, link->host->keeps_loop_alive);
  } else if (!link->transport) {
    status = GT_BAD_FRAME;
  } else if (link->outlet.is_remote && gt_frame_shares_memory(frame)) {
    status = GT_SHARED_MEMORY;
  } else {
    status = gt_endpoint_export(own, frame, link->to_guest);
    if (status != GT_OK)
      return status;
    gt_overdraft_note_to_guest(&link->overdraft, frame);
    if (link->origin.role == GT_ROLE_RECORD)
      record(link, frame);
    // Cancels and deadlines rely on ids that rise. But a getter among a call's
    // arguments may have sent a later call first.
    if (frame->header.kind == GT_FRAME_CALL)
      frame->header.id = link->last_call =
          gt_max(frame->header.id, link->last_call + 1);
    if (frame->header.kind == GT_FRAME_PROBE_READ)
      link->unread_chunks -= gt_min(frame->header.target, link->unread_chunks);
    if (frame->header.kind == GT_FRAME_CLOSE) {
      frame->header.detail = uv_hrtime();
      gt_deadline_note_closing(link, !gt_list_empty(&link->in_host));
    }
    if (frame->header.kind == GT_FRAME_CANCEL) {
      gt_deadline_clear(link, frame->header.id);
      gt_link_cancel(link, frame);
    } else {
      bool expects = frame->header.kind == GT_FRAME_CALL &&
                     !(frame->header.flags & GT_FLAG_SYNC);
      link->transport->post(link->guest, frame);
      if (expects)
        gt_host_expect_result(link);
    }
  }
  link->host->answer_is_due = true;
  link->host->spin.is_relayed = link->outlet.is_remote;
  gt_scheduler_nudge();
  return status;
}

void gt_link_read_usage(gt_link* link, gt_usage* usage) {
  if (link->transport)
    link->transport->read_usage(link->guest, usage);
  usage->queued = gt_quota_used(link->to_guest) +
                  gt_quota_used(link->broadcasts) +
                  gt_quota_used(link->from_guest) +
                  gt_quota_used(link->results) + gt_quota_used(link->output);
}

size_t gt_link_room(const gt_link* link) {
  size_t most =
      gt_max(gt_quota_used(link->results), gt_quota_used(link->output));
  return gt_saturating_sub(link->from_guest->limit,
                           gt_max(gt_quota_used(link->from_guest), most));
}

bool gt_link_is_overdrawn(const gt_link* link) {
  size_t most =
      gt_max(gt_quota_used(link->from_guest), gt_quota_used(link->output));
  return most > link->from_guest->limit + kMaxOverdraft ||
         gt_quota_used(link->results) >
             gt_backlog_ceiling(link) + kMaxOverdraft;
}

static gt_quota* quota_for(const gt_link* link, const gt_frame* frame) {
  gt_frame_kind kind = frame->header.kind;
  if (kind == GT_FRAME_RESULT || kind == GT_FRAME_WORK_LEFT)
    return link->results;
  bool is_output = kind == GT_FRAME_CONSOLE || (kind == GT_FRAME_UNCAUGHT &&
                                                !gt_frame_is_last_words(frame));
  return is_output ? link->output : link->from_guest;
}

// No quota counts these. Their windows bound them, and this bounds a helper
// that ignores those. The streams that were just closed may have some too.
static gt_status pass_chunk(gt_link* link, gt_frame* chunk) {
  static const size_t kMostUnread = GT_PROBE_WINDOW * GT_MAX_PROBE_STREAMS * 4;
  if (!(chunk->header.flags & GT_FLAG_TEXT) ||
      chunk->size > GT_PROBE_CHUNK_SIZE)
    return GT_BAD_FRAME;
  if (link->unread_chunks > kMostUnread)
    return GT_QUEUE_FULL;
  chunk->header.target = gt_probe_chunk_cost(chunk);
  link->unread_chunks += chunk->header.target;
  gt_link_post_to_host(link, chunk);
  return GT_OK;
}

// The frame is the core's own, or has passed gt_protocol_allows().
static gt_status send_from_guest(gt_outlet* outlet,
                                 gt_frame* frame,
                                 gt_frame** reply) {
  gt_link* link = link_of(outlet);
  gt_frame_header* header = &frame->header;
  gt_status verdict = gt_clone_weigh(frame, outlet->max_frame_size);
  if (verdict != GT_OK)
    return verdict;
  if (gt_frame_is_request(frame))
    return gt_endpoint_request(&link->endpoint, frame, reply);
  if (header->kind == GT_FRAME_PROBE_CHUNK)
    return pass_chunk(link, frame);
  if (header->kind == GT_FRAME_PAUSED) {
    gt_deadline_note_pause(link, header->detail != 0);
    gt_frame_free(frame);
    return GT_OK;
  }

  gt_quota* quota = quota_for(link, frame);
  gt_overdraft_judge(&link->overdraft, frame, quota);
  gt_status status = gt_endpoint_export(&link->endpoint, frame, quota);
  bool overflows = status == GT_QUEUE_FULL && header->kind == GT_FRAME_RESULT &&
                   gt_backlog_admits(link, frame);
  if (overflows) {
    header->flags |= GT_FLAG_UNBOUNDED;
    status = gt_endpoint_export(&link->endpoint, frame, quota);
  }
  if (status == GT_QUEUE_FULL && header->kind == GT_FRAME_CONSOLE)
    link->dropped_output++;
  if (status != GT_OK)
    return status;
  gt_overdraft_note_from_guest(&link->overdraft, frame);
  if (link->origin.role == GT_ROLE_RECORD)
    record(link, frame);
  if (header->kind == GT_FRAME_CANCELLED)
    gt_channel_withdraw_invocation(&link->endpoint, header->id);
  gt_link_post_to_host(link, frame);
  if (overflows)
    gt_backlog_note_queued(link);
  return GT_OK;
}

static gt_frame* accept_for_guest(gt_outlet* outlet, gt_frame* frame) {
  return gt_endpoint_accept(&link_of(outlet)->endpoint, frame, NULL);
}

static void discard_for_guest(gt_outlet* outlet, gt_frame* frame) {
  gt_link_discard(link_of(outlet), frame);
}

static gt_frame* refuse_for_guest(gt_outlet* outlet, gt_frame* value) {
  (void)outlet;
  return gt_channel_refuse(value);
}

static void guest_exited(gt_outlet* outlet,
                         gt_stop_reason reason,
                         bool abandoned,
                         const char* where) {
  gt_link* link = link_of(outlet);
  gt_endpoint_close(&link->endpoint);
  link->stopped->header.detail = reason;
  link->exit->header.detail = reason;
  if (abandoned)
    link->stopped->header.flags |= GT_FLAG_ABANDONED;
  // If there is no memory for the stack, the host still learns the reason.
  if (where)
    (void)gt_frame_set_text(link->stopped, where);
  gt_host_post_exit(link);
}

static void release_outlet(gt_outlet* outlet) {
  gt_link_release(link_of(outlet));
}

static size_t queued_by_guest(gt_outlet* outlet) {
  return gt_quota_used(link_of(outlet)->from_guest);
}

static void note_call_cpu(gt_outlet* outlet, uint64_t call, uint64_t used) {
  gt_deadline_note_cpu(link_of(outlet), call, used);
}

static const gt_outlet_methods kOutletMethods = {
    send_from_guest, accept_for_guest, discard_for_guest, guest_exited,
    release_outlet,  refuse_for_guest, queued_by_guest,   note_call_cpu};

static gt_link* holder_of(gt_endpoint* endpoint) {
  return GT_CONTAINER_OF(endpoint, gt_link, endpoint);
}

static void retain_endpoint(gt_endpoint* endpoint) {
  gt_link_retain(holder_of(endpoint));
}

static void release_endpoint(gt_endpoint* endpoint) {
  gt_link_release(holder_of(endpoint));
}

static void post_to_endpoint(gt_endpoint* endpoint, gt_frame* frame) {
  gt_link* link = holder_of(endpoint);
  if (link->transport)
    link->transport->post(link->guest, frame);
  else
    gt_link_post_to_host(link, frame);
}

static bool is_endpoint_remote(gt_endpoint* endpoint) {
  return holder_of(endpoint)->outlet.is_remote;
}

static const gt_endpoint_methods kEndpointMethods = {
    retain_endpoint, release_endpoint, post_to_endpoint, is_endpoint_remote};

gt_link* gt_link_new(gt_host* host, uint64_t id, size_t max_queued) {
  gt_link* link = calloc(1, sizeof *link);
  if (!link)
    return NULL;
  link->to_guest = gt_quota_new(max_queued);
  link->broadcasts = gt_quota_new(max_queued);
  link->from_guest = gt_quota_new(max_queued);
  link->results = gt_quota_new(max_queued);
  link->output = gt_quota_new(max_queued);
  link->handles = gt_quota_new(GT_MAX_HANDLES);
  link->stopped = gt_frame_new(GT_FRAME_STOPPED, 0);
  link->exit = gt_frame_new(GT_FRAME_EXIT, 0);
  if (!link->to_guest || !link->from_guest || !link->results || !link->output ||
      !link->broadcasts || !link->handles || !link->stopped || !link->exit ||
      !gt_endpoint_init(&link->endpoint, &kEndpointMethods, link->from_guest)) {
    free_parts(link);
    return NULL;
  }
  link->endpoint.broadcasts = link->broadcasts;
  link->refs = 1;
  link->id = id;
  link->host = gt_host_retain(host);
  link->outlet = (gt_outlet){&kOutletMethods, max_queued, false};
  gt_list_init(&link->in_host);
  gt_list_init(&link->in_ready);
  return link;
}
