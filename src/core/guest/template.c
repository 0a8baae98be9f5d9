#include "core/guest/template.h"

#include <stdlib.h>

#include "core/guest/base_image.h"
#include "core/os/region.h"

// V8 dies if it runs out of room while it reads an image.
static const size_t kRestoringRoom = 2 * GT_MB;
// The most of a guest's memory limit that early functions may take is one part
// in this many.
static const size_t kEarlyShare = 32;
// Making an image takes two guests and the image, each about as large.
static const size_t kMakingGrowth = 4;

// What a change leaves to be freed, without the lock.
typedef struct {
  gt_resource* images[3];
} leftovers;

static gt_template* owner_of(gt_account* account) {
  return GT_CONTAINER_OF(account, gt_template, account);
}

// Takes the lock. What is being closed or changed meanwhile counts again.
static size_t read_size(gt_template* self) {
  gt_lock_take(&self->lock);
  size_t keys =
      self->top_level.count + self->reported.count + self->early.count;
  size_t size = self->recording ? self->recording->size + self->first.size +
                                      self->second.size + self->untried.size +
                                      keys * sizeof(uint64_t)
                                : 0;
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

static gt_resource* take_image(gt_template_image* place) {
  gt_resource* image = place->image;
  *place = (gt_template_image){0};
  return image;
}

// Under the lock. It is then as if it had never had an image.
static leftovers take_images(gt_template* self, gt_template_state state) {
  GT_ASSERT(gt_holds(&self->lock));
  self->state = state;
  self->wanting_starts = 0;
  self->reports = 0;
  gt_function_list_clear(&self->top_level);
  gt_function_list_clear(&self->reported);
  gt_function_list_clear(&self->early);
  return (leftovers){{take_image(&self->first), take_image(&self->second),
                      take_image(&self->untried)}};
}

static void release_leftovers(leftovers left) {
  for (size_t i = 0; i < sizeof left.images / sizeof(gt_resource*); i++)
    gt_resource_release(left.images[i]);
}

void gt_template_close(gt_template* self) {
  gt_account_close(&self->account);
  gt_lock_take(&self->lock);
  gt_recording* recording = self->recording;
  self->recording = NULL;
  leftovers left = take_images(self, GT_TEMPLATE_SAVING);
  gt_lock_release(&self->lock);
  gt_recording_release(recording);
  release_leftovers(left);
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

static bool is_worth_its_size(const gt_template_image* second,
                              const gt_template_image* first,
                              gt_memory_limits limits) {
  uint64_t growth = gt_saturating_sub(second->guest_size, first->guest_size);
  return (!limits.total || growth <= limits.total / kEarlyShare) &&
         (!limits.old_generation ||
          growth <= limits.old_generation / kEarlyShare);
}

// Under the lock. NULL if the guest must replay.
static const gt_template_image* find_image(const gt_template* self,
                                           gt_template_role role,
                                           gt_memory_limits limits) {
  const gt_template_image* found = &self->first;
  if (role == GT_ROLE_TRY)
    found = &self->untried;
  else if (self->second.image && fits(&self->second, limits) &&
           is_worth_its_size(&self->second, &self->first, limits))
    found = &self->second;
  return found->image && fits(found, limits) ? found : NULL;
}

// Under the lock.
static bool would_gain_by_image(const gt_template* self) {
  if (self->state != GT_TEMPLATE_UNSAVED && self->state != GT_TEMPLATE_UNTRIED)
    return false;
  return !self->first.image ||
         gt_total_memory_can_spare(self->first.guest_size * kMakingGrowth);
}

// Under the lock.
static void plan_saving(gt_template* self,
                        const char* obstacle,
                        gt_template_plan* plan) {
  plan->recording = gt_recording_retain(self->recording);
  plan->refusal = obstacle;
  if (!obstacle && self->state != GT_TEMPLATE_UNSAVED)
    plan->refusal = "This process has made its snapshot already";
  if (plan->refusal)
    return;
  self->state = GT_TEMPLATE_SAVING;
  plan->early = gt_function_list_take(&self->early);
}

// Under the lock.
static void choose(gt_template* self,
                   gt_template_role role,
                   const gt_isolate_config* config,
                   gt_template_plan* plan) {
  const char* obstacle = find_obstacle(config);
  if (role == GT_ROLE_SAVE) {
    plan_saving(self, obstacle, plan);
    return;
  }
  const gt_template_image* usable =
      obstacle ? NULL : find_image(self, role, config->limits);
  if (usable) {
    plan->saved = *usable;
    gt_resource_retain(plan->saved.image);
  } else {
    plan->recording = gt_recording_retain(self->recording);
  }
  if (!obstacle && role != GT_ROLE_TRY && would_gain_by_image(self)) {
    // Not for a helper's only guest. The host may not act, so it is asked
    // again, ever more seldom.
    uint64_t count = ++self->wanting_starts;
    plan->wants_image = count > 1 && (count & (count - 1)) == 0;
  }
}

static bool is_stale(const gt_template_image* saved, uint64_t region_version) {
  return saved->image && saved->region_version != region_version;
}

bool gt_template_plan_start(gt_template* self,
                            gt_template_role role,
                            const gt_isolate_config* config,
                            gt_template_plan* plan) {
  *plan = (gt_template_plan){0};
  uint64_t region_version = gt_region_version();
  leftovers left = {0};
  gt_lock_take(&self->lock);
  if (is_stale(&self->first, region_version) ||
      is_stale(&self->second, region_version) ||
      is_stale(&self->untried, region_version)) {
    left = take_images(self, GT_TEMPLATE_UNSAVED);
  } else if (role == GT_ROLE_SAVE && self->state == GT_TEMPLATE_UNTRIED) {
    // The guest that was to try an image may have spilled to another process.
    left.images[0] = take_image(&self->untried);
    self->state = GT_TEMPLATE_UNSAVED;
    self->wanting_starts = 0;
  }
  bool is_open = self->is_sealed && self->recording;
  if (is_open)
    choose(self, role, config, plan);
  gt_lock_release(&self->lock);
  if (left.images[0] || left.images[2]) {
    release_leftovers(left);
    gt_template_recount(self);
  }
  return is_open;
}

void gt_template_keep_image(gt_template* self,
                            gt_template_image saved,
                            gt_memory_limits limits,
                            gt_function_list compiled) {
  gt_lock_take(&self->lock);
  if (self->recording && self->state == GT_TEMPLATE_SAVING &&
      (!self->first.image || is_worth_its_size(&saved, &self->first, limits))) {
    self->untried = saved;
    self->state = GT_TEMPLATE_UNTRIED;
    saved.image = NULL;
    if (!saved.has_early_functions) {
      gt_function_list_clear(&self->top_level);
      self->top_level = gt_function_list_take(&compiled);
    }
  }
  gt_lock_release(&self->lock);
  gt_resource_release(saved.image);
  gt_function_list_clear(&compiled);
  gt_template_recount(self);
}

void gt_template_note_trial(gt_template* self, bool has_passed) {
  gt_resource* unwanted = NULL;
  gt_lock_take(&self->lock);
  if (self->state == GT_TEMPLATE_UNTRIED && has_passed) {
    gt_template_image* place =
        self->first.image && self->untried.has_early_functions ? &self->second
                                                               : &self->first;
    unwanted = place->image;
    *place = self->untried;
    (void)take_image(&self->untried);
    self->state = GT_TEMPLATE_SAVED;
  } else if (self->state == GT_TEMPLATE_UNTRIED) {
    unwanted = take_image(&self->untried);
    self->state = GT_TEMPLATE_SAVING;
  }
  gt_lock_release(&self->lock);
  gt_resource_release(unwanted);
  gt_template_recount(self);
}

void gt_template_start_over(gt_template* self) {
  gt_lock_take(&self->lock);
  gt_resource* image = take_image(&self->untried);
  gt_function_list_clear(&self->early);
  self->state = self->first.image ? GT_TEMPLATE_SAVED : GT_TEMPLATE_UNSAVED;
  gt_lock_release(&self->lock);
  gt_resource_release(image);
  gt_template_recount(self);
}
