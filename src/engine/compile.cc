#include "engine/compile.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "engine/compile_hints.h"
#include "engine/host_flags.h"
#include "engine/intern.h"
#include "engine/isolate.h"
#include "engine/shared_text.h"

namespace gt {
namespace {

using v8::ScriptCompiler;

// For a shorter text, an external string costs more than it saves.
constexpr int kShortestShared = 512;
// The runtime's small files are used nearly whole, so they are compiled so.
constexpr size_t kLargestEager = 32 << 10;

class CacheEntry {
 public:
  CacheEntry(v8::Isolate* isolate, gt_source* source)
      : engine_(EngineOf(isolate)),
        source_(source),
        kind_(engine_->image->own_bytes ? GT_CODE_FOR_IMAGES
                                        : GT_CODE_FOR_NODE) {}
  CacheEntry(const CacheEntry&) = delete;
  ~CacheEntry() { gt_source_release(source_); }

  gt_source* source() const { return source_; }

  // A script keeps its text for good, so it gets the copy that isolates share.
  Local<v8::String> Share(Local<v8::String> text) const {
    if (!source_ || text->Length() < kShortestShared || text->IsExternal())
      return text;
    return TextOf(engine_->isolate, source_).FromMaybe(text);
  }

  // For a ScriptCompiler::Source to own.
  ScriptCompiler::CachedData* NewCode() const {
    gt_bytes* code = source_ ? source_->code[kind_].load() : nullptr;
    // A template's source is parsed, since only that tells what it uses.
    if (!code || (engine_->draft && engine_->core))
      return nullptr;
    return new (std::nothrow)
        ScriptCompiler::CachedData(code->bytes, static_cast<int>(code->size));
  }

  // Making code would have V8 index a draft's references, and miss later ones.
  // And a debugger can change what V8 compiles, which other guests must not
  // get.
  bool WantsCode() const {
    return source_ && !source_->code[kind_] && !engine_->draft &&
           !engine_->is_inspected;
  }

  void Keep(ScriptCompiler::CachedData* made) {
    std::unique_ptr<ScriptCompiler::CachedData> code(made);
    if (code)
      gt_source_set_code(source_, kind_,
                         {static_cast<size_t>(code->length), code->data});
  }

 private:
  gt_engine* engine_;
  gt_source* source_;
  gt_code_kind kind_;
};

// A source on its way to V8's compiler.
struct Compilation {
  Compilation(v8::Isolate* isolate,
              const CacheEntry& cache,
              Local<v8::String> text,
              const v8::ScriptOrigin& origin,
              bool eager = false)
      : hints(isolate, cache.source()),
        source(hints.are_wanted()
                   ? hints.NewSource(text, origin)
                   : ScriptCompiler::Source(text, origin, cache.NewCode())) {
    if (hints.are_wanted())
      options = hints.options();
    else if (source.GetCachedData())
      options = ScriptCompiler::kConsumeCodeCache;
    else if (eager)
      options = ScriptCompiler::kEagerCompile;
  }

