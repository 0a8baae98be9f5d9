#include "engine/flat.h"

#include <cstring>

namespace gt {
namespace {

#define GT_FLAT_TAG(name, number) GT_FLAT_##name = (number),
enum Tag : uint8_t { GT_FLAT_TAGS(GT_FLAT_TAG) };
#undef GT_FLAT_TAG

constexpr int kMaxText = 255;

bool WritePrimitive(v8::Isolate* isolate, Local<Value> value, uint8_t** at) {
  if (value->IsString()) {
    Local<v8::String> text = value.As<v8::String>();
    int length = text->Length();
    if (length > kMaxText || !text->IsOneByte())
      return false;
    *(*at)++ = GT_FLAT_TEXT;
    *(*at)++ = static_cast<uint8_t>(length);
    compat::Write(isolate, text, *at);
    *at += length;
  } else if (value->IsNumber()) {
    double number = value.As<v8::Number>()->Value();
    *(*at)++ = GT_FLAT_NUMBER;
    memcpy(*at, &number, sizeof number);
    *at += sizeof number;
  } else if (value->IsNullOrUndefined()) {
    *(*at)++ = value->IsNull() ? GT_FLAT_NULL : GT_FLAT_UNDEFINED;
  } else if (value->IsBoolean()) {
    *(*at)++ = value->IsTrue() ? GT_FLAT_TRUE : GT_FLAT_FALSE;
  } else {
    return false;
  }
  return true;
}

Local<v8::String> NewText(v8::Isolate* isolate,
                          const uint8_t* text,
                          int length,
                          v8::NewStringType type) {
  return v8::String::NewFromOneByte(isolate, text, type, length)
      .FromMaybe(Local<v8::String>());
}

MaybeLocal<Value> ReadPrimitive(v8::Isolate* isolate,
                                const uint8_t** at,
                                const uint8_t* end,
                                LastName* name = nullptr) {
  uint8_t tag = *(*at)++;
  size_t left = end - *at;
  if (tag == GT_FLAT_NUMBER && left >= sizeof(double)) {
    double number;
    memcpy(&number, *at, sizeof number);
    *at += sizeof number;
    return v8::Number::New(isolate, number);
  }
  if (tag == GT_FLAT_TEXT && left > 0 && left > **at) {
    int length = *(*at)++;
    *at += length;
    return name ? name->Find(isolate, *at - length, length)
                : NewText(isolate, *at - length, length,
                          v8::NewStringType::kNormal);
  }
  if (tag == GT_FLAT_TRUE || tag == GT_FLAT_FALSE)
    return v8::Boolean::New(isolate, tag == GT_FLAT_TRUE);
  if (tag == GT_FLAT_NULL)
    return v8::Null(isolate);
  if (tag == GT_FLAT_UNDEFINED)
    return v8::Undefined(isolate);
  return {};
}

// After its tag. False if the bytes are malformed.
bool ReadRecord(v8::Isolate* isolate,
                const uint8_t** at,
                const uint8_t* end,
                Record* record) {
  if (*at == end || **at >= end - *at)
    return false;
  const uint8_t* key = *at + 1;
  const uint8_t* keys_end = key + **at;
  record->key_bytes = {**at, key};
  *at = keys_end;
  for (record->count = 0; key < keys_end; key += 1 + *key) {
    size_t field = record->count++;
    if (field == GT_MAX_FLAT_FIELDS || *key >= keys_end - key || *at == end)
      return false;
    record->keys[field] = {reinterpret_cast<const char*>(key + 1), *key};
    record->values[field] = ReadPrimitive(isolate, at, end);
    if (record->values[field].IsEmpty())
      return false;
  }
  return true;
}

MaybeLocal<Value> ReadItem(v8::Isolate* isolate,
                           const uint8_t** at,
                           const uint8_t* end,
                           CallMemory* memory,
                           bool is_name) {
  if (**at != GT_FLAT_RECORD)
    return ReadPrimitive(isolate, at, end,
                         memory && is_name ? &memory->last_name : nullptr);
  Record record;
  ++*at;
  if (!ReadRecord(isolate, at, end, &record))
    return {};
  return memory ? memory->shapes.New(isolate, &record)
                : NewRecord(isolate, record);
}

bool Fill(gt_frame* frame, const uint8_t* bytes, size_t size) {
  if (!gt_frame_reserve(frame, size, 0))
    return false;
  memcpy(frame->data, bytes, size);
  frame->size = size;
  return true;
}

}  // namespace

Local<v8::String> LastName::Find(v8::Isolate* isolate,
                                 const uint8_t* text,
                                 int length) {
  if (length == length_ && memcmp(text, text_, length) == 0)
    return name_.Get(isolate);
  Local<v8::String> name =
      NewText(isolate, text, length, v8::NewStringType::kInternalized);
  if (!name.IsEmpty() && length <= static_cast<int>(sizeof text_)) {
    memcpy(text_, text, length);
    length_ = length;
    name_.Reset(isolate, name);
  }
  return name;
}

bool WriteFlat(v8::Isolate* isolate, Local<Value> value, gt_frame* frame) {
  if (frame->header.kind != GT_FRAME_CALL || !value->IsArray()) {
    uint8_t bytes[kMaxText + 2];
    uint8_t* at = bytes;
    return WritePrimitive(isolate, value, &at) &&
           Fill(frame, bytes, at - bytes);
  }
  Local<v8::Array> list = value.As<v8::Array>();
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<Value> items[kMaxFlatList];
  uint32_t count = list->Length();
  if (count > kMaxFlatList)
    return false;
  for (uint32_t i = 0; i < count; i++) {
    if (!list->Get(context, i).ToLocal(&items[i]) || items[i]->IsObject())
      return false;
  }
  uint8_t bytes[1 + kMaxFlatList * (kMaxText + 2)];
  uint8_t* at = bytes;
  *at++ = GT_FLAT_LIST;
  for (size_t i = 0; i < count; i++) {
    if (!WritePrimitive(isolate, items[i], &at))
      return false;
  }
  return Fill(frame, bytes, at - bytes);
}

bool IsFlat(const gt_frame* frame) {
  return frame->size == 0 || frame->data[0] <= GT_FLAT_LIST;
}

MaybeLocal<Value> ReadFlat(v8::Isolate* isolate, const gt_frame* frame) {
  const uint8_t* at = frame->data;
  const uint8_t* end = at + frame->size;
  if (at == end)
    return v8::Undefined(isolate);
  if (*at != GT_FLAT_LIST)
    return ReadPrimitive(isolate, &at, end);
  Local<Value> items[kMaxFlatList];
  int count = ReadFlatList(isolate, frame, items, nullptr);
  if (count < 0)
    return {};
  return v8::Array::New(isolate, items, count);
}

int ReadFlatList(v8::Isolate* isolate,
                 const gt_frame* frame,
                 Local<Value> (&items)[kMaxFlatList],
                 CallMemory* memory) {
  const uint8_t* at = frame->data;
  const uint8_t* end = at + frame->size;
  if (at == end || *at != GT_FLAT_LIST)
    return -1;
  int count = 0;
  for (at++; at < end; count++) {
    // A service's first argument is often a name that will be looked up.
    bool is_name = !count && !frame->header.target;
    if (count == kMaxFlatList ||
        !ReadItem(isolate, &at, end, memory, is_name).ToLocal(&items[count]))
      return -1;
  }
  return count;
}

}  // namespace gt
