#include "core/process/helper_service.h"

#include <stdlib.h>
#include <string.h>

#include "core/guest/capacity.h"
#include "core/guest/debugger.h"
#include "core/guest/invocation.h"
#include "core/guest/prelude.h"
#include "core/message/clone_weight.h"
#include "core/monitor/stall.h"
#include "core/monitor/task_check.h"
#include "core/monitor/watchdog.h"
#include "core/os/process.h"
#include "core/os/region.h"
#include "core/process/helper_status.h"
#include "core/process/stream.h"
#include "core/sched/scheduler.h"
#include "core/sched/spin.h"
#include "core/sched/watchdog_sleep.h"
#include "core/util/lock.h"

// Shorter than a host's: abandoning an isolate here costs only this process.
// A spill helper is sent the host's instead.
static const uint64_t kGracePeriod = 400 * GT_MS;
static const uint64_t kLargestUnreported = (uint64_t)16 * 1024;

typedef struct {
  gt_outlet outlet;
  uint64_t id;
  gt_guest* guest;  // With a reference, until the outlet is released.
  atomic_size_t holds;
  _Atomic(uint64_t) consumed;
  _Atomic(uint64_t) reported;
  _Atomic(uint64_t) received;
  uint64_t credit;  // Only the isolate's owner uses it.

  // Under the lock.
  uv_cond_t answered;
  bool has_answer;
  bool exited;
  gt_status status;
  uint64_t new_credit;
  gt_frame* answer;
} member;

static struct {
  gt_stream stream;
  gt_lock lock;  // Held while sending, so that nothing follows an exit.
  gt_table members;
  gt_table templates;  // By id. Only the thread that reads the socket uses it.
} service;

static member* member_of(gt_outlet* outlet) {
  return GT_CONTAINER_OF(outlet, member, outlet);
}

static void release_member(gt_outlet* outlet) {
  member* self = member_of(outlet);
  if (--self->holds != 0)
    return;
  gt_guest_release(self->guest);
  gt_frame_free(self->answer);
  uv_cond_destroy(&self->answered);
  free(self);
}

// False if the guest has exited.
static bool send_up(member* self,
                    gt_wire_op op,
                    uint64_t subject,
                    uint64_t state,
                    const gt_frame* frame) {
  gt_guest* guest = self->guest;
  // A call ends in the midst of a task, and its host may read the usage at
  // once.
  bool counts_task = op == GT_WIRE_REPORT || op == GT_WIRE_CALL_CPU ||
                     (frame && gt_frame_ends_call(frame));
  uint64_t cpu_time =
      counts_task ? gt_guest_cpu_time(guest) : guest->atomic.cpu_used;
  gt_envelope envelope = {.op = op,
                          .guest = self->id,
                          .up = {self->consumed, cpu_time, 0,
                                 guest->atomic.tasks, subject, state, 0}};
  self->reported = envelope.up.consumed;
  gt_lock_take(&service.lock);
  // Read under the lock, so that the last size to be sent is the newest.
  envelope.up.memory = gt_memory_used(guest->isolate->memory);
  envelope.up.peak_memory = gt_memory_peak(guest->isolate->memory);
  bool is_open = !self->exited;
  if (is_open)
    gt_stream_send(&service.stream, &envelope, frame);
  if (op == GT_WIRE_EXITED) {
    self->exited = true;
    gt_table_take(&service.members, self->id);
    uv_cond_signal(&self->answered);
  }
  gt_lock_release(&service.lock);
  return is_open;
}

// The host's core answers at once, whatever its event loop is doing.
static gt_status await_answer(member* self, gt_frame** frame) {
  gt_lock_take(&service.lock);
  while (!self->has_answer && !self->exited)
    uv_cond_wait(&self->answered, &service.lock.mutex);
  gt_status status = self->has_answer ? self->status : GT_CLOSED;
  self->credit = self->new_credit;
  *frame = self->answer;
  self->answer = NULL;
  self->has_answer = false;
  gt_lock_release(&service.lock);
  return status;
}

