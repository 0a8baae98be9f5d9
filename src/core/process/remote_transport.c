#include "core/process/remote_transport.h"

#include <stdlib.h>
#include <string.h>

#include "core/host/deadline.h"
#include "core/host/host.h"
#include "core/host/rest.h"
#include "core/memory/total_memory.h"
#include "core/message/channel.h"
#include "core/monitor/watchdog.h"
#include "core/os/region.h"
#include "core/process/template_copies.h"
#include "core/sched/watchdog_sleep.h"

// The helper gives a guest a grace period of its own, well within this.
static const uint64_t kStopTimeout = 1500 * GT_MS;
// What a spill helper gets on top of the host's grace period. It may have
// thousands of guests to end, on busy CPUs, and its death would cost them all.
static const uint64_t kSpillStopTimeout = 10000 * GT_MS;

enum { MAX_UNCOUNTED_KEPT = 1 << 20 };

typedef struct {
  gt_helper* helper;  // With a reference, for as long as the link lives.
  gt_link* link;  // With a reference, and a use of the helper, until it ends.
  gt_account account;  // Open until it is told to stop, or ends.
  // What still waits in the host's end of the stream, whatever the helper says
  // that it has read.
  gt_quota* unsent_bytes;
  gt_quota* unsent_answers;
  bool has_stalled;  // The helper's thread's.

  // Under the helper's lock.
  bool ended;
  gt_stop_reason stop;
  uint64_t stopped_at;  // A running time.
  gt_list in_stopping;
  gt_table kept;  // Frames that the helper has yet to fetch, by ticket.
  uint64_t last_ticket;
  uint64_t posted;  // How many frames the guest has been sent.
  uint64_t posted_at;
  uint64_t consumed;  // Bytes of those frames that it has read,
  size_t unconsumed;  // and the rest, which count against the link's quota.
  gt_usage usage;
  gt_wire_activity activity;  // As of `activity_seen` frames.
  uint64_t activity_seen;
} remote;

static void send_charged(remote* guest,
                         gt_envelope envelope,
                         const gt_frame* frame,
                         gt_stream_charge charge) {
  envelope.guest = guest->link->id;
  gt_stream_send_charged(&guest->helper->stream, &envelope, frame, charge);
}

static void send_to(remote* guest,
                    gt_envelope envelope,
                    const gt_frame* frame) {
  send_charged(guest, envelope, frame, (gt_stream_charge){0});
}

static gt_stream_charge charge_to(gt_quota* quota, size_t bytes) {
  gt_quota_charge(quota, bytes, true);
  return (gt_stream_charge){quota, bytes};
}

// Under the helper's lock, before a message that its status will count.
static void count_order(gt_helper* helper) {
  helper->orders++;
  if (!helper->is_woken)
    gt_rest_note_helper_woken();
  helper->is_woken = true;
}

// Under the helper's lock.
static void note_rest(gt_helper* helper) {
  if (helper->is_woken)
    gt_rest_note_helper_rests();
  helper->is_woken = false;
}

// Sends the time zone and locale, if they have changed. Two threads may both do
// so, and the helper keeps the later version.
static void send_region(gt_helper* helper) {
  if (helper->region_version == gt_region_version())
    return;
  gt_region region;
  gt_region_read(&region);
  gt_frame frame = {.data = (uint8_t*)&region, .size = sizeof region};
  gt_stream_send(&helper->stream, &(gt_envelope){.op = GT_WIRE_REGION}, &frame);
  helper->region_version = region.version;
}

static void stop(void* record, gt_stop_reason reason) {
  remote* guest = record;
  gt_helper* helper = guest->helper;
  uint64_t now = gt_running_time();
  gt_lock_take(&helper->lock);
  bool is_first = !guest->stop && !guest->ended;
  if (is_first) {
    guest->stop = reason;
    guest->stopped_at = now;
    gt_list_append(&helper->stopping, &guest->in_stopping);
    helper->stopping_count++;
    count_order(helper);
  }
  gt_lock_release(&helper->lock);
  if (!is_first)
    return;
  gt_account_close(&guest->account);
  guest->link->endpoint.deaf = true;
  send_to(guest, (gt_envelope){.op = GT_WIRE_STOP, .down.status = reason},
          NULL);
  gt_stream_wake(&helper->stream);
}

static bool needs_endpoint(const gt_frame* frame) {
  bool has_handle = false;
  for (size_t i = 0; i < frame->attachment_count; i++)
    has_handle |= frame->attachments[i].handle != 0;
  return has_handle || frame->origin ||
         frame->header.kind == GT_FRAME_PORT_NOTIFICATION;
}

