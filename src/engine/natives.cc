#include "engine/natives.h"

#include "engine/compile.h"
#include "engine/context.h"
#include "engine/continuation.h"
#include "engine/guards.h"
#include "engine/modules.h"
#include "engine/node_natives.h"
#include "engine/saving.h"
#include "engine/value_types.h"
#include "engine/web.h"

namespace gt {
namespace {

// Wraps a function that needs a living guest.
template <void (*body)(const Arguments&, gt_engine_context*)>
void WithGuest(const Arguments& args) {
  gt_engine_context* self = ContextOf(args.GetIsolate());
  if (self && self->guest)
    body(args, self);
}

// A termination takes effect at the next JavaScript call, so make one.
void UnwindIfEnding(gt_engine_context* self) {
  if (gt_task_is_ending(self->guest))
    (void)self->codec.Call(Hook::kNothing, {}).IsEmpty();
}

FramePtr NewFrame(const Arguments& args, gt_engine_context* self) {
  FramePtr frame(gt_frame_new(
      static_cast<gt_frame_kind>(gt_min(ToId(args[0]), GT_FRAME_KIND_COUNT)),
      ToId(args[2])));
  if (!frame)
    return frame;
  frame->header.flags = static_cast<uint32_t>(ToId(args[1]));
  frame->header.target = ToId(args[3]);
  frame->header.detail = ToId(args[4]);
  frame->header.invocation = gt_engine_invocation(self);
  return frame;
}

void Send(const Arguments& args, gt_engine_context* self) {
  FramePtr frame = NewFrame(args, self);
  gt_status status = GT_NO_MEMORY;
  Packer packer(&self->codec, frame.get(), self->guest->outlet->max_frame_size);
  // Its Outgoing has walked it, and a second walk would take the copies of
  // instances for plain objects.
  if (self->direct_calls.leaves_objects_to_runtime() && args[7]->IsObject())
    packer.SkipWalk();
  if (frame && !packer.Pack(args[6], args[7], args[8]).To(&status))
    return;
  gt_frame* reply = nullptr;
  if (status == GT_OK)
    status = gt_task_send(self->guest, frame.get(), &reply);
  args.GetReturnValue().Set(status);
  if (status != GT_OK)
    return;
  (void)frame.release();  // NOLINT(bugprone-unused-return-value)
  packer.DetachBuffers();
  if (reply)
    self->codec.Dispatch(FramePtr(reply).get(), 0);
}

// Packs a value as Send() would, and dispatches it to this guest itself.
void Echo(const Arguments& args, gt_engine_context* self) {
  FramePtr frame = NewFrame(args, self);
  gt_status status = GT_NO_MEMORY;
  size_t limit = gt_memory_clone_limit(self->engine->memory);
  Packer packer(&self->codec, frame.get(), limit);
  if (frame && !packer.Pack(args[6], args[7], args[8]).To(&status))
    return;
  if (status == GT_OK)
    status = gt_clone_weigh_echo(frame.get(), limit);
  args.GetReturnValue().Set(status);
  if (status != GT_OK)
    return;
  packer.DetachBuffers();
  self->codec.Dispatch(frame.get(), 0);
}

void AwaitResult(const Arguments& args, gt_engine_context* self) {
  gt_frame* result = nullptr;
  gt_status status = gt_task_await_result(self->guest, &result);
  args.GetReturnValue().Set(status);
  if (status == GT_OK)
    self->codec.Dispatch(FramePtr(result).get(), 0);
  else
    UnwindIfEnding(self);
}

void StartTimer(const Arguments& args, gt_engine_context* self) {
  uint64_t id = 0;
  gt_timer_start(
      self->guest, MillisecondsToTime(ToNumber(args[0])),
      static_cast<gt_timer_kind>(gt_min(ToId(args[1]), GT_TIMER_BACKGROUND)),
      gt_engine_invocation(self), &id);
  args.GetReturnValue().Set(FromId(args.GetIsolate(), id));
}

void ClearTimer(const Arguments& args, gt_engine_context* self) {
  gt_timer_clear(self->guest, ToId(args[0]));
}

void Close(const Arguments&, gt_engine_context* self) {
  self->guest->own.close_after_task = true;
}

void Fail(const Arguments&, gt_engine_context* self) {
  gt_guest_stop(self->guest, GT_STOP_UNCAUGHT);
  UnwindIfEnding(self);
}

void HoldMail(const Arguments& args, gt_engine_context* self) {
  gt_guest_hold_mail(self->guest, static_cast<gt_mail_hold>(gt_min(
                                      ToId(args[0]), GT_HOLD_ALL_BUT_ANSWERS)));
}

void OnPromiseMade(const Arguments& args) {
  if (args[0]->IsFunction())
    args.GetIsolate()->GetCurrentContext()->SetPromiseHooks(
        args[0].As<v8::Function>(), {}, {}, {});
}

void InterruptIfIdle(const Arguments& args, gt_engine_context* self) {
  gt_invocation_cancel_if_orphaned(self->guest, ToId(args[0]));
}

void InterruptDoubted(const Arguments& args, gt_engine_context* self) {
  args.GetReturnValue().Set(gt_invocations_interrupt_idle(
      self->guest, MillisecondsToTime(ToNumber(args[0])),
      MillisecondsToTime(ToNumber(args[1]))));
}

void NoteOldPromise(const Arguments& args, gt_engine_context* self) {
  gt_invocation* call = gt_invocation_find(self->guest, ToId(args[0]));
  if (call)
    gt_invocation_note_old_promise(self->guest, call);
}

void IsOpen(const Arguments& args, gt_engine_context* self) {
  gt_invocation* call = gt_invocation_find(self->guest, ToId(args[0]));
  args.GetReturnValue().Set(call && call->open);
}

void IsCancelled(const Arguments& args, gt_engine_context* self) {
  args.GetReturnValue().Set(
      gt_invocation_is_cancelled(self->guest, gt_engine_invocation(self)));
}

// Code that many invocations share, such as a module's, runs under none.
void SwapInvocation(const Arguments& args, gt_engine_context* self) {
  v8::Isolate* isolate = args.GetIsolate();
  args.GetReturnValue().Set(FromId(isolate, gt_engine_invocation(self)));
  SetContinuation(isolate, ToId(args[0]), CurrentStores(isolate));
}

void GetStores(const Arguments& args) {
  args.GetReturnValue().Set(CurrentStores(args.GetIsolate()));
}

void SetStores(const Arguments& args, gt_engine_context* self) {
  SetContinuation(args.GetIsolate(), gt_engine_invocation(self), args[0]);
}

void WantTicks(const Arguments& args, gt_engine_context* self) {
  args.GetReturnValue().Set(self->has_ticks);
  self->has_ticks = true;
}

void ServeExports(const Arguments& args, gt_engine_context* self) {
  self->guest->own.top_level.has_finished = true;
  if (args[0]->IsObject())
    self->direct_calls.SetExports(args[0].As<v8::Object>());
}

void ServeFunctions(const Arguments& args, gt_engine_context* self) {
  if (args[1]->IsArray())
    self->direct_calls.SetFunctions(ToId(args[0]), args[1].As<v8::Array>());
}

void LeaveObjectsToRuntime(const Arguments&, gt_engine_context* self) {
  self->direct_calls.LeaveObjectsToRuntime();
}

void MindIterables(const Arguments& args, gt_engine_context* self) {
  self->codec.MindIterables(args[0]->IsTrue());
}

void RunScript(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<v8::Script> script;
  Local<Value> result;
  if (args[0]->IsString() && args[1]->IsString() &&
      CompileScript(isolate, args[0].As<v8::String>(), args[1].As<v8::String>(),
                    ReadOffsets(args, 2))
          .ToLocal(&script) &&
      script->Run(isolate->GetCurrentContext()).ToLocal(&result))
    args.GetReturnValue().Set(result);
}

void RunFile(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  gt_engine_context* self = ContextOf(isolate);
  gt_guest* guest = self ? self->guest : nullptr;
  bool is_excused = guest && gt_loading_begin(guest);
  v8::String::Utf8Value name(isolate, args[0]);
  Local<Value> arguments[] = {args[1], args[2], args[3]};
  Local<v8::Function> file;
  if (*name && CompileRuntimeFile(isolate, *name).ToLocal(&file) &&
      !file->Call(isolate->GetCurrentContext(), v8::Undefined(isolate), 3,
                  arguments)
           .IsEmpty())
    args.GetReturnValue().Set(true);
  if (is_excused)
    gt_loading_end(guest);
}

void GetLazyGlobal(Local<v8::Name> name,
                   const v8::PropertyCallbackInfo<Value>& info) {
  gt_engine_context* self = ContextOf(info.GetIsolate());
  Local<Value> value;
  if (self && self->codec.Call(Hook::kLazyGlobal, {name}).ToLocal(&value))
    info.GetReturnValue().Set(value);
}

void DefineLazyGlobals(const Arguments& args) {
  Local<v8::Context> context = args.GetIsolate()->GetCurrentContext();
  for (int i = 0; i < args.Length() && args[i]->IsString(); i++) {
    if (context->Global()
            ->SetLazyDataProperty(context, args[i].As<v8::String>(),
                                  GetLazyGlobal, {}, v8::DontEnum)
            .IsNothing())
      return;
  }
}

void AllowCodeGeneration(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  if (!args[0]->IsTrue()) {
    ContextOf(isolate)->allows_strings = false;
    isolate->GetCurrentContext()->AllowCodeGenerationFromStrings(false);
  }
  if (args[1]->IsTrue())
    return;
  ContextOf(isolate)->allows_wasm = false;
  isolate->SetAllowWasmCodeGenerationCallback([](Local<v8::Context> context,
                                                 Local<v8::String>) {
    auto* self =
        static_cast<gt_engine_context*>(compat::GetEmbedderPointer(context));
    return self && self->allows_wasm;
  });
}

// For the console: what only V8 can tell of an object, as a kind and contents.
void Peek(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<Value> value = args[0];
  const char* kind = "object";
  Local<Value> contents = v8::Undefined(isolate);
  if (value->IsProxy()) {
    kind = "proxy";
    contents = value.As<v8::Proxy>()->GetTarget();
  } else if (value->IsPromise()) {
    auto state = value.As<v8::Promise>()->State();
    kind = state == v8::Promise::kPending     ? "pending"
           : state == v8::Promise::kFulfilled ? "fulfilled"
                                              : "rejected";
    if (state != v8::Promise::kPending)
      contents = value.As<v8::Promise>()->Result();
  } else if (value->IsWeakMap()) {
    kind = "weakMap";
  } else if (value->IsWeakSet()) {
    kind = "weakSet";
  } else if (value->IsNumberObject() || value->IsBooleanObject() ||
             value->IsBigIntObject()) {
    kind = "boxed";
  }
  Local<Value> items[] = {Name(isolate, kind), contents};
  args.GetReturnValue().Set(v8::Array::New(isolate, items, 2));
}

void NewSharedBuffer(const Arguments& args) {
  args.GetReturnValue().Set(v8::SharedArrayBuffer::New(args.GetIsolate(), 0));
}

NativeList CoreNatives() {
  return {{"send", WithGuest<Send>},
          {"echo", WithGuest<Echo>},
          {"awaitResult", WithGuest<AwaitResult>},
          {"startTimer", WithGuest<StartTimer>},
          {"clearTimer", WithGuest<ClearTimer>},
          {"close", WithGuest<Close>},
          {"fail", WithGuest<Fail>},
          {"holdMail", WithGuest<HoldMail>},
          {"onPromiseMade", OnPromiseMade},
          {"interruptIfIdle", WithGuest<InterruptIfIdle>},
          {"interruptDoubted", WithGuest<InterruptDoubted>},
          {"noteOldPromise", WithGuest<NoteOldPromise>},
          {"isOpen", WithGuest<IsOpen>},
          {"isCancelled", WithGuest<IsCancelled>},
          {"swapInvocation", WithGuest<SwapInvocation>},
          {"getStores", GetStores},
          {"setStores", WithGuest<SetStores>},
          {"wantTicks", WithGuest<WantTicks>},
          {"serveExports", WithGuest<ServeExports>},
          {"serveFunctions", WithGuest<ServeFunctions>},
          {"leaveObjectsToRuntime", WithGuest<LeaveObjectsToRuntime>},
          {"mindIterables", WithGuest<MindIterables>},
          {"runScript", RunScript},
          {"runFile", RunFile},
          {"defineLazyGlobals", DefineLazyGlobals},
          {"allowCodeGeneration", AllowCodeGeneration},
          {"newSharedBuffer", NewSharedBuffer},
          {nullptr, MakeNative},
          {"peek", Peek},
          {"showToDebuggers", ShowToDebuggers},
          {"typeOf", TypeOf}};
}

const NativeList& AllNatives() {
  // Never freed: an abandoned thread may outlive the static destructors.
  static const NativeList* all = [] {
    auto* list = new NativeList;
    for (const NativeList& part :
         {CoreNatives(), ModuleNatives(), GuardNatives(), WebNatives(),
          NodeNatives(), SavingNatives()})
      list->insert(list->end(), part.begin(), part.end());
    return list;
  }();
  return *all;
}

v8::FunctionCallback FindNative(std::string_view name) {
  for (const NativeFunction& each : AllNatives()) {
    if (each.name && name == each.name)
      return each.callback;
  }
  return nullptr;
}

}  // namespace

void ListNativeAddresses(std::vector<intptr_t>* addresses) {
  for (const NativeFunction& each : AllNatives())
    addresses->push_back(reinterpret_cast<intptr_t>(each.callback));
  addresses->push_back(reinterpret_cast<intptr_t>(GetLazyGlobal));
  addresses->push_back(TrapAddress());
}

void MakeNative(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  v8::String::Utf8Value text(isolate, args[0]);
  std::string_view name = *text ? *text : "";
  v8::FunctionCallback callback = FindNative(name);
  MaybeLocal<v8::Function> made;
  if (callback)
    made = NewFunction(isolate, callback);
  else if (name == "Brand")
    made = NewBrand(isolate);
  Local<v8::Function> native;
  if (made.ToLocal(&native))
    args.GetReturnValue().Set(native);
}

}  // namespace gt