static gt_status send_frame(gt_outlet* outlet,
                            gt_frame* frame,
                            gt_frame** reply) {
  (void)reply;
  member* self = member_of(outlet);
  // From the watchdog, which has no credit and cannot wait for an answer.
  if (frame->header.kind == GT_FRAME_STALL) {
    send_up(self, GT_WIRE_STALL, frame->header.detail, 0, NULL);
    gt_frame_free(frame);
    return GT_OK;
  }
  // From any thread. Its stream has a window, in place of credit.
  if (frame->header.kind == GT_FRAME_PROBE_CHUNK) {
    send_up(self, GT_WIRE_FRAME, 0, 0, frame);
    gt_frame_free(frame);
    return GT_OK;
  }
  if (gt_frame_shares_memory(frame))
    return GT_SHARED_MEMORY;
  if (gt_wire_size(frame) >
      gt_saturating_add(outlet->max_frame_size, GT_MB / 2))
    return GT_QUEUE_FULL;
  // The host weighs the frame too, and kills a helper if it has to refuse one
  // that was sent on credit.
  gt_status status = gt_clone_weigh(frame, outlet->max_frame_size);
  if (status != GT_OK)
    return status;
  uint64_t cost = gt_frame_cost(frame);
  bool is_plain = !gt_frame_is_request(frame) && !frame->attachment_count;
  if (is_plain && cost <= self->credit) {
    self->credit -= cost;
    send_up(self, GT_WIRE_FRAME, 0, 0, frame);
  } else {
    gt_frame* none;
    send_up(self, GT_WIRE_REQUEST, 0, 0, frame);
    status = await_answer(self, &none);
    gt_frame_free(none);
  }
  if (status == GT_OK)
    gt_frame_free(frame);
  return status;
}

static gt_frame* accept_frame(gt_outlet* outlet, gt_frame* frame) {
  member* self = member_of(outlet);
  self->consumed += frame->charged;
  if (!frame->ticket) {
    if (self->consumed - self->reported >
        gt_min(kLargestUnreported, outlet->max_frame_size / 16))
      send_up(self, GT_WIRE_REPORT, 0, GT_WIRE_BUSY, NULL);
    return frame;
  }
  bool refused =
      gt_invocation_is_cancelled(self->guest, frame->header.invocation);
  send_up(self, GT_WIRE_FETCH, frame->ticket, refused, NULL);
  gt_frame_header header = frame->header;
  gt_frame_free(frame);
  await_answer(self, &frame);
  // gt_invocation_open() has changed the header of the frame that held the
  // ticket, and the real frame needs those changes.
  if (frame && header.kind == GT_FRAME_CALL)
    frame->header = header;
  return frame;
}

static void discard_frame(gt_outlet* outlet, gt_frame* frame) {
  member_of(outlet)->consumed += frame->charged;
  gt_frame_free(frame);
}

static void announce(gt_outlet* outlet,
                     gt_stop_reason reason,
                     bool abandoned,
                     const char* where) {
  // First, so that the host knows of the leak before it places another guest.
  if (abandoned)
    gt_helper_status_send();
  gt_frame* text = where ? gt_frame_new(GT_FRAME_STOPPED, 0) : NULL;
  bool has_text = text && gt_frame_set_text(text, where);
  send_up(member_of(outlet), GT_WIRE_EXITED, reason, abandoned,
          has_text ? text : NULL);
  gt_frame_free(text);
}

static size_t queued_bytes(gt_outlet* outlet) {
  return gt_saturating_sub(outlet->max_frame_size, member_of(outlet)->credit);
}

static void note_call_cpu(gt_outlet* outlet, uint64_t call, uint64_t used) {
  send_up(member_of(outlet), GT_WIRE_CALL_CPU, call, used, NULL);
}

static const gt_outlet_methods kOutletMethods = {
    send_frame,     accept_frame, discard_frame, announce,
    release_member, NULL,         queued_bytes,  note_call_cpu};

// The caller releases it. NULL if it has exited.
static member* find_member(uint64_t id) {
  gt_lock_take(&service.lock);
  member* self = gt_table_get(&service.members, id);
  if (self)
    self->holds++;
  gt_lock_release(&service.lock);
  return self;
}

static void relay_memory(uint64_t id, bool is_collected) {
  member* self = find_member(id);
  if (!self)
    return;
  send_up(self, GT_WIRE_MEMORY, 0, is_collected, NULL);
  release_member(&self->outlet);
}

