#include "scripted_engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "core/guest/invocation.h"
#include "core/guest/job.h"
#include "core/guest/pin.h"
#include "core/guest/prelude.h"

struct gt_engine_job {
  script code;
};

script_census census;

// The value of a frame that holds a script.
typedef struct {
  uint64_t mark;   // Odd, as no number's first byte is.
  uintptr_t code;  // From `relay`, since a helper has other addresses.
  uint64_t argument;
} script_value;

enum { SCRIPT_MARK = 1 };

// Relaxed atomics throughout: the engine must add no ordering that would hide
// the core's races from ThreadSanitizer.
#define ADD(counter, amount) \
  atomic_fetch_add_explicit(&(counter), amount, memory_order_relaxed)
#define GET(flag) atomic_load_explicit(&(flag), memory_order_relaxed)
#define SWAP(flag, value) \
  atomic_exchange_explicit(&(flag), value, memory_order_relaxed)

static void* allocate(size_t size) {
  void* memory = calloc(1, size);
  CHECK(memory);
  return memory;
}

static void count_running(int change) {
  int now = ADD(census.running, change) + change;
  if (now > GET(census.most_running))
    SWAP(census.most_running, now);
}

static void run(script code,
                gt_engine_context* context,
                const gt_frame* frame) {
  count_running(1);
  code(context, frame);
  count_running(-1);
}

gt_engine* gt_engine_new(gt_isolate* isolate,
                         const gt_isolate_config* config,
                         gt_memory* memory) {
  CHECK_EQ(memory->limit, config->limits.total);
  if (GET(census.out_of_engines))
    return NULL;
  gt_engine* engine = allocate(sizeof *engine);
  engine->isolate = isolate;
  engine->memory = memory;
  engine->is_for_saving = config->is_for_saving;
  engine->has_image = config->image != NULL;
  ADD(census.engines, 1);
  return engine;
}

void gt_engine_free(gt_engine* engine) {
  CHECK(!GET(engine->entered) && !engine->contexts && !engine->pinned_by);
  free(engine);
  ADD(census.engines, -1);
}

size_t gt_engine_most_isolates(void) {
  size_t most = GET(census.most_isolates);
  return most ? most : SIZE_MAX;
}

bool gt_engine_can_save(void) {
  return true;
}

static void free_image(gt_resource* image) {
  free(image);
  ADD(census.images, -1);
}

gt_resource* gt_engine_save(gt_engine* engine, gt_engine_context* context) {
  CHECK(engine->is_for_saving && !GET(engine->entered));
  while (GET(census.holds_saves))
    uv_sleep(1);
  if (context) {
    SWAP(engine->entered, true);
    gt_engine_context_free(context);
    SWAP(engine->entered, false);
  }
  gt_resource* image = allocate(sizeof *image);
  gt_resource_init(image, GT_RESOURCE_IMAGE, free_image);
  ADD(census.images, 1);
  return image;
}

bool gt_engine_context_is_sound(gt_engine_context* context) {
  return context->engine->has_image && !GET(census.spoils_images);
}

void gt_engine_enter(gt_engine* engine, void (*body)(void*), void* argument) {
  CHECK(!SWAP(engine->entered, true));
  body(argument);
  SWAP(engine->entered, false);
}

gt_engine_context* gt_engine_context_new(gt_engine* engine, bool warm) {
  CHECK(GET(engine->entered));
  if (GET(census.out_of_contexts))
    return NULL;
  gt_engine_context* context = allocate(sizeof *context);
  context->engine = engine;
  context->was_warm = warm;
  engine->contexts++;
  ADD(census.contexts, 1);
  return context;
}

void gt_engine_context_bind(gt_engine_context* context, gt_guest* guest) {
  CHECK(!context->guest);
  context->guest = guest;
}

bool gt_engine_list_compiled(gt_engine_context* context,
                             gt_function_list* list) {
  CHECK(GET(context->engine->entered));
  for (uint64_t i = 0; i < context->compiled_count; i++) {
    uint64_t key = context->first_compiled + i;
    CHECK(gt_function_list_append(list, (gt_function_list){&key, 1}));
  }
  return true;
}

static void seal(gt_engine_context* context) {
  SWAP(census.early_functions,
       gt_prelude_early_functions(context->guest).count);
  // The source has called one function.
  context->compiled_count = 1;
  context->engine->live_bytes = GET(census.saved_size);
  gt_engine_measure(context->engine, false);
  gt_prelude_approve(context->guest);
}

void gt_engine_context_free(gt_engine_context* context) {
  CHECK(GET(context->engine->entered));
  context->engine->contexts--;
  free(context);
  ADD(census.contexts, -1);
}

