// V8 compiles a function when it is first called, and can tell which ones it
// has compiled so. A template's first image asks for that, and its second has
// the common ones compiled with their scripts (core/guest/template.h).
#ifndef GT_ENGINE_COMPILE_HINTS_H_
#define GT_ENGINE_COMPILE_HINTS_H_

#include "engine/saved_state.h"

namespace gt {

// The scripts of one context whose functions V8 keeps a list of.
class WatchedScripts {
 public:
  void Add(v8::Isolate* isolate, Local<v8::Data> collector, uint64_t hash);
  void Transfer(SavedState* state);
  // False if memory has run out.
  bool List(v8::Isolate* isolate, gt_function_list* list) const;

 private:
  struct Script {
    v8::Global<v8::Data> collector;
    uint64_t hash;  // Of its text and name.
  };
  std::vector<Script> scripts_;
};

// For compiling one source. It does nothing unless that is for a template's
// guest that is to be saved.
class CompileHints {
 public:
  // `source` may be NULL.
  CompileHints(v8::Isolate* isolate, const gt_source* source);
  CompileHints(const CompileHints&) = delete;

  bool are_wanted() const { return context_ != nullptr; }
  // These two only if they are wanted. The source points to this object.
  v8::ScriptCompiler::Source NewSource(Local<v8::String> text,
                                       const v8::ScriptOrigin& origin);
  v8::ScriptCompiler::CompileOptions options() const;

  // Takes the script or module that was compiled.
  template <typename Compiled>
  void Watch(Local<Compiled> compiled) const {
    if (are_wanted() && !early_.count)
      Keep(compat::CompileHintsCollectorOf(compiled));
  }

 private:
  void Keep(Local<v8::Data> collector) const;

  gt_engine_context* context_ = nullptr;
  uint64_t hash_ = 0;
  gt_function_list early_ = {};
};

}  // namespace gt

#endif  // GT_ENGINE_COMPILE_HINTS_H_
