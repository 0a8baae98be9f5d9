// Isolates with nothing of ours in them, called on the caller's own thread: the
// floor that V8 sets. None is ever disposed of, as the benchmark kills its
// runs.
#include <cstdlib>
#include <vector>

#include "engine/snapshot.h"
#include "engine/values.h"

namespace gt {
namespace {

struct Bare {
  v8::Isolate* isolate;
  v8::Global<v8::Context> context;
  v8::Global<v8::Function> functions[2];
};

using Clone = std::pair<uint8_t*, size_t>;

node::MultiIsolatePlatform* platform;
v8::Isolate::CreateParams params;
std::vector<Bare*> isolates;

Clone Write(v8::Isolate* isolate, Local<Value> value) {
  v8::ValueSerializer serializer(isolate);
  serializer.WriteHeader();
  serializer.WriteValue(isolate->GetCurrentContext(), value).Check();
  return serializer.Release();
}

Local<Value> Read(v8::Isolate* isolate, Clone clone) {
  v8::ValueDeserializer deserializer(isolate, clone.first, clone.second);
  deserializer.ReadHeader(isolate->GetCurrentContext()).Check();
  Local<Value> value =
      deserializer.ReadValue(isolate->GetCurrentContext()).ToLocalChecked();
  free(clone.first);
  return value;
}

// (source): the new isolate's index. The source gives a list of two functions.
void Start(const Arguments& args) {
  v8::String::Utf8Value source(args.GetIsolate(), args[0]);
  v8::Isolate* isolate = compat::AllocateIsolate(nullptr);
  platform->RegisterIsolate(isolate, uv_default_loop());
  v8::Isolate::Initialize(isolate, params);
  auto* bare = new Bare{isolate, {}, {}};
  args.GetReturnValue().Set(static_cast<uint32_t>(isolates.size()));
  isolates.push_back(bare);

  v8::Locker locker(isolate);
  v8::Isolate::Scope isolate_scope(isolate);
  v8::HandleScope handles(isolate);
  Local<v8::Context> context = v8::Context::New(isolate);
  v8::Context::Scope context_scope(context);
  Local<v8::Object> list = v8::Script::Compile(context, Name(isolate, *source))
                               .ToLocalChecked()
                               ->Run(context)
                               .ToLocalChecked()
                               .As<v8::Object>();
  bare->context.Reset(isolate, context);
  for (uint32_t i = 0; i < std::size(bare->functions); i++)
    bare->functions[i].Reset(
        isolate, list->Get(context, i).ToLocalChecked().As<v8::Function>());
}

Clone CallIn(const Bare& bare, size_t function, Clone clone) {
  v8::Isolate* isolate = bare.isolate;
  v8::Locker locker(isolate);
  v8::Isolate::Scope isolate_scope(isolate);
  v8::HandleScope handles(isolate);
  Local<v8::Context> context = bare.context.Get(isolate);
  v8::Context::Scope context_scope(context);
  Local<Value> argument = Read(isolate, clone);
  return Write(isolate,
               bare.functions[function]
                   .Get(isolate)
                   ->Call(context, v8::Undefined(isolate), 1, &argument)
                   .ToLocalChecked());
}

// (isolate, function, argument): the first two are indices.
void Call(const Arguments& args) {
  v8::Isolate* host = args.GetIsolate();
  args.GetReturnValue().Set(Read(
      host,
      CallIn(*isolates[ToId(args[0])], ToId(args[1]), Write(host, args[2]))));
}

void Initialize(Local<v8::Object> exports, Local<Value>, void*) {
  platform = node::GetMultiIsolatePlatform(node::GetCurrentEnvironment(
      v8::Isolate::GetCurrent()->GetCurrentContext()));
  if (!FindHostSnapshot(platform, &params))
    return;
  params.array_buffer_allocator =
      v8::ArrayBuffer::Allocator::NewDefaultAllocator();
  // A heap of the default size would cost a copy of V8's built-ins.
  params.constraints.ConfigureDefaultsFromHeapSize(0, 128 * GT_MB);
  NODE_SET_METHOD(exports, "start", Start);
  NODE_SET_METHOD(exports, "call", Call);
}

}  // namespace
}  // namespace gt

NODE_MODULE(bare, gt::Initialize)
