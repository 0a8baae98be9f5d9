#include "engine/value_types.h"

namespace gt {
namespace {

bool IsLeaf(Local<Value> value) {
  return value->IsArrayBufferView() || value->IsArrayBuffer() ||
         value->IsSharedArrayBuffer() || value->IsDate() || value->IsRegExp() ||
         value->IsStringObject();
}

bool IsUncloneable(Local<Value> value) {
  return value->IsPromise() || value->IsWeakMap() || value->IsWeakSet() ||
         value->IsGeneratorObject() || value->IsMapIterator() ||
         value->IsSetIterator() || value->IsSymbolObject();
}

bool IsOpaque(Local<Value> value) {
  return value->IsNumberObject() || value->IsBooleanObject() ||
         value->IsBigIntObject() || value->IsWasmModuleObject() ||
         value->IsWasmMemoryObject() ||
         (value->IsObject() && value.As<v8::Object>()->InternalFieldCount());
}

}  // namespace

void TypeOf(const Arguments& args) {
  Local<Value> value = args[0];
  const char* type = "other";
  if (value->IsProxy())
    type = "proxy";
  else if (value->IsNativeError())
    type = "error";
  else if (value->IsMap())
    type = "map";
  else if (value->IsSet())
    type = "set";
  else if (IsLeaf(value))
    type = "leaf";
  else if (IsUncloneable(value))
    type = "uncloneable";
  else if (IsOpaque(value))
    type = "opaque";
  args.GetReturnValue().Set(Name(args.GetIsolate(), type));
}

}  // namespace gt
