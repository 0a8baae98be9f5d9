#include "engine/host_flags.h"

#include <algorithm>

namespace gt {
namespace {

bool Compiles(v8::Isolate* isolate,
              Local<v8::String> text,
              const v8::ScriptOrigin& origin) {
  v8::ScriptCompiler::Source source(text, origin);
  if (origin.Options().IsModule())
    return !v8::ScriptCompiler::CompileModule(isolate, &source).IsEmpty();
  return !v8::ScriptCompiler::CompileUnboundScript(isolate, &source).IsEmpty();
}

// V8 has no getter for a flag, and the host may set one at any time.
bool AllowsNativesSyntax(v8::Isolate* isolate) {
  v8::TryCatch caught(isolate);
  v8::ScriptCompiler::Source probe(Name(isolate, "%IsSmi(0)"));
  bool compiles =
      !v8::ScriptCompiler::CompileUnboundScript(isolate, &probe).IsEmpty();
  // A stack that is nearly full fails the probe too, and proves nothing.
  return compiles || !caught.HasCaught() || caught.HasTerminated() ||
         !caught.Exception()->IsNativeError() ||
         !caught.Exception()
              .As<v8::Object>()
              ->GetConstructorName()
              ->StringEquals(Name(isolate, "SyntaxError"));
}

std::unique_ptr<uint16_t[]> NewText(size_t length) {
  return std::unique_ptr<uint16_t[]>(new (std::nothrow) uint16_t[length]);
}

}  // namespace

// The built-ins are not enumerable. Extensions are declared as functions, so
// they cannot be deleted.
bool HideExtensions(v8::Isolate* isolate,
                    Local<v8::Context> context,
                    uint32_t saved_count) {
  Local<v8::Object> global = context->Global();
  Local<v8::Array> names;
  if (!global->GetOwnPropertyNames(context).ToLocal(&names))
    return false;
  for (uint32_t i = saved_count; i < names->Length(); i++) {
    Local<Value> name;
    if (!names->Get(context, i).ToLocal(&name) ||
        global->Set(context, name, v8::Undefined(isolate)).IsNothing())
      return false;
  }
  return true;
}

// An `&` is valid wherever a `%` is, in code, strings and patterns alike,
// except in front of a native's name. So V8 is asked to compile such a copy.
bool CheckForNativesSyntax(v8::Isolate* isolate,
                           Local<v8::String> source,
                           const v8::ScriptOrigin& origin) {
  auto out_of_memory = [isolate] {
    ThrowRangeError(isolate, "The source is too large to compile");
    return false;
  };
  // A short source is searched sooner than the flag is probed.
  constexpr size_t kShortSource = 4096;
  size_t length = source->Length();
  if (length > kShortSource && !AllowsNativesSyntax(isolate))
    return true;
  std::unique_ptr<uint16_t[]> text = NewText(length);
  if (!text)
    return out_of_memory();
  compat::Write(isolate, source, text.get());
  size_t count = std::count(text.get(), text.get() + length, u'%');
  if (!count || !AllowsNativesSyntax(isolate))
    return true;

  std::unique_ptr<uint16_t[]> copy = NewText(length + count);
  if (!copy)
    return out_of_memory();
  int size = 0;
  for (size_t i = 0; i < length; i++) {
    // Neither neighbour may make it an `&&`.
    bool is_replaced = text[i] == '%' && i + 1 < length && text[i + 1] != '&';
    if (is_replaced && size && copy[size - 1] == '&')
      copy[size++] = ' ';
    copy[size++] = is_replaced ? '&' : text[i];
  }
  Local<v8::String> checked;
  if (!v8::String::NewFromTwoByte(isolate, copy.get(),
                                  v8::NewStringType::kNormal, size)
           .ToLocal(&checked))
    return out_of_memory();
  return Compiles(isolate, checked, origin);
}

}  // namespace gt
