#include "engine/modules.h"

#include "engine/compile.h"
#include "engine/context.h"

namespace gt {
namespace {

MaybeLocal<v8::Module> ModuleAt(v8::Isolate* isolate, Local<Value> index) {
  gt_engine_context* self = ContextOf(isolate);
  if (self && index->IsUint32() && ToId(index) < self->modules.size())
    return self->modules[ToId(index)].module.Get(isolate);
  ThrowRangeError(isolate, "No such module");
  return {};
}

// Reads a field of the record that the module was compiled with.
MaybeLocal<Value> FieldOf(Local<v8::Module> module, const char* name) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  gt_engine_context* self = ContextOf(isolate);
  if (!self)
    return {};
  auto range = self->modules_by_hash.equal_range(module->GetIdentityHash());
  for (auto each = range.first; each != range.second; ++each) {
    const ModuleEntry& entry = self->modules[each->second];
    if (entry.module == module)
      return entry.record.Get(isolate)->Get(isolate->GetCurrentContext(),
                                            Name(isolate, name));
  }
  return {};
}

MaybeLocal<v8::Object> ToAttributes(v8::Isolate* isolate,
                                    Local<v8::FixedArray> list,
                                    int stride) {
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<v8::Object> attributes = v8::Object::New(isolate);
  for (int i = 0; i + 1 < list->Length(); i += stride) {
    if (attributes
            ->CreateDataProperty(
                context, compat::Element(context, list, i).As<v8::String>(),
                compat::Element(context, list, i + 1).As<Value>())
            .IsNothing())
      return {};
  }
  return attributes;
}

MaybeLocal<v8::Module> Resolve(Local<v8::Context> context,
                               Local<v8::String> specifier,
                               Local<v8::FixedArray>,
                               Local<v8::Module> referrer) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  Local<Value> indices;
  Local<Value> index = v8::Undefined(isolate);
  if (FieldOf(referrer, "indices").ToLocal(&indices) && indices->IsObject() &&
      !indices.As<v8::Object>()->Get(context, specifier).ToLocal(&index))
    return {};
  return ModuleAt(isolate, index);
}

void InitializeMeta(Local<v8::Context> context,
                    Local<v8::Module> module,
                    Local<v8::Object> meta) {
  for (const char* name : {"url", "provided"}) {
    Local<Value> value;
    if (FieldOf(module, name).ToLocal(&value) && !value->IsUndefined())
      (void)meta
          ->CreateDataProperty(context, Name(v8::Isolate::GetCurrent(), name),
                               value)
          .IsJust();
  }
}

MaybeLocal<v8::Promise> Import(Local<v8::Context> context,
                               Local<v8::Data>,
                               Local<Value> referrer,
                               Local<v8::String> specifier,
                               Local<v8::FixedArray> list) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  auto* self =
      static_cast<gt_engine_context*>(compat::GetEmbedderPointer(context));
  if (!self) {
    ThrowRangeError(isolate, "The green thread has exited");
    return {};
  }
  Local<v8::Object> attributes;
  Local<Value> promise;
  if (!ToAttributes(isolate, list, 2).ToLocal(&attributes) ||
      !self->codec.Call(Hook::kImportModule, {specifier, referrer, attributes})
           .ToLocal(&promise))
    return {};
  return promise.As<v8::Promise>();
}

// (source, url, record): its index, then each request's specifier and
// attributes.
void Compile(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<v8::Context> context = isolate->GetCurrentContext();
  gt_engine_context* self = ContextOf(isolate);
  Local<v8::Module> module;
  if (!self || !args[0]->IsString() || !args[1]->IsString() ||
      !args[2]->IsObject() ||
      !CompileModule(isolate, args[0].As<v8::String>(),
                     args[1].As<v8::String>())
           .ToLocal(&module))
    return;
  size_t index = self->modules.size();
  self->modules.push_back(
      {{isolate, module}, {isolate, args[2].As<v8::Object>()}, {}});
  self->modules_by_hash.emplace(module->GetIdentityHash(), index);

  Local<v8::Array> result = v8::Array::New(isolate);
  auto append = [&](Local<Value> item) {
    return result->CreateDataProperty(context, result->Length(), item).IsJust();
  };
  if (!append(FromId(isolate, index)))
    return;
  Local<v8::FixedArray> requests = module->GetModuleRequests();
  for (int i = 0; i < requests->Length(); i++) {
    auto request =
        compat::Element(context, requests, i).As<v8::ModuleRequest>();
    Local<v8::Object> attributes;
    if (!ToAttributes(isolate, compat::Attributes(request), 3)
             .ToLocal(&attributes) ||
        !append(request->GetSpecifier()) || !append(attributes))
      return;
  }
  args.GetReturnValue().Set(result);
}

