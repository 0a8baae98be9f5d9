#include "engine/host_engine.h"

#include <cstring>

#include "engine/codec.h"
#include "engine/exit_hook.h"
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

}  // namespace

HostEngine::HostEngine(std::unique_ptr<Codec> codec)
    : codec_(std::move(codec)) {}
HostEngine::~HostEngine() = default;

std::unique_ptr<HostEngine> HostEngine::New(napi_value find_hook) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  std::unique_ptr<Codec> codec(new (std::nothrow) Codec(isolate, nullptr));
  if (!codec || !codec->SetHookFinder(ToLocal(find_hook)) ||
      !InitializeEngine(isolate))
    return nullptr;
  return std::unique_ptr<HostEngine>(new (std::nothrow)
                                         HostEngine(std::move(codec)));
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
  Packer packer(codec_.get(), frame.get(), link->outlet.max_frame_size);
  if (!packer.Pack(ToLocal(value), ToLocal(outgoing), ToLocal(buffers))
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
  Local<Value> arguments[kDispatchArgumentCount];
  Unpacked unpacked;
  if (!codec_->Unpack(frame, link_id, &unpacked))
    return false;
  codec_->ListArguments(unpacked, arguments);
  for (Local<Value> argument : arguments)
    *out++ = ToNapi(argument);
  return true;
}

napi_value HostEngine::Read(const gt_frame* frame) {
  Unpacked unpacked;
  if (!codec_->Unpack(frame, 0, &unpacked))
    return nullptr;
  if (!(unpacked.header.flags & GT_FLAG_UNREADABLE))
    return ToNapi(unpacked.value);
  codec_->isolate()->ThrowException(unpacked.value);
  return nullptr;
}

bool HostEngine::Dispatch(const gt_frame* frame, uint64_t link_id) {
  return codec_->Dispatch(frame, link_id);
}

}  // namespace gt