// Under the helper's lock. The table has a bound of its own, since no quota
// counts ports' notifications and a helper may never fetch them.
static bool keep(remote* guest, uint64_t ticket, gt_frame* frame) {
  size_t counted = guest->link->to_guest->limit / sizeof *frame;
  return guest->kept.count < counted + MAX_UNCOUNTED_KEPT &&
         gt_table_put(&guest->kept, ticket, frame);
}

static void post(void* record, gt_frame* frame) {
  remote* guest = record;
  gt_helper* helper = guest->helper;
  gt_envelope envelope = {.op = GT_WIRE_FRAME};
  gt_frame stand_in = {.header = frame->header, .cpu_limit = frame->cpu_limit};
  bool is_kept = needs_endpoint(frame);
  gt_stream_charge charge = {0};

  gt_lock_take(&helper->lock);
  bool is_open = !guest->ended && !guest->stop;
  if (is_kept && is_open)
    envelope.down.ticket = ++guest->last_ticket;
  bool is_taken =
      is_open && (!is_kept || keep(guest, envelope.down.ticket, frame));
  if (is_taken && !is_kept && frame->quota == guest->link->to_guest) {
    envelope.down.charged = frame->charged;
    guest->unconsumed += frame->charged;
    gt_quota_add(guest->link->to_guest, frame->charged);
    charge = charge_to(guest->unsent_bytes, frame->charged);
  }
  if (is_taken)
    count_order(helper);
  helper->mail_peak =
      gt_max(helper->mail_peak, gt_quota_used(guest->link->to_guest));
  guest->posted++;
  guest->posted_at = uv_hrtime();
  gt_lock_release(&helper->lock);

  if (!is_taken) {
    if (is_open)
      stop(guest, GT_STOP_OUT_OF_MEMORY);
    gt_link_discard(guest->link, frame);
    return;
  }
  if (stand_in.header.kind == GT_FRAME_PROBE)
    gt_helper_note_probe(helper, stand_in.header.detail);
  send_region(helper);
  send_charged(guest, envelope, is_kept ? &stand_in : frame, charge);
  if (!is_kept)
    gt_frame_free(frame);
  gt_helper_note_activity(helper);
}

static void read_usage(void* record, gt_usage* usage) {
  remote* guest = record;
  gt_lock_take(&guest->helper->lock);
  *usage = guest->usage;
  gt_lock_release(&guest->helper->lock);
  // So that the next reading is fresh.
  send_to(guest, (gt_envelope){.op = GT_WIRE_QUERY}, NULL);
}

static gt_wire_activity read_activity(remote* guest) {
  gt_lock_take(&guest->helper->lock);
  bool is_current =
      guest->activity_seen == guest->posted && !guest->stop && !guest->ended;
  gt_wire_activity activity = is_current ? guest->activity : GT_WIRE_BUSY;
  gt_lock_release(&guest->helper->lock);
  return activity;
}

static bool is_stuck(void* record, bool is_listening) {
  remote* guest = record;
  // Before the activity is read, as others may wake the guest until then.
  bool can_be_woken = is_listening && !gt_is_at_rest();
  gt_wire_activity activity = read_activity(guest);
  send_to(guest, (gt_envelope){.op = GT_WIRE_QUERY}, NULL);
  return activity == GT_WIRE_BLOCKED ||
         (activity == GT_WIRE_IDLE && !can_be_woken);
}

static void postpone_stall(void* record, uint64_t delay) {
  send_to(record, (gt_envelope){.op = GT_WIRE_POSTPONE, .down.status = delay},
          NULL);
}

static void free_record(remote* guest) {
  gt_quota_release(guest->unsent_bytes);
  gt_quota_release(guest->unsent_answers);
  free(guest);
}

static void release(void* record) {
  gt_helper_release(((remote*)record)->helper);
  free_record(record);
}

static const gt_transport kRemoteTransport = {
    post, stop, read_usage, is_stuck, postpone_stall, release};

static remote* owner_of(gt_account* account) {
  return GT_CONTAINER_OF(account, remote, account);
}

static void retain_account(gt_account* account) {
  gt_link_retain(owner_of(account)->link);
}

static void release_account(gt_account* account) {
  gt_link_release(owner_of(account)->link);
}

static void collect_account(gt_account* account) {
  send_to(owner_of(account), (gt_envelope){.op = GT_WIRE_COLLECT}, NULL);
}

static void end_account(gt_account* account) {
  stop(owner_of(account), GT_STOP_TOTAL_MEMORY);
}

