#include "engine/context.h"

#include "engine/compile.h"
#include "engine/continuation.h"
#include "engine/cpu_profiler.h"
#include "engine/guards.h"
#include "engine/host_flags.h"
#include "engine/modules.h"
#include "engine/natives.h"
#include "engine/saving.h"
#include "engine/uncaught.h"

namespace gt {
namespace {

class Entered {
 public:
  explicit Entered(gt_engine_context* self)
      : handles_(self->engine->isolate),
        context_(self->context.Get(self->engine->isolate)),
        scope_(context_) {
    SetRunning(self->engine, self);
  }

  Local<v8::Context> context() const { return context_; }

 private:
  v8::HandleScope handles_;
  Local<v8::Context> context_;
  v8::Context::Scope scope_;
};

// As in Node, each queue is emptied before the other has its turn.
void RunTicksAndMicrotasks(gt_engine_context* self) {
  v8::Isolate* isolate = self->engine->isolate;
  do {
    if (self->has_ticks && self->uncaught.IsEmpty()) {
      v8::HandleScope scope(isolate);
      v8::TryCatch ignored(isolate);
      (void)self->codec.Call(Hook::kRunTicks, {}).IsEmpty();
      self->has_ticks = false;
      if (gt_task_is_ending(self->guest))
        return;
    }
    if (!self->uncaught.IsEmpty())
      return;
    self->microtasks->PerformCheckpoint(isolate);
  } while (self->has_ticks && !gt_task_is_ending(self->guest));
  // A termination drops V8's microtasks, and so the ticks too.
  self->has_ticks = false;
}

bool Boot(gt_engine_context* self, Local<v8::Context> context, bool warm) {
  v8::Isolate* isolate = self->engine->isolate;
  Local<v8::Function> make_native;
  if (!NewFunction(isolate, MakeNative).ToLocal(&make_native))
    return false;
  Local<v8::Object> module = v8::Object::New(isolate);
  Local<Value> file_arguments[] = {v8::Undefined(isolate),
                                   v8::Undefined(isolate), module};
  Local<Value> boot_arguments[] = {
      make_native, v8::Boolean::New(isolate, warm),
      v8::Boolean::New(isolate, self->engine->draft != nullptr)};
  Local<v8::Function> file;
  Local<Value> boot;
  Local<Value> find_hook;
  return CompileRuntimeFile(isolate, "guest/boot.js").ToLocal(&file) &&
         !file->Call(context, module, 3, file_arguments).IsEmpty() &&
         module->Get(context, Name(isolate, "exports")).ToLocal(&boot) &&
         boot->IsFunction() &&
         boot.As<v8::Function>()
             ->Call(context, module, 3, boot_arguments)
             .ToLocal(&find_hook) &&
         self->codec.SetHookFinder(find_hook);
}

bool SetUp(gt_engine_context* self, bool warm) {
  gt_engine* engine = self->engine;
  v8::Isolate* isolate = engine->isolate;
  Entered entered(self);
  v8::TryCatch ignored(isolate);
  if (engine->is_inspected) {
    self->inspector = Inspector::New(self);
    if (!self->inspector)
      return false;
  }
  GuardCompilation(isolate, entered.context());
  // A template's guest does that and the rest in its first task, under limits.
  if (!engine->image->is_template &&
      !HideExtensions(isolate, entered.context(), engine->image->global_count))
    return false;
  if (!engine->image->state.empty()) {
    SavedState state(entered.context(), engine->image->state);
    self->Transfer(&state);
  } else if (!Boot(self, entered.context(), warm)) {
    return false;
  }
  if (warm) {
    for (Hook hook : {Hook::kFinishSetUp, Hook::kStart, Hook::kListExports})
      (void)self->codec.Find(hook).IsEmpty();
  }
  // V8 adds some built-ins only to a context that will not be saved.
  if (engine->draft || engine->image->is_template)
    return true;
  Local<Value> flags[] = {v8::Boolean::New(isolate, engine->shared),
                          v8::Boolean::New(isolate, warm)};
  return !self->codec.Call(Hook::kFinishSetUp, 2, flags).IsEmpty();
}

MaybeLocal<v8::Context> NewContext(gt_engine* engine,
                                   v8::MicrotaskQueue* microtasks) {
  if (engine->image->state.empty())
    return v8::Context::New(engine->isolate, nullptr, {}, {}, {}, microtasks);
  return v8::Context::FromSnapshot(engine->isolate, 0, {}, nullptr, {},
                                   microtasks);
}

// False if that threw.
bool Route(gt_engine_context* self, const gt_frame* frame) {
  if (frame->header.kind == GT_FRAME_CALL)
    return self->direct_calls.Serve(self->guest, frame);
  if (frame->header.kind == GT_FRAME_PRELUDE_STEP)
    return !self->codec
                .Call(Hook::kPreludeStep,
                      {FromId(self->engine->isolate, frame->header.id)})
                .IsEmpty();
  Unpacked unpacked;
  if (!self->codec.Unpack(frame, 0, &unpacked))
    return false;
  if (frame->header.kind == GT_FRAME_START &&
      !(unpacked.header.flags & GT_FLAG_UNREADABLE))
    return !self->codec.Call(Hook::kStart, {unpacked.value}).IsEmpty();
  return self->codec.Dispatch(unpacked);
}

}  // namespace

}  // namespace gt

