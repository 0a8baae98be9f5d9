#include "engine/node_natives.h"

#include <climits>
#include <cstring>

extern "C" {
#include "web/search.h"
}

namespace gt {
namespace {

// In the order of lib/guest/node/support/encodings.js.
constexpr node::encoding kEncodings[] = {
    node::UTF8,      node::LATIN1, node::ASCII, node::BASE64,
    node::BASE64URL, node::HEX,    node::UCS2};

node::encoding ToEncoding(Local<Value> value) {
  return kEncodings[gt_min(ToId(value), std::size(kEncodings) - 1)];
}

// What a view covers of the range that two arguments give. Anything but a view
// is empty. No JavaScript may run while this is in use.
class Range {
 public:
  enum Use { kRead, kWrite };

  Range(const Arguments& args, int first, Use use) {
    if (!args[first]->IsArrayBufferView())
      return;
    Local<v8::ArrayBufferView> view = args[first].As<v8::ArrayBufferView>();
    size_t end = gt_min(ToId(args[first + 2]), view->ByteLength());
    size_t start = ToId(args[first + 1]);
    if (start >= end)
      return;
    size_ = end - start;
    // V8 keeps a small array in its heap, until it is asked for the buffer.
    if (use == kRead && end <= sizeof small_ && !view->HasBuffer()) {
      view->CopyContents(small_, end);
    } else {
      Local<v8::ArrayBuffer> buffer = view->Buffer();
      is_shared_ = buffer->IsSharedArrayBuffer();
      data_ = static_cast<char*>(buffer->Data()) + view->ByteOffset();
    }
    data_ += start;
  }
  Range(const Range&) = delete;

  char* data() const { return data_; }
  size_t size() const { return size_; }
  bool is_shared() const { return is_shared_; }
  gt_bytes bytes() const {
    return {size_, reinterpret_cast<const uint8_t*>(data_)};
  }

 private:
  char small_[64];
  char* data_ = small_;
  size_t size_ = 0;
  bool is_shared_ = false;
};

// Node ends the process over a text that is too long for a string.
bool FitsString(size_t size, node::encoding encoding) {
  size_t length = encoding == node::HEX    ? size * 2
                  : encoding == node::UCS2 ? size / 2
                  : encoding == node::BASE64 || encoding == node::BASE64URL
                      ? (size + 2) / 3 * 4
                      : size;
  return length < static_cast<size_t>(v8::String::kMaxLength);
}

void BytesToText(const Arguments& args) {
  Range in(args, 0, Range::kRead);
  node::encoding encoding = ToEncoding(args[3]);
  if (!FitsString(in.size(), encoding))
    return;
  // A decoder reads its input twice, and UTF-16 must be aligned.
  std::unique_ptr<uint16_t[]> copy;
  const char* data = in.data();
  if (in.is_shared() || encoding == node::UCS2) {
    copy.reset(new (std::nothrow) uint16_t[in.size() / 2 + 1]);
    if (!copy)
      return;
    data = static_cast<char*>(memcpy(copy.get(), data, in.size()));
  }
  MaybeLocal<Value> made =
      encoding == node::UCS2
          ? v8::String::NewFromTwoByte(args.GetIsolate(), copy.get(),
                                       v8::NewStringType::kNormal,
                                       static_cast<int>(in.size() / 2))
                .FromMaybe(Local<Value>())
          : compat::Encode(args.GetIsolate(), data, in.size(), encoding);
  Local<Value> text;
  if (made.ToLocal(&text))
    args.GetReturnValue().Set(text);
}

void TextToBytes(const Arguments& args) {
  Range out(args, 0, Range::kWrite);
  ssize_t size = 0;
  if (args[4]->IsString() && out.size())
    size = node::DecodeWrite(args.GetIsolate(), out.data(),
                             gt_min(out.size(), INT_MAX), args[4],
                             ToEncoding(args[3]));
  args.GetReturnValue().Set(static_cast<double>(size));
}

void Utf8Size(const Arguments& args) {
  if (args[0]->IsString())
    args.GetReturnValue().Set(static_cast<double>(
        compat::Utf8Length(args.GetIsolate(), args[0].As<v8::String>())));
}

void CompareBytes(const Arguments& args) {
  Range a(args, 0, Range::kRead);
  Range b(args, 3, Range::kRead);
  int order = memcmp(a.data(), b.data(), gt_min(a.size(), b.size()));
  if (order == 0)
    order = (a.size() > b.size()) - (a.size() < b.size());
  args.GetReturnValue().Set((order > 0) - (order < 0));
}

void FindBytes(const Arguments& args) {
  Range text(args, 0, Range::kRead);
  Range word(args, 3, Range::kRead);
  args.GetReturnValue().Set(static_cast<double>(
      gt_search(text.bytes(), word.bytes(), ToId(args[6]), args[7]->IsTrue())));
}

// The first that fits is the answer.
const struct {
  bool (Value::*test)() const;
  const char* name;
} kClasses[] = {
    {&Value::IsProxy, "Proxy"},
    {&Value::IsArray, "Array"},
    {&Value::IsTypedArray, "TypedArray"},
    {&Value::IsDataView, "DataView"},
    {&Value::IsArrayBuffer, "ArrayBuffer"},
    {&Value::IsSharedArrayBuffer, "SharedArrayBuffer"},
    {&Value::IsDate, "Date"},
    {&Value::IsRegExp, "RegExp"},
    {&Value::IsNativeError, "NativeError"},
    {&Value::IsPromise, "Promise"},
    {&Value::IsMap, "Map"},
    {&Value::IsSet, "Set"},
    {&Value::IsWeakMap, "WeakMap"},
    {&Value::IsWeakSet, "WeakSet"},
    {&Value::IsMapIterator, "MapIterator"},
    {&Value::IsSetIterator, "SetIterator"},
    {&Value::IsGeneratorObject, "GeneratorObject"},
    {&Value::IsArgumentsObject, "ArgumentsObject"},
    {&Value::IsModuleNamespaceObject, "ModuleNamespaceObject"},
    {&Value::IsNumberObject, "NumberObject"},
    {&Value::IsStringObject, "StringObject"},
    {&Value::IsBooleanObject, "BooleanObject"},
    {&Value::IsBigIntObject, "BigIntObject"},
    {&Value::IsSymbolObject, "SymbolObject"},
    {&Value::IsGeneratorFunction, "GeneratorFunction"},
    {&Value::IsAsyncFunction, "AsyncFunction"},
};

void ClassOf(const Arguments& args) {
  Local<Value> value = args[0];
  const char* name = "";
  for (const auto& each : kClasses) {
    if (!*name && ((*value)->*each.test)())
      name = each.name;
  }
  if (value->IsGeneratorFunction() && value->IsAsyncFunction())
    name = "AsyncGeneratorFunction";
  args.GetReturnValue().Set(Name(args.GetIsolate(), name));
}

}  // namespace

NativeList NodeNatives() {
  return {{"bytesToText", BytesToText}, {"textToBytes", TextToBytes},
          {"utf8Size", Utf8Size},       {"compareBytes", CompareBytes},
          {"findBytes", FindBytes},     {"classOf", ClassOf}};
}

}  // namespace gt
