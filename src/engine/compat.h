// Everything that differs between the versions of V8 in Node.js 20 to 26.
#ifndef GT_ENGINE_COMPAT_H_
#define GT_ENGINE_COMPAT_H_

#include <node.h>
#include <v8-profiler.h>
#include <v8.h>

#include <memory>
#include <string_view>
#include <vector>

#define GT_V8_AT_LEAST(major, minor) \
  (V8_MAJOR_VERSION * 100 + V8_MINOR_VERSION >= (major)*100 + (minor))
#define GT_V8_IS(major, minor) \
  (V8_MAJOR_VERSION == (major) && V8_MINOR_VERSION == (minor))

namespace gt::compat {

#if GT_V8_AT_LEAST(13, 6)

using IsolateGroup = v8::IsolateGroup;

inline bool CanCreateGroups() {
  return IsolateGroup::CanCreateNewGroups();
}

inline IsolateGroup CreateGroup() {
  return IsolateGroup::Create();
}

inline v8::Isolate* AllocateIsolate(const IsolateGroup* group) {
  return group ? v8::Isolate::Allocate(*group) : v8::Isolate::Allocate();
}

inline void DisposeIsolate(node::MultiIsolatePlatform* platform,
                           v8::Isolate* isolate) {
  isolate->Deinitialize();
  platform->UnregisterIsolate(isolate);
  v8::Isolate::Free(isolate);
}

#else

struct IsolateGroup {};

inline bool CanCreateGroups() {
  return false;
}

inline IsolateGroup CreateGroup() {
  return {};
}

inline v8::Isolate* AllocateIsolate(const IsolateGroup*) {
  return v8::Isolate::Allocate();
}

// The platform keys isolates by address, and Dispose() frees that address for
// any thread to reuse, a Worker's too. So it is unregistered first, as Node
// does with its own.
inline void DisposeIsolate(node::MultiIsolatePlatform* platform,
                           v8::Isolate* isolate) {
  platform->UnregisterIsolate(isolate);
  isolate->Dispose();
}

#endif

inline void SetFatalErrorHandler(void (*handler)(const char* file,
                                                 int line,
                                                 const char* message)) {
#if GT_V8_AT_LEAST(13, 6)
  v8::V8::SetFatalErrorHandler(handler);
#else
  (void)handler;
#endif
}

// V8 14 gives up over an invalid size in this function, past that handler.
constexpr char kHarmlessFatalSymbol[] =
    "_ZN2v84base21FatalNoSecurityImpactEPKcz";

// In Node 24 the isolates of a process share one table of functions' code, in
// 4,096 segments. Each isolate takes at least one, and whichever finds none,
// the host too, runs out of memory. A quarter stays free for those that grow.
constexpr size_t kMostIsolates =
    GT_V8_AT_LEAST(13, 0) && !GT_V8_AT_LEAST(14, 6) ? 3072 : SIZE_MAX;

// On Node 20, one that is made from another lacks the names of one character.
constexpr bool kCanDeriveSnapshots = GT_V8_AT_LEAST(12, 4);

// It initializes the isolate and enters it, but does not own it.
inline std::unique_ptr<v8::SnapshotCreator> NewSnapshotCreator(
    [[maybe_unused]] v8::Isolate* isolate,
    [[maybe_unused]] const v8::Isolate::CreateParams& params) {
#if GT_V8_AT_LEAST(12, 4)
  return std::make_unique<v8::SnapshotCreator>(isolate, params);
#else
  return nullptr;
#endif
}

// Collects, and then gives the objects that `filter` accepts. That must not
// allocate on the heap.
template <typename Test>
std::vector<v8::Global<v8::Object>> FindLiveObjects(
    [[maybe_unused]] v8::Isolate* isolate,
    [[maybe_unused]] Test filter) {
  std::vector<v8::Global<v8::Object>> found;
#if GT_V8_AT_LEAST(12, 4)
  struct Predicate final : v8::QueryObjectPredicate {
    explicit Predicate(Test* accepts) : accepts(accepts) {}
    bool Filter(v8::Local<v8::Object> object) override {
      return (*accepts)(object);
    }
    Test* accepts;
  } predicate(&filter);
  isolate->GetHeapProfiler()->QueryObjects(isolate->GetCurrentContext(),
                                           &predicate, &found);
#endif
  return found;
}

// See compile_hints.h. Before this version a module cannot take them.
#if GT_V8_AT_LEAST(13, 6)

constexpr bool kHasCompileHints = true;
constexpr auto kProduceCompileHints = v8::ScriptCompiler::kProduceCompileHints;
constexpr auto kConsumeCompileHints = v8::ScriptCompiler::kConsumeCompileHints;

inline v8::ScriptCompiler::Source SourceWithHints(
    v8::Local<v8::String> text,
    const v8::ScriptOrigin& origin,
    bool (*is_early)(int position, void* data),
    void* data) {
  return {text, origin, is_early, data};
}

inline v8::Local<v8::Data> CompileHintsCollectorOf(
    v8::Local<v8::Script> script) {
  return script->GetCompileHintsCollector();
}

inline v8::Local<v8::Data> CompileHintsCollectorOf(
    v8::Local<v8::UnboundScript> script) {
  return CompileHintsCollectorOf(script->BindToCurrentContext());
}

// Only a script has that method. Inside V8, an unbound script and an unbound
// module are the same kind of object, and the bound one is never run.
inline v8::Local<v8::Data> CompileHintsCollectorOf(
    v8::Local<v8::Module> module) {
  auto* script =
      reinterpret_cast<v8::UnboundScript*>(*module->GetUnboundModuleScript());
  return CompileHintsCollectorOf(script->BindToCurrentContext());
}

inline std::vector<int> LazilyCompiled(v8::Isolate* isolate,
                                       v8::Local<v8::Data> collector) {
  return static_cast<v8::CompileHintsCollector*>(*collector)
      ->GetCompileHints(isolate);
}

#else

constexpr bool kHasCompileHints = false;
constexpr auto kProduceCompileHints = v8::ScriptCompiler::kNoCompileOptions;
constexpr auto kConsumeCompileHints = v8::ScriptCompiler::kNoCompileOptions;

inline v8::ScriptCompiler::Source SourceWithHints(
    v8::Local<v8::String> text,
    const v8::ScriptOrigin& origin,
    bool (*)(int, void*),
    void*) {
  return {text, origin};
}

template <typename Compiled>
v8::Local<v8::Data> CompileHintsCollectorOf(v8::Local<Compiled>) {
  return {};
}

inline std::vector<int> LazilyCompiled(v8::Isolate*, v8::Local<v8::Data>) {
  return {};
}

#endif

// See records.h.
#if GT_V8_AT_LEAST(12, 4)

constexpr bool kHasDictionaryTemplates = true;
using DictionaryTemplate = v8::DictionaryTemplate;

inline v8::Local<DictionaryTemplate> NewDictionaryTemplate(
    v8::Isolate* isolate,
    const std::string_view* keys,
    size_t count) {
  return DictionaryTemplate::New(isolate, {keys, count});
}

inline v8::Local<v8::Value> NewDictionary(v8::Isolate* isolate,
                                          v8::Local<DictionaryTemplate> form,
                                          v8::MaybeLocal<v8::Value>* values,
                                          size_t count) {
  return form->NewInstance(isolate->GetCurrentContext(), {values, count});
}

#else

constexpr bool kHasDictionaryTemplates = false;
using DictionaryTemplate = v8::Data;

inline v8::Local<DictionaryTemplate>
NewDictionaryTemplate(v8::Isolate*, const std::string_view*, size_t) {
  return {};
}

inline v8::Local<v8::Value> NewDictionary(v8::Isolate*,
                                          v8::Local<DictionaryTemplate>,
                                          v8::MaybeLocal<v8::Value>*,
                                          size_t) {
  return {};
}

#endif

inline bool IsUsingDeclaration(
    [[maybe_unused]] v8::Isolate::UseCounterFeature feature) {
#if GT_V8_AT_LEAST(13, 6)
  return feature == v8::Isolate::kExplicitResourceManagement;
#else
  return false;
#endif
}

// Narrows V8's five ways to post a task down to one.
class TaskRunner : public v8::TaskRunner {
 public:
  using Task = std::unique_ptr<v8::Task>;
  virtual void Post(Task task, double seconds) = 0;