using namespace gt;  // NOLINT(google-build-using-namespace)

void gt_engine_context::Transfer(SavedState* state) {
  codec.Transfer(state);
  direct_calls.Transfer(state);
  TransferModules(this, state);
  watched_scripts.Transfer(state);
}

gt_engine_context* gt_engine_context_new(gt_engine* engine, bool warm) {
  v8::Isolate* isolate = engine->isolate;
  auto* self = new (std::nothrow) gt_engine_context(engine);
  if (!self)
    return nullptr;
  v8::HandleScope scope(isolate);
  self->microtasks =
      v8::MicrotaskQueue::New(isolate, v8::MicrotasksPolicy::kExplicit);
  Local<v8::Context> context;
  if (NewContext(engine, self->microtasks.get()).ToLocal(&context)) {
    self->context.Reset(isolate, context);
    compat::SetEmbedderPointer(context, self);
    if (SetUp(self, warm))
      return self;
  }
  gt_engine_context_free(self);
  return nullptr;
}

bool gt_engine_context_is_sound(gt_engine_context* self) {
  Entered entered(self);
  v8::TryCatch ignored(self->engine->isolate);
  NoteFinishedBuiltIns(self);
  Local<Value> verdict;
  return self->codec.Call(Hook::kIsSound, {}).ToLocal(&verdict) &&
         verdict->IsTrue();
}

void gt_engine_context_bind(gt_engine_context* self, gt_guest* guest) {
  self->guest = guest;
  // It was made for no guest, and its first task must count as a change.
  SetRunning(self->engine, nullptr);
}

void gt_engine_context_free(gt_engine_context* self) {
  gt_engine* engine = self->engine;
  self->inspector.reset();
  if (!self->context.IsEmpty()) {
    v8::HandleScope scope(engine->isolate);
    Local<v8::Context> context = self->context.Get(engine->isolate);
    compat::SetEmbedderPointer(context, nullptr);
    // The context lives on until it is collected; this parts it from its queue.
    context->DetachGlobal();
  }
  if (engine->running == self)
    SetRunning(engine, nullptr);
  delete self;
}

void gt_engine_deliver(gt_engine_context* self, const gt_frame* frame) {
  v8::Isolate* isolate = self->engine->isolate;
  Entered entered(self);
  compat::SetContinuationData(isolate, entered.context(),
                              FromId(isolate, frame->header.invocation));
  Local<Value> error;
  {
    v8::TryCatch caught(isolate);
    if (Route(self, frame) || caught.HasTerminated())
      return;
    error = caught.Exception();
  }
  if (!error.IsEmpty())
    ReportUncaught(self, error);
}

void gt_engine_run_job(gt_engine_context* self, gt_engine_job* job) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  v8::HandleScope scope(isolate);
  SetRunning(EngineOf(isolate), self);
  if (self)
    compat::SetContinuationData(isolate, self->context.Get(isolate),
                                FromId(isolate, 0));
  job->task->Run();
}

void gt_engine_run_microtasks(gt_engine_context* self) {
  Entered entered(self);
  if (self->inspector)
    self->inspector->FreeClosedSessions();
  do {
    RunTicksAndMicrotasks(self);
    if (gt_task_is_ending(self->guest))
      return;
    NoteStartedModules(self);
  } while (ReportUnhandled(self));
}

uint64_t gt_engine_invocation(gt_engine_context* self) {
  v8::Isolate* isolate = self->engine->isolate;
  v8::HandleScope scope(isolate);
  return InvocationIn(
      compat::GetContinuationData(isolate, self->context.Get(isolate)));
}