static const gt_account_methods kAccountMethods = {
    retain_account, release_account, collect_account, end_account};

gt_status gt_remote_transport_connect(gt_link* link,
                                      gt_helper* helper,
                                      gt_memory_limits memory,
                                      gt_cpu_limits cpu) {
  gt_origin origin = link->origin;
  gt_status copied = origin.from && origin.role != GT_ROLE_RECORD
                         ? gt_template_copies_ensure(helper, origin.from)
                         : GT_OK;
  if (copied != GT_OK)
    return copied;
  remote* guest = calloc(1, sizeof *guest);
  if (!guest)
    return GT_NO_MEMORY;
  guest->unsent_bytes = gt_quota_new(SIZE_MAX);
  guest->unsent_answers = gt_quota_new(SIZE_MAX);
  if (!guest->unsent_bytes || !guest->unsent_answers) {
    free_record(guest);
    return GT_NO_MEMORY;
  }
  guest->helper = gt_helper_retain(helper);
  guest->link = link;
  gt_list_init(&guest->in_stopping);
  link->guest = guest;
  link->transport = &kRemoteTransport;
  link->outlet.is_remote = true;
  size_t max_queued = link->outlet.max_frame_size;
  gt_account_open(&guest->account, &kAccountMethods);

  gt_lock_take(&helper->lock);
  gt_status status = GT_CLOSED;
  if (!helper->ended)
    status =
        gt_table_put(&helper->guests, link->id, guest) ? GT_OK : GT_NO_MEMORY;
  if (status == GT_OK) {
    gt_link_retain(link);
    helper->users++;
    helper->spawned++;
    helper->most_isolates =
        gt_max(helper->most_isolates, helper->guests.count + helper->abandoned);
    count_order(helper);
    helper->max_message =
        gt_max(helper->max_message, gt_saturating_add(max_queued, GT_MB));
  }
  gt_lock_release(&helper->lock);
  if (status != GT_OK) {
    gt_account_close(&guest->account);
    return status;
  }
  gt_host_add_link(link);
  // A prelude runs before any frame is sent.
  if (origin.from) {
    send_region(helper);
    gt_helper_note_activity(helper);
  }
  send_to(guest,
          (gt_envelope){.op = GT_WIRE_SPAWN,
                        .spawn = {memory.total, memory.old_generation,
                                  memory.young_generation, cpu.task, cpu.total,
                                  max_queued, origin.from ? origin.from->id : 0,
                                  origin.role, origin.inspect}},
          NULL);
  return GT_OK;
}

// The caller has taken the guest out of the helper's table.
static void end(remote* guest,
                gt_stop_reason reason,
                bool leaks,
                const char* where) {
  gt_helper* helper = guest->helper;
  gt_link* link = guest->link;
  gt_account_close(&guest->account);
  gt_lock_take(&helper->lock);
  guest->ended = true;
  guest->usage.memory = 0;
  helper->stopping_count -= !gt_list_empty(&guest->in_stopping);
  gt_list_remove(&guest->in_stopping);
  gt_quota_remove(link->to_guest, guest->unconsumed);
  gt_lock_release(&helper->lock);

  // Last first: each value goes back to the front of its channel.
  for (uint64_t ticket = guest->last_ticket; guest->kept.count; ticket--) {
    gt_frame* frame = gt_table_take(&guest->kept, ticket);
    if (frame)
      gt_link_discard(link, frame);
  }
  gt_table_clear(&guest->kept, NULL);
  link->outlet.methods->exited(&link->outlet, reason, leaks, where);
  gt_helper_leave(helper);
  gt_link_release(link);
}

static void answer(remote* guest, gt_status status, const gt_frame* frame) {
  send_charged(guest,
               (gt_envelope){.op = GT_WIRE_ANSWER,
                             .down = {.status = status,
                                      .credit = gt_link_room(guest->link)}},
               frame, charge_to(guest->unsent_answers, 1));
}

// Takes the frame. False if the link refused one that was sent on credit.
static bool pass_on(remote* guest, gt_frame* frame, bool wants_answer) {
  gt_outlet* outlet = &guest->link->outlet;
  if (frame->header.kind == GT_FRAME_PRELUDE_OVER && frame->header.id)
    gt_template_copies_note_image(guest->helper, frame->header.target,
                                  frame->header.id);
  gt_frame* reply = NULL;  // A remote endpoint's answers are always posted.
  gt_status status = outlet->methods->send(outlet, frame, &reply);
  if (status != GT_OK)
    gt_frame_free(frame);
  if (wants_answer)
    answer(guest, status, NULL);
  return wants_answer || status == GT_OK;
}

