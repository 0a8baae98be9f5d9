#include "core/guest/prelude.h"

#include <stdlib.h>
#include <string.h>

#include "core/guest/common_functions.h"
#include "core/guest/timer.h"
#include "core/os/os.h"
#include "core/os/region.h"

// A source may take longer than it did at first: it may be compiled anew, and
// is not optimized while it is to be saved. But it is untrusted, so it gets
// that time on top of its guest's limit, and not for ever.
static const uint64_t kSlowdown = 4;
static const uint64_t kSpareTime = 100 * GT_MS;
static const uint64_t kTimeWithNoLimit = 10000 * GT_MS;

// Saving takes memory outside the heap, up to this many times its size.
static const size_t kSavingGrowth = 6;

// A timer with no delay is how some work ends, such as the closing of a port.
enum { MAX_LATE_TASKS = 16 };

static const char kNotAlike[] = "The source does not end alike in every run";

typedef enum { WATCHING, RUNNING, TIDYING, SEALING, SEALED } prelude_stage;

struct gt_prelude {
  gt_origin origin;
  gt_template_plan plan;
  gt_function_list compiled;  // By the source, if it is to be saved.
  gt_cpu_limits own_limits;
  uint64_t region_version;
  prelude_stage stage;
  size_t cursor;
  size_t questions;  // Calls to the host that it has yet to see answered.
  unsigned late_tasks;
  bool has_handles;
  bool is_checked;  // The engine has found nothing that an image cannot hold.
};

gt_status gt_prelude_new(gt_origin origin,
                         gt_isolate_config* config,
                         gt_prelude** out) {
  *out = NULL;
  if (!origin.from && origin.role != GT_ROLE_RECORD)
    return GT_OK;
  gt_prelude* self = calloc(1, sizeof *self);
  if (!self)
    return GT_NO_MEMORY;
  if (origin.role != GT_ROLE_RECORD &&
      !gt_template_plan_start(origin.from, origin.role, config, &self->plan)) {
    free(self);
    return GT_TEMPLATE_CLOSED;
  }
  self->origin = origin;
  self->stage = origin.role == GT_ROLE_SAVE ? WATCHING : RUNNING;
  if (origin.from)
    gt_template_retain(origin.from);
  self->region_version = gt_region_version();
  config->image = self->plan.saved.image;
  config->is_for_saving = origin.role == GT_ROLE_SAVE && !self->plan.refusal;
  *out = self;
  return GT_OK;
}

void gt_prelude_free(gt_prelude* self) {
  if (!self)
    return;
  if (self->origin.role == GT_ROLE_TRY)
    gt_template_note_trial(self->origin.from, false);
  gt_recording_release(self->plan.recording);
  gt_resource_release(self->plan.saved.image);
  gt_function_list_clear(&self->plan.early);
  gt_function_list_clear(&self->compiled);
  gt_template_release(self->origin.from);
  free(self);
}

void gt_prelude_withdraw(gt_prelude* self) {
  gt_template_role role = self ? self->origin.role : GT_ROLE_RUN;
  if ((role == GT_ROLE_SAVE && !self->plan.refusal) || role == GT_ROLE_TRY)
    gt_template_start_over(self->origin.from);
  gt_prelude_free(self);
}