void gt_engine_deliver(gt_engine_context* context, const gt_frame* frame) {
  gt_engine* engine = context->engine;
  CHECK(GET(engine->entered));
  if (engine->terminated) {
    CHECK(gt_task_is_ending(context->guest) || engine->isolate->broken ||
          gt_runner_current()->abandoned);
  }
  script code = context->listener ? context->listener : relay;
  gt_frame_kind kind = frame->header.kind;
  if (kind == GT_FRAME_WORK_LOST && frame->header.detail == GT_LOSS_MICROTASKS)
    gt_invocations_interrupt_idle(context->guest, 0, 0);
  if (kind == GT_FRAME_START && frame->header.detail == GT_REPLAYED_START)
    context->guest->own.top_level.has_finished = true;
  if (kind == GT_FRAME_PRELUDE_STEP && frame->header.id == GT_STEP_SEAL)
    seal(context);
  if (kind == GT_FRAME_PRELUDE_STEP && frame->header.id == GT_STEP_RESUME)
    engine->memory->committed = GT_LARGEST_SAVED;
  gt_frame shown;
  if ((kind == GT_FRAME_MESSAGE || kind == GT_FRAME_CALL) &&
      !(frame->header.flags & GT_FLAG_CANCELLED) && frame->size &&
      *frame->data == SCRIPT_MARK) {
    script_value value;
    memcpy(&value, frame->data, sizeof value);
    code = (script)((uintptr_t)relay + value.code);
    shown = *frame;
    shown.header.detail = value.argument;
    shown.data += sizeof value;
    shown.size -= sizeof value;
    frame = &shown;
  }
  context->invocation = frame->header.invocation;
  run(code, context, frame);
}

void gt_engine_probe(gt_engine* engine,
                     gt_guest* guest,
                     const gt_frame* probe) {
  CHECK(GET(engine->entered) && guest->isolate == engine->isolate);
  script_value value;
  CHECK_EQ(probe->size, sizeof value);
  memcpy(&value, probe->data, sizeof value);
  gt_frame shown = *probe;
  shown.header.detail = value.argument;
  script code = (script)((uintptr_t)relay + value.code);
  code(guest->own.context
           ? guest->own.context
           : &(gt_engine_context){.engine = engine, .guest = guest},
       &shown);
}

void gt_engine_tend(gt_engine* engine) {
  CHECK(GET(engine->entered) && engine->pinned_by);
  if (!engine->pinned_by->atomic.stop)
    return;
  gt_guest_release(engine->pinned_by);
  engine->pinned_by = NULL;
  gt_pin_release(engine->isolate);
}

void gt_engine_trace(gt_engine* engine) {
  CHECK(GET(engine->entered));
  ADD(census.traces, 1);
}

void gt_engine_set_idle(gt_engine* engine, bool is_idle) {
  (void)is_idle;
  CHECK(GET(engine->entered));
}

void gt_engine_run_job(gt_engine_context* context, gt_engine_job* job) {
  run(job->code, context, NULL);
}

void gt_engine_run_microtasks(gt_engine_context* context) {
  script code = context->microtask;
  context->microtask = NULL;
  if (code)
    run(code, context, NULL);
}

void gt_engine_resume(gt_engine* engine) {
  SWAP(engine->terminated, false);
}

void gt_engine_forget_time_zone(gt_engine* engine) {
  (void)engine;
}

void gt_engine_measure(gt_engine* engine, bool collect) {
  if (collect)
    engine->garbage = 0;
  if (collect && engine->collection_cpu) {
    const gt_os_thread* thread = &gt_carrier_current()->thread;
    uint64_t until = gt_os_thread_cpu_time(thread) + engine->collection_cpu;
    while (gt_os_thread_cpu_time(thread) < until)
      gt_os_pause();
  }
  gt_memory_report(engine->memory, engine->live_bytes + engine->garbage, 0);
}

uint64_t gt_engine_invocation(gt_engine_context* context) {
  return context->invocation;
}

bool gt_engine_is_in_runtime(gt_engine* engine) {
  CHECK(GET(engine->entered));
  return false;
}

void gt_engine_where(gt_engine* engine, char* text, size_t capacity) {
  CHECK(GET(engine->entered));
  (void)snprintf(text, capacity, "at script");
}

// V8 takes a lock in these two, so they do order memory.
void gt_engine_interrupt(gt_engine* engine) {
  engine->interrupted = true;
}

void gt_engine_terminate(gt_engine* engine) {
  engine->terminated = true;
}

bool gt_engine_trap_is_for_memory(gt_bytes stack) {
  CHECK(stack.size);
  return false;
}

void gt_engine_job_free(gt_engine_job* job) {
  free(job);
  ADD(census.jobs, -1);
}

void script_post_job(gt_isolate* isolate, script code, uint64_t delay) {
  gt_engine_job* job = allocate(sizeof *job);
  job->code = code;
  ADD(census.jobs, 1);
  if (!gt_job_post(isolate, job, delay))
    gt_engine_job_free(job);
}

