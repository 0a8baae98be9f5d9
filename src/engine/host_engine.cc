#include "engine/host_engine.h"

#include <cstring>

#include "engine/codec.h"
#include "engine/exit_hook.h"
#include "engine/inspector.h"
#include "engine/isolate.h"
#include "engine/snapshot.h"
#include "engine/value_types.h"

namespace gt {
namespace {

// N-API's values are V8's handles under another name.
static_assert(sizeof(Local<Value>) == sizeof(napi_value));
static_assert(HostEngine::kDispatchArguments == kDispatchArgumentCount);

Local<Value> ToLocal(napi_value value) {
  Local<Value> local;
  memcpy(static_cast<void*>(&local), &value, sizeof local);
  return local;
}

napi_value ToNapi(Local<Value> local) {
  napi_value value;
  memcpy(&value, &local, sizeof local);
  return value;
}

gt_status PackText(v8::Isolate* isolate, Local<Value> value, gt_frame* frame) {
  if (!value->IsString())
    return GT_BAD_FRAME;
  size_t size = compat::Utf8Length(isolate, value.As<v8::String>());
  if (!gt_frame_reserve(frame, size, 0))
    return GT_NO_MEMORY;
  frame->size = compat::WriteUtf8(isolate, value.As<v8::String>(),
                                  reinterpret_cast<char*>(frame->data), size);
  return GT_OK;
}

}  // namespace

// N-API always works in the thread's main context. A loader such as Jest runs
// the package in another, whose Object and Error the values must have.
struct HostEngine::Realm {
  explicit Realm(v8::Isolate* isolate) : codec(isolate, nullptr) {}

  class Scope {
   public:
    explicit Scope(const Realm& realm)
        : context_(realm.context.Get(realm.codec.isolate())) {
      if (!context_.IsEmpty())
        context_->Enter();
    }
    ~Scope() {
      if (!context_.IsEmpty())
        context_->Exit();
    }

   private:
    Local<v8::Context> context_;
  };

  Codec codec;
  v8::Global<v8::Context> context;  // Weak. Empty for the main context.
};

HostEngine::HostEngine(std::unique_ptr<Realm> realm)
    : realm_(std::move(realm)) {}
HostEngine::~HostEngine() = default;

std::unique_ptr<HostEngine> HostEngine::New(napi_value find_hook) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  std::unique_ptr<Realm> realm(new (std::nothrow) Realm(isolate));
  Local<v8::Context> context;
  if (!realm || !realm->codec.SetHookFinder(ToLocal(find_hook)) ||
      !compat::CreationContext(isolate, ToLocal(find_hook).As<v8::Object>())
           .ToLocal(&context) ||
      !InitializeEngine(isolate))
    return nullptr;
  if (context != isolate->GetCurrentContext()) {
    realm->context.Reset(isolate, context);
    realm->context.SetWeak();
  }
  return std::unique_ptr<HostEngine>(new (std::nothrow)
                                         HostEngine(std::move(realm)));
}

napi_value HostEngine::NewBrand() {
  return ToNapi(
      gt::NewBrand(v8::Isolate::GetCurrent()).FromMaybe(Local<v8::Function>()));
}

napi_value HostEngine::NewTypeOf() {
  return ToNapi(NewFunction(v8::Isolate::GetCurrent(), TypeOf)
                    .FromMaybe(Local<v8::Function>()));
}

void HostEngine::AtExit(void (*callback)(void*), void* argument) {
  AddExitHook(node::GetCurrentEnvironment(
                  v8::Isolate::GetCurrent()->GetCurrentContext()),
              callback, argument);
}

void HostEngine::Collect(bool at_once) {
  v8::Isolate::GetCurrent()->MemoryPressureNotification(
      at_once ? v8::MemoryPressureLevel::kCritical
              : v8::MemoryPressureLevel::kModerate);
}

void HostEngine::AssumeNoSnapshot() {
  AssumeNoHostSnapshot();
}

bool HostEngine::HasInspector() {
  return Inspector::IsSupported();
}

bool HostEngine::SupportsGroups() {
  return compat::CanCreateGroups();
}

gt_resource* HostEngine::NewGroup() {
  return Boxed<compat::IsolateGroup>::New(GT_RESOURCE_ISOLATE_GROUP,
                                          compat::CreateGroup());
}

bool HostEngine::Send(gt_link* link,
                      FramePtr frame,
                      napi_value value,
                      napi_value outgoing,
                      napi_value buffers,
                      gt_status* status) {
  Realm::Scope scope(*realm_);
  Packer packer(&realm_->codec, frame.get(), link->outlet.max_frame_size);
  if (frame->header.flags & GT_FLAG_TEXT)
    *status = PackText(realm_->codec.isolate(), ToLocal(value), frame.get());
  else if (!packer.Pack(ToLocal(value), ToLocal(outgoing), ToLocal(buffers))
                .To(status))
    return false;
  gt_frame* reply = nullptr;
  if (*status == GT_OK)
    *status = gt_link_send(link, frame.get(), &reply);
  if (*status != GT_OK)
    return true;
  (void)frame.release();  // NOLINT(bugprone-unused-return-value)
  packer.DetachBuffers();
  return !reply || Dispatch(FramePtr(reply).get(), 0);
}

bool HostEngine::Unpack(const gt_frame* frame,
                        uint64_t link_id,
                        napi_value* out) {
  Realm::Scope scope(*realm_);
  Local<Value> arguments[kDispatchArgumentCount];
  Unpacked unpacked;
  if (!realm_->codec.Unpack(frame, link_id, &unpacked))
    return false;
  realm_->codec.ListArguments(unpacked, arguments);
  for (Local<Value> argument : arguments)
    *out++ = ToNapi(argument);
  return true;
}

napi_value HostEngine::Read(const gt_frame* frame) {
  Realm::Scope scope(*realm_);
  Unpacked unpacked;
  if (!realm_->codec.Unpack(frame, 0, &unpacked))
    return nullptr;
  if (!(unpacked.header.flags & GT_FLAG_UNREADABLE))
    return ToNapi(unpacked.value);
  realm_->codec.isolate()->ThrowException(unpacked.value);
  return nullptr;
}

bool HostEngine::Dispatch(const gt_frame* frame, uint64_t link_id) {
  Realm::Scope scope(*realm_);
  return realm_->codec.Dispatch(frame, link_id);
}

}  // namespace gt
