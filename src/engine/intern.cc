#include "engine/intern.h"

#include <algorithm>

#include "engine/shared_text.h"

namespace gt {
namespace {

using Parts = std::initializer_list<Local<Value>>;

// Shorter sources compile faster than they can be looked up.
constexpr size_t kShortestCached = 256;

size_t LengthOf(Local<Value> part) {
  return part->IsString() ? part.As<v8::String>()->Length()
                          : part.As<v8::TypedArray>()->Length();
}

bool IsOneByte(Local<Value> part) {
  return part->IsString() ? part.As<v8::String>()->IsOneByte()
                          : part->IsUint8Array();
}

template <typename Char>
Char* Append(v8::Isolate* isolate, Local<Value> part, Char* to) {
  size_t length = LengthOf(part);
  if (part->IsString()) {
    compat::Write(isolate, part.As<v8::String>(), to);
    return to + length;
  }
  auto view = part.As<v8::TypedArray>();
  if (sizeof(Char) > 1 && part->IsUint8Array() && length)
    std::copy_n(static_cast<const uint8_t*>(view->Buffer()->Data()) +
                    view->ByteOffset(),
                length, to);
  else
    view->CopyContents(to, length * sizeof(Char));
  return to + length;
}

// A source, and after it its name. That is part of the key, since compiled code
// remembers it.
class Key {
 public:
  Key(v8::Isolate* isolate, Parts parts, Local<v8::String> name)
      : name_length_(name->Length()) {
    is_one_byte_ = name->IsOneByte();
    for (Local<Value> part : parts) {
      length_ += LengthOf(part);
      is_one_byte_ = is_one_byte_ && IsOneByte(part);
    }
    units_.reset(new (std::nothrow)
                     uint16_t[(length_ + name_length_) * width() / 2 + 1]);
    if (units_ && is_one_byte_)
      Fill(isolate, parts, name, bytes());
    else if (units_)
      Fill(isolate, parts, name, units_.get());
  }

  gt_source* Intern(SourceKind kind) const {
    if (!units_ || length_ < kShortestCached)
      return nullptr;
    return gt_sources_intern(
        {(length_ + name_length_) * width(), bytes()}, name_length_ * width(),
        static_cast<unsigned>(kind) | (is_one_byte_ ? 0 : GT_SOURCE_TWO_BYTE));
  }

  MaybeLocal<v8::String> CopyToHeap(v8::Isolate* isolate) const {
    if (!units_ || length_ > v8::String::kMaxLength)
      return {};
    int length = static_cast<int>(length_);
    constexpr auto kType = v8::NewStringType::kNormal;
    if (is_one_byte_)
      return v8::String::NewFromOneByte(isolate, bytes(), kType, length);
    return v8::String::NewFromTwoByte(isolate, units_.get(), kType, length);
  }

 private:
  template <typename Char>
  static void Fill(v8::Isolate* isolate,
                   Parts parts,
                   Local<v8::String> name,
                   Char* to) {
    for (Local<Value> part : parts)
      to = Append(isolate, part, to);
    Append(isolate, name, to);
  }

  size_t width() const { return is_one_byte_ ? 1 : 2; }
  uint8_t* bytes() const { return reinterpret_cast<uint8_t*>(units_.get()); }

  size_t length_ = 0;
  size_t name_length_;
  bool is_one_byte_;
  std::unique_ptr<uint16_t[]> units_;  // NULL if memory has run out.
};

}  // namespace

gt_source* Intern(v8::Isolate* isolate,
                  Local<v8::String> source,
                  Local<v8::String> name,
                  SourceKind kind) {
  if (LengthOf(source) < kShortestCached ||
      LengthOf(source) + LengthOf(name) > GT_LARGEST_CACHED_SOURCE)
    return nullptr;
  return Key(isolate, {source}, name).Intern(kind);
}

MaybeLocal<v8::String> JoinSource(v8::Isolate* isolate,
                                  Parts parts,
                                  Local<v8::String> name,
                                  SourceKind kind) {
  Key key(isolate, parts, name);
  gt_source* source = key.Intern(kind);
  MaybeLocal<v8::String> text =
      source ? TextOf(isolate, source) : key.CopyToHeap(isolate);
  gt_source_release(source);
  if (text.IsEmpty())
    ThrowRangeError(isolate, "The source is too large to compile");
  return text;
}

}  // namespace gt
