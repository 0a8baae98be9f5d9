#include "engine/off_heap.h"

#include <unordered_set>

#include "engine/isolate.h"

namespace gt {

void Holdings::Add(v8::Isolate* isolate,
                   Local<v8::Object> object,
                   size_t cost,
                   const std::shared_ptr<v8::BackingStore>& store) {
  std::list<Holding>& list = store ? growable_ : fixed_;
  Holding& holding = list.emplace_front();
  holding.store = store;
  holding.cost = cost;
  holding.list = &list;
  holding.place = list.begin();
  holding.object.Reset(isolate, object);
  holding.object.SetWeak(&holding, OnCollected,
                         v8::WeakCallbackType::kParameter);
  EngineOf(isolate)->memory->estimated += cost;
}

void Holdings::OnCollected(const v8::WeakCallbackInfo<Holding>& info) {
  Holding* holding = info.GetParameter();
  EngineOf(info.GetIsolate())->memory->estimated -= holding->cost;
  holding->list->erase(holding->place);
}

size_t Holdings::GrowableBytes(v8::Isolate* isolate) const {
  size_t total = 0;
  std::unordered_set<v8::BackingStore*> shared;  // Many objects may have one.
  for (const Holding& holding : growable_) {
    v8::HandleScope scope(isolate);
    Local<v8::Object> object = holding.object.Get(isolate);
    std::shared_ptr<v8::BackingStore> store = holding.store.lock();
    if (object->IsArrayBuffer())  // It has no bytes once it is detached.
      total += object.As<v8::ArrayBuffer>()->ByteLength();
    else if (store && shared.insert(store.get()).second)
      total += store->ByteLength();
  }
  return total;
}

void Holdings::Clear() {
  fixed_.clear();
  growable_.clear();
}

}  // namespace gt
