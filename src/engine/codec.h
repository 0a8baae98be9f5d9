// Turns values into frames and back, the same way for hosts and guests.
//
// Objects that are passed by reference are *branded*: made by the constructor
// from NewBrand(), so that V8 asks what to do with them. JavaScript answers
// through the hooks in lib/rpc/outgoing.js. Their descriptions follow the value
// in the frame, and are read first, as no JavaScript may run while V8
// deserializes.
#ifndef GT_ENGINE_CODEC_H_
#define GT_ENGINE_CODEC_H_

#include <vector>

#include "engine/buffers.h"

namespace gt {

enum class Hook {
  kDispatch,
  kClaim,
  kDescribe,
  kRevive,
  kCloneError,
  kWithoutStacks,  // Asked only of hosts.
  // Guests only.
  kUncaught,
  kImportModule,
  kLazyGlobal,
  kNothing,
  kCount,
};

constexpr int kDispatchArgumentCount = 9;

MaybeLocal<v8::Function> NewBrand(v8::Isolate* isolate);

class Codec {
 public:
  // `memory` is NULL for a host.
  Codec(v8::Isolate* isolate, gt_memory* memory)
      : isolate_(isolate), memory_(memory) {}

  // Takes them from an array, in the order of Hook.
  bool SetHooks(Local<Value> list);
  MaybeLocal<Value> Call(Hook hook, int count, Local<Value>* arguments);
  MaybeLocal<Value> Call(Hook hook, std::initializer_list<Local<Value>> list) {
    return Call(hook, static_cast<int>(list.size()),
                const_cast<Local<Value>*>(list.begin()));
  }

  // The arguments of the dispatch hook. A value that cannot be read is replaced
  // by the error. False if execution is being terminated.
  bool Unpack(const gt_frame* frame,
              uint64_t link_id,
              Local<Value> (&arguments)[kDispatchArgumentCount]);

  v8::Isolate* isolate() const { return isolate_; }
  gt_memory* memory() const { return memory_; }

 private:
  MaybeLocal<Value> Read(const gt_frame* frame,
                         Local<Value> link_id,
                         Local<Value>* references);

  v8::Isolate* isolate_;
  gt_memory* memory_;
  v8::Global<v8::Function> hooks_[static_cast<int>(Hook::kCount)];
};

// One frame on its way out. Nothing is detached until it has been sent.
class Packer {
 public:
  Packer(Codec* codec, gt_frame* frame, size_t max_size)
      : codec_(codec), frame_(frame), max_size_(max_size) {}

  // Nothing if an exception was thrown. `buffers` is an array, or undefined.
  v8::Maybe<gt_status> Pack(Local<Value> value,
                            Local<Value> outgoing,
                            Local<Value> buffers);
  void DetachBuffers();

 private:
  class Writer;

  bool Write(Local<Value> value, Local<Value> outgoing);
  bool WriteWithoutHostStacks(Local<Value> value, Local<Value> outgoing);
  bool ListBuffers(Local<Value> list);
  bool AttachBuffers();
  bool PackWithCopy(Local<Value> value, Local<v8::ArrayBuffer> buffer);
  bool WriteReferences(Local<Value> outgoing);
  void ThrowCloneError(Local<v8::String> message);

  Codec* codec_;
  gt_frame* frame_;
  size_t max_size_;
  gt_status status_ = GT_OK;
  bool has_references_ = false;
  std::vector<std::pair<v8::Global<v8::ArrayBuffer>, OutgoingBuffer>> buffers_;
};

}  // namespace gt

#endif  // GT_ENGINE_CODEC_H_