// Takes the frame. False ends the process.
static bool update_template(const gt_envelope* envelope, gt_frame* frame) {
  uint64_t id = envelope->copy.id;
  gt_template* copy = gt_table_get(&service.templates, id);
  bool is_whole = true;
  if (envelope->op == GT_WIRE_RECORD && frame) {
    is_whole = copy || ((copy = gt_template_new(id)) &&
                        gt_table_put(&service.templates, id, copy));
    if (is_whole)
      gt_template_record(copy, frame);
  } else if (copy && envelope->op == GT_WIRE_SEAL_TEMPLATE) {
    is_whole = gt_template_seal(copy, envelope->copy.cpu_time);
  } else if (copy) {
    gt_template_close(gt_table_take(&service.templates, id));
    gt_template_release(copy);
  }
  gt_frame_free(frame);
  return is_whole;
}

static gt_status new_prelude(const gt_envelope* envelope,
                             gt_isolate_config* config,
                             gt_prelude** out) {
  uint64_t id = envelope->spawn.template_id;
  gt_origin origin = {gt_table_get(&service.templates, id),
                      (gt_template_role)envelope->spawn.role,
                      (gt_inspect_mode)envelope->spawn.inspect};
  *out = NULL;
  // The host does the recording, so that guest needs no template here.
  return id && !origin.from && origin.role != GT_ROLE_RECORD
             ? GT_TEMPLATE_CLOSED
             : gt_prelude_new(origin, config, out);
}

// False ends the process, and its guests hear that it crashed.
static bool spawn(const gt_envelope* envelope) {
  gt_isolate_config config = {
      .limits = {envelope->spawn.memory, envelope->spawn.old_generation,
                 envelope->spawn.young_generation},
      .is_inspected = envelope->spawn.inspect != GT_INSPECT_OFF};
  gt_isolate* isolate;
  gt_prelude* prelude;
  gt_status status = new_prelude(envelope, &config, &prelude);
  if (status != GT_OK || gt_isolate_new(&config, &isolate) != GT_OK) {
    gt_prelude_withdraw(prelude);
    gt_envelope refusal = {.op = GT_WIRE_EXITED,
                           .guest = envelope->guest,
                           .up.subject = status == GT_TEMPLATE_CLOSED
                                             ? GT_STOP_TOTAL_MEMORY
                                             : GT_STOP_CAPACITY};
    gt_stream_send(&service.stream, &refusal, NULL);
    return true;
  }
  member* self = calloc(1, sizeof *self);
  if (!self || uv_cond_init(&self->answered) != 0) {
    free(self);
    return false;
  }
  self->outlet = (gt_outlet){&kOutletMethods, envelope->spawn.max_queued, true};
  self->id = envelope->guest;
  self->holds = 1;
  isolate->account.relay = relay_memory;
  isolate->account.relay_id = self->id;
  self->credit = envelope->spawn.max_queued;
  self->guest = gt_guest_new(
      isolate, &self->outlet,
      (gt_cpu_limits){envelope->spawn.task_cpu, envelope->spawn.cpu});
  gt_lock_take(&service.lock);
  bool added = self->guest && gt_table_put(&service.members, self->id, self);
  gt_lock_release(&service.lock);
  if (!added)
    return false;
  if (envelope->spawn.inspect == GT_INSPECT_WAIT)
    gt_debugger_begin_wait(self->guest);
  gt_prelude_begin(self->guest, prelude);
  return true;
}

static void report(member* self) {
  bool blocked;
  gt_wire_activity activity = GT_WIRE_BUSY;
  if (gt_guest_is_waiting(self->guest, &blocked))
    activity = blocked ? GT_WIRE_BLOCKED : GT_WIRE_IDLE;
  send_up(self, GT_WIRE_REPORT, self->received, activity, NULL);
}

