// An engine whose guest code is C functions. It checks that the core keeps its
// side of engine.h: one thread at a time, nothing used after it is freed, and
// no termination that reaches the wrong task.
#ifndef GT_TEST_SCRIPTED_ENGINE_H_
#define GT_TEST_SCRIPTED_ENGINE_H_

#include "core/guest/task.h"

// `frame` is NULL in a microtask or a job.
typedef void (*script)(gt_engine_context* self, const gt_frame* frame);

struct gt_engine {
  gt_isolate* isolate;
  gt_memory* memory;
  atomic_bool entered;
  atomic_bool interrupted;
  atomic_bool terminated;
  bool is_for_saving;
  bool has_image;
  gt_guest* pinned_by;  // With a reference, and one pin.
  size_t contexts;
  size_t live_bytes;        // What scripts say that they hold,
  size_t garbage;           // and what a collection would free.
  uint64_t collection_cpu;  // What each collection uses.
};

struct gt_engine_context {
  gt_engine* engine;
  gt_guest* guest;
  bool was_warm;
  uint64_t invocation;
  script listener;  // Gets frames that name no script, in place of `relay`.
  script microtask;
  uint64_t counter;  // For scripts.
  // It has compiled the functions with that many keys, from the first on.
  uint64_t first_compiled, compiled_count;
};

typedef struct {
  atomic_int engines;
  atomic_int contexts;
  atomic_int jobs;
  atomic_int running;  // Scripts, but for those asleep in an interrupt.
  atomic_int most_running;
  atomic_bool out_of_engines;
  atomic_bool out_of_contexts;
  atomic_size_t most_isolates;  // 0 for no limit.
  atomic_int images;
  atomic_int traces;
  atomic_bool holds_saves;  // gt_engine_save() waits while this is set.
  atomic_bool spoils_images;
  atomic_size_t early_functions;  // Of the guest that was last to be saved,
  atomic_size_t saved_size;       // and what such a guest holds.
} script_census;

extern script_census census;

// A message or a call that makes a guest run `code`, with `argument` as detail.
gt_frame* script_frame(gt_frame_kind kind, script code, uint64_t argument);
// Adds to a frame's value. A script gets these bytes as its frame's whole
// value.
gt_frame* with_bytes(gt_frame* frame, const void* bytes, size_t size);
// A frame whose value, if its kind has one, is one number; and that number.
gt_frame* number_frame(gt_frame_kind kind, uint64_t target, uint64_t number);
uint64_t number_in(const gt_frame* frame);
// The header of the frame that `relay` reported on, and the handle of its first
// attachment. The report has its number.
gt_frame_header relayed_header(const gt_frame* report);
uint64_t relayed_handle(const gt_frame* report);

// Runs `code` as a job of the isolate.
void script_post_job(gt_isolate* isolate, script code, uint64_t delay);

// ---- For scripts.

// What compiled code does in each loop. False if it must unwind.
bool script_poll(gt_engine_context* self);
// Takes the frame. A reply is handled before it returns.
gt_status script_send(gt_engine_context* self, gt_frame* frame);
void script_say(gt_engine_context* self, uint64_t number);
// Gives the running invocation its result.
void script_return(gt_engine_context* self, uint64_t number);

// ---- Scripts.

// Tells the host about the frame.
void relay(gt_engine_context* self, const gt_frame* frame);
// Answers a call or a message with its argument.
void echo(gt_engine_context* self, const gt_frame* frame);
// Never ends by itself. Counts in the atomic_ullong that its argument points
// to, if any.
void spin(gt_engine_context* self, const gt_frame* frame);
// Uses its argument's nanoseconds of CPU, then does as `echo`.
void work(gt_engine_context* self, const gt_frame* frame);
// Ignores interrupts and termination. Sets the atomic_int that its argument
// points to to 1, and runs until that changes.
void ignore_everything(gt_engine_context* self, const gt_frame* frame);
// Makes a synchronous call to the host. Says its result, or else the status.
void ask_host(gt_engine_context* self, const gt_frame* frame);

#endif  // GT_TEST_SCRIPTED_ENGINE_H_
