#include "engine/saving.h"

#include <cstdlib>
#include <exception>
#include <mutex>
#include <string>
#include <utility>

namespace gt {
namespace {

// V8 writes and reads these depth first, with no limit, so a chain of them
// must fit the stack.
constexpr size_t kMostObjectsWithFields = 4000;

std::atomic<const std::string*> finished_built_ins;  // Never freed.

std::atomic<std::terminate_handler> next_terminate;

gt_guest* GuestToSave(v8::Isolate* isolate) {
  gt_engine* engine = EngineOf(isolate);
  return engine->draft && engine->running ? engine->running->guest : nullptr;
}

// V8's writer of snapshots lets the standard library's exceptions escape.
void OnTerminate() {
  gt_runner* runner = gt_runner_current();
  if (runner && runner->isolate && runner->isolate->config.is_for_saving)
    gt_abandon_this_thread(GT_STOP_CRASHED);
  if (std::terminate_handler next = next_terminate)
    next();
  std::abort();
}

// A prebuilt binary has its own copy of the standard library, whose handler V8
// would never call. So the one that the process exports comes first.
void HandleTerminate() {
  std::terminate_handler (*set)(std::terminate_handler) = nullptr;
  if (!gt_os_find_symbol("_ZSt13set_terminatePFvvE", static_cast<void*>(&set)))
    set = std::set_terminate;
  next_terminate = set(OnTerminate);
}

void OnFeatureUsed(v8::Isolate* isolate,
                   v8::Isolate::UseCounterFeature feature) {
  if (feature == v8::Isolate::kUseAsm)
    RefuseToSave(isolate,
                 "The source has asm.js, which a snapshot cannot hold");
  else if (compat::IsUsingDeclaration(feature))
    RefuseToSave(isolate,
                 "The source has a `using` declaration, which needs built-ins "
                 "that V8 sets up after a snapshot is read");
}

void RefuseWith(v8::Isolate* isolate, Local<Value> reason) {
  v8::String::Utf8Value text(isolate, reason);
  RefuseToSave(isolate, *text ? *text : "");
}

void Refuse(const Arguments& args) {
  if (args[0]->IsString())
    RefuseWith(args.GetIsolate(), args[0]);
}

void IsInPrelude(const Arguments& args) {
  const gt_engine_context* self = EngineOf(args.GetIsolate())->running;
  args.GetReturnValue().Set(self && self->guest && self->guest->own.prelude);
}

void OnTrapRead(Local<v8::Name>, const v8::PropertyCallbackInfo<Value>& info) {
  gt_engine* engine = EngineOf(info.GetIsolate());
  if (!std::exchange(engine->is_testing_trap, false))
    RefuseWith(info.GetIsolate(), info.Data());
}

// (owner, key, reason). To the source it looks like any data property.
void SetTrap(const Arguments& args) {
  if (args[0]->IsObject() && args[1]->IsName() && args[2]->IsString())
    (void)args[0]
        .As<v8::Object>()
        ->SetNativeDataProperty(args.GetIsolate()->GetCurrentContext(),
                                args[1].As<v8::Name>(), OnTrapRead, nullptr,
                                args[2], v8::DontEnum)
        .IsJust();
}

// (owner, key)
void IsTrap(const Arguments& args) {
  if (!args[0]->IsObject() || !args[1]->IsName())
    return;
  gt_engine* engine = EngineOf(args.GetIsolate());
  engine->is_testing_trap = true;
  (void)args[0]
      .As<v8::Object>()
      ->GetOwnPropertyDescriptor(args.GetIsolate()->GetCurrentContext(),
                                 args[1].As<v8::Name>())
      .IsEmpty();
  args.GetReturnValue().Set(!std::exchange(engine->is_testing_trap, false));
}

void HasUnicodeSets(const Arguments& args) {
  if (args[0]->IsRegExp())
    args.GetReturnValue().Set(
        (args[0].As<v8::RegExp>()->GetFlags() & v8::RegExp::kUnicodeSets) != 0);
}

void FinishedBuiltIns(const Arguments& args) {
  const std::string* list = finished_built_ins;
  Local<v8::String> text;
  if (list &&
      v8::String::NewFromUtf8(args.GetIsolate(), list->c_str()).ToLocal(&text))
    args.GetReturnValue().Set(text);
}

// (visit): calls it with each object that may hold the frames of a stack trace.
// V8 12.4 throws a C++ exception if it saves one, and later versions lose its
// place in the source.
void VisitStackHolders(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<v8::Context> context = isolate->GetCurrentContext();
  if (!args[0]->IsFunction())
    return;
  // The core will refuse a larger one, and the list would be long.
  gt_engine_measure(EngineOf(isolate), true);
  if (gt_memory_used(EngineOf(isolate)->memory) > GT_LARGEST_SAVED)
    return;
  Local<v8::String> stack = Name(isolate, "stack");
  Local<v8::String> call_site = Name(isolate, "getThis");
  auto is_plain = [](Local<v8::Object> object) {
    return !object->IsFunction() && !object->IsArray() &&
           !object->IsModuleNamespaceObject();
  };
  for (const auto& each : compat::FindLiveObjects(isolate, is_plain)) {
    v8::HandleScope scope(isolate);
    Local<Value> object = each.Get(isolate);
    Local<v8::Object> holder = object.As<v8::Object>();
    // Those of V8's other contexts are not saved.
    Local<v8::Context> home;
    if (!holder->GetCreationContext().ToLocal(&home) || home != context)
      continue;
    Local<Value> parent = compat::PrototypeOf(holder);
    if (parent->IsObject() && !parent->IsProxy() &&
        parent.As<v8::Object>()
            ->HasRealNamedProperty(context, call_site)
            .FromMaybe(false))
      return RefuseToSave(isolate,
                          "The source keeps the call sites of a stack trace");
    if (holder->HasRealNamedProperty(context, stack).FromMaybe(false) &&
        args[0].As<v8::Function>()->Call(context, object, 1, &object).IsEmpty())
      return;
  }
}

void CheckHeap(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  gt_guest* guest = GuestToSave(isolate);
  if (!guest)
    return;
  bool has_shared_buffer = false;
  size_t with_fields = 0;
  compat::FindLiveObjects(isolate, [&](Local<v8::Object> object) {
    has_shared_buffer |= object->IsSharedArrayBuffer();
    with_fields += object->InternalFieldCount() != 0;
    return false;
  });
  gt_engine_measure(EngineOf(isolate), false);
  const WebHandles* handles = guest->own.context->web_handles.get();
  if (handles && handles->DrewRandom())
    RefuseToSave(isolate,
                 "The source draws random bytes, and every guest would get the "
                 "same ones");
  else if (handles && handles->AnyOpen())
    RefuseToSave(
        isolate,
        "The source leaves a hash, a cipher or a compressor unfinished");
  else if (has_shared_buffer)
    RefuseToSave(isolate, "The source leaves a SharedArrayBuffer");
  else if (!EngineOf(isolate)->off_heap.IsEmpty())
    RefuseToSave(isolate,
                 "The source leaves memory outside the heap, such as a "
                 "resizable buffer");
  else if (with_fields > kMostObjectsWithFields)
    RefuseToSave(isolate,
                 "The source leaves too many buffers, or objects that cross by "
                 "reference");
  else
    gt_prelude_approve(guest);
}

}  // namespace

void WatchForUnsavableCode(v8::Isolate* isolate) {
  static std::once_flag once;
  std::call_once(once, HandleTerminate);
  isolate->SetUseCounterCallback(OnFeatureUsed);
}

void RefuseToSave(v8::Isolate* isolate, const char* reason) {
  if (gt_guest* guest = GuestToSave(isolate))
    gt_prelude_refuse(guest, reason);
}

void NoteFinishedBuiltIns(gt_engine_context* context) {
  Local<Value> list;
  if (finished_built_ins ||
      !context->codec.Call(Hook::kListBuiltIns, {}).ToLocal(&list))
    return;
  v8::String::Utf8Value text(context->engine->isolate, list);
  if (*text)
    finished_built_ins = new (std::nothrow) std::string(*text);
}

NativeList SavingNatives() {
  return {{"refuseToSave", Refuse},
          {"isInPrelude", IsInPrelude},
          {"setTrap", SetTrap},
          {"isTrap", IsTrap},
          {"finishedBuiltIns", FinishedBuiltIns},
          {"visitStackHolders", VisitStackHolders},
          {"hasUnicodeSets", HasUnicodeSets},
          {"checkHeap", CheckHeap}};
}

intptr_t TrapAddress() {
  return reinterpret_cast<intptr_t>(OnTrapRead);
}

}  // namespace gt
