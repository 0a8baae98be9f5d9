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

MaybeLocal<Value> ReadPrimitive(v8::Isolate* isolate,
                                const uint8_t** at,
                                const uint8_t* end,
                                v8::NewStringType type = {}) {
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
    return v8::String::NewFromOneByte(isolate, *at - length, type, length)
        .FromMaybe(Local<v8::String>());
  }
  if (tag == kTrue || tag == kFalse)
    return v8::Boolean::New(isolate, tag == kTrue);
  if (tag == kNull)
    return v8::Null(isolate);
  if (tag == kUndefined)
    return v8::Undefined(isolate);
  return {};
}

}  // namespace

bool WriteFlat(v8::Isolate* isolate, Local<Value> value, gt_frame* frame) {
  uint8_t bytes[1 + kMaxFlatList * (kMaxText + 2)];
  uint8_t* at = bytes;
  if (frame->header.kind == GT_FRAME_CALL && value->IsArray()) {
    Local<v8::Array> list = value.As<v8::Array>();
    uint32_t length = list->Length();
    if (length > kMaxFlatList)
      return false;
    Local<v8::Context> context = isolate->GetCurrentContext();
    *at++ = kList;
    for (uint32_t i = 0; i < length; i++) {
      Local<Value> item;
      if (!list->Get(context, i).ToLocal(&item) ||
          !WritePrimitive(isolate, item, &at))
        return false;
    }
  } else if (!WritePrimitive(isolate, value, &at)) {
    return false;
  }
  size_t size = at - bytes;
  if (!gt_frame_reserve(frame, size, 0))
    return false;
  memcpy(frame->data, bytes, size);
  frame->size = size;
  return true;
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
  int count = ReadFlatList(isolate, frame, items);
  if (count < 0)
    return {};
  return v8::Array::New(isolate, items, count);
}

int ReadFlatList(v8::Isolate* isolate,
                 const gt_frame* frame,
                 Local<Value> (&items)[kMaxFlatList]) {
  const uint8_t* at = frame->data;
  const uint8_t* end = at + frame->size;
  if (at == end || *at != kList)
    return -1;
  int count = 0;
  for (at++; at < end; count++) {
    // A service's first argument is often a name that will be looked up.
    auto type = count || frame->header.target
                    ? v8::NewStringType::kNormal
                    : v8::NewStringType::kInternalized;
    if (count == kMaxFlatList ||
        !ReadPrimitive(isolate, &at, end, type).ToLocal(&items[count]))
      return -1;
  }
  return count;
}

}  // namespace gt