static bool fetch(remote* guest, uint64_t ticket, bool refused) {
  gt_lock_take(&guest->helper->lock);
  // A stopping guest's frames stay in the table, so that end() can give their
  // values back to their channels in order.
  bool is_stopping = guest->stop;
  gt_frame* frame = is_stopping ? gt_table_get(&guest->kept, ticket)
                                : gt_table_take(&guest->kept, ticket);
  gt_lock_release(&guest->helper->lock);
  if (!frame)
    return false;
  if (is_stopping)
    frame = NULL;
  if (frame && frame->origin && refused)
    frame = gt_channel_refuse(frame);
  if (frame)
    frame = gt_endpoint_accept(&guest->link->endpoint, frame, NULL);
  answer(guest, GT_OK, frame);
  gt_frame_free(frame);
  return true;
}

static bool exited(remote* guest,
                   const gt_envelope* envelope,
                   const gt_frame* text) {
  uint64_t reason = envelope->up.subject;
  if (reason == GT_STOP_NONE || reason >= GT_STOP_REASON_COUNT)
    return false;
  char where[GT_WHERE_SIZE] = "";
  if (text)
    memcpy(where, text->data, gt_min(text->size, sizeof where - 1));
  // Killing the helper is what frees an abandoned isolate. A spill helper keeps
  // it instead, for the sake of its other guests.
  gt_helper* helper = guest->helper;
  bool abandoned = envelope->up.state != 0;
  bool leaks = abandoned && helper->review;
  bool must_die = abandoned && !leaks;
  gt_lock_take(&helper->lock);
  helper->ended |= must_die;
  helper->abandoned += leaks;
  gt_table_take(&helper->guests, guest->link->id);
  gt_lock_release(&helper->lock);
  helper->has_news = true;
  end(guest, (gt_stop_reason)reason, leaks, text ? where : NULL);
  return !must_die;
}

static bool report_stall(remote* guest, uint64_t microseconds) {
  gt_frame* notice = gt_frame_new(GT_FRAME_STALL, 0);
  if (!notice)
    return true;
  notice->header.detail = microseconds;
  guest->has_stalled = true;
  return pass_on(guest, notice, false);
}

// A stall's notice takes room that the guest has been given as credit, so an
// honest helper may pass the quota. gt_link_is_overdrawn() bounds a liar.
static bool pass_on_credit(remote* guest, gt_frame* frame) {
  if (guest->has_stalled && !gt_frame_is_request(frame))
    frame->header.flags |= GT_FLAG_UNBOUNDED;
  return pass_on(guest, frame, false);
}

static void take_status(gt_helper* helper, const gt_wire_status* status) {
  gt_lock_take(&helper->lock);
  helper->status = *status;
  if (status->is_at_rest && status->obeyed == helper->orders)
    note_rest(helper);
  gt_lock_release(&helper->lock);
  helper->has_news = true;
}

// A helper has given up /proc, so the host reads it on its behalf.
static void send_footprint(gt_helper* helper, gt_envelope question) {
  // A reading that would have to wait is of no use, and the helper may be
  // asking with no thought of reading the answers.
  if (!helper->stream.backlog_bytes &&
      gt_os_read_footprint_in(helper->process, question.footprint.thread,
                              &question.footprint.reading))
    gt_stream_send(&helper->stream, &question, NULL);
}

// Under the helper's lock.
static void take_report(remote* guest, const gt_envelope* envelope) {
  size_t refund = gt_min(
      gt_saturating_sub(envelope->up.consumed, guest->consumed),
      gt_saturating_sub(guest->unconsumed, gt_quota_used(guest->unsent_bytes)));
  guest->consumed += refund;
  guest->unconsumed -= refund;
  gt_quota_remove(guest->link->to_guest, refund);
  // Only some messages count the task in progress.
  guest->usage.cpu_time = gt_max(guest->usage.cpu_time, envelope->up.cpu_time);
  guest->usage.tasks = envelope->up.tasks;
  guest->usage.memory = envelope->up.memory;
  guest->usage.peak_memory =
      gt_max(guest->usage.peak_memory, envelope->up.peak_memory);
  if (envelope->op != GT_WIRE_REPORT || envelope->up.state > GT_WIRE_BLOCKED)
    return;
  guest->activity = (gt_wire_activity)envelope->up.state;
  guest->activity_seen = envelope->up.subject;
}

