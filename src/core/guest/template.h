// A template, as one process holds it: the recording of its source's first run,
// and perhaps an image of the state that the source leaves. A helper has its
// own record of each template that it serves. From any thread that holds no
// lock.
//
// Guests make it, each in a role (prelude.h). One is recorded, one replays that
// and is saved, and one tries the image. Only then do others start from it.
//
// Guests of that first image tell, as they end, which functions they had to
// compile. If many are common, the template asks for one more image, with those
// compiled early. That only saves time, so it must take nothing from any guest:
// it is made only while memory is plentiful, and the first still serves those
// guests that would miss the memory. A helper has only its own limit to go by,
// and makes none.
#ifndef GT_CORE_GUEST_TEMPLATE_H_
#define GT_CORE_GUEST_TEMPLATE_H_

#include "core/guest/engine.h"
#include "core/guest/recording.h"
#include "core/memory/total_memory.h"
#include "core/util/lock.h"

// The most that a guest may hold and still be saved. Nothing can stop V8 while
// it writes an image or reads one.
#define GT_LARGEST_SAVED (64 * GT_MB)

typedef struct {
  gt_resource* image;  // NULL for none.
  size_t size;         // Of the image.
  size_t guest_size;   // What a guest holds as it starts from it.
  uint64_t last_timer;
  uint64_t region_version;  // Dates keep the zone that they were last read in.
  bool has_early_functions;
} gt_template_image;

// How far the making of the latest image has come.
typedef enum {
  GT_TEMPLATE_UNSAVED,
  GT_TEMPLATE_SAVING,  // It stays so if that fails.
  GT_TEMPLATE_UNTRIED,
  GT_TEMPLATE_SAVED,
} gt_template_state;

typedef struct gt_template {
  GT_ATOMIC(size_t) refs;
  uint64_t id;
  gt_account account;
  GT_ATOMIC(size_t) size_in_helpers;
  // Set once a helper has a copy. It may be called more than once.
  GT_ATOMIC(void (*)(struct gt_template*)) on_close;

  gt_lock lock;             // A leaf.
  gt_recording* recording;  // NULL once it is closed.
  bool is_sealed;
  gt_template_state state;
  gt_template_image first;
  gt_template_image second;  // With early functions.
  gt_template_image untried;
  uint64_t wanting_starts;  // By guests that a new image would have served.

  // See common_functions.h.
  gt_function_list top_level;  // What the first image holds compiled.
  gt_function_list reported;   // By `reports` guests, one after another.
  unsigned reports;
  gt_function_list early;  // Sorted, for the next image.
} gt_template;

// How one guest is to start. It holds a reference to `recording` or to
// `saved.image`, never both.
typedef struct {
  gt_recording* recording;
  gt_template_image saved;
  bool wants_image;  // Making a new image here would pay.
  // For GT_ROLE_SAVE.
  const char* refusal;     // Why no image will be made.
  gt_function_list early;  // The plan's own.
} gt_template_plan;

// Helpers know their copies by a host's ids, so each of those is from here.
uint64_t gt_template_next_id(void);
gt_template* gt_template_new(uint64_t id);
gt_template* gt_template_retain(gt_template* self);
void gt_template_release(gt_template* self);
// Frees what it holds, once the guests that are using that have done so. The
// limit on total memory may close it too.
void gt_template_close(gt_template* self);

// Keeps a copy of the frame if replaying needs it, until it is sealed.
void gt_template_record(gt_template* self, const gt_frame* frame);
bool gt_template_seal(gt_template* self, uint64_t cpu_time);
// A new reference. NULL unless it is sealed and open.
gt_recording* gt_template_recording(gt_template* self);

// `config` is that of the guest's isolate. False unless it is sealed and open.
bool gt_template_plan_start(gt_template* self,
                            gt_template_role role,
                            const gt_isolate_config* config,
                            gt_template_plan* plan);
// Takes the image's reference, and the list of what its source compiled.
// `limits` are those of the guest that was saved.
void gt_template_keep_image(gt_template* self,
                            gt_template_image saved,
                            gt_memory_limits limits,
                            gt_function_list compiled);
// The guest with GT_ROLE_TRY has started from the image, or has failed to.
void gt_template_note_trial(gt_template* self, bool has_passed);
// There was no room for one of the guests that make an image.
void gt_template_start_over(gt_template* self);

// After `size_in_helpers` or a list has changed.
void gt_template_recount(gt_template* self);

#endif  // GT_CORE_GUEST_TEMPLATE_H_
