#include <cstring>

#include "engine/codec.h"
#include "engine/flat.h"

namespace gt {
namespace {

constexpr size_t kMaxAttachments = 65536;

Local<v8::ArrayBuffer> BufferOf(Local<Value> value) {
  if (value->IsArrayBufferView())
    value = value.As<v8::ArrayBufferView>()->Buffer();
  return value->IsArrayBuffer() ? value.As<v8::ArrayBuffer>()
                                : Local<v8::ArrayBuffer>();
}

// A large buffer that is the value's only object, so that no getter can change
// it while the value is written. Only in frames that have one receiver.
Local<v8::ArrayBuffer> LoneLargeBuffer(v8::Isolate* isolate,
                                       gt_frame_kind kind,
                                       Local<Value> value) {
  constexpr size_t kLarge = 64 << 10;
  if (kind == GT_FRAME_CALL && value->IsArray()) {
    Local<v8::Array> list = value.As<v8::Array>();
    if (list->Length() > kMaxFlatList)
      return {};
    Local<Value> found;
    for (uint32_t i = 0; i < list->Length(); i++) {
      Local<Value> item;
      if (!list->Get(isolate->GetCurrentContext(), i).ToLocal(&item) ||
          (item->IsObject() && !found.IsEmpty()))
        return {};
      if (item->IsObject())
        found = item;
    }
    value = found;
  }
  bool has_one_receiver = kind == GT_FRAME_MESSAGE || kind == GT_FRAME_CALL ||
                          kind == GT_FRAME_RESULT;
  if (!has_one_receiver || value.IsEmpty())
    return {};
  Local<v8::ArrayBuffer> buffer = BufferOf(value);
  if (buffer.IsEmpty() || buffer->ByteLength() < kLarge ||
      buffer->GetBackingStore()->IsResizableByUserJavaScript())
    return {};
  return buffer;
}

// Later versions of V8 follow a Wasm memory's buffer with a mark, which looks
// like the tag of a next value. No API says which buffers get one, so this
// writes the buffer alone.
bool IsMarked(v8::Isolate* isolate, Local<v8::SharedArrayBuffer> buffer) {
  struct Probe final : v8::ValueSerializer::Delegate {
    void ThrowDataCloneError(Local<v8::String>) override {}
    v8::Maybe<uint32_t> GetSharedArrayBufferId(
        v8::Isolate*,
        Local<v8::SharedArrayBuffer>) override {
      return v8::Just(0U);
    }
  } probe;
  constexpr size_t kTagAndId = 2;
  v8::ValueSerializer serializer(isolate, &probe);
  if (serializer.WriteValue(isolate->GetCurrentContext(), buffer).IsNothing())
    return false;
  auto [bytes, size] = serializer.Release();
  probe.FreeBufferMemory(bytes);
  return size > kTagAndId;
}

}  // namespace

// Serializes straight into the frame, after what that already holds.
class Packer::Writer final : public v8::ValueSerializer::Delegate {
 public:
  explicit Writer(Packer* packer)
      : packer_(packer),
        frame_(packer->frame_),
        serializer_(packer->codec_->isolate(), this) {}

  v8::ValueSerializer* operator->() { return &serializer_; }
  bool failed() const { return failed_; }

  void* ReallocateBufferMemory(void*, size_t size, size_t* granted) override {
    // V8 asks for twice what it has, whatever it needs.
    if (size / 2 > packer_->max_size_)
      packer_->status_ = GT_QUEUE_FULL;
    else if (!gt_frame_reserve(frame_, frame_->size + size,
                               frame_->size + capacity_))
      packer_->status_ = GT_NO_MEMORY;
    if (packer_->status_ != GT_OK)
      return nullptr;
    *granted = capacity_ = size;
    return frame_->data + frame_->size;
  }

  void FreeBufferMemory(void*) override {}

  void ThrowDataCloneError(Local<v8::String> message) override {
    if (packer_->is_trying_ && packer_->status_ == GT_OK)
      packer_->StopForWalk();
    else
      packer_->Refuse(message, v8::Undefined(packer_->codec_->isolate()));
  }

#if GT_SERIALIZER_ASKS_ABOUT_OBJECTS
  bool HasCustomHostObject(v8::Isolate*) override {
    return packer_->stops_at_instances_;
  }

