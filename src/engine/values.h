// Short names for making and reading V8 values.
#ifndef GT_ENGINE_VALUES_H_
#define GT_ENGINE_VALUES_H_

#include <initializer_list>
#include <string_view>
#include <vector>

#include "engine/compat.h"
#include "engine/core.h"

namespace gt {

using v8::Local;
using v8::MaybeLocal;
using v8::Value;
using Arguments = v8::FunctionCallbackInfo<Value>;

inline Local<v8::String> Name(v8::Isolate* isolate, const char* text) {
  return v8::String::NewFromUtf8(isolate, text,
                                 v8::NewStringType::kInternalized)
      .ToLocalChecked();
}

inline Local<Value> FromId(v8::Isolate* isolate, uint64_t id) {
  if (id <= INT32_MAX)
    return v8::Integer::New(isolate, static_cast<int>(id));
  return v8::Number::New(isolate, static_cast<double>(id));
}

inline double ToNumber(Local<Value> value) {
  return !value.IsEmpty() && value->IsNumber() ? value.As<v8::Number>()->Value()
                                               : 0;
}

inline uint64_t ToId(Local<Value> value) {
  return ToId(ToNumber(value));
}

inline void ThrowRangeError(v8::Isolate* isolate, const char* message) {
  isolate->ThrowException(v8::Exception::RangeError(Name(isolate, message)));
}

inline MaybeLocal<v8::Function> NewFunction(v8::Isolate* isolate,
                                            v8::FunctionCallback callback) {
  return v8::Function::New(isolate->GetCurrentContext(), callback, {}, 0,
                           v8::ConstructorBehavior::kThrow);
}

struct NativeFunction {
  const char* name;  // NULL if the runtime cannot ask for it.
  v8::FunctionCallback callback;
};
using NativeList = std::vector<NativeFunction>;

}  // namespace gt

#endif  // GT_ENGINE_VALUES_H_
