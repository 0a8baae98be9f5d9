#include "engine/guards.h"

#include <cmath>

#include "engine/context.h"
#include "engine/host_flags.h"

namespace gt {
namespace {

// Throws unless `bytes` more fit, once the garbage is gone.
bool RequireRoom(gt_engine* engine, size_t bytes) {
  if (!gt_memory_has_room(engine->memory, bytes))
    gt_engine_measure(engine, true);
  if (gt_memory_has_room(engine->memory, bytes))
    return true;
  ThrowRangeError(engine->isolate,
                  "Allocation failed: it would pass the memory limit "
                  "(resourceLimits.maxMemoryMb)");
  return false;
}

void MakeRoom(const Arguments& args) {
  gt_engine* engine = EngineOf(args.GetIsolate());
  size_t bytes = ToId(std::fmin(ToNumber(args[0]), 0x1p52));
  if (RequireRoom(engine, bytes))
    gt_memory_expect_growth(engine->memory, bytes);
}

void Hold(const Arguments& args) {
  if (!args[0]->IsObject())
    return;
  gt_engine* engine = EngineOf(args.GetIsolate());
  Local<v8::Object> object = args[0].As<v8::Object>();
  uint64_t cost = ToId(args[1]);
  std::shared_ptr<v8::BackingStore> store;
  if (object->IsArrayBuffer()) {
    store = object.As<v8::ArrayBuffer>()->GetBackingStore();
    cost = gt_estimate_reservation(store->MaxByteLength());
  } else if (object->IsSharedArrayBuffer()) {
    store = object.As<v8::SharedArrayBuffer>()->GetBackingStore();
    cost = gt_estimate_reservation(store->MaxByteLength());
  } else if (object->IsWasmMemoryObject()) {
    store = object.As<v8::WasmMemoryObject>()->Buffer()->GetBackingStore();
    cost = gt_estimate_wasm_reservation();
  } else if (object->IsWasmModuleObject()) {
    cost = gt_estimate_wasm_module(object.As<v8::WasmModuleObject>()
                                       ->GetCompiledModule()
                                       .GetWireBytesRef()
                                       .size());
  }
  engine->off_heap.Add(engine->isolate, object, cost, store);
  if (store)
    gt_memory_expect_growth(engine->memory, store->ByteLength());
  RequireRoom(engine, 0);
}

void InstanceCost(const Arguments& args) {
  uint64_t cost = 0;
  if (args[0]->IsWasmModuleObject()) {
    v8::CompiledWasmModule module =
        args[0].As<v8::WasmModuleObject>()->GetCompiledModule();
    v8::MemorySpan<const uint8_t> bytes = module.GetWireBytesRef();
    cost =
        gt_estimate_wasm_instance({bytes.size(), bytes.data()}, ToId(args[1]),
                                  compat::kCountsWasmMemories);
  }
  args.GetReturnValue().Set(FromId(args.GetIsolate(), cost));
}

void OffHeapOwner(const Arguments& args) {
  Local<Value> value = args[0];
  if (value->IsArrayBufferView())
    value = value.As<v8::ArrayBufferView>()->Buffer();
  std::shared_ptr<v8::BackingStore> store;
  if (value->IsArrayBuffer())
    store = value.As<v8::ArrayBuffer>()->GetBackingStore();
  else if (value->IsSharedArrayBuffer())
    store = value.As<v8::SharedArrayBuffer>()->GetBackingStore();
  if (value->IsWasmMemoryObject() || value->IsWasmModuleObject() ||
      (store && store->IsResizableByUserJavaScript()))
    args.GetReturnValue().Set(value);
}

// A compiler cannot be interrupted, so a source that is sure to pass the limit
// ends the guest here, while its memory can still be had back.
v8::ModifyCodeGenerationFromStringsResult MayCompile(Local<v8::Context> context,
                                                     Local<Value> source,
                                                     bool) {
  auto* self =
      static_cast<gt_engine_context*>(compat::GetEmbedderPointer(context));
  if (!self || !self->allows_strings)
    return {!source->IsString(), {}};
  uint64_t length = source->IsString() ? source.As<v8::String>()->Length() : 0;
  bool fits = gt_memory_could_hold(self->engine->memory,
                                   gt_estimate_compilation(length));
  if (!fits)
    gt_isolate_stop_guests(self->engine->core, GT_STOP_OUT_OF_MEMORY);
  if (!fits || !source->IsString())
    return {fits, {}};
  // V8 throws an EvalError of its own for a refusal.
  v8::Isolate* isolate = self->engine->isolate;
  v8::TryCatch ignored(isolate);
  return {CheckForNativesSyntax(
              isolate, source.As<v8::String>(),
              compat::Origin(isolate, v8::Undefined(isolate), false)),
          {}};
}

}  // namespace

NativeList GuardNatives() {
  return {{"makeRoom", MakeRoom},
          {"hold", Hold},
          {"instanceCost", InstanceCost},
          {"offHeapOwner", OffHeapOwner}};
}

void GuardCompilation(v8::Isolate* isolate, Local<v8::Context> context) {
  isolate->SetModifyCodeGenerationFromStringsCallback(MayCompile);
  context->AllowCodeGenerationFromStrings(false);
}

}  // namespace gt