  v8::Maybe<bool> IsHostObject(v8::Isolate* isolate,
                               Local<v8::Object> object) override {
    if (object->InternalFieldCount())
      return v8::Just(true);
    Local<Value> prototype = compat::PrototypeOf(object);
    bool needs_walk =
        prototype != packer_->codec_->ObjectPrototype() && !prototype->IsNull();
    if (!needs_walk && packer_->codec_->minds_iterables() &&
        !object
             ->HasRealNamedProperty(isolate->GetCurrentContext(),
                                    v8::Symbol::GetAsyncIterator(isolate))
             .To(&needs_walk))
      return v8::Nothing<bool>();
    if (!needs_walk)
      return v8::Just(false);
    packer_->StopForWalk();
    return v8::Nothing<bool>();
  }
#endif

  v8::Maybe<bool> WriteHostObject(v8::Isolate* isolate,
                                  Local<v8::Object> object) override {
    Local<Value> index;
    Local<Value> error;
    {
      v8::TryCatch caught(isolate);
      bool is_claimed = packer_->Claim(object).ToLocal(&index);
      if (is_claimed && index->IsUndefined()) {
        packer_->Refuse(v8::String::Empty(isolate), object);
        is_claimed = false;
      }
      if (!is_claimed) {
        failed_ = true;
        if (!caught.HasCaught() || caught.HasTerminated())
          return v8::Nothing<bool>();
        error = caught.Exception();
      }
    }
    if (!error.IsEmpty()) {
      // Node.js 20's V8 ignores the result, and stops only for an exception
      // that is thrown from here.
      isolate->ThrowException(error);
      return v8::Nothing<bool>();
    }
    packer_->has_references_ = true;
    serializer_.WriteUint32(static_cast<uint32_t>(ToId(index)));
    return v8::Just(true);
  }

  v8::Maybe<uint32_t> GetSharedArrayBufferId(
      v8::Isolate* isolate,
      Local<v8::SharedArrayBuffer> buffer) override {
    auto id = Share(GT_RESOURCE_SHARED_BUFFER, buffer->GetBackingStore());
    if (id.IsJust())
      frame_->attachments[id.FromJust()].resource->is_marked =
          IsMarked(isolate, buffer);
    return id;
  }

  v8::Maybe<uint32_t> GetWasmModuleTransferId(
      v8::Isolate*,
      Local<v8::WasmModuleObject> module) override {
    return Share(GT_RESOURCE_WASM_MODULE, module->GetCompiledModule());
  }

 private:
  template <typename T>
  v8::Maybe<uint32_t> Share(gt_resource_type type, T value) {
    auto index = static_cast<uint32_t>(frame_->attachment_count);
    if (index < kMaxAttachments &&
        Boxed<T>::Attach(frame_, type, std::move(value)))
      return v8::Just(index);
    ThrowRangeError(packer_->codec_->isolate(), "Too many shared objects");
    return v8::Nothing<uint32_t>();
  }

