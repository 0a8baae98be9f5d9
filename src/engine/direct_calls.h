// Serves a guest's commonest calls without the runtime's JavaScript, which each
// isolate would have to load, warm up and keep in the CPU's caches for itself.
//
// It is only a shortcut: Peer.serve() in lib/rpc/peer.js can serve every call,
// and takes over wherever a call, or its outcome, needs more than V8's
// serializer. test/calls/direct-calls.test.js compares the two.
#ifndef GT_ENGINE_DIRECT_CALLS_H_
#define GT_ENGINE_DIRECT_CALLS_H_

#include "engine/codec.h"
#include "engine/flat.h"

namespace gt {

class DirectCalls {
 public:
  explicit DirectCalls(Codec* codec) : codec_(codec) {}

  // lib/guest/base/native.d.ts describes these three.
  void SetExports(Local<v8::Object> exports);
  void SetFunctions(uint64_t first_id, Local<v8::Array> functions);
  void LeaveObjectsToRuntime() { answers_objects_ = false; }
  bool leaves_objects_to_runtime() const { return !answers_objects_; }

  void Transfer(SavedState* state);

  // Takes any call, inside a task. False if the runtime threw.
  bool Serve(gt_guest* guest, const gt_frame* frame);

 private:
  struct Call;

  bool IsDirect(const gt_frame_header& header) const;
  bool FindCallee(Call* call);
  bool LookUp(Local<Value> name, Local<Value>* found);
  bool Answer(const Call& call, Local<Value> result);
  bool Send(const Call& call, Local<Value> result);
  bool HandOver(Hook hook, const Call& call, Local<Value> outcome);

  Codec* codec_;
  v8::Global<v8::Object> exports_;
  CallMemory memory_;
  v8::Global<v8::String>
      then_;  // Finding it in the string table misses the cache.
  bool is_namespace_ = false;
  bool answers_objects_ = true;
  // These stay though the host may release their stubs: the module holds them.
  uint64_t first_id_ = 0;
  size_t function_count_ = 0;
  std::unique_ptr<v8::Global<Value>[]> functions_;
};

}  // namespace gt

#endif  // GT_ENGINE_DIRECT_CALLS_H_