gt_frame* number_frame(gt_frame_kind kind, uint64_t target, uint64_t number) {
  gt_frame* frame = gt_frame_new(kind, 0);
  CHECK(frame);
  frame->header.target = target;
  if (kind >= GT_FRAME_KIND_COUNT ||
      !(gt_frame_rules[kind].fields & GT_FIELD_VALUE))
    return frame;
  frame->size = sizeof number;
  // Doubled, so that its first byte is never the 0xFF that starts a clone.
  number *= 2;
  memcpy(frame->data, &number, sizeof number);
  return frame;
}

uint64_t number_in(const gt_frame* frame) {
  uint64_t number;
  CHECK(frame->size >= sizeof number);
  memcpy(&number, frame->data, sizeof number);
  return number / 2;
}

gt_frame* with_bytes(gt_frame* frame, const void* bytes, size_t size) {
  CHECK(gt_frame_reserve(frame, frame->size + size, frame->size));
  memcpy(frame->data + frame->size, bytes, size);
  frame->size += size;
  return frame;
}

gt_frame* script_frame(gt_frame_kind kind, script code, uint64_t argument) {
  gt_frame* frame = gt_frame_new(kind, 0);
  CHECK(frame);
  script_value value = {SCRIPT_MARK, (uintptr_t)code - (uintptr_t)relay,
                        argument};
  return with_bytes(frame, &value, sizeof value);
}

bool script_poll(gt_engine_context* self) {
  gt_engine* engine = self->engine;
  if (!engine->terminated && engine->interrupted) {
    engine->interrupted = false;
    count_running(-1);
    gt_task_interrupted();
    count_running(1);
  }
  return !engine->terminated;
}

gt_status script_send(gt_engine_context* self, gt_frame* frame) {
  gt_frame* reply = NULL;
  frame->header.invocation = self->invocation;
  gt_status status = gt_task_send(self->guest, frame, &reply);
  if (status != GT_OK)
    gt_frame_free(frame);
  if (reply)
    (self->listener ? self->listener : relay)(self, reply);
  gt_frame_free(reply);
  return status;
}

void script_say(gt_engine_context* self, uint64_t number) {
  script_send(self, number_frame(GT_FRAME_MESSAGE, 0, number));
}

void script_return(gt_engine_context* self, uint64_t number) {
  gt_frame* result = number_frame(GT_FRAME_RESULT, 0, number);
  result->header.id = self->invocation;
  script_send(self, result);
}

// A report is the value's number, then this.
typedef struct {
  gt_frame_header header;
  uint64_t handle;
} relayed;

void relay(gt_engine_context* self, const gt_frame* frame) {
  relayed seen = {frame->header,
                  frame->attachment_count ? frame->attachments[0].handle : 0};
  gt_frame* report =
      number_frame(GT_FRAME_MESSAGE, 0, frame->size ? number_in(frame) : 0);
  script_send(self, with_bytes(report, &seen, sizeof seen));
}

static relayed relayed_in(const gt_frame* report) {
  relayed seen;
  CHECK_EQ(report->size, sizeof(uint64_t) + sizeof seen);
  memcpy(&seen, report->data + sizeof(uint64_t), sizeof seen);
  return seen;
}

gt_frame_header relayed_header(const gt_frame* report) {
  return relayed_in(report).header;
}

uint64_t relayed_handle(const gt_frame* report) {
  return relayed_in(report).handle;
}

void echo(gt_engine_context* self, const gt_frame* frame) {
  (frame->header.kind == GT_FRAME_CALL ? script_return : script_say)(
      self, frame->header.detail);
}

void spin(gt_engine_context* self, const gt_frame* frame) {
  atomic_ullong* rounds = frame ? (atomic_ullong*)frame->header.detail : NULL;
  while (script_poll(self)) {
    if (rounds)
      ADD(*rounds, 1);
  }
}

void work(gt_engine_context* self, const gt_frame* frame) {
  const gt_os_thread* thread = &gt_carrier_current()->thread;
  uint64_t until = gt_os_thread_cpu_time(thread) + frame->header.detail;
  while (gt_os_thread_cpu_time(thread) < until) {
    if (!script_poll(self))
      return;
  }
  echo(self, frame);
}

void ignore_everything(gt_engine_context* self, const gt_frame* frame) {
  (void)self;
  atomic_int* state = (atomic_int*)frame->header.detail;
  for (*state = 1; *state == 1;)
    gt_os_pause();
}

void ask_host(gt_engine_context* self, const gt_frame* frame) {
  gt_frame* call = number_frame(GT_FRAME_CALL, 0, frame->header.detail);
  call->header.flags = GT_FLAG_SYNC;
  gt_frame* result = NULL;
  gt_status status = script_send(self, call);
  count_running(-1);
  if (status == GT_OK)
    status = gt_task_await_result(self->guest, &result);
  count_running(1);
  if (script_poll(self))
    script_say(self, result ? number_in(result) : status);
  gt_frame_free(result);
}