  Packer* packer_;
  gt_frame* frame_;
  size_t capacity_ = 0;
  bool failed_ = false;
  v8::ValueSerializer serializer_;
};

void Packer::ThrowCloneError(Local<v8::String> message) {
  Local<Value> error;
  if (codec_->Call(Hook::kCloneError, {message}).ToLocal(&error))
    codec_->isolate()->ThrowException(error);
}

Local<Value> Packer::Place() const {
  const gt_frame_header& header = frame_->header;
  bool is_named =
      header.kind == GT_FRAME_CALL && !header.target &&
      (!header.detail || header.detail == GT_GUEST_SERVICE_CALL_HANDLER);
  return FromId(codec_->isolate(), is_named
                                       ? static_cast<int>(GT_PLACE_NAMED_CALL)
                                       : static_cast<int>(header.kind));
}

void Packer::Refuse(Local<Value> message, Local<Value> unclaimed) {
  Local<Value> error;
  // V8 reports a frame that may grow no further this way too.
  if (status_ != GT_OK)
    error = v8::Null(codec_->isolate());
  else if (!codec_
                ->Call(Hook::kRefuseValue, {message, root_, Place(), unclaimed})
                .ToLocal(&error))
    return;
  codec_->isolate()->ThrowException(error);
}

Local<Value> Packer::Outgoing() const {
  return own_outgoing_.IsEmpty() ? outgoing_
                                 : own_outgoing_.Get(codec_->isolate());
}

MaybeLocal<Value> Packer::Claim(Local<v8::Object> object) {
  v8::Isolate* isolate = codec_->isolate();
  if (is_data_ && own_outgoing_.IsEmpty()) {
    Local<Value> made;
    if (!codec_
             ->Call(Hook::kNewOutgoing, {v8::Boolean::New(isolate, *is_data_)})
             .ToLocal(&made))
      return {};
    own_outgoing_.Reset(isolate, made);
  }
  return codec_->Call(Hook::kClaim, {Outgoing(), object});
}

bool Packer::Conclude(bool was_sent) {
  return own_outgoing_.IsEmpty() ||
         !codec_
              ->Call(
                  Hook::kConclude,
                  {Outgoing(), v8::Boolean::New(codec_->isolate(), was_sent)})
              .IsEmpty();
}

bool Packer::Write(Local<Value> value, bool has_notes) {
  v8::Isolate* isolate = codec_->isolate();
  Writer writer(this);
  uint32_t id = 0;
  for (auto& buffer : buffers_)
    writer->TransferArrayBuffer(id++, buffer.first.Get(isolate));
  writer->WriteHeader();
  if (has_notes)
    writer->WriteRawBytes(&kNotesMark, 1);
  if (writer->WriteValue(isolate->GetCurrentContext(), value).IsNothing() ||
      writer.failed())
    return false;
  frame_->size += writer->Release().second;
  return true;
}

// A host walks every value before it comes here. A guest is spared that, unless
// it has walked it for its notes. Its own structuredClone() is the web's.
bool Packer::MayNeedWalk(Local<Value> value) const {
  gt_frame_kind kind = frame_->header.kind;
  return codec_->memory() && !is_checked_ && !has_notes_ && value->IsObject() &&
         BufferOf(value).IsEmpty() && kind != GT_FRAME_ECHO &&
         kind != GT_FRAME_CONSOLE;
}

// Only an exception stops the serializer. TryUnwalked() catches this one.
void Packer::StopForWalk() {
  needs_walk_ = true;
  codec_->isolate()->ThrowException(v8::Null(codec_->isolate()));
}

// Sets `needs_walk_`, and leaves the frame empty, if V8 refuses a part or would
// drop some of one: an error's fields, or an instance's class.
bool Packer::TryUnwalked(Local<Value> value, bool minds_classes) {
  v8::TryCatch caught(codec_->isolate());
  is_trying_ = true;
  stops_at_instances_ = minds_classes;
  bool written = Write(value, false);
  is_trying_ = stops_at_instances_ = false;
  if (written && gt_clone_holds_error(frame_)) {
    needs_walk_ = true;
    frame_->size = 0;
  }
  if (caught.HasTerminated())
    needs_walk_ = false;
  if (!needs_walk_ && caught.HasCaught())
    caught.ReThrow();
  return written;
}

bool Packer::WalkAndWrite(Local<Value> value) {
  Local<v8::Context> context = codec_->isolate()->GetCurrentContext();
  Local<Value> pair;
  Local<Value> notes;
  if (!codec_->Call(Hook::kWalk, {value, Place()}).ToLocal(&pair) ||
      !pair->IsArray() ||
      !pair.As<v8::Array>()->Get(context, 0).ToLocal(&root_) ||
      !pair.As<v8::Array>()->Get(context, 1).ToLocal(&notes))
    return false;
  return notes->IsArray() ? Write(pair, true) : Write(root_, false);
}

// Few values need a walk, so JavaScript is asked only once one is known to.
bool Packer::WriteValue(Local<Value> value) {
  if (!MayNeedWalk(value))
    return Write(value, has_notes_);
  const gt_frame_header& header = frame_->header;
  bool minds_classes =
      !(header.flags & GT_FLAG_REJECTED) &&
      (header.kind == GT_FRAME_CALL || header.kind == GT_FRAME_RESULT);
#if !GT_SERIALIZER_ASKS_ABOUT_OBJECTS
  if (minds_classes)
    return WalkAndWrite(value);
#endif
  bool written = TryUnwalked(value, minds_classes);
  return needs_walk_ ? WalkAndWrite(value) : written;
}

bool Packer::ListBuffers(Local<Value> list) {
  if (!list->IsArray())
    return true;
  v8::Isolate* isolate = codec_->isolate();
  uint32_t count = list.As<v8::Array>()->Length();
  if (count > kMaxAttachments) {
    ThrowRangeError(isolate, "The transfer list is too long");
    return false;
  }
  for (uint32_t i = 0; i < count; i++) {
    Local<Value> item;
    if (!list.As<v8::Array>()
             ->Get(isolate->GetCurrentContext(), i)
             .ToLocal(&item))
      return false;
    if (!item->IsArrayBuffer()) {
      ThrowCloneError(
          Name(isolate, "An item in the transfer list is not transferable"));
      return false;
    }
    buffers_.emplace_back();
    buffers_.back().first.Reset(isolate, item.As<v8::ArrayBuffer>());
  }
  return true;
}

// After serializing, since a getter may have detached one meanwhile.
bool Packer::AttachBuffers() {
  v8::Isolate* isolate = codec_->isolate();
  for (auto& entry : buffers_) {
    Local<v8::ArrayBuffer> buffer = entry.first.Get(isolate);
    if (!buffer->IsDetachable() || buffer->WasDetached()) {
      ThrowCloneError(Name(
          isolate,
          "An ArrayBuffer in the transfer list is detached, or cannot be"));
      return false;
    }
    if (!entry.second.Attach(frame_, buffer, codec_->memory()))
      status_ = GT_NO_MEMORY;
  }
  return status_ == GT_OK;
}

// A clone copies a buffer into the frame and out again. This copies it once,
// and transfers the copy.
bool Packer::PackWithCopy(Local<Value> value, Local<v8::ArrayBuffer> buffer) {
  buffers_.emplace_back();
  buffers_.back().first.Reset(codec_->isolate(), buffer);
  bool written = Write(value, has_notes_);
  buffers_.clear();
  if (!written)
    return false;
  uint8_t* copy = gt_frame_attach_bytes(frame_, buffer->ByteLength());
  if (copy)
    memcpy(copy, buffer->Data(), buffer->ByteLength());
  else
    status_ = GT_NO_MEMORY;
  return copy != nullptr;
}

bool Packer::WriteReferences() {
  if (!has_references_ && !(frame_->header.flags & GT_FLAG_HAS_REFS))
    return true;
  Local<v8::Context> context = codec_->isolate()->GetCurrentContext();
  // The descriptions, then the handles.
  Local<Value> result;
  Local<Value> item;
  if (!codec_->Call(Hook::kDescribe, {Outgoing()}).ToLocal(&result) ||
      !result->IsArray())
    return false;
  Local<v8::Array> list = result.As<v8::Array>();
  size_t value_size = frame_->size;
  if (!list->Get(context, 0).ToLocal(&item) || !Write(item, false))
    return false;
  frame_->refs_size = frame_->size - value_size;
  for (uint32_t i = 1; i < list->Length() && status_ == GT_OK; i++) {
    if (!list->Get(context, i).ToLocal(&item))
      return false;
    if (!gt_frame_attach(frame_, nullptr, ToId(item)))
      status_ = GT_NO_MEMORY;
  }
  return status_ == GT_OK;
}

v8::Maybe<gt_status> Packer::Pack(Local<Value> value,
                                  Local<Value> outgoing,
                                  Local<Value> buffers) {
  v8::Isolate* isolate = codec_->isolate();
  has_notes_ = frame_->header.flags & GT_FLAG_HAS_NOTES;
  frame_->header.flags &= ~static_cast<uint32_t>(GT_FLAG_HAS_NOTES);
  bool is_bare =
      buffers->IsUndefined() && !(frame_->header.flags & GT_FLAG_HAS_REFS);
  if (is_bare && !has_notes_ &&
      (value->IsUndefined() || WriteFlat(isolate, value, frame_)))
    return v8::Just(GT_OK);

  outgoing_ = outgoing;
  v8::TryCatch caught(isolate);
  root_ = value;
  if (has_notes_ &&
      (!value->IsArray() || !value.As<v8::Array>()
                                 ->Get(isolate->GetCurrentContext(), 0)
                                 .ToLocal(&root_)))
    return v8::Just(GT_BAD_FRAME);
  Local<v8::ArrayBuffer> lone;
  if (is_bare)
    lone = LoneLargeBuffer(isolate, frame_->header.kind, root_);
  bool packed = !lone.IsEmpty() && lone->ByteLength() <= max_size_
                    ? PackWithCopy(value, lone)
                    : ListBuffers(buffers) && WriteValue(value) &&
                          AttachBuffers() && WriteReferences();
  if (packed)
    return v8::Just(GT_OK);
  if (caught.HasCaught() && (status_ == GT_OK || caught.HasTerminated())) {
    caught.ReThrow();
    return v8::Nothing<gt_status>();
  }
  return v8::Just(status_ == GT_OK ? GT_BAD_FRAME : status_);
}

void Packer::DetachBuffers() {
  for (auto& entry : buffers_)
    entry.second.Detach(entry.first.Get(codec_->isolate()));
}

}  // namespace gt
