#include "engine/web_handles.h"

namespace gt {

WebHandles::WebHandles(gt_engine* engine, gt_memory* memory) {
  handles_.memory = memory;
  handles_.owner = engine;
  handles_.collect = [](void* owner) {
    gt_engine_measure(static_cast<gt_engine*>(owner), true);
  };
}

void WebHandles::Tie(v8::Isolate* isolate,
                     uint32_t id,
                     Local<v8::Object> owner) {
  Owner& entry = owners_[id];
  entry = {v8::Global<v8::Object>(isolate, owner), this, id};
  entry.object.SetWeak(
      &entry,
      [](const v8::WeakCallbackInfo<Owner>& info) {
        info.GetParameter()->handles->Close(info.GetParameter()->id);
      },
      v8::WeakCallbackType::kParameter);
}

void WebHandles::Close(uint32_t id) {
  owners_.erase(id);
  gt_handles_close(&handles_, id);
}

}  // namespace gt
