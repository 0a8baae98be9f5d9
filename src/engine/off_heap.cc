#include "engine/off_heap.h"

#include <unordered_set>

#include "engine/isolate.h"

namespace gt {

void OffHeapCharges::Add(v8::Isolate* isolate,
                         Local<v8::Object> object,
                         size_t cost,
                         const std::shared_ptr<v8::BackingStore>& store) {
  std::list<Charge>& list = store ? growable_ : fixed_;
  Charge& charge = list.emplace_front();
  charge.store = store;
  charge.cost = cost;
  charge.list = &list;
  charge.place = list.begin();
  charge.object.Reset(isolate, object);
  charge.object.SetWeak(&charge, OnCollected, v8::WeakCallbackType::kParameter);
  EngineOf(isolate)->memory->estimated += cost;
}

void OffHeapCharges::OnCollected(const v8::WeakCallbackInfo<Charge>& info) {
  Charge* charge = info.GetParameter();
  EngineOf(info.GetIsolate())->memory->estimated -= charge->cost;
  charge->list->erase(charge->place);
}

size_t OffHeapCharges::GrowableBytes(v8::Isolate* isolate) const {
  size_t total = 0;
  std::unordered_set<v8::BackingStore*> shared;  // Many objects may have one.
  for (const Charge& charge : growable_) {
    v8::HandleScope scope(isolate);
    Local<v8::Object> object = charge.object.Get(isolate);
    std::shared_ptr<v8::BackingStore> store = charge.store.lock();
    if (object->IsArrayBuffer())  // It has no bytes once it is detached.
      total += object.As<v8::ArrayBuffer>()->ByteLength();
    else if (store && shared.insert(store.get()).second)
      total += store->ByteLength();
  }
  return total;
}

void OffHeapCharges::Clear() {
  fixed_.clear();
  growable_.clear();
}

}  // namespace gt
