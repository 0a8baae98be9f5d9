#include "engine/codec.h"

#include "engine/flat.h"

namespace gt {
namespace {

constexpr const char* kHookNames[] = {
    "dispatch",     "claim",        "describe",    "revive",      "cloneError",
    "refuseValue",  "applyNotes",   "walk",        "finishSetUp", "isSound",
    "listBuiltIns", "preludeStep",  "start",       "uncaught",    "unhandled",
    "handledLate",  "importModule", "fillMeta",    "lazyGlobal",  "nothing",
    "listExports",  "evaluate",     "fetch",       "newOutgoing", "conclude",
    "settle",       "refuse",       "statusError", "runTicks"};
static_assert(std::size(kHookNames) == static_cast<size_t>(Hook::kCount));

class Reader final : public v8::ValueDeserializer::Delegate {
 public:
  Reader(v8::Isolate* isolate,
         const gt_frame* frame,
         size_t offset,
         size_t size,
         Local<Value> references)
      : frame_(frame),
        references_(references),
        deserializer_(isolate, frame->data + offset, size, this) {}

  v8::ValueDeserializer* operator->() { return &deserializer_; }

  MaybeLocal<Value> Read(Local<v8::Context> context) {
    if (deserializer_.ReadHeader(context).IsNothing())
      return {};
    return deserializer_.ReadValue(context);
  }

  MaybeLocal<v8::Object> ReadHostObject(v8::Isolate* isolate) override {
    uint32_t index;
    Local<Value> object;
    if (deserializer_.ReadUint32(&index) && references_->IsArray() &&
        index < references_.As<v8::Array>()->Length() &&
        references_.As<v8::Array>()
            ->Get(isolate->GetCurrentContext(), index)
            .ToLocal(&object) &&
        object->IsObject())
      return object.As<v8::Object>();
    return Delegate::ReadHostObject(isolate);
  }

  MaybeLocal<v8::SharedArrayBuffer> GetSharedArrayBufferFromId(
      v8::Isolate* isolate,
      uint32_t id) override {
    gt_resource* resource = Find(id, GT_RESOURCE_SHARED_BUFFER);
    if (!resource)
      return Delegate::GetSharedArrayBufferFromId(isolate, id);
    return v8::SharedArrayBuffer::New(
        isolate, Boxed<std::shared_ptr<v8::BackingStore>>::Of(resource));
  }

  MaybeLocal<v8::WasmModuleObject> GetWasmModuleFromId(v8::Isolate* isolate,
                                                       uint32_t id) override {
    gt_resource* resource = Find(id, GT_RESOURCE_WASM_MODULE);
    if (!resource)
      return Delegate::GetWasmModuleFromId(isolate, id);
    return v8::WasmModuleObject::FromCompiledModule(
        isolate, Boxed<v8::CompiledWasmModule>::Of(resource));
  }

 private:
  gt_resource* Find(uint32_t index, gt_resource_type type) const {
    if (index >= frame_->attachment_count)
      return nullptr;
    gt_resource* resource = frame_->attachments[index].resource;
    return resource && resource->type == type ? resource : nullptr;
  }

