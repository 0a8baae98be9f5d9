// V8 carries one value along with each promise's continuation. Here that is the
// id of the invocation. Once a guest has an AsyncLocalStorage, it may be a
// record instead: the id as a Number object, whose element 0 is the stores. The
// id can be read from that without running anything, so also in an interrupt.
#ifndef GT_ENGINE_CONTINUATION_H_
#define GT_ENGINE_CONTINUATION_H_

#include "engine/values.h"

namespace gt {

inline uint64_t InvocationIn(Local<Value> data) {
  return !data.IsEmpty() && data->IsObject() && data->IsNumberObject()
             ? ToId(data.As<v8::NumberObject>()->ValueOf())
             : ToId(data);
}

// Undefined if there are none.
inline Local<Value> CurrentStores(v8::Isolate* isolate) {
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<Value> data = compat::GetContinuationData(isolate, context);
  Local<Value> stores;
  if (!data.IsEmpty() && data->IsObject() &&
      data.As<v8::Object>()->Get(context, 0).ToLocal(&stores))
    return stores;
  return v8::Undefined(isolate);
}

inline void SetContinuation(v8::Isolate* isolate,
                            uint64_t invocation,
                            Local<Value> stores) {
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<Value> data = FromId(isolate, invocation);
  if (!stores->IsUndefined()) {
    Local<Value> record = v8::NumberObject::New(isolate, ToNumber(data));
    if (record.As<v8::Object>()
            ->CreateDataProperty(context, 0, stores)
            .FromMaybe(false))
      data = record;
  }
  compat::SetContinuationData(isolate, context, data);
}

}  // namespace gt

#endif  // GT_ENGINE_CONTINUATION_H_
