#include "engine/modules.h"

#include "engine/compile.h"
#include "engine/context.h"
#include "engine/intern.h"

namespace gt {
namespace {

MaybeLocal<v8::Module> ModuleAt(v8::Isolate* isolate, Local<Value> index) {
  gt_engine_context* self = ContextOf(isolate);
  if (self && index->IsUint32() && ToId(index) < self->modules.size())
    return self->modules[ToId(index)].module.Get(isolate);
  ThrowRangeError(isolate, "No such module");
  return {};
}

// The record that the module was compiled with.
MaybeLocal<v8::Object> RecordOf(Local<v8::Module> module) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  gt_engine_context* self = ContextOf(isolate);
  if (!self)
    return {};
  auto range = self->modules_by_hash.equal_range(module->GetIdentityHash());
  for (auto each = range.first; each != range.second; ++each) {
    const ModuleEntry& entry = self->modules[each->second];
    if (entry.module == module)
      return entry.record.Get(isolate);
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

// Finds the index at `record.indices[type][specifier]`. The runtime has refused
// any attribute but `type`.
MaybeLocal<v8::Module> Resolve(Local<v8::Context> context,
                               Local<v8::String> specifier,
                               Local<v8::FixedArray> attributes,
                               Local<v8::Module> referrer) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  Local<Value> type = v8::String::Empty(isolate);
  if (attributes->Length() > 1)
    type = compat::Element(context, attributes, 1).As<Value>();
  Local<Value> found =
      RecordOf(referrer).FromMaybe(Local<Value>(v8::Undefined(isolate)));
  for (Local<Value> key : std::initializer_list<Local<Value>>{
           Name(isolate, "indices"), type, specifier}) {
    if (found->IsObject() &&
        !found.As<v8::Object>()->Get(context, key).ToLocal(&found))
      return {};
  }
  return ModuleAt(isolate, found);
}

void InitializeMeta(Local<v8::Context>,
                    Local<v8::Module> module,
                    Local<v8::Object> meta) {
  Local<v8::Object> record;
  if (RecordOf(module).ToLocal(&record))
    (void)ContextOf(v8::Isolate::GetCurrent())
        ->codec.Call(Hook::kFillMeta, {meta, record})
        .IsEmpty();
}

MaybeLocal<v8::Promise> RefusePhase() {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  isolate->ThrowException(v8::Exception::SyntaxError(Name(
      isolate, "Import phases, such as `import source`, are not supported")));
  return {};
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

// (source, url, record, ...offsets): its index, then each request's specifier
// and attributes.
void Compile(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<v8::Context> context = isolate->GetCurrentContext();
  gt_engine_context* self = ContextOf(isolate);
  Local<v8::Module> module;
  if (!self || !args[0]->IsString() || !args[1]->IsString() ||
      !args[2]->IsObject() ||
      !CompileModule(isolate, args[0].As<v8::String>(),
                     args[1].As<v8::String>(), ReadOffsets(args, 3))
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
    if (!compat::IsPlainImport(request)) {
      (void)RefusePhase().IsEmpty();
      return;
    }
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
  // require() evaluates a module inside another.
  bool is_nested = guest->own.task.evaluates_module;
  guest->own.task.evaluates_module = true;
  bool evaluated =
      !gt_task_is_ending(guest) &&
      module->Evaluate(isolate->GetCurrentContext()).ToLocal(&result[0]);
  guest->own.task.evaluates_module = is_nested;
  if (!evaluated)
    return;
  ModuleEntry& entry = self->modules[ToId(args[0])];
  if (is_fragile && module->GetModuleRequests()->Length() &&
      entry.evaluation.IsEmpty()) {
    entry.evaluation.Reset(isolate, result[0].As<v8::Promise>());
    self->waiting_modules.push_back(ToId(args[0]));
  }
  if (!is_nested)
    NoteStartedModules(self);
  result[1] = module->GetModuleNamespace();
  args.GetReturnValue().Set(v8::Array::New(isolate, result, 2));
}

// (index): "waiting", "running" or "done".
void Progress(const Arguments& args) {
  Local<v8::Module> module;
  if (!ModuleAt(args.GetIsolate(), args[0]).ToLocal(&module))
    return;
  v8::Module::Status status = module->GetStatus();
  const char* started = status == v8::Module::kEvaluating ? "running" : "done";
  args.GetReturnValue().Set(
      Name(args.GetIsolate(),
           status < v8::Module::kEvaluating ? "waiting" : started));
}

// (index)
void RethrowError(const Arguments& args) {
  Local<v8::Module> module;
  if (ModuleAt(args.GetIsolate(), args[0]).ToLocal(&module) &&
      module->GetStatus() == v8::Module::kErrored)
    args.GetIsolate()->ThrowException(module->GetException());
}

// (head, source, tail, url): them as one string. It is CommonJS if it has a
// head. A source that is an array is detached, which frees it at once.
void ShareSource(const Arguments& args) {
  bool is_array = args[1]->IsUint8Array() || args[1]->IsUint16Array();
  if (!args[0]->IsString() || !(is_array || args[1]->IsString()) ||
      !args[2]->IsString() || !args[3]->IsString())
    return;
  SourceKind kind = args[0].As<v8::String>()->Length() ? SourceKind::kCommonJs
                                                       : SourceKind::kModule;
  Local<v8::String> text;
  if (!JoinSource(args.GetIsolate(), {args[0], args[1], args[2]},
                  args[3].As<v8::String>(), kind)
           .ToLocal(&text))
    return;
  Local<v8::ArrayBuffer> buffer;
  if (is_array)
    buffer = args[1].As<v8::TypedArray>()->Buffer();
  if (!is_array || !buffer->IsDetachable() || buffer->Detach({}).IsJust())
    args.GetReturnValue().Set(text);
}

// (source, url, mayBeModule, ...offsets): the wrapper, or undefined for a
// module's syntax.
void CompileWrapper(const Arguments& args) {
  v8::Isolate* isolate = args.GetIsolate();
  Local<v8::Script> script;
  Local<Value> wrapper;
  if (args[0]->IsString() && args[1]->IsString() &&
      CompileCommonJs(isolate, args[0].As<v8::String>(),
                      args[1].As<v8::String>(), args[2]->IsTrue(),
                      ReadOffsets(args, 3))
          .ToLocal(&script) &&
      script->Run(isolate->GetCurrentContext()).ToLocal(&wrapper))
    args.GetReturnValue().Set(wrapper);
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
  compat::SetImportCallbacks<Import, RefusePhase>(isolate);
  isolate->SetHostInitializeImportMetaObjectCallback(InitializeMeta);
}

NativeList ModuleNatives() {
  return {{"compileModule", Compile},           {"linkModule", Link},
          {"evaluateModule", Evaluate},         {"moduleProgress", Progress},
          {"rethrowModuleError", RethrowError}, {"shareSource", ShareSource},
          {"compileCommonJs", CompileWrapper}};
}

}  // namespace gt
