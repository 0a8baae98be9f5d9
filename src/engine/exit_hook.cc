#include "engine/exit_hook.h"

#include "engine/values.h"

namespace gt {
namespace {

struct ExitHook {
  node::Environment* env;
  void (*callback)(void*);
  void* argument;
};

// `process._exiting` cannot tell: an 'exit' listener may send a signal.
bool IsInProcessKill() {
  v8::Isolate* isolate = v8::Isolate::TryGetCurrent();
  if (!isolate || !isolate->InContext())
    return false;
  v8::HandleScope handles(isolate);
  Local<v8::StackTrace> stack = v8::StackTrace::CurrentStackTrace(isolate, 1);
  if (!stack->GetFrameCount())
    return false;
  Local<v8::StackFrame> caller = stack->GetFrame(isolate, 0);
  auto is = [isolate](Local<v8::String> name, const char* text) {
    return !name.IsEmpty() && name->StringEquals(Name(isolate, text));
  };
  return is(caller->GetFunctionName(), "kill") &&
         is(caller->GetScriptName(), "node:internal/process/per_thread");
}

void Run(void* data);

void Add(void* hook) {
  node::AtExit(static_cast<ExitHook*>(hook)->env, Run, hook);
}

void Run(void* data) {
  auto* hook = static_cast<ExitHook*>(data);
  if (IsInProcessKill()) {
    // Node would forget a hook that was added now. It runs an interrupt at the
    // next call of a function, or else as it cleans up.
    node::RequestInterrupt(hook->env, Add, hook);
    return;
  }
  hook->callback(hook->argument);
  delete hook;
}

}  // namespace

void AddExitHook(node::Environment* env,
                 void (*callback)(void*),
                 void* argument) {
  auto* hook = new (std::nothrow) ExitHook{env, callback, argument};
  if (hook)
    Add(hook);
  else
    node::AtExit(env, callback, argument);
}

}  // namespace gt
