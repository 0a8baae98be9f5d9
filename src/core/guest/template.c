#include "core/guest/template.h"

#include <stdlib.h>

#include "core/guest/base_image.h"
#include "core/os/region.h"

// V8 dies if it runs out of room while it reads an image.
static const size_t kRestoringRoom = 2 * GT_MB;

static gt_template* owner_of(gt_account* account) {
  return GT_CONTAINER_OF(account, gt_template, account);
}

// Takes the lock. What is being closed or changed meanwhile counts again.
static size_t read_size(gt_template* self) {
  gt_lock_take(&self->lock);
  size_t size = self->recording ? self->recording->size + self->saved.size : 0;
  gt_lock_release(&self->lock);
  return size + self->size_in_helpers;
}

void gt_template_recount(gt_template* self) {
  size_t size;
  do
    gt_account_note(&self->account, size = read_size(self));
  while (size != read_size(self));
}

static void retain_account(gt_account* account) {
  gt_template_retain(owner_of(account));
}

static void release_account(gt_account* account) {
  gt_template_release(owner_of(account));
}

static void collect_account(gt_account* account) {
  gt_account_note_collected(account, read_size(owner_of(account)));
}

static void end_account(gt_account* account) {
  gt_template_close(owner_of(account));
}

static const gt_account_methods kAccountMethods = {
    retain_account, release_account, collect_account, end_account};

uint64_t gt_template_next_id(void) {
  static _Atomic(uint64_t) last_id;
  return ++last_id;
}

gt_template* gt_template_new(uint64_t id) {
  gt_template* self = calloc(1, sizeof *self);
  gt_recording* recording = gt_recording_new();
  if (!self || !recording || !gt_lock_init(&self->lock, GT_RANK_LEAF)) {
    gt_recording_release(recording);
    free(self);
    return NULL;
  }
  self->refs = 1;
  self->id = id;
  self->recording = recording;
  gt_account_open(&self->account, &kAccountMethods);
  return self;
}

gt_template* gt_template_retain(gt_template* self) {
  self->refs++;
  return self;
}

void gt_template_release(gt_template* self) {
  if (!self || --self->refs != 0)
    return;
  GT_ASSERT(!self->recording);
  gt_lock_destroy(&self->lock);
  free(self);
}

// Under the lock. The caller releases what it gives, without the lock.
static gt_resource* take_image(gt_template* self, gt_template_state state) {
  GT_ASSERT(gt_holds(&self->lock));
  gt_resource* image = self->saved.image;
  self->saved = (gt_template_image){0};
  self->state = state;
  return image;
}

void gt_template_close(gt_template* self) {
  gt_account_close(&self->account);
  gt_lock_take(&self->lock);
  gt_recording* recording = self->recording;
  self->recording = NULL;
  gt_resource* image = take_image(self, GT_TEMPLATE_SAVING);
  gt_lock_release(&self->lock);
  gt_recording_release(recording);
  gt_resource_release(image);
  void (*on_close)(gt_template*) = self->on_close;
  if (on_close)
    on_close(self);
}

void gt_template_record(gt_template* self, const gt_frame* frame) {
  gt_frame* copy = gt_recording_copy(frame);
  if (!copy)
    return;
  gt_lock_take(&self->lock);
  bool is_kept = self->recording && !self->is_sealed &&
                 gt_recording_add(self->recording, copy);
  gt_lock_release(&self->lock);
  if (is_kept)
    gt_template_recount(self);
  else
    gt_frame_free(copy);
}

bool gt_template_seal(gt_template* self, uint64_t cpu_time) {
  gt_lock_take(&self->lock);
  bool is_whole = self->recording && !self->is_sealed &&
                  gt_recording_seal(self->recording, cpu_time);
  self->is_sealed |= is_whole;
  gt_lock_release(&self->lock);
  if (!is_whole)
    gt_template_close(self);
  return is_whole;
}

gt_recording* gt_template_recording(gt_template* self) {
  gt_lock_take(&self->lock);
  gt_recording* recording = self->is_sealed && self->recording
                                ? gt_recording_retain(self->recording)
                                : NULL;
  gt_lock_release(&self->lock);
  return recording;
}