static char* copy_of(const char* text) {
  char* copy = malloc(strlen(text) + 1);
  return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

// Takes the frame, which may be NULL.
static void post(gt_guest* guest, gt_frame* frame) {
  if (frame)
    gt_guest_post(guest, frame);
  else
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
}

static void post_step(gt_guest* guest, gt_prelude_step step) {
  post(guest, gt_frame_new(GT_FRAME_PRELUDE_STEP, step));
}

static gt_frame* new_start(const gt_recording* recording) {
  gt_frame* start = gt_recording_copy(recording->start);
  if (start)
    start->header.detail = GT_REPLAYED_START;
  return start;
}

static uint64_t time_allowed(gt_cpu_limits own, const gt_recording* recording) {
  uint64_t limit =
      gt_min(own.task ? own.task : GT_NEVER, own.total ? own.total : GT_NEVER);
  uint64_t first_run = recording ? recording->cpu_time : 0;
  return gt_min(limit, kTimeWithNoLimit) + kSpareTime +
         gt_min(first_run, GT_NEVER / 2 / kSlowdown) * kSlowdown;
}

void gt_prelude_begin(gt_guest* guest, gt_prelude* self) {
  if (!self)
    return;
  gt_template_role role = self->origin.role;
  gt_template_plan plan = self->plan;
  // Made first, since a guest that is stopped may free its prelude at any time.
  gt_frame* start =
      plan.recording && role != GT_ROLE_SAVE ? new_start(plan.recording) : NULL;
  self->own_limits = guest->cpu_limits;

  gt_lock_take(&guest->isolate->lock);
  if (guest->atomic.stop) {
    gt_lock_release(&guest->isolate->lock);
    gt_frame_free(start);
    gt_prelude_free(self);
    return;
  }
  guest->own.prelude = self;
  guest->own.where = plan.refusal ? copy_of(plan.refusal) : NULL;
  guest->own.timers.last_id = plan.saved.last_timer;
  guest->own.top_level.has_finished = plan.saved.image != NULL;
  if (role != GT_ROLE_RECORD) {
    guest->locked.is_in_prelude = true;
    guest->cpu_limits = (gt_cpu_limits){
        .total = time_allowed(guest->cpu_limits, plan.recording)};
  }
  gt_lock_release(&guest->isolate->lock);

  if (plan.refusal)
    gt_guest_stop(guest, GT_STOP_CLOSED);
  else if (role == GT_ROLE_SAVE)
    post_step(guest, GT_STEP_WATCH);
  else if (plan.saved.image)
    post_step(guest, GT_STEP_RESUME);
  else if (plan.recording)
    post(guest, start);
}

bool gt_prelude_restores(const gt_guest* guest) {
  return guest->own.prelude->plan.saved.image != NULL;
}

void gt_prelude_refuse(gt_guest* guest, const char* reason) {
  if (guest->atomic.stop)
    return;
  if (!guest->own.where)
    guest->own.where = copy_of(reason);
  gt_guest_stop(guest, GT_STOP_CLOSED);
}

static gt_status refuse_frame(gt_guest* guest, const char* reason) {
  gt_prelude_refuse(guest, reason);
  return GT_CLOSED;
}

gt_status gt_prelude_send(gt_guest* guest, gt_frame* frame, gt_frame** reply) {
  gt_prelude* self = guest->own.prelude;
  const gt_recording* recording = self->plan.recording;
  gt_frame_header header = frame->header;
  bool is_call = header.kind == GT_FRAME_CALL;
  gt_frame* answer = is_call && recording
                         ? gt_recording_answer(recording, frame, &self->cursor)
                         : NULL;
  bool is_output = header.kind == GT_FRAME_MESSAGE ||
                   (header.kind == GT_FRAME_CONSOLE && recording);
  self->has_handles |= gt_frame_is_request(frame);
  if (self->origin.role == GT_ROLE_SAVE && self->has_handles)
    return refuse_frame(guest, "The source makes a port or a channel");
  if (self->origin.role == GT_ROLE_SAVE && is_call && !answer)
    return refuse_frame(guest, "The source's imports differ from run to run");

  gt_status status = GT_OK;
  if (answer || is_output)
    gt_frame_free(frame);
  else
    status = guest->outlet->methods->send(guest->outlet, frame, reply);
  if (answer)
    gt_guest_post(guest, answer);
  if (status == GT_OK && is_call && !(header.flags & GT_FLAG_SYNC))
    self->questions++;
  return status;
}

void gt_prelude_note_answer(gt_guest* guest) {
  gt_prelude* self = guest->own.prelude;
  self->questions -= self->questions != 0;
}

static void tell_host(gt_guest* guest,
                      gt_prelude_outcome outcome,
                      size_t size) {
  const gt_template* from = guest->own.prelude->origin.from;
  gt_frame* notice = gt_frame_new(GT_FRAME_PRELUDE_OVER, size);
  if (notice) {
    notice->header.target = from ? from->id : 0;
    notice->header.detail = outcome;
  }
  if (!notice || !gt_guest_notify_host(guest, notice))
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
}

// Whether anything but the host could yet finish the source.
static bool may_go_on(gt_guest* guest) {
  gt_isolate* isolate = guest->isolate;
  gt_lock_take(&isolate->lock);
  // Atomics.waitAsync() ends in a job, and a shared isolate lacks it.
  bool has_work =
      guest->locked.mailbox.head ||
      (!isolate->config.shared && !(gt_list_empty(&isolate->ready_jobs) &&
                                    gt_list_empty(&isolate->delayed_jobs)));
  gt_lock_release(&isolate->lock);
  return has_work || guest->atomic.timer_count ||
         guest->own.prelude->has_handles;
}

static void end_making(gt_guest* guest, gt_prelude_outcome outcome) {
  gt_prelude* self = guest->own.prelude;
  if (self->origin.role == GT_ROLE_SAVE && outcome == GT_OUTCOME_IDLE) {
    self->stage = self->stage == RUNNING ? TIDYING : SEALING;
    post_step(guest, self->stage == TIDYING ? GT_STEP_TIDY : GT_STEP_SEAL);
  } else if (self->origin.role == GT_ROLE_SAVE) {
    gt_prelude_refuse(guest, kNotAlike);
  } else {
    // The host stops it, once it has looked for open ports.
    self->stage = SEALED;
    tell_host(guest, outcome, 0);
  }
}

static void seal(gt_guest* guest) {
  gt_prelude* self = guest->own.prelude;
  const gt_memory* memory = guest->isolate->memory;
  size_t room = memory->limit
                    ? gt_memory_resident_ceiling(memory->limit) / kSavingGrowth
                    : GT_LARGEST_SAVED;
  if (gt_memory_used(memory) > gt_min(room, GT_LARGEST_SAVED))
    gt_prelude_refuse(guest, "The source leaves too much in memory");
  else if (!gt_engine_list_compiled(guest->own.context, &self->compiled))
    gt_guest_stop(guest, GT_STOP_OUT_OF_MEMORY);
  else
    self->stage = SEALED;
}

static void hand_over(gt_guest* guest) {
  gt_prelude* self = guest->own.prelude;
  gt_template_role role = self->origin.role;
  const gt_template_image* saved = &self->plan.saved;
  if (role == GT_ROLE_TRY)
    gt_template_note_trial(self->origin.from, saved->image != NULL);
  else if (saved->image && !saved->has_early_functions &&
           !guest->outlet->is_remote)
    guest->own.reports_to = gt_template_retain(self->origin.from);
  if (self->plan.wants_image)
    tell_host(guest, GT_OUTCOME_WANTS_IMAGE, 0);
  else if (saved->image && role != GT_ROLE_RUN)
    tell_host(guest, GT_OUTCOME_RESTORED, saved->size);
  else if (role != GT_ROLE_RUN)
    tell_host(guest, GT_OUTCOME_IDLE, 0);

  gt_cpu_limits limits = self->own_limits;
  if (limits.total)
    limits.total = gt_saturating_add(limits.total, guest->atomic.cpu_used);
  gt_lock_take(&guest->isolate->lock);
  guest->cpu_limits = limits;
  guest->own.prelude = NULL;
  guest->locked.is_in_prelude = false;
  gt_mail_hold hold = guest->locked.hold;
  gt_lock_release(&guest->isolate->lock);
  gt_guest_hold_mail(guest, hold);
  gt_prelude_free(self);
}

void gt_prelude_review(gt_guest* guest) {
  GT_ASSERT(gt_isolate_is_mine(guest->isolate) && gt_holds_no_lock());
  gt_prelude* self = guest->own.prelude;
  if (guest->atomic.stop || !guest->own.context || self->questions)
    return;
  if (self->stage >= SEALING) {
    if (self->stage == SEALING && self->is_checked)
      seal(guest);
    return;
  }
  // Posted from here, or the empty mailbox could pass for a source that is
  // stuck.
  if (self->stage == WATCHING) {
    self->stage = RUNNING;
    post(guest, new_start(self->plan.recording));
    return;
  }
  bool is_making =
      self->origin.role == GT_ROLE_RECORD || self->origin.role == GT_ROLE_SAVE;
  if (!guest->own.top_level.has_finished) {
    if (is_making && !may_go_on(guest))
      end_making(guest, GT_OUTCOME_STUCK);
    return;
  }
  if (gt_timers_are_all_immediate(guest) && self->late_tasks++ < MAX_LATE_TASKS)
    return;
  if (is_making)
    end_making(guest,
               guest->atomic.timer_count ? GT_OUTCOME_TIMERS : GT_OUTCOME_IDLE);
  else
    hand_over(guest);
}

bool gt_prelude_is_ready_to_save(const gt_guest* guest) {
  const gt_prelude* self = guest->own.prelude;
  return self->origin.role == GT_ROLE_SAVE && self->stage == SEALED &&
         !guest->atomic.stop;
}

void gt_prelude_save(gt_guest* guest) {
  gt_prelude* self = guest->own.prelude;
  gt_isolate* isolate = guest->isolate;
  gt_template_image saved = {
      .guest_size = gt_memory_used(isolate->memory),
      .last_timer = guest->own.timers.last_id,
      .region_version = self->region_version,
      .has_early_functions = self->plan.early.count != 0};
  // V8 does not expect to save a hostile heap.
  gt_os_trap_bad_reads(true);
  saved.image = gt_engine_save(isolate->engine, guest->own.context);
  gt_os_trap_bad_reads(false);
  guest->own.context = NULL;
  if (!saved.image) {
    gt_prelude_refuse(guest, "V8 could not make a snapshot");
    return;
  }
  saved.size = saved.image->bytes.size;
  gt_template_keep_image(self->origin.from, saved, isolate->config.limits,
                         gt_function_list_take(&self->compiled));
  tell_host(guest, GT_OUTCOME_IDLE, 0);
  gt_guest_stop(guest, GT_STOP_CLOSED);
}

void gt_prelude_report_compiled(gt_guest* guest) {
  gt_template* from = guest->own.reports_to;
  gt_function_list compiled = {0};
  guest->own.reports_to = NULL;
  if (from && gt_engine_list_compiled(guest->own.context, &compiled))
    gt_common_functions_report(from, compiled);
  gt_template_release(from);
}

gt_function_list gt_prelude_early_functions(const gt_guest* guest) {
  const gt_prelude* self = guest->own.prelude;
  return self ? self->plan.early : (gt_function_list){0};
}

void gt_prelude_approve(gt_guest* guest) {
  // Either would run the source's code after the check.
  if (guest->atomic.timer_count || guest->own.prelude->questions)
    gt_prelude_refuse(guest, kNotAlike);
  else
    guest->own.prelude->is_checked = true;
}