static bool handle_for_guest(gt_helper* helper,
                             const gt_envelope* envelope,
                             gt_frame* frame) {
  gt_lock_take(&helper->lock);
  remote* guest = gt_table_get(&helper->guests, envelope->guest);
  if (guest)
    take_report(guest, envelope);
  gt_lock_release(&helper->lock);
  if (guest && envelope->op == GT_WIRE_MEMORY && envelope->up.state)
    gt_account_note_collected(&guest->account, envelope->up.memory);
  else if (guest)
    gt_account_note(&guest->account, envelope->up.memory);

  bool is_valid = guest && !gt_link_is_overdrawn(guest->link);
  // An honest guest waits for each answer before it asks again.
  if (envelope->op == GT_WIRE_REQUEST || envelope->op == GT_WIRE_FETCH)
    is_valid = is_valid && !gt_quota_used(guest->unsent_answers);
  switch (is_valid ? envelope->op : GT_WIRE_OP_COUNT) {
    case GT_WIRE_FRAME:
    case GT_WIRE_REQUEST:
      // An honest helper has made the same check, and told its guest.
      if (frame && gt_protocol_allows(GT_FROM_HELPER, frame))
        return envelope->op == GT_WIRE_REQUEST ? pass_on(guest, frame, true)
                                               : pass_on_credit(guest, frame);
      is_valid = false;
      break;
    case GT_WIRE_FETCH:
      is_valid = fetch(guest, envelope->up.subject, envelope->up.state != 0);
      break;
    case GT_WIRE_EXITED:
      is_valid = exited(guest, envelope, frame);
      break;
    case GT_WIRE_STALL:
      is_valid = helper->review && report_stall(guest, envelope->up.subject);
      break;
    case GT_WIRE_CALL_CPU:
      gt_deadline_note_cpu(guest->link, envelope->up.subject,
                           envelope->up.state);
      break;
    case GT_WIRE_REPORT:
    case GT_WIRE_MEMORY:
      break;
    default:
      is_valid = false;
  }
  gt_frame_free(frame);
  return is_valid;
}

bool gt_remote_handle(gt_helper* helper,
                      const gt_envelope* envelope,
                      gt_frame* frame) {
  if (envelope->op == GT_WIRE_STATUS && !frame)
    take_status(helper, &envelope->status);
  else if (envelope->op == GT_WIRE_FOOTPRINT && !frame && helper->review)
    send_footprint(helper, *envelope);
  else
    return handle_for_guest(helper, envelope, frame);
  return true;
}

static uint64_t stop_timeout(const gt_helper* helper) {
  uint64_t grace_period;
  uint64_t abort_timeout;
  gt_watchdog_read_timeouts(&grace_period, &abort_timeout);
  return helper->review ? gt_saturating_add(grace_period, kSpillStopTimeout)
                        : kStopTimeout;
}

uint64_t gt_remote_stop_deadline(gt_helper* helper) {
  uint64_t deadline = GT_NEVER;
  gt_lock_take(&helper->lock);
  if (!gt_list_empty(&helper->stopping))
    deadline = gt_saturating_add(
        gt_max(GT_CONTAINER_OF(helper->stopping.next, remote, in_stopping)
                   ->stopped_at,
               helper->ready_at),
        stop_timeout(helper));
  gt_lock_release(&helper->lock);
  return deadline;
}

void gt_remote_end_all(gt_helper* helper, gt_stop_reason reason) {
  gt_lock_take(&helper->lock);
  gt_table guests = helper->guests;
  helper->guests = (gt_table){0};
  // The host cannot see which guest used the memory, so it blames the one that
  // was last sent a frame.
  remote* suspect = NULL;
  for (size_t i = 0; i < guests.capacity; i++) {
    remote* guest = guests.entries[i].value;
    if (guest && (!suspect || guest->posted_at > suspect->posted_at))
      suspect = guest;
  }
  for (size_t i = 0; i < guests.capacity; i++) {
    remote* guest = guests.entries[i].value;
    if (guest && !guest->stop)
      guest->stop = guest == suspect ? reason : GT_STOP_CRASHED;
  }
  gt_lock_release(&helper->lock);
  for (size_t i = 0; i < guests.capacity; i++) {
    remote* guest = guests.entries[i].value;
    if (guest && guest->stop == GT_STOP_CRASHED && helper->failure[0])
      end(guest, GT_STOP_NOT_STARTED, false, helper->failure);
    else if (guest)
      end(guest, guest->stop, false, NULL);
  }
  gt_table_clear(&guests, NULL);
  gt_template_copies_forget(helper);
  gt_lock_take(&helper->lock);
  note_rest(helper);
  gt_lock_release(&helper->lock);
}
