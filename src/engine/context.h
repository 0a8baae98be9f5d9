// One guest's V8 context, and the runtime (lib/guest/) that lives in it.
#ifndef GT_ENGINE_CONTEXT_H_
#define GT_ENGINE_CONTEXT_H_

#include <unordered_map>

#include "engine/codec.h"
#include "engine/compile_hints.h"
#include "engine/direct_calls.h"
#include "engine/inspector.h"
#include "engine/isolate.h"
#include "engine/web_handles.h"

namespace gt {

struct ModuleEntry {
  v8::Global<v8::Module> module;
  v8::Global<v8::Object> record;       // lib/guest/modules/table.js's.
  v8::Global<v8::Promise> evaluation;  // Once it has had to wait for imports.
};

struct Rejection {
  v8::Global<v8::Promise> promise;
  uint64_t invocation;
  bool was_reported;  // As unhandled, and it has now been given a handler.
};

}  // namespace gt

struct gt_engine_context {
  explicit gt_engine_context(gt_engine* engine)
      : engine(engine),
        codec(engine->isolate, engine->memory),
        direct_calls(&codec) {}

  void Transfer(gt::SavedState* state);

  gt_engine* engine;
  gt_guest* guest = nullptr;  // NULL while it waits in the warm pool.
  std::unique_ptr<v8::MicrotaskQueue> microtasks;
  v8::Global<v8::Context> context;
  gt::Codec codec;
  gt::DirectCalls direct_calls;
  std::unique_ptr<gt::WebHandles> web_handles;  // From its first service on.
  std::unique_ptr<gt::Inspector> inspector;     // With the option `inspect`.
  bool allows_strings = true;
  bool allows_wasm = true;
  bool has_ticks = false;  // lib/guest/base/ticks.js has callbacks to run.

  std::vector<gt::Rejection> rejections;  // Unhandled when they were made.
  size_t rejections_kept = 0;             // By the last pruning.
  bool has_marked_promise = false;  // It has outlived an unhandled rejection.
  v8::Global<v8::Value> uncaught;   // Thrown where nothing could catch it.

  std::vector<gt::ModuleEntry> modules;
  std::unordered_multimap<int, size_t> modules_by_hash;
  std::vector<size_t> waiting_modules;  // Whose `evaluation` may be pending.
  gt::WatchedScripts watched_scripts;
};

namespace gt {

// The context of the function that is being called. NULL once it is torn down.
inline gt_engine_context* ContextOf(v8::Isolate* isolate) {
  return static_cast<gt_engine_context*>(
      compat::GetEmbedderPointer(isolate->GetCurrentContext()));
}

}  // namespace gt

#endif  // GT_ENGINE_CONTEXT_H_
