#include "core/guest/base_image.h"

#include "core/os/os.h"
#include "core/sched/carrier.h"
#include "core/util/lock.h"

// Deriving costs the CPU time of about ten starts, which a program with a guest
// or two would never get back.
static const uint64_t kIsolatesBefore = 2;

// Each save drops only the objects of Node's that the one before set loose.
static const int kEmptySaves = 2;

static struct {
  gt_lock lock;  // A leaf.
  uv_cond_t idle;
  _Atomic(gt_image_state) state;
  gt_resource* image;  // Set before `state` says so.
  atomic_bool is_stopping;
  gt_image_mode mode;
  bool has_mode;
  bool is_deriving;
  uint64_t isolates;
} base = {.state = GT_IMAGE_NONE};

bool gt_base_image_init(void) {
  return gt_lock_init(&base.lock, GT_RANK_LEAF) &&
         uv_cond_init(&base.idle) == 0;
}

void gt_base_image_set_mode(gt_image_mode mode) {
  gt_lock_take(&base.lock);
  if (!base.has_mode && mode != GT_IMAGE_OFF && gt_engine_can_save()) {
    base.mode = mode;
    base.state = GT_IMAGE_PENDING;
  }
  base.has_mode = true;
  gt_lock_release(&base.lock);
}

gt_image_state gt_base_image_state(void) {
  return base.state;
}

typedef struct {
  gt_engine* engine;
  gt_engine_context* context;
  bool is_sound;
} workbench;

static gt_engine* new_engine(gt_resource* image, bool is_for_saving) {
  gt_isolate_config config = {.image = image, .is_for_saving = is_for_saving};
  gt_memory* memory = base.is_stopping ? NULL : gt_memory_new(0);
  gt_engine* engine = memory ? gt_engine_new(NULL, &config, memory) : NULL;
  gt_memory_release(memory);
  return engine;
}

static void load_runtime(void* argument) {
  workbench* bench = argument;
  bench->context = gt_engine_context_new(bench->engine, true);
}

// Replaces `*image` with one that is made from it. False if that is NULL.
static bool save_again(gt_resource** image, bool with_runtime) {
  workbench bench = {.engine = new_engine(*image, true)};
  gt_resource_release(*image);
  *image = NULL;
  if (!bench.engine)
    return false;
  if (with_runtime)
    gt_engine_enter(bench.engine, load_runtime, &bench);
  if (bench.context || !with_runtime)
    *image = gt_engine_save(bench.engine, bench.context);
  gt_engine_free(bench.engine);
  return *image != NULL;
}

static void check_copy(void* argument) {
  workbench* bench = argument;
  gt_engine_context* context = gt_engine_context_new(bench->engine, false);
  if (!context)
    return;
  bench->is_sound = gt_engine_context_is_sound(context);
  gt_engine_context_free(context);
}

// V8 does not promise that an image can be made from another, and a wrong one
// loads without complaint.
static bool is_sound(gt_resource* image) {
  workbench bench = {.engine = new_engine(image, false)};
  if (!bench.engine)
    return false;
  gt_engine_enter(bench.engine, check_copy, &bench);
  gt_engine_free(bench.engine);
  return bench.is_sound;
}

static gt_resource* derive(void) {
  gt_resource* image = NULL;
  for (int i = 0; i < kEmptySaves; i++) {
    if (!save_again(&image, false))
      return NULL;
  }
  if (save_again(&image, true) && is_sound(image))
    return image;
  gt_resource_release(image);
  return NULL;
}

static void deriver_main(void* unused) {
  (void)unused;
  gt_os_thread thread;
  gt_os_thread_begin(&thread, "gt-snapshot");
  gt_resource* image = derive();
  gt_lock_take(&base.lock);
  base.image = image;
  if (image || !base.is_stopping)
    base.state = image ? GT_IMAGE_READY : GT_IMAGE_NONE;
  base.is_deriving = false;
  base.is_stopping = false;
  uv_cond_broadcast(&base.idle);
  gt_lock_release(&base.lock);
  gt_os_thread_detach();
}

static void wait_until_idle(void) {
  GT_ASSERT(gt_holds(&base.lock));
  while (base.is_deriving)
    uv_cond_wait(&base.idle, &base.lock.mutex);
}

static void note_isolate(bool needs_image) {
  gt_lock_take(&base.lock);
  bool waits = base.mode == GT_IMAGE_ALWAYS || needs_image;
  bool is_wanted = ++base.isolates > kIsolatesBefore || waits;
  if (is_wanted && !base.is_deriving && base.state == GT_IMAGE_PENDING) {
    base.is_deriving =
        gt_os_thread_start(GT_CARRIER_STACK_SIZE, deriver_main, NULL);
  }
  if (waits)
    wait_until_idle();
  gt_lock_release(&base.lock);
}

gt_resource* gt_base_image_for(const gt_isolate_config* config) {
  GT_ASSERT(gt_holds_no_lock());
  // An image is made for the read-only heap of the default group.
  if (config->group || config->is_inspected)
    return NULL;
  if (base.state == GT_IMAGE_PENDING)
    note_isolate(config->is_for_saving);
  return base.state == GT_IMAGE_READY ? base.image : NULL;
}

void gt_base_image_stop(void) {
  gt_lock_take(&base.lock);
  base.is_stopping = base.is_deriving;
  wait_until_idle();
  gt_lock_release(&base.lock);
}