// (index): whether it must be given a top-level await, if it imports anything.
void Link(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<v8::Module> module;
  if (!ModuleAt(isolate, args[0]).ToLocal(&module))
    return;
  if (module->GetStatus() == v8::Module::kUninstantiated) {
    v8::TryCatch caught(isolate);
    if (module->InstantiateModule(isolate->GetCurrentContext(), Resolve)
            .IsNothing()) {
      RethrowWithLocation(isolate, &caught);
      return;
    }
  }
  // Terminating a module that has no top-level await, but imports one that has,
  // fails a check in V8, or hands the termination to JavaScript as a value.
  args.GetReturnValue().Set(module->IsGraphAsync());
}

// (index): a promise, and the namespace.
void Evaluate(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<v8::Module> module;
  Local<Value> result[2];
  if (!ModuleAt(isolate, args[0]).ToLocal(&module) ||
      module->GetStatus() < v8::Module::kInstantiated ||
      module->GetStatus() == v8::Module::kEvaluating)
    return;
  gt_engine_context* self = ContextOf(isolate);
  gt_guest* guest = self->guest;
  bool is_fragile = compat::kAsyncModulesAreFragile && module->IsGraphAsync();
  if (is_fragile)
    guest->atomic.starts_async_modules = true;
  guest->own.task.evaluates_module = true;
  bool evaluated =
      !gt_task_is_ending(guest) &&
      module->Evaluate(isolate->GetCurrentContext()).ToLocal(&result[0]);
  guest->own.task.evaluates_module = false;
  if (!evaluated)
    return;
  ModuleEntry& entry = self->modules[ToId(args[0])];
  if (is_fragile && module->GetModuleRequests()->Length() &&
      entry.evaluation.IsEmpty()) {
    entry.evaluation.Reset(isolate, result[0].As<v8::Promise>());
    self->waiting_modules.push_back(ToId(args[0]));
  }
  NoteStartedModules(self);
  result[1] = module->GetModuleNamespace();
  args.GetReturnValue().Set(v8::Array::New(isolate, result, 2));
}

}  // namespace

void NoteStartedModules(gt_engine_context* self) {
  if (!self->guest->atomic.starts_async_modules)
    return;
  std::vector<size_t>& waiting = self->waiting_modules;
  while (!waiting.empty() && self->modules[waiting.back()]
                                     .evaluation.Get(self->engine->isolate)
                                     ->State() != v8::Promise::kPending)
    waiting.pop_back();
  self->guest->atomic.starts_async_modules = !waiting.empty();
}

void TransferModules(gt_engine_context* self, SavedState* state) {
  size_t count = self->modules.size();
  state->Number(&count);
  self->modules.resize(count);
  for (size_t i = 0; i < count; i++) {
    ModuleEntry& entry = self->modules[i];
    state->Handle(&entry.module);
    state->Handle(&entry.record);
    state->Handle(&entry.evaluation);
    if (state->is_restoring())
      self->modules_by_hash.emplace(
          entry.module.Get(self->engine->isolate)->GetIdentityHash(), i);
  }
}

void ListenForImports(v8::Isolate* isolate) {
  isolate->SetHostImportModuleDynamicallyCallback(Import);
  isolate->SetHostInitializeImportMetaObjectCallback(InitializeMeta);
}

NativeList ModuleNatives() {
  return {{"compileModule", Compile},
          {"linkModule", Link},
          {"evaluateModule", Evaluate}};
}

}  // namespace gt
