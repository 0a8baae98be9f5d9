#include "engine/main_exit.h"

#include <cstdio>
#include <cstdlib>

#include "engine/exit_hook.h"
#include "engine/values.h"

namespace gt {
namespace {

std::atomic<bool> is_guarded;

// Node keeps the status where only a getter of `process` can read it. False if
// the process is not exiting.
bool ReadExitCode(node::Environment* env, int* code) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  v8::HandleScope handles(isolate);
  v8::Isolate::AllowJavascriptExecutionScope allow(isolate);
  Local<v8::Context> context = node::GetMainContext(env);
  v8::Context::Scope scope(context);
  v8::TryCatch ignore(isolate);
  auto read = [&](Local<Value> object, const char* name) {
    Local<Value> value = v8::Undefined(isolate);
    if (!object->IsObject())
      return value;
    return object.As<v8::Object>()
        ->Get(context, Name(isolate, name))
        .FromMaybe(value);
  };
  Local<Value> process = read(context->Global(), "process");
  *code = read(process, "exitCode")->Int32Value(context).FromMaybe(0);
  return !read(process, "_exiting")->IsFalse();
}

void AtExit(void* env) {
  int code = 0;
  if (ReadExitCode(static_cast<node::Environment*>(env), &code) &&
      !gt_runtime_prepare_exit()) {
    (void)fflush(nullptr);
    std::_Exit(code);
  }
}

// In an interrupt of the main thread's JavaScript. Some always runs before the
// exit, if only to emit 'exit'.
void Install(v8::Isolate* isolate, void*) {
  v8::HandleScope handles(isolate);
  Local<v8::Context> context = isolate->GetCurrentContext();
  node::Environment* env =
      context.IsEmpty() ? nullptr : node::GetCurrentEnvironment(context);
  if (env)
    AddExitHook(env, AtExit, env);
  else
    is_guarded = false;  // The next Worker tries again.
}

}  // namespace

void GuardExit(bool is_main_thread) {
  if (is_guarded.exchange(true) || is_main_thread)
    return;
  // That only reads a thread-local variable. The isolate outlives every Worker.
  void* isolate = gt_os_ask_main_thread(
      []() -> void* { return v8::Isolate::TryGetCurrent(); });
  if (isolate)
    static_cast<v8::Isolate*>(isolate)->RequestInterrupt(Install, nullptr);
}

}  // namespace gt
