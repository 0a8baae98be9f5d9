// What the core needs from a JavaScript engine. src/engine/ implements it with
// V8, and test/core/ with a script. Unless a function says otherwise, only the
// thread that owns the isolate calls it, holding no lock.
#ifndef GT_CORE_GUEST_ENGINE_H_
#define GT_CORE_GUEST_ENGINE_H_

#include "core/guest/function_list.h"
#include "core/memory/memory.h"
#include "core/message/frame.h"

typedef struct gt_guest gt_guest;
typedef struct gt_isolate gt_isolate;

typedef struct gt_engine gt_engine;                  // An isolate.
typedef struct gt_engine_context gt_engine_context;  // A guest's globals.
typedef struct gt_engine_job gt_engine_job;          // A task of the engine's.

typedef struct {
  gt_memory_limits limits;
  gt_resource* group;  // The engine's isolate group, or NULL for the default.
  bool shared;         // Holds any number of guests.
  // What gt_engine_save() gave, or NULL for Node's own snapshot. The engine
  // keeps what it needs of it. If it holds a context, each new one is a copy.
  gt_resource* image;
  bool is_for_saving;  // Only if gt_engine_can_save().
  // Its one guest can be debugged. The engine must see all of that guest's code
  // being compiled, so it gets no image and no warm context.
  bool is_inspected;
} gt_isolate_config;

// `isolate` is NULL for an engine that will have no guest. Its jobs are
// dropped.
gt_engine* gt_engine_new(gt_isolate* isolate,
                         const gt_isolate_config* config,
                         gt_memory* memory);
// After its contexts and jobs are freed, and outside gt_engine_enter().
void gt_engine_free(gt_engine* engine);

// Binds the isolate to this thread while `body` runs.
void gt_engine_enter(gt_engine* engine, void (*body)(void*), void* argument);

// How many the engine can hold in one process, whatever the system allows. From
// any thread, under any lock.
size_t gt_engine_most_isolates(void);

bool gt_engine_can_save(void);
// Makes an image of an engine that is for saving, outside gt_engine_enter(). It
// takes the engine's one context, if any, which must have no microtasks. Only
// gt_engine_free() may follow. NULL on failure. Its `bytes` give its size.
gt_resource* gt_engine_save(gt_engine* engine, gt_engine_context* context);

// ---- Only inside gt_engine_enter().

// Runs no guest code. With `warm`, it also does what start-up can do early.
gt_engine_context* gt_engine_context_new(gt_engine* engine, bool warm);
// Whether a copy from an image works. No guest may have it afterwards.
bool gt_engine_context_is_sound(gt_engine_context* context);
void gt_engine_context_bind(gt_engine_context* context, gt_guest* guest);
// Appends the functions of a template's source that the context has compiled as
// they were called: since it was restored, if it was. It has none if its image
// was made with early functions (prelude.h). False if memory has run out.
bool gt_engine_list_compiled(gt_engine_context* context,
                             gt_function_list* list);
void gt_engine_context_free(gt_engine_context* context);

// These three run guest code. `context` is NULL for a job of a shared isolate.
void gt_engine_deliver(gt_engine_context* context, const gt_frame* frame);
void gt_engine_run_job(gt_engine_context* context, gt_engine_job* job);
void gt_engine_run_microtasks(gt_engine_context* context);

// Serves a probe (probe.h), in an interrupt too. Only in another guest's task
// can `guest` still lack a context.
void gt_engine_probe(gt_engine* engine, gt_guest* guest, const gt_frame* probe);

// Lets code run again after gt_engine_terminate().
void gt_engine_resume(gt_engine* engine);
// Drops what the engine has cached of the time zone. In an interrupt too.
void gt_engine_forget_time_zone(gt_engine* engine);
// Reports to the isolate's gt_memory, after a full collection if `collect`.
void gt_engine_measure(gt_engine* engine, bool collect);
// The invocation that the running code continues, or 0.
uint64_t gt_engine_invocation(gt_engine_context* context);
// Whether the running code is the guest's runtime, and not its own.
bool gt_engine_is_in_runtime(gt_engine* engine);
// For a pinned isolate (pin.h): the profiler's chores, in an interrupt too.
void gt_engine_tend(gt_engine* engine);
// In an interrupt: adds the running code's stack to its guest's profiles.
void gt_engine_trace(gt_engine* engine);
// For a pinned isolate, whose carrier stays inside while it has no task.
void gt_engine_set_idle(gt_engine* engine, bool is_idle);
// Writes the running code's stack as text.
void gt_engine_where(gt_engine* engine, char* text, size_t capacity);

// ---- From any thread, while the caller keeps the engine alive. Both may take
// a lock that the engine holds when it posts a job, so neither may be called
// under a lock that gt_job_post() takes.

// Asks running code to call gt_task_interrupted(). It may be late, or never.
void gt_engine_interrupt(gt_engine* engine);
void gt_engine_terminate(gt_engine* engine);

// In the handler of a trap, given the innermost part of the stack: whether the
// engine gave up over an allocation.
bool gt_engine_trap_is_for_memory(gt_bytes stack);

// From any thread, while the job's isolate exists.
void gt_engine_job_free(gt_engine_job* job);

#endif  // GT_CORE_GUEST_ENGINE_H_
