// Turns values into frames and back, the same way for hosts and guests.
//
// Objects that are passed by reference are *branded*: made by the constructor
// from NewBrand(), so that V8 asks what to do with them. JavaScript answers
// through the hooks in lib/rpc/outgoing.js. Their descriptions follow the value
// in the frame, and are read first, as no JavaScript may run while V8
// deserializes.
#ifndef GT_ENGINE_CODEC_H_
#define GT_ENGINE_CODEC_H_

#include <optional>
#include <vector>

#include "engine/buffers.h"
#include "engine/saved_state.h"

namespace gt {

// The runtime's functions that the engine calls. codec.cc has their names.
enum class Hook {
  kDispatch,
  kClaim,
  kDescribe,
  kRevive,
  kCloneError,
  kRefuseValue,
  kApplyNotes,
  // Guests only.
  kWalk,
  kFinishSetUp,
  kIsSound,
  kListBuiltIns,
  kPreludeStep,
  kStart,
  kUncaught,
  kUnhandled,
  kHandledLate,
  kImportModule,
  kFillMeta,
  kLazyGlobal,
  kNothing,
  // For direct_calls.h.
  kListExports,
  kEvaluate,
  kFetch,
  kNewOutgoing,
  kConclude,
  kSettle,
  kRefuse,
  kStatusError,
  // For process.nextTick().
  kRunTicks,
  kCount,
};

constexpr int kDispatchArgumentCount = 9;

// A clone of `[value, notes]` (lib/rpc/notes.js) has this byte after its
// header. V8 skips it as padding, and writes one there only before a string.
// It is no flag, since ports and channels give a frame a new header.
constexpr uint8_t kNotesMark = 0;

MaybeLocal<v8::Function> NewBrand(v8::Isolate* isolate);

struct Unpacked {
  gt_frame_header header;
  uint64_t link_id;
  Local<Value> value;  // With GT_FLAG_UNREADABLE, the error.
  Local<Value> references;
};

class Codec {
 public:
  // `memory` is NULL for a host.
  Codec(v8::Isolate* isolate, gt_memory* memory)
      : isolate_(isolate), memory_(memory) {}

  // Takes the function that gives a hook by its name. Each is asked for when it
  // is first needed, since a guest may have to load it. A host's finder and
  // hooks are held weakly: its binding decides how long they live.
  bool SetHookFinder(Local<Value> finder);
  MaybeLocal<v8::Function> Find(Hook hook);
  MaybeLocal<Value> Call(Hook hook, int count, Local<Value>* arguments);
  MaybeLocal<Value> Call(Hook hook, std::initializer_list<Local<Value>> list) {
    return Call(hook, static_cast<int>(list.size()),
                const_cast<Local<Value>*>(list.begin()));
  }

  // False if execution is being terminated.
  bool Unpack(const gt_frame* frame, uint64_t link_id, Unpacked* unpacked);
  void ListArguments(const Unpacked& unpacked,
                     Local<Value> (&arguments)[kDispatchArgumentCount]);
  // Calls the dispatch hook. False if that threw.
  bool Dispatch(const Unpacked& unpacked);
  bool Dispatch(const gt_frame* frame, uint64_t link_id);

  void Transfer(SavedState* state);

  // That of plain objects, in the current context.
  Local<Value> ObjectPrototype();

  v8::Isolate* isolate() const { return isolate_; }
  gt_memory* memory() const { return memory_; }

  // With deep stubs, a plain object that is an async iterable needs a walk.
  void MindIterables(bool minds) { minds_iterables_ = minds; }
  bool minds_iterables() const { return minds_iterables_; }

 private:
  MaybeLocal<Value> Read(const gt_frame* frame,
                         uint64_t link_id,
                         Local<Value>* references);
  MaybeLocal<Value> ApplyNotes(Local<Value> pair, uint64_t link_id);
  template <typename T>
  void Keep(v8::Global<T>* slot, Local<T> value) {
    slot->Reset(isolate_, value);
    if (!memory_)
      slot->SetWeak();
  }

  v8::Isolate* isolate_;
  gt_memory* memory_;
  bool minds_iterables_ = false;
  v8::Global<v8::Function> finder_;
  v8::Global<Value> object_prototype_;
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

  // For a caller with no Outgoing: has one made if a reference is met.
  void MakeOutgoingOnDemand(bool is_data) { is_data_ = is_data; }
  // For a value that is known to need nothing of lib/rpc/substitute.js.
  void SkipWalk() { is_checked_ = true; }
  // Tells that one, if any, how the send went. False if that threw.
  bool Conclude(bool was_sent);

 private:
  class Writer;

  Local<Value> Outgoing() const;
  MaybeLocal<Value> Claim(Local<v8::Object> object);
  Local<Value> Place() const;
  bool Write(Local<Value> value, bool has_notes);
  bool MayNeedWalk(Local<Value> value) const;
  bool TryUnwalked(Local<Value> value, bool minds_classes);
  bool WalkAndWrite(Local<Value> value);
  void StopForWalk();
  bool WriteValue(Local<Value> value);
  bool ListBuffers(Local<Value> list);
  bool AttachBuffers();
  bool PackWithCopy(Local<Value> value, Local<v8::ArrayBuffer> buffer);
  bool WriteReferences();
  void ThrowCloneError(Local<v8::String> message);
  void Refuse(Local<Value> message, Local<Value> unclaimed);

  Codec* codec_;
  gt_frame* frame_;
  size_t max_size_;
  gt_status status_ = GT_OK;
  bool has_references_ = false;
  bool has_notes_ = false;
  bool is_checked_ = false;
  bool stops_at_instances_ = false;
  bool is_trying_ = false;
  bool needs_walk_ = false;
  Local<Value> root_;  // The value, without its notes.
  std::optional<bool> is_data_;
  Local<Value> outgoing_;
  // The serializer's handle scopes end before a handle made in them is used.
  v8::Global<Value> own_outgoing_;
  std::vector<std::pair<v8::Global<v8::ArrayBuffer>, OutgoingBuffer>> buffers_;
};

}  // namespace gt

#endif  // GT_ENGINE_CODEC_H_