// Why no guest of such an isolate can start from an image, or NULL.
static const char* find_obstacle(const gt_isolate_config* config) {
  if (config->is_inspected)
    return "A debugger cannot see the scripts of a snapshot";
  if (config->shared)
    return "The guests of a SharedIsolate cannot start from a snapshot";
  if (config->group)
    return "The guests of an isolate group cannot start from a snapshot";
  if (!gt_engine_can_save())
    return "This version of Node.js cannot make snapshots";
  if (gt_base_image_state() == GT_IMAGE_NONE)
    return "Snapshots are off in this process";
  return NULL;
}

static bool fits(const gt_template_image* saved, gt_memory_limits limits) {
  size_t needed = saved->guest_size + kRestoringRoom;
  return (!limits.total || needed <= gt_memory_usable(limits.total)) &&
         (!limits.old_generation || needed <= limits.old_generation);
}

// Under the lock.
static void choose(gt_template* self,
                   gt_template_role role,
                   const gt_isolate_config* config,
                   gt_template_plan* plan) {
  const char* obstacle = find_obstacle(config);
  bool is_unsaved =
      self->state == GT_TEMPLATE_UNSAVED || self->state == GT_TEMPLATE_UNTRIED;
  gt_template_state usable =
      role == GT_ROLE_TRY ? GT_TEMPLATE_UNTRIED : GT_TEMPLATE_SAVED;
  if (role == GT_ROLE_SAVE) {
    plan->refusal = obstacle;
    if (!obstacle && !is_unsaved)
      plan->refusal = "This process has made its snapshot already";
    if (!plan->refusal)
      self->state = GT_TEMPLATE_SAVING;
  } else if (!obstacle && self->state == usable &&
             fits(&self->saved, config->limits)) {
    plan->saved = self->saved;
    gt_resource_retain(plan->saved.image);
    return;
  } else if (!obstacle && is_unsaved) {
    // Not for a helper's only guest. The host may not act, so it is asked
    // again, ever more seldom.
    uint64_t count = ++self->replays;
    plan->wants_image = count > 1 && (count & (count - 1)) == 0;
  }
  plan->recording = gt_recording_retain(self->recording);
}

bool gt_template_plan_start(gt_template* self,
                            gt_template_role role,
                            const gt_isolate_config* config,
                            gt_template_plan* plan) {
  *plan = (gt_template_plan){0};
  uint64_t region_version = gt_region_version();
  gt_resource* stale = NULL;
  gt_lock_take(&self->lock);
  // The guest that was to try an image may have spilled to another process.
  bool is_deserted = role == GT_ROLE_SAVE && self->state == GT_TEMPLATE_UNTRIED;
  if (is_deserted ||
      (self->saved.image && self->saved.region_version != region_version)) {
    stale = take_image(self, GT_TEMPLATE_UNSAVED);
    self->replays = 0;
  }
  bool is_open = self->is_sealed && self->recording;
  if (is_open)
    choose(self, role, config, plan);
  gt_lock_release(&self->lock);
  if (stale) {
    gt_resource_release(stale);
    gt_template_recount(self);
  }
  return is_open;
}

void gt_template_keep_image(gt_template* self, gt_template_image saved) {
  gt_lock_take(&self->lock);
  bool is_kept = self->recording && self->state == GT_TEMPLATE_SAVING;
  if (is_kept) {
    self->saved = saved;
    self->state = GT_TEMPLATE_UNTRIED;
  }
  gt_lock_release(&self->lock);
  if (is_kept)
    gt_template_recount(self);
  else
    gt_resource_release(saved.image);
}

void gt_template_note_trial(gt_template* self, bool has_passed) {
  gt_resource* unsound = NULL;
  gt_lock_take(&self->lock);
  if (self->state == GT_TEMPLATE_UNTRIED && has_passed)
    self->state = GT_TEMPLATE_SAVED;
  else if (self->state == GT_TEMPLATE_UNTRIED)
    unsound = take_image(self, GT_TEMPLATE_SAVING);
  gt_lock_release(&self->lock);
  gt_resource_release(unsound);
  gt_template_recount(self);
}

void gt_template_start_over(gt_template* self) {
  gt_lock_take(&self->lock);
  gt_resource* image = self->state == GT_TEMPLATE_SAVED
                           ? NULL
                           : take_image(self, GT_TEMPLATE_UNSAVED);
  gt_lock_release(&self->lock);
  gt_resource_release(image);
  gt_template_recount(self);
}