// Takes the frame.
static void obey(member* self, const gt_envelope* envelope, gt_frame* frame) {
  if (envelope->op == GT_WIRE_FRAME && frame) {
    frame->charged = envelope->down.charged;
    frame->ticket = envelope->down.ticket;
    self->received++;
    // A cancellation is read past the mailbox, so it is never accepted.
    if (frame->header.kind == GT_FRAME_CANCEL)
      self->consumed += frame->charged;
    gt_guest_post(self->guest, frame);
    gt_scheduler_nudge();
    return;
  }
  if (envelope->op == GT_WIRE_ANSWER) {
    gt_lock_take(&service.lock);
    self->has_answer = true;
    self->status = (gt_status)envelope->down.status;
    self->new_credit = envelope->down.credit;
    self->answer = frame;
    gt_lock_release(&service.lock);
    uv_cond_signal(&self->answered);
    return;
  }
  if (envelope->op == GT_WIRE_STOP)
    gt_guest_stop(self->guest, (gt_stop_reason)envelope->down.status);
  if (envelope->op == GT_WIRE_QUERY)
    report(self);
  if (envelope->op == GT_WIRE_POSTPONE)
    self->guest->atomic.stall_due =
        gt_saturating_add(gt_running_time(), envelope->down.status);
  if (envelope->op == GT_WIRE_COLLECT)
    gt_isolate_account_ask(self->guest->isolate);
  gt_frame_free(frame);
}

// Takes the frame.
static bool adopt_region(gt_frame* frame) {
  gt_region region;
  bool is_whole = frame && frame->size == sizeof region;
  if (is_whole) {
    memcpy(&region, frame->data, sizeof region);
    gt_region_adopt(&region);
  }
  gt_frame_free(frame);
  return is_whole;
}

static void request_footprint(int64_t thread, uint64_t generation) {
  gt_envelope question = {
      .op = GT_WIRE_FOOTPRINT,
      .footprint = {.thread = thread, .generation = generation}};
  gt_stream_send(&service.stream, &question, NULL);
}

// The first of these makes this process a spill helper.
static void adopt_settings(const gt_wire_settings* settings) {
  gt_scheduler_limit_slots((unsigned)settings->slots);
  gt_watchdog_set_timeouts(settings->grace_period, settings->abort_timeout);
  gt_stall_set_policy((gt_stall_policy){settings->stall_timeout,
                                        (unsigned)settings->extra_carriers,
                                        settings->stall_terminates != 0});
  gt_check_footprints_through(request_footprint);
  gt_helper_status_send_often();
}

static bool dispatch(const gt_envelope* envelope, gt_frame* frame) {
  if (envelope->op == GT_WIRE_SETTINGS) {
    adopt_settings(&envelope->settings);
    return true;
  }
  if (envelope->op == GT_WIRE_FOOTPRINT) {
    gt_check_take_footprint(envelope->footprint.thread,
                            envelope->footprint.generation,
                            &envelope->footprint.reading);
    return true;
  }
  if (envelope->op == GT_WIRE_SPAWN)
    return spawn(envelope);
  if (envelope->op == GT_WIRE_RECORD || envelope->op == GT_WIRE_SEAL_TEMPLATE ||
      envelope->op == GT_WIRE_CLOSE_TEMPLATE)
    return update_template(envelope, frame);
  if (envelope->op == GT_WIRE_REGION)
    return adopt_region(frame);
  member* self = find_member(envelope->guest);
  if (!self) {
    gt_frame_free(frame);
    return true;
  }
  obey(self, envelope, frame);
  release_member(&self->outlet);
  return true;
}

static bool handle(void* unused, const gt_envelope* envelope, gt_frame* frame) {
  (void)unused;
  bool goes_on = dispatch(envelope, frame);
  gt_helper_status_count((gt_wire_op)envelope->op);
  return goes_on;
}

void gt_helper_serve(void) {
  static const atomic_size_t kAnySize = SIZE_MAX;
  gt_watchdog_set_timeouts(kGracePeriod, GT_NEVER);
  gt_os_thread_prefer_latency();
  gt_capacity_fix_ceiling();
  gt_spin_relay_all();
  if (!gt_lock_init(&service.lock, GT_RANK_HELPER_SERVICE) ||
      !gt_stream_init(&service.stream, GT_HELPER_SOCKET) ||
      !gt_helper_status_init(&service.stream) || !gt_os_lock_down())
    return;
  gt_stream_send(&service.stream, &(gt_envelope){.op = GT_WIRE_READY}, NULL);
  while (gt_stream_pump(&service.stream, GT_NEVER, &kAnySize, handle, NULL)) {
  }
}
