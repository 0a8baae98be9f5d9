// Ties each of a guest's handles (web/handles.h) to an object, and closes it
// when that is collected. Only the thread that owns the isolate calls this.
#ifndef GT_ENGINE_WEB_HANDLES_H_
#define GT_ENGINE_WEB_HANDLES_H_

#include <unordered_map>

#include "engine/values.h"

extern "C" {
#include "web/handles.h"
}

namespace gt {

class WebHandles {
 public:
  WebHandles(gt_engine* engine, gt_memory* memory);
  ~WebHandles() { gt_handles_close_all(&handles_); }
  WebHandles(const WebHandles&) = delete;
  WebHandles& operator=(const WebHandles&) = delete;

  gt_handles* get() { return &handles_; }
  void Tie(v8::Isolate* isolate, uint32_t id, Local<v8::Object> owner);
  void Close(uint32_t id);

  // A snapshot would lose an open handle. Garbage counts until it is collected.
  bool AnyOpen() const { return handles_.table.count > 0; }
  // Every guest from a snapshot would share what was drawn.
  bool DrewRandom() const { return handles_.drew_random; }

 private:
  struct Owner {
    v8::Global<v8::Object> object;  // Weak.
    WebHandles* handles;
    uint32_t id;
  };

  gt_handles handles_ = {};
  std::unordered_map<uint32_t, Owner> owners_;
};

}  // namespace gt

#endif  // GT_ENGINE_WEB_HANDLES_H_