  const gt_frame* frame_;
  Local<Value> references_;
  v8::ValueDeserializer deserializer_;
};

bool HasHandles(const gt_frame* frame) {
  for (size_t i = 0; i < frame->attachment_count; i++) {
    if (frame->attachments[i].handle)
      return true;
  }
  return false;
}

MaybeLocal<v8::Array> ListHandles(v8::Isolate* isolate, const gt_frame* frame) {
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<v8::Array> handles = v8::Array::New(isolate);
  uint32_t count = 0;
  for (size_t i = 0; i < frame->attachment_count; i++) {
    uint64_t handle = frame->attachments[i].handle;
    if (handle &&
        handles->CreateDataProperty(context, count++, FromId(isolate, handle))
            .IsNothing())
      return {};
  }
  return handles;
}

// A shared Wasm memory travels as its buffer.
bool MayHoldWasm(const gt_frame* frame) {
  for (size_t i = 0; i < frame->attachment_count; i++) {
    const gt_resource* resource = frame->attachments[i].resource;
    if (resource && (resource->type == GT_RESOURCE_WASM_MODULE ||
                     resource->type == GT_RESOURCE_SHARED_BUFFER))
      return true;
  }
  return false;
}

bool HasNotes(const gt_frame* frame, size_t value_size) {
  return value_size > 3 && frame->data[2] == kNotesMark &&
         frame->data[3] == 'A';
}

MaybeLocal<v8::String> ReadText(v8::Isolate* isolate, const gt_frame* frame) {
  // V8 takes an int, and would search for the end of a text of length -1.
  if (frame->size > static_cast<size_t>(v8::String::kMaxLength))
    return {};
  return v8::String::NewFromUtf8(
      isolate, reinterpret_cast<const char*>(frame->data),
      v8::NewStringType::kNormal, static_cast<int>(frame->size));
}

}  // namespace

MaybeLocal<v8::Function> NewBrand(v8::Isolate* isolate) {
  Local<v8::FunctionTemplate> brand = v8::FunctionTemplate::New(isolate);
  brand->InstanceTemplate()->SetInternalFieldCount(1);
  return brand->GetFunction(isolate->GetCurrentContext());
}

bool Codec::SetHookFinder(Local<Value> finder) {
  if (finder->IsFunction())
    Keep(&finder_, finder.As<v8::Function>());
  return !finder_.IsEmpty();
}

void Codec::Transfer(SavedState* state) {
  state->Handle(&finder_);
  for (auto& hook : hooks_)
    state->Handle(&hook);
}

MaybeLocal<v8::Function> Codec::Find(Hook hook) {
  auto index = static_cast<size_t>(hook);
  if (hooks_[index].IsEmpty()) {
    Local<Value> name = Name(isolate_, kHookNames[index]);
    Local<Value> found;
    if (!finder_.Get(isolate_)
             ->Call(isolate_->GetCurrentContext(), name, 1, &name)
             .ToLocal(&found) ||
        !found->IsFunction())
      return {};
    Keep(&hooks_[index], found.As<v8::Function>());
  }
  return hooks_[index].Get(isolate_);
}

MaybeLocal<Value> Codec::Call(Hook hook, int count, Local<Value>* arguments) {
  Local<v8::Function> function;
  if (!Find(hook).ToLocal(&function))
    return {};
  return function->Call(isolate_->GetCurrentContext(), v8::Undefined(isolate_),
                        count, arguments);
}

MaybeLocal<Value> Codec::Read(const gt_frame* frame,
                              uint64_t link_id,
                              Local<Value>* references) {
  Local<v8::Context> context = isolate_->GetCurrentContext();
  size_t value_size = frame->size - frame->refs_size;
  if (frame->refs_size || HasHandles(frame)) {
    // The hook drops the handles that go unused, so it runs whatever is read.
    Local<Value> descriptions;
    {
      v8::TryCatch caught(isolate_);
      descriptions =
          Reader(isolate_, frame, value_size, frame->refs_size, *references)
              .Read(context)
              .FromMaybe(v8::Undefined(isolate_).As<Value>());
      if (caught.HasTerminated()) {
        caught.ReThrow();
        return {};
      }
    }
    Local<v8::Array> handles;
    if (!ListHandles(isolate_, frame).ToLocal(&handles))
      return {};
    Local<Value> revived;
    if (!Call(Hook::kRevive, {descriptions, handles, FromId(isolate_, link_id)})
             .ToLocal(&revived))
      return {};
    *references = revived;
  }
  if (memory_ && !gt_memory_could_hold(memory_, value_size)) {
    ThrowRangeError(isolate_,
                    "The value is too large for this green thread "
                    "(resourceLimits.maxMemoryMb)");
    return {};
  }
  // Such an object leads to its constructor, past the global whose first use
  // installs the guards.
  if (memory_ && MayHoldWasm(frame) &&
      Call(Hook::kLazyGlobal, {Name(isolate_, "WebAssembly")}).IsEmpty())
    return {};
  Reader reader(isolate_, frame, 0, value_size, *references);
  uint32_t count = 0;
  for (size_t i = 0; i < frame->attachment_count; i++) {
    gt_resource* resource = frame->attachments[i].resource;
    if (!resource || !gt_resource_is_buffer(resource))
      continue;
    Local<v8::ArrayBuffer> buffer;
    if (!ReceiveBuffer(isolate_, resource, memory_).ToLocal(&buffer))
      return {};
    reader->TransferArrayBuffer(count++, buffer);
  }
  Local<Value> value;
  if (!reader.Read(context).ToLocal(&value))
    return {};
  return HasNotes(frame, value_size) ? ApplyNotes(value, link_id) : value;
}

MaybeLocal<Value> Codec::ApplyNotes(Local<Value> pair, uint64_t link_id) {
  Local<v8::Context> context = isolate_->GetCurrentContext();
  Local<Value> notes;
  if (!pair->IsArray() ||
      !pair.As<v8::Array>()->Get(context, 1).ToLocal(&notes) ||
      !notes->IsArray())
    return {};
  if (notes.As<v8::Array>()->Length() &&
      Call(Hook::kApplyNotes, {notes, FromId(isolate_, link_id)}).IsEmpty())
    return {};
  return pair.As<v8::Array>()->Get(context, 0);
}

Local<Value> Codec::ObjectPrototype() {
  if (object_prototype_.IsEmpty())
    Keep<Value>(&object_prototype_,
                compat::PrototypeOf(v8::Object::New(isolate_)));
  return object_prototype_.Get(isolate_);
}

bool Codec::Unpack(const gt_frame* frame,
                   uint64_t link_id,
                   Unpacked* unpacked) {
  uint32_t flags = frame->header.flags & ~GT_FLAG_UNREADABLE;
  Local<Value> references = v8::Undefined(isolate_);
  Local<Value> value;
  if (flags & GT_FLAG_TEXT) {
    value = ReadText(isolate_, frame).FromMaybe(Local<v8::String>());
  } else if (IsFlat(frame) && !HasHandles(frame)) {
    value = ReadFlat(isolate_, frame).FromMaybe(Local<Value>());
  } else {
    v8::TryCatch caught(isolate_);
    if (!Read(frame, link_id, &references).ToLocal(&value)) {
      if (caught.HasTerminated())
        return false;
      flags |= GT_FLAG_UNREADABLE;
      value = caught.Exception();
    }
  }
  if (value.IsEmpty()) {
    flags |= GT_FLAG_UNREADABLE;
    value = v8::Exception::Error(Name(isolate_, "The value is malformed"));
  }
  *unpacked = {frame->header, link_id, value, references};
  unpacked->header.flags = flags;
  return true;
}

void Codec::ListArguments(const Unpacked& unpacked,
                          Local<Value> (&arguments)[kDispatchArgumentCount]) {
  const gt_frame_header& header = unpacked.header;
  Local<Value>* next = arguments;
  for (uint64_t field :
       {static_cast<uint64_t>(header.kind), uint64_t{header.flags}, header.id,
        header.target, header.detail, header.invocation})
    *next++ = FromId(isolate_, field);
  *next++ = unpacked.value;
  *next++ = unpacked.references;
  *next = FromId(isolate_, unpacked.link_id);
}

bool Codec::Dispatch(const Unpacked& unpacked) {
  Local<Value> arguments[kDispatchArgumentCount];
  ListArguments(unpacked, arguments);
  return !Call(Hook::kDispatch, kDispatchArgumentCount, arguments).IsEmpty();
}

bool Codec::Dispatch(const gt_frame* frame, uint64_t link_id) {
  Unpacked unpacked;
  return Unpack(frame, link_id, &unpacked) && Dispatch(unpacked);
}

}  // namespace gt
