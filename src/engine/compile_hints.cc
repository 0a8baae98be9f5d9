#include "engine/compile_hints.h"

#include "engine/context.h"

namespace gt {
namespace {

// Functions past these are left out of a guest's list.
constexpr size_t kMostListed = 16384;

uint64_t KeyOf(uint64_t script_hash, int position) {
  return script_hash + static_cast<uint64_t>(position);
}

}  // namespace

void WatchedScripts::Add(v8::Isolate* isolate,
                         Local<v8::Data> collector,
                         uint64_t hash) {
  scripts_.push_back({{isolate, collector}, hash});
}

void WatchedScripts::Transfer(SavedState* state) {
  size_t count = scripts_.size();
  state->Number(&count);
  scripts_.resize(count);
  for (Script& script : scripts_) {
    state->Handle(&script.collector);
    state->Number(&script.hash);
  }
}

bool WatchedScripts::List(v8::Isolate* isolate, gt_function_list* list) const {
  std::vector<uint64_t> keys;
  for (const Script& script : scripts_) {
    v8::HandleScope scope(isolate);
    for (int position :
         compat::LazilyCompiled(isolate, script.collector.Get(isolate))) {
      if (keys.size() < kMostListed)
        keys.push_back(KeyOf(script.hash, position));
    }
  }
  return gt_function_list_append(list, {keys.data(), keys.size()});
}

CompileHints::CompileHints(v8::Isolate* isolate, const gt_source* source) {
  gt_engine* engine = EngineOf(isolate);
  if (!compat::kHasCompileHints || !source || !engine->draft ||
      !engine->running || !engine->running->guest)
    return;
  context_ = engine->running;
  hash_ = source->hash;
  early_ = gt_prelude_early_functions(context_->guest);
}

v8::ScriptCompiler::Source CompileHints::NewSource(
    Local<v8::String> text,
    const v8::ScriptOrigin& origin) {
  return compat::SourceWithHints(
      text, origin,
      [](int position, void* data) {
        auto* self = static_cast<const CompileHints*>(data);
        return gt_function_list_has(self->early_, KeyOf(self->hash_, position));
      },
      this);
}

// V8 cannot both take hints and keep a list.
v8::ScriptCompiler::CompileOptions CompileHints::options() const {
  return early_.count ? compat::kConsumeCompileHints
                      : compat::kProduceCompileHints;
}

void CompileHints::Keep(Local<v8::Data> collector) const {
  context_->watched_scripts.Add(context_->engine->isolate, collector, hash_);
}

}  // namespace gt

bool gt_engine_list_compiled(gt_engine_context* self, gt_function_list* list) {
  return self->watched_scripts.List(self->engine->isolate, list);
}