  bool IdleTasksEnabled() override { return false; }
  bool NonNestableTasksEnabled() const override { return true; }
  bool NonNestableDelayedTasksEnabled() const override { return true; }

#if GT_V8_AT_LEAST(12, 4)
  using Where = const v8::SourceLocation&;
  void PostTaskImpl(Task task, Where) override {
    Post(std::move(task), 0);
  }
  void PostNonNestableTaskImpl(Task task, Where) override {
    Post(std::move(task), 0);
  }
  void PostDelayedTaskImpl(Task task, double seconds, Where) override {
    Post(std::move(task), seconds);
  }
  void PostNonNestableDelayedTaskImpl(Task task, double s, Where) override {
    Post(std::move(task), s);
  }
#else
  void PostTask(Task task) override {
    Post(std::move(task), 0);
  }
  void PostNonNestableTask(Task task) override {
    Post(std::move(task), 0);
  }
  void PostDelayedTask(Task task, double seconds) override {
    Post(std::move(task), seconds);
  }
  void PostNonNestableDelayedTask(Task task, double seconds) override {
    Post(std::move(task), seconds);
  }
  void PostIdleTask(std::unique_ptr<v8::IdleTask>) override {}
#endif
};

inline v8::Local<v8::Value> GetContinuationData(
    [[maybe_unused]] v8::Isolate* isolate,
    [[maybe_unused]] v8::Local<v8::Context> context) {
#if GT_V8_AT_LEAST(14, 0)
  return isolate->GetContinuationPreservedEmbedderDataV2().As<v8::Value>();
#elif GT_V8_AT_LEAST(12, 0)
  return isolate->GetContinuationPreservedEmbedderData();
#else
  return context->GetContinuationPreservedEmbedderData();
#endif
}

inline void SetContinuationData([[maybe_unused]] v8::Isolate* isolate,
                                [[maybe_unused]] v8::Local<v8::Context> context,
                                v8::Local<v8::Value> data) {
#if GT_V8_AT_LEAST(14, 0)
  isolate->SetContinuationPreservedEmbedderDataV2(data);
#elif GT_V8_AT_LEAST(12, 0)
  isolate->SetContinuationPreservedEmbedderData(data);
#else
  context->SetContinuationPreservedEmbedderData(data);
#endif
}

// V8 14 makes a memory's buffer only on demand, and counts only buffers.
constexpr bool kCountsWasmMemories = !GT_V8_AT_LEAST(14, 0);

// Whether V8 fails a check if it starts an async module while being terminated.
constexpr bool kAsyncModulesAreFragile = !GT_V8_AT_LEAST(13, 6);

// See marking_lock.h. Another version's must be read before it is added here.
#define GT_KNOWS_ORDER_OF_ROOTS (GT_V8_IS(13, 6) || GT_V8_IS(14, 6))

// Whether the serializer can ask its delegate about every ordinary object.
#define GT_SERIALIZER_ASKS_ABOUT_OBJECTS GT_V8_AT_LEAST(12, 0)

inline v8::Local<v8::Value> PrototypeOf(v8::Local<v8::Object> object) {
#if GT_V8_AT_LEAST(13, 6)
  return object->GetPrototypeV2();
#else
  return object->GetPrototype();
#endif
}

constexpr int kEmbedderSlot = 1;

inline void SetEmbedderPointer(v8::Local<v8::Context> context, void* pointer) {
#if GT_V8_AT_LEAST(14, 4)
  context->SetAlignedPointerInEmbedderData(kEmbedderSlot, pointer,
                                           v8::kEmbedderDataTypeTagDefault);
#else
  context->SetAlignedPointerInEmbedderData(kEmbedderSlot, pointer);
#endif
}

inline void* GetEmbedderPointer(v8::Local<v8::Context> context) {
  if (context.IsEmpty() ||
      context->GetNumberOfEmbedderDataFields() <= kEmbedderSlot)
    return nullptr;
#if GT_V8_AT_LEAST(14, 4)
  return context->GetAlignedPointerFromEmbedderData(
      kEmbedderSlot, v8::kEmbedderDataTypeTagDefault);
#else
  return context->GetAlignedPointerFromEmbedderData(kEmbedderSlot);
#endif
}

inline v8::ScriptOrigin Origin([[maybe_unused]] v8::Isolate* isolate,
                               v8::Local<v8::Value> name,
                               bool is_module,
                               int first_line = 0,
                               int first_column = 0) {
#if GT_V8_AT_LEAST(12, 4)
  return {name, first_line, first_column, false,    -1,
          {},   false,      false,        is_module};
#else
  return {isolate, name, first_line, first_column, false,
          -1,      {},   false,      false,        is_module};
#endif
}

inline v8::Local<v8::Data> Element(
    [[maybe_unused]] v8::Local<v8::Context> context,
    v8::Local<v8::FixedArray> array,
    int index) {
#if GT_V8_AT_LEAST(14, 4)
  return array->Get(index);
#else
  return array->Get(context, index);
#endif
}

// False for `import source` and its like.
inline bool IsPlainImport(
    [[maybe_unused]] v8::Local<v8::ModuleRequest> request) {
#if GT_V8_AT_LEAST(13, 6)
  return request->GetPhase() == v8::ModuleImportPhase::kEvaluation;
#else
  return true;
#endif
}

// `refuse` answers import.source() and its like, for which V8 aborts if it has
// no callback.
template <v8::HostImportModuleDynamicallyCallback plain,
          v8::MaybeLocal<v8::Promise> (*refuse)()>
void SetImportCallbacks(v8::Isolate* isolate) {
  isolate->SetHostImportModuleDynamicallyCallback(plain);
#if GT_V8_AT_LEAST(13, 6)
  isolate->SetHostImportModuleWithPhaseDynamicallyCallback(
      [](v8::Local<v8::Context> context, v8::Local<v8::Data> options,
         v8::Local<v8::Value> referrer, v8::Local<v8::String> specifier,
         v8::ModuleImportPhase phase, v8::Local<v8::FixedArray> attributes) {
        return phase == v8::ModuleImportPhase::kEvaluation
                   ? plain(context, options, referrer, specifier, attributes)
                   : refuse();
      });
#endif
}

inline v8::Local<v8::FixedArray> Attributes(
    v8::Local<v8::ModuleRequest> request) {
#if GT_V8_AT_LEAST(12, 4)
  return request->GetImportAttributes();
#else
  return request->GetImportAssertions();
#endif
}

// Both write the whole string, with no terminator.
inline void Write(v8::Isolate* isolate,
                  v8::Local<v8::String> text,
                  uint8_t* to) {
#if GT_V8_AT_LEAST(13, 6)
  text->WriteOneByteV2(isolate, 0, text->Length(), to);
#else
  text->WriteOneByte(isolate, to, 0, -1, v8::String::NO_NULL_TERMINATION);
#endif
}

inline void Write(v8::Isolate* isolate,
                  v8::Local<v8::String> text,
                  uint16_t* to) {
#if GT_V8_AT_LEAST(13, 6)
  text->WriteV2(isolate, 0, text->Length(), to);
#else
  text->Write(isolate, to, 0, -1, v8::String::NO_NULL_TERMINATION);
#endif
}

inline size_t Utf8Length(v8::Isolate* isolate, v8::Local<v8::String> string) {
#if GT_V8_AT_LEAST(13, 6)
  return string->Utf8LengthV2(isolate);
#else
  return static_cast<size_t>(string->Utf8Length(isolate));
#endif
}

// Writes whole characters, U+FFFD for a lone surrogate, and no terminator.
inline size_t WriteUtf8(v8::Isolate* isolate,
                        v8::Local<v8::String> string,
                        char* out,
                        size_t capacity) {
#if GT_V8_AT_LEAST(13, 6)
  return string->WriteUtf8V2(isolate, out, capacity,
                             v8::String::WriteFlags::kReplaceInvalidUtf8);
#else
  return static_cast<size_t>(string->WriteUtf8(
      isolate, out, static_cast<int>(capacity), nullptr,
      v8::String::NO_NULL_TERMINATION | v8::String::REPLACE_INVALID_UTF8));
#endif
}

inline v8::MaybeLocal<v8::Context> CreationContext(
    [[maybe_unused]] v8::Isolate* isolate,
    v8::Local<v8::Object> object) {
#if V8_MAJOR_VERSION >= 13
  return object->GetCreationContext(isolate);
#else
  return object->GetCreationContext();
#endif
}

// Node's own conversion. The text must fit in a string.
inline v8::MaybeLocal<v8::Value> Encode(v8::Isolate* isolate,
                                        const char* bytes,
                                        size_t size,
                                        node::encoding encoding) {
#if NODE_MAJOR_VERSION >= 25
  return node::TryEncode(isolate, bytes, size, encoding);
#else
// The first releases of Node 24 lack what later ones prefer.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return node::Encode(isolate, bytes, size, encoding);
#pragma GCC diagnostic pop
#endif
}

}  // namespace gt::compat

#endif  // GT_ENGINE_COMPAT_H_
