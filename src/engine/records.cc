#include "engine/records.h"

#include <cstring>

namespace gt {
namespace {

constexpr size_t kMostShapes = 16;

}  // namespace

MaybeLocal<Value> NewRecord(v8::Isolate* isolate, const Record& record) {
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<v8::Object> object = v8::Object::New(isolate);
  for (size_t i = 0; i < record.count; i++) {
    std::string_view text = record.keys[i];
    Local<v8::String> key;
    if (!v8::String::NewFromOneByte(
             isolate, reinterpret_cast<const uint8_t*>(text.data()),
             v8::NewStringType::kInternalized, static_cast<int>(text.size()))
             .ToLocal(&key) ||
        object
            ->CreateDataProperty(context, key,
                                 record.values[i].FromMaybe(Local<Value>()))
            .IsNothing())
      return {};
  }
  return object;
}

const RecordShapes::Shape* RecordShapes::Find(v8::Isolate* isolate,
                                              const Record& record) {
  gt_bytes keys = record.key_bytes;
  for (const Shape& shape : shapes_) {
    if (shape.key_size == keys.size &&
        memcmp(shape.keys, keys.bytes, keys.size) == 0)
      return &shape;
  }
  if (!compat::kHasDictionaryTemplates || shapes_.size() == kMostShapes ||
      keys.size > sizeof(Shape::keys))
    return nullptr;
  Shape& added = shapes_.emplace_back();
  added.form.Reset(isolate, compat::NewDictionaryTemplate(isolate, record.keys,
                                                          record.count));
  added.key_size = static_cast<uint8_t>(keys.size);
  memcpy(added.keys, keys.bytes, keys.size);
  return &added;
}

MaybeLocal<Value> RecordShapes::New(v8::Isolate* isolate, Record* record) {
  const Shape* shape = Find(isolate, *record);
  if (!shape)
    return NewRecord(isolate, *record);
  return compat::NewDictionary(isolate, shape->form.Get(isolate),
                               record->values, record->count);
}

}  // namespace gt
