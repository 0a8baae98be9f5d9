// The objects of one isolate that hold memory which neither its heap nor its
// allocator sees. Each is charged for until it is collected. Only the thread
// that owns the isolate calls this.
#ifndef GT_ENGINE_OFF_HEAP_H_
#define GT_ENGINE_OFF_HEAP_H_

#include <list>

#include "engine/values.h"

namespace gt {

class OffHeapCharges {
 public:
  // Charges `cost`, and follows the size of `store`, if there is one.
  void Add(v8::Isolate* isolate,
           Local<v8::Object> object,
           size_t cost,
           const std::shared_ptr<v8::BackingStore>& store);
  // The present size of the stores.
  size_t GrowableBytes(v8::Isolate* isolate) const;
  bool IsEmpty() const { return fixed_.empty() && growable_.empty(); }
  // Before the isolate is disposed of.
  void Clear();

 private:
  struct Charge {
    v8::Global<v8::Object> object;  // Weak.
    std::weak_ptr<v8::BackingStore> store;
    size_t cost = 0;
    std::list<Charge>* list = nullptr;
    std::list<Charge>::iterator place;
  };

  static void OnCollected(const v8::WeakCallbackInfo<Charge>& info);

  std::list<Charge> fixed_;
  std::list<Charge> growable_;
};

}  // namespace gt

#endif  // GT_ENGINE_OFF_HEAP_H_
