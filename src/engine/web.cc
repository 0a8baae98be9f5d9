#include "engine/web.h"

#include <uv.h>

#include <climits>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "engine/context.h"

extern "C" {
#include "web/service.h"
#include "web/url.h"
}

namespace gt {
namespace {

// A guest can replace the built-ins with which its runtime checks arguments, so
// nothing here relies on those checks.
constexpr int kMaxUrlLength = GT_MAX_URL_LENGTH;

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
using Buffer = std::unique_ptr<char, Free>;

void ThrowBadArgument(const Arguments& info) {
  ThrowRangeError(info.GetIsolate(),
                  "An argument is too large, or of the wrong kind");
}

// V8 and OpenSSL read their input twice, so another thread must not change it.
bool ToBytes(v8::Local<v8::Value> value, gt_span* bytes) {
  static uint16_t nothing;
  if (!value->IsArrayBufferView())
    return false;
  v8::Local<v8::ArrayBufferView> view = value.As<v8::ArrayBufferView>();
  *bytes = {reinterpret_cast<uint8_t*>(&nothing), view->ByteLength()};
  if (bytes->size == 0)
    return true;
  v8::Local<v8::ArrayBuffer> buffer = view->Buffer();
  if (bytes->size > INT_MAX || buffer->IsSharedArrayBuffer())
    return false;
  bytes->data = static_cast<uint8_t*>(buffer->Data()) + view->ByteOffset();
  return true;
}

bool ToName(v8::Isolate* isolate,
            v8::Local<v8::Value> value,
            char (&name)[GT_SERVICE_MAX_NAME]) {
  if (!value->IsString() ||
      value.As<v8::String>()->Length() >= GT_SERVICE_MAX_NAME)
    return false;
  name[compat::WriteUtf8(isolate, value.As<v8::String>(), name,
                         sizeof(name) - 1)] = 0;
  return true;
}

bool ToUrlText(v8::Isolate* isolate,
               v8::Local<v8::Value> value,
               Buffer* storage,
               gt_text* text) {
  if (!value->IsString())
    return false;
  v8::Local<v8::String> string = value.As<v8::String>();
  if (string->Length() > kMaxUrlLength)
    return false;
  size_t capacity = static_cast<size_t>(string->Length()) * 3;
  storage->reset(static_cast<char*>(std::malloc(capacity + 1)));
  if (!*storage)
    return false;
  *text = {storage->get(),
           compat::WriteUtf8(isolate, string, storage->get(), capacity)};
  return true;
}

void ReturnString(const Arguments& info, v8::MaybeLocal<v8::String> made) {
  v8::Local<v8::String> string;
  if (made.ToLocal(&string))
    info.GetReturnValue().Set(string);
  else
    ThrowRangeError(info.GetIsolate(), "The text is too long for a string");
}

void Now(const Arguments& info) {
  // As coarse as browsers make it, so that it is a poor timer for cache
  // attacks.
  constexpr uint64_t kTickNs = 100000;
  uint64_t ticks = uv_hrtime() / kTickNs;
  info.GetReturnValue().Set(static_cast<double>(ticks) / (1e6 / kTickNs));
}

void MeasureUtf8(const Arguments& info) {
  if (!info[0]->IsString())
    return ThrowBadArgument(info);
  info.GetReturnValue().Set(static_cast<double>(
      compat::Utf8Length(info.GetIsolate(), info[0].As<v8::String>())));
}

void FillWithUtf8(const Arguments& info) {
  gt_span out;
  if (!info[0]->IsString() || !ToBytes(info[1], &out))
    return ThrowBadArgument(info);
  info.GetReturnValue().Set(static_cast<double>(
      compat::WriteUtf8(info.GetIsolate(), info[0].As<v8::String>(),
                        reinterpret_cast<char*>(out.data), out.size)));
}

template <typename Unit,
          v8::MaybeLocal<v8::String> (
              *make)(v8::Isolate*, const Unit*, v8::NewStringType, int)>
void ReadString(const Arguments& info) {
  gt_span in;
  if (!ToBytes(info[0], &in) ||
      reinterpret_cast<uintptr_t>(in.data) % sizeof(Unit) != 0)
    return ThrowBadArgument(info);
  ReturnString(info, make(info.GetIsolate(), reinterpret_cast<Unit*>(in.data),
                          v8::NewStringType::kNormal,
                          static_cast<int>(in.size / sizeof(Unit))));
}

// Frees `url`, which may be null.
void ReturnUrl(const Arguments& info, gt_url* url) {
  if (!url)
    return;
  gt_text href = gt_url_href(url);
  ReturnString(info, v8::String::NewFromUtf8(info.GetIsolate(), href.data,
                                             v8::NewStringType::kNormal,
                                             static_cast<int>(href.size)));
  gt_url_free(url);
}

void ParseUrl(const Arguments& info) {
  v8::Isolate* isolate = info.GetIsolate();
  bool has_base = !info[1]->IsUndefined();
  Buffer storage[2];
  gt_text input;
  gt_text base;
  if (!ToUrlText(isolate, info[0], &storage[0], &input) ||
      (has_base && !ToUrlText(isolate, info[1], &storage[1], &base)))
    return ThrowBadArgument(info);
  ReturnUrl(info, gt_url_parse(input, has_base ? &base : nullptr));
}

void UpdateUrl(const Arguments& info) {
  v8::Isolate* isolate = info.GetIsolate();
  Buffer storage[2];
  gt_text href;
  gt_text value;
  char part[GT_SERVICE_MAX_NAME];
  if (!ToUrlText(isolate, info[0], &storage[0], &href) ||
      !ToName(isolate, info[1], part) ||
      !ToUrlText(isolate, info[2], &storage[1], &value))
    return ThrowBadArgument(info);
  gt_url* url = gt_url_parse(href, nullptr);
  if (url && !gt_url_set(url, part, value))
    return gt_url_free(url);
  ReturnUrl(info, url);
}

bool ToArgument(const Arguments& info,
                int index,
                char kind,
                gt_service_argument* argument) {
  if (kind == 'o')
    return info[index]->IsObject();
  if (kind == 'b')
    return ToBytes(info[index], &argument->bytes);
  if (kind == 's')
    return ToName(info.GetIsolate(), info[index], argument->name);
  if (!info[index]->IsUint32())
    return false;
  argument->number = info[index].As<v8::Uint32>()->Value();
  return true;
}

struct ServiceRun {
  v8::Isolate* isolate;
  v8::Local<v8::Context> context;
  v8::Local<v8::Function> checkpoint;
  bool stopped;
};

// Calling a function is how native code lets V8 preempt or stop the guest. The
// checkpoint is the runtime's, and empty, so no buffer can be detached.
bool Proceed(void* argument) {
  auto* run = static_cast<ServiceRun*>(argument);
  v8::HandleScope scope(run->isolate);
  run->stopped =
      run->stopped ||
      run->checkpoint->Call(run->context, run->checkpoint, 0, nullptr)
          .IsEmpty();
  return !run->stopped;
}

// NULL, with an error thrown, if the guest is gone or memory has run out.
WebHandles* HandlesOf(v8::Isolate* isolate) {
  gt_engine_context* self = ContextOf(isolate);
  if (self && !self->web_handles) {
    self->web_handles.reset(new (std::nothrow)
                                WebHandles(self->engine, self->engine->memory));
  }
  if (self && self->web_handles)
    return self->web_handles.get();
  ThrowRangeError(isolate, "Allocation failed");
  return nullptr;
}

void CloseWebHandle(const Arguments& info) {
  if (!info[0]->IsUint32())
    return ThrowBadArgument(info);
  if (WebHandles* handles = HandlesOf(info.GetIsolate()))
    handles->Close(info[0].As<v8::Uint32>()->Value());
}

void RunService(const Arguments& info) {
  v8::Isolate* isolate = info.GetIsolate();
  v8::Local<v8::Context> context = isolate->GetCurrentContext();
  gt_engine_context* self = ContextOf(isolate);
  v8::Local<v8::Function> checkpoint;
  if (!self || !self->codec.Find(Hook::kNothing).ToLocal(&checkpoint))
    return;
  const gt_service* service =
      &gt_services[info.Data().As<v8::Uint32>()->Value()];

  WebHandles* handles = HandlesOf(isolate);
  if (!handles)
    return;
  ServiceRun run = {isolate, context, checkpoint, false};
  gt_service_call call = {{}, Proceed, &run, handles->get()};
  for (int i = 0; service->signature[i]; i++) {
    if (!ToArgument(info, i, service->signature[i], &call.arguments[i]))
      return ThrowBadArgument(info);
  }
  int result = gt_service_run(service, &call);
  if (result > 0 && service->signature[0] == 'o')
    handles->Tie(isolate, result, info[0].As<v8::Object>());
  if (!run.stopped)
    info.GetReturnValue().Set(result);
}

// `data` is a number, since V8 saves it with the isolate and not the context.
// An object there would have the whole context saved twice, which V8 cannot do.
bool Define(v8::Isolate* isolate,
            v8::Local<v8::Object> target,
            const char* name,
            v8::FunctionCallback callback,
            v8::Local<v8::Integer> data = {}) {
  v8::Local<v8::Context> context = isolate->GetCurrentContext();
  v8::Local<v8::String> key;
  v8::Local<v8::Function> function;
  return v8::String::NewFromUtf8(isolate, name).ToLocal(&key) &&
         v8::Function::New(context, callback, data, 0,
                           v8::ConstructorBehavior::kThrow)
             .ToLocal(&function) &&
         target->CreateDataProperty(context, key, function).FromMaybe(false);
}

constexpr struct {
  const char* name;
  v8::FunctionCallback callback;
} kFunctions[] = {
    {"now", Now},
    {"utf8Length", MeasureUtf8},
    {"writeUtf8", FillWithUtf8},
    {"readUtf8", ReadString<char, v8::String::NewFromUtf8>},
    {"readLatin1", ReadString<uint8_t, v8::String::NewFromOneByte>},
    {"readUtf16", ReadString<uint16_t, v8::String::NewFromTwoByte>},
    {"closeHandle", CloseWebHandle},
    {"parseUrl", ParseUrl},
    {"updateUrl", UpdateUrl},
};

// The object that lib/guest/web/services.js describes.
void NewWebNative(const Arguments& info) {
  v8::Isolate* isolate = info.GetIsolate();
  v8::Local<v8::Object> web = v8::Object::New(isolate);
  for (const auto& function : kFunctions) {
    bool needs_ada =
        function.callback == ParseUrl || function.callback == UpdateUrl;
    if ((!needs_ada || gt_url_available()) &&
        !Define(isolate, web, function.name, function.callback))
      return;
  }
  for (uint32_t i = 0; i < gt_service_count; i++) {
    if (!Define(isolate, web, gt_services[i].name, RunService,
                v8::Integer::NewFromUnsigned(isolate, i)))
      return;
  }
  info.GetReturnValue().Set(web);
}

}  // namespace

NativeList WebNatives() {
  NativeList list = {{"web", NewWebNative}, {nullptr, RunService}};
  for (const auto& function : kFunctions)
    list.push_back({nullptr, function.callback});
  return list;
}

}  // namespace gt