  CompileHints hints;
  ScriptCompiler::Source source;
  ScriptCompiler::CompileOptions options = ScriptCompiler::kNoCompileOptions;
};

void AddLocation(v8::Isolate* isolate,
                 Local<v8::Object> error,
                 Local<v8::Message> message) {
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<Value> file = message->GetScriptResourceName();
  Local<Value> text;
  if (!file->IsString() ||
      !error->Get(context, Name(isolate, "message")).ToLocal(&text) ||
      !text->IsString())
    return;
  char position[32];
  (void)snprintf(position, sizeof position, ":%d:%d",
                 message->GetLineNumber(context).FromMaybe(0),
                 message->GetStartColumn(context).FromMaybe(0) + 1);
  Local<v8::String> stack = error->GetConstructorName();
  for (Local<v8::String> part :
       {Name(isolate, ": "), text.As<v8::String>(), Name(isolate, "\n    at "),
        file.As<v8::String>(), Name(isolate, position)}) {
    stack = v8::String::Concat(isolate, stack, part);
    if (stack.IsEmpty())
      return;
  }
  (void)error
      ->DefineOwnProperty(context, Name(isolate, "stack"), stack, v8::DontEnum)
      .IsJust();
}

MaybeLocal<v8::UnboundScript> CompileUnbound(v8::Isolate* isolate,
                                             gt_source* file,
                                             const char* name) {
  Local<v8::String> text;
  if (!TextOf(isolate, file).ToLocal(&text))
    return {};
  gt_source_retain(file);
  CacheEntry cache(isolate, file);
  Local<v8::String> filename = v8::String::Concat(
      isolate, Name(isolate, kRuntimePrefix), Name(isolate, name));
  Compilation job(isolate, cache, text,
                  compat::Origin(isolate, filename, false),
                  file->text.size < kLargestEager);
  Local<v8::UnboundScript> script;
  if (!ScriptCompiler::CompileUnboundScript(isolate, &job.source, job.options)
           .ToLocal(&script))
    return {};
  job.hints.Watch(script);
  if (cache.WantsCode())
    cache.Keep(ScriptCompiler::CreateCodeCache(script));
  return script;
}

MaybeLocal<v8::Script> CompileCached(v8::Isolate* isolate,
                                     CacheEntry* cache,
                                     Local<v8::String> text,
                                     const v8::ScriptOrigin& origin) {
  Compilation job(isolate, *cache, cache->Share(text), origin);
  Local<v8::Script> script;
  if (!CheckForNativesSyntax(isolate, text, origin) ||
      !ScriptCompiler::Compile(isolate->GetCurrentContext(), &job.source,
                               job.options)
           .ToLocal(&script))
    return {};
  job.hints.Watch(script);
  if (cache->WantsCode())
    cache->Keep(ScriptCompiler::CreateCodeCache(script->GetUnboundScript()));
  return script;
}

// Cached code keeps the offsets that it was compiled with.
gt_source* InternUnlessOffset(v8::Isolate* isolate,
                              Local<v8::String> text,
                              Local<v8::String> name,
                              SourceKind kind,
                              Offsets offsets) {
  return offsets.line || offsets.column ? nullptr
                                        : Intern(isolate, text, name, kind);
}

// V8 tells why a script does not parse only by its message.
bool IsForModuleSyntax(v8::Isolate* isolate, const v8::TryCatch& caught) {
  if (!caught.HasCaught() || caught.HasTerminated() ||
      caught.Message().IsEmpty())
    return false;
  v8::String::Utf8Value message(isolate, caught.Message()->Get());
  for (const char* sign : {"Cannot use import statement outside a module",
                           "Unexpected token 'export'",
                           "Cannot use 'import.meta' outside a module"}) {
    if (*message && strstr(*message, sign))
      return true;
  }
  return false;
}

}  // namespace

Offsets ReadOffsets(const Arguments& args, int first) {
  auto read = [&](int i) {
    return args[i]->IsInt32() ? args[i].As<v8::Int32>()->Value() : 0;
  };
  return {read(first), read(first + 1)};
}

void RethrowWithLocation(v8::Isolate* isolate, v8::TryCatch* caught) {
  if (!caught->HasCaught())
    return;
  if (!caught->HasTerminated() && caught->Exception()->IsNativeError() &&
      !caught->Message().IsEmpty()) {
    Local<v8::Object> error = caught->Exception().As<v8::Object>();
    Local<v8::Message> message = caught->Message();
    v8::TryCatch ignored(isolate);
    AddLocation(isolate, error, message);
  }
  caught->ReThrow();
}

MaybeLocal<v8::Function> CompileRuntimeFile(v8::Isolate* isolate,
                                            const char* name) {
  gt_source* file = gt_sources_named(name);
  if (!file)
    return {};
  gt_engine* engine = EngineOf(isolate);
  Local<v8::UnboundScript> script;
  auto known = engine->runtime_files.find(file);
  if (known != engine->runtime_files.end())
    script = known->second.Get(isolate);
  else if (!CompileUnbound(isolate, file, name).ToLocal(&script))
    return {};
  else if (engine->shared)
    engine->runtime_files[file].Reset(isolate, script);
  Local<Value> function;
  if (!script->BindToCurrentContext()
           ->Run(isolate->GetCurrentContext())
           .ToLocal(&function) ||
      !function->IsFunction())
    return {};
  return function.As<v8::Function>();
}

MaybeLocal<v8::Script> CompileScript(v8::Isolate* isolate,
                                     Local<v8::String> text,
                                     Local<v8::String> filename,
                                     Offsets offsets) {
  CacheEntry cache(isolate, InternUnlessOffset(isolate, text, filename,
                                               SourceKind::kScript, offsets));
  v8::TryCatch caught(isolate);
  MaybeLocal<v8::Script> script = CompileCached(
      isolate, &cache, text,
      compat::Origin(isolate, filename, false, offsets.line, offsets.column));
  RethrowWithLocation(isolate, &caught);
  return script;
}

MaybeLocal<v8::Script> CompileCommonJs(v8::Isolate* isolate,
                                       Local<v8::String> text,
                                       Local<v8::String> url,
                                       bool may_be_module,
                                       Offsets offsets) {
  CacheEntry cache(isolate, InternUnlessOffset(isolate, text, url,
                                               SourceKind::kCommonJs, offsets));
  gt_source* source = cache.source();
  if (may_be_module && source && source->has_module_syntax)
    return {};
  v8::TryCatch caught(isolate);
  MaybeLocal<v8::Script> script = CompileCached(
      isolate, &cache, text,
      compat::Origin(isolate, url, false, offsets.line - 1, offsets.column));
  if (!may_be_module || !IsForModuleSyntax(isolate, caught))
    RethrowWithLocation(isolate, &caught);
  else if (source)
    source->has_module_syntax = true;
  return script;
}

MaybeLocal<v8::Module> CompileModule(v8::Isolate* isolate,
                                     Local<v8::String> text,
                                     Local<v8::String> url,
                                     Offsets offsets) {
  CacheEntry cache(isolate, InternUnlessOffset(isolate, text, url,
                                               SourceKind::kModule, offsets));
  Compilation job(
      isolate, cache, cache.Share(text),
      compat::Origin(isolate, url, true, offsets.line, offsets.column));
  v8::TryCatch caught(isolate);
  Local<v8::Module> module;
  if (!CheckForNativesSyntax(isolate, text,
                             compat::Origin(isolate, url, true)) ||
      !ScriptCompiler::CompileModule(isolate, &job.source, job.options)
           .ToLocal(&module)) {
    RethrowWithLocation(isolate, &caught);
    return {};
  }
  job.hints.Watch(module);
  if (cache.WantsCode())
    cache.Keep(
        ScriptCompiler::CreateCodeCache(module->GetUnboundModuleScript()));
  return module;
}

}  // namespace gt
