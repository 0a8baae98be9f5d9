#include "engine/flat.h"

#include <cstring>

namespace gt {
namespace {

enum Tag : uint8_t { kUndefined, kNull, kTrue, kFalse, kNumber, kText, kList };

constexpr int kMaxText = 255;

bool WritePrimitive(v8::Isolate* isolate, Local<Value> value, uint8_t** at) {
  if (value->IsString()) {
    Local<v8::String> text = value.As<v8::String>();
    int length = text->Length();
    if (length > kMaxText || !text->IsOneByte())
      return false;
    *(*at)++ = kText;
    *(*at)++ = static_cast<uint8_t>(length);
    compat::Write(isolate, text, *at);
    *at += length;
  } else if (value->IsNumber()) {
    double number = value.As<v8::Number>()->Value();
    *(*at)++ = kNumber;
    memcpy(*at, &number, sizeof number);
    *at += sizeof number;
  } else if (value->IsNullOrUndefined()) {
    *(*at)++ = value->IsNull() ? kNull : kUndefined;
  } else if (value->IsBoolean()) {
    *(*at)++ = value->IsTrue() ? kTrue : kFalse;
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
  if (tag == kNumber && left >= sizeof(double)) {
    double number;
    memcpy(&number, *at, sizeof number);
    *at += sizeof number;
    return v8::Number::New(isolate, number);
  }
  if (tag == kText && left > 0 && left > **at) {
    int length = *(*at)++;
    *at += length;
    return name ? name->Find(isolate, *at - length, length)
                : NewText(isolate, *at - length, length,
                          v8::NewStringType::kNormal);
  }
  if (tag == kTrue || tag == kFalse)
    return v8::Boolean::New(isolate, tag == kTrue);
  if (tag == kNull)
    return v8::Null(isolate);
  if (tag == kUndefined)
    return v8::Undefined(isolate);
  return {};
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
  return WriteFlatList(isolate, items, count, frame);
}

bool WriteFlatList(v8::Isolate* isolate,
                   const Local<Value>* items,
                   size_t count,
                   gt_frame* frame) {
  uint8_t bytes[1 + kMaxFlatList * (kMaxText + 2)];
  uint8_t* at = bytes;
  *at++ = kList;
  for (size_t i = 0; i < count; i++) {
    if (i == kMaxFlatList || !WritePrimitive(isolate, items[i], &at))
      return false;
  }
  return Fill(frame, bytes, at - bytes);
}

bool IsFlat(const gt_frame* frame) {
  return frame->size == 0 || frame->data[0] <= kList;
}

MaybeLocal<Value> ReadFlat(v8::Isolate* isolate, const gt_frame* frame) {
  const uint8_t* at = frame->data;
  const uint8_t* end = at + frame->size;
  if (at == end)
    return v8::Undefined(isolate);
  if (*at != kList)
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
                 LastName* name) {
  const uint8_t* at = frame->data;
  const uint8_t* end = at + frame->size;
  if (at == end || *at != kList)
    return -1;
  int count = 0;
  for (at++; at < end; count++) {
    // A service's first argument is often a name that will be looked up.
    bool is_name = !count && !frame->header.target;
    if (count == kMaxFlatList ||
        !ReadPrimitive(isolate, &at, end, is_name ? name : nullptr)
             .ToLocal(&items[count]))
      return -1;
  }
  return count;
}

}  // namespace gt
