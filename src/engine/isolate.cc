#include "engine/isolate.h"

#include <cstdio>
#include <cstring>
#include <mutex>
#include <string_view>
#include <utility>

#include "engine/compile.h"
#include "engine/context.h"
#include "engine/modules.h"
#include "engine/saving.h"
#include "engine/snapshot.h"
#include "engine/uncaught.h"

namespace gt {
namespace {

node::MultiIsolatePlatform* platform;
gt_resource* host_image;   // Never freed.
uintptr_t harmless_fatal;  // The function's address, or 0.

class JobPoster final : public compat::TaskRunner {
 public:
  // V8's background threads may keep this after the isolate has gone.
  explicit JobPoster(gt_isolate* isolate)
      : isolate_(isolate ? gt_isolate_retain(isolate) : nullptr) {}
  ~JobPoster() override {
    if (isolate_)
      gt_isolate_release(isolate_);
  }

  void Post(Task task, double seconds) override {
    if (!isolate_)
      return;
    auto* job = new (std::nothrow) gt_engine_job{std::move(task)};
    if (job && !gt_job_post(isolate_, job, MillisecondsToTime(seconds * 1000)))
      delete job;
  }

 private:
  gt_isolate* isolate_;
};

size_t OnNearHeapLimit(void* data, size_t limit, size_t) {
  auto* engine = static_cast<gt_engine*>(data);
  if (engine->allocator->ExplainsHeapLimit())
    return limit;
  // A flag of the host's had set a lower limit. V8 rounds one to whole pages.
  size_t planned = std::exchange(engine->planned_heap_limit, 0);
  if (limit + GT_MB <= planned)
    return planned;
  // The profilers put a little on the heap, which is not the guest's doing.
  const gt_runner* runner = gt_runner_current();
  if (runner && runner->task.isolate && runner->task.is_in_quiet_probe)
    return limit + 8 * GT_MB;
  if (engine->core)
    gt_isolate_stop_guests(engine->core, GT_STOP_OUT_OF_MEMORY);
  return gt_memory_unwind_limit(limit, &engine->unwind_grants);
}

void OnOutOfMemory(const char* location, const v8::OOMDetails&) {
  gt_abandon_this_thread(GT_STOP_OUT_OF_MEMORY);
  (void)fprintf(stderr, "green-threads: V8 ran out of memory in %s\n",
                location);
}

bool SpeaksOfMemory(std::string_view text) {
  return text.find("invalid size") != std::string_view::npos ||
         text.find("out of memory") != std::string_view::npos;
}

void AbandonIfOutOfMemory(const char* message) {
  if (SpeaksOfMemory(message))
    gt_abandon_this_thread(GT_STOP_OUT_OF_MEMORY);
}

// If this returns, V8 reports the error and aborts as it would have.
void OnFatalError(const char*, int, const char* message) {
  gt_faults_report(GT_FAULT_FATAL_ERROR, message);
}

void OnCollecting(v8::Isolate* isolate,
                  v8::GCType type,
                  v8::GCCallbackFlags,
                  void* data) {
  // A collection takes locks and threads that all of V8's isolates share.
  gt_os_hold_off_throttle(true);
  if (type & (v8::kGCTypeIncrementalMarking | v8::kGCTypeMarkSweepCompact))
    static_cast<gt_engine*>(data)->marking_lock.Prepare(isolate);
}

void OnCollected(v8::Isolate*,
                 v8::GCType type,
                 v8::GCCallbackFlags,
                 void* data) {
  auto* engine = static_cast<gt_engine*>(data);
  gt_engine_measure(engine, false);
  // No collection may start here, so the verdict waits for an interrupt.
  if (type == v8::kGCTypeMarkSweepCompact && gt_memory_exceeded(engine->memory))
    gt_engine_interrupt(engine);
  gt_os_hold_off_throttle(false);
}

void NoteBackgroundWork(gt_engine* engine) {
  if (!engine->core)
    return;
  // Asking takes a process-wide lock, and matters only to a call that waits.
  gt_guest* guest = engine->running ? engine->running->guest : nullptr;
  engine->core->expects_job =
      (engine->shared || (guest && guest->own.invocations.open_count)) &&
      engine->isolate->HasPendingBackgroundTasks();
}

v8::ResourceConstraints Constraints(const gt_isolate_config& config) {
  gt_memory_limits limits = config.limits;
  // The smallest young generation gives an image the smallest caches.
  if (config.is_for_saving)
    limits.young_generation = 1;
  v8::ResourceConstraints constraints;
  constraints.ConfigureDefaults(gt_total_memory_of_machine(), 0);
  gt_memory_limits plan = gt_memory_heap_plan(
      limits, constraints.max_old_generation_size_in_bytes());
  constraints.set_max_old_generation_size_in_bytes(plan.old_generation);
  if (plan.young_generation)
    constraints.set_max_young_generation_size_in_bytes(plan.young_generation);
  return constraints;
}

}  // namespace

bool InitializeEngine(v8::Isolate* host) {
  static std::once_flag once;
  std::call_once(once, [host] {
    node::MultiIsolatePlatform* found = node::GetMultiIsolatePlatform(
        node::GetCurrentEnvironment(host->GetCurrentContext()));
    v8::Isolate::CreateParams params;
    if (!found || !FindHostSnapshot(found, &params))
      return;
    host_image = ImageBox::New(
        GT_RESOURCE_IMAGE,
        NewHostImage(params.snapshot_blob, params.external_references));
    if (!host_image)
      return;
    gt_faults_listen(GT_FAULT_FATAL_ERROR, AbandonIfOutOfMemory);
    compat::SetFatalErrorHandler(OnFatalError);
    (void)gt_os_find_symbol(compat::kHarmlessFatalSymbol, &harmless_fatal);
    platform = found;
  });
  return platform != nullptr;
}

}  // namespace gt

using namespace gt;  // NOLINT(google-build-using-namespace)

gt_engine* gt_engine_new(gt_isolate* core,
                         const gt_isolate_config* config,
                         gt_memory* memory) {
  auto* engine = new (std::nothrow) gt_engine;
  if (!engine)
    return nullptr;
  engine->core = core;
  engine->memory = memory;
  engine->shared = config->shared;
  engine->is_inspected = config->is_inspected;
  engine->allocator = std::make_shared<Allocator>(memory);
  engine->runner = std::make_shared<JobPoster>(core);
  engine->image = ImageBox::Of(config->image ? config->image : host_image);
  if (config->is_for_saving)
    engine->draft = engine->image->NewDraft();

  v8::Isolate::CreateParams params;
  params.snapshot_blob = engine->image->snapshot;
  params.external_references = engine->draft ? engine->draft->references.data()
                                             : engine->image->references.data();
  params.array_buffer_allocator_shared = engine->allocator;
  params.constraints = Constraints(*config);
  params.allow_atomics_wait = false;
  params.oom_error_callback = OnOutOfMemory;

  v8::Isolate* isolate = engine->isolate = compat::AllocateIsolate(
      config->group ? &Boxed<compat::IsolateGroup>::Of(config->group)
                    : nullptr);
  platform->RegisterIsolate(isolate, engine);
  if (engine->draft) {
    engine->creator = compat::NewSnapshotCreator(isolate, params);
    // The creator leaves these two parameters out.
    isolate->SetAllowAtomicsWait(params.allow_atomics_wait);
    isolate->SetOOMErrorHandler(params.oom_error_callback);
    isolate->Exit();
  } else {
    v8::Isolate::Initialize(isolate, params);
  }

  v8::Locker locker(isolate);
  v8::Isolate::Scope scope(isolate);
  isolate->SetData(0, engine);
  isolate->SetMicrotasksPolicy(v8::MicrotasksPolicy::kExplicit);
  // Flags such as --max-old-space-size override the constraints. Removing a
  // callback is V8's one way to lower a limit, and the callback can raise it.
  engine->planned_heap_limit =
      params.constraints.max_old_generation_size_in_bytes();
  isolate->AddNearHeapLimitCallback(OnNearHeapLimit, engine);
  isolate->RemoveNearHeapLimitCallback(OnNearHeapLimit,
                                       engine->planned_heap_limit);
  isolate->AddNearHeapLimitCallback(OnNearHeapLimit, engine);
  // With no limit too, so that what an abandoned isolate leaks is known.
  isolate->AddGCEpilogueCallback(OnCollected, engine);
  isolate->AddGCPrologueCallback(OnCollecting, engine);
  ListenForErrors(isolate);
  ListenForImports(isolate);
  if (engine->draft && core)
    WatchForUnsavableCode(isolate);
  return engine;
}

size_t gt_engine_most_isolates(void) {
  return compat::kMostIsolates;
}

void gt_engine_free(gt_engine* engine) {
  engine->runtime_files.clear();
  engine->off_heap.Clear();
  if (engine->creator) {
    v8::Locker locker(engine->isolate);
    engine->isolate->Enter();  // For the creator to leave.
    engine->creator.reset();
  }
  compat::DisposeIsolate(platform, engine->isolate);
  delete engine;
}

void gt_engine_enter(gt_engine* engine, void (*body)(void*), void* argument) {
  Locked locked(engine->isolate);
  // With one handle kept, the tasks of a turn share a block of them.
  v8::HandleScope handles(engine->isolate);
  v8::Integer::New(engine->isolate, 0);
  body(argument);
  NoteBackgroundWork(engine);
}

void gt_engine_set_idle(gt_engine* engine, bool is_idle) {
  engine->isolate->SetIdle(is_idle);
  if (is_idle)
    NoteBackgroundWork(engine);
}

void gt_engine_resume(gt_engine* engine) {
  engine->isolate->CancelTerminateExecution();
}

void gt_engine_forget_time_zone(gt_engine* engine) {
  v8::HandleScope scope(engine->isolate);
  engine->isolate->DateTimeConfigurationChangeNotification(
      v8::Isolate::TimeZoneDetection::kSkip);
}

void gt_engine_measure(gt_engine* engine, bool collect) {
  if (collect)
    engine->isolate->LowMemoryNotification();
  v8::HeapStatistics heap;
  engine->isolate->GetHeapStatistics(&heap);
  engine->memory->growable = engine->off_heap.GrowableBytes(engine->isolate);
  engine->memory->committed = heap.total_physical_size();
  gt_memory_report(engine->memory, heap.used_heap_size(),
                   heap.external_memory());
}

bool gt_engine_is_in_runtime(gt_engine* engine) {
  constexpr int kLongestName = 256;
  v8::Isolate* isolate = engine->isolate;
  v8::HandleScope scope(isolate);
  Local<v8::StackTrace> stack = v8::StackTrace::CurrentStackTrace(isolate, 1);
  if (!stack->GetFrameCount())
    return true;
  Local<v8::String> name = stack->GetFrame(isolate, 0)->GetScriptName();
  if (name.IsEmpty() || name->Length() > kLongestName)
    return false;
  v8::String::Utf8Value file(isolate, name);
  return *file && strstr(*file, kRuntimePrefix) == *file;
}

void gt_engine_where(gt_engine* engine, char* text, size_t capacity) {
  constexpr int kFrames = 12;
  constexpr int kLongestName = 512;
  v8::Isolate* isolate = engine->isolate;
  v8::HandleScope scope(isolate);
  Local<v8::StackTrace> stack =
      v8::StackTrace::CurrentStackTrace(isolate, kFrames);
  auto short_enough = [isolate](Local<v8::String> name) {
    return name.IsEmpty() || !name->Length() || name->Length() > kLongestName
               ? Name(isolate, "<anonymous>")
               : name;
  };
  size_t size = 0;
  text[0] = '\0';
  for (int i = 0; i < stack->GetFrameCount(); i++) {
    Local<v8::StackFrame> frame = stack->GetFrame(isolate, i);
    v8::String::Utf8Value function(isolate,
                                   short_enough(frame->GetFunctionName()));
    v8::String::Utf8Value file(isolate, short_enough(frame->GetScriptName()));
    if (!*function || !*file)
      continue;
    int added =
        snprintf(text + size, capacity - size, "\n    at %s (%s:%d:%d)",
                 *function, *file, frame->GetLineNumber(), frame->GetColumn());
    if (added < 0 || static_cast<size_t>(added) >= capacity - size)
      break;
    size += added;
  }
  text[size] = '\0';
}

void gt_engine_interrupt(gt_engine* engine) {
  engine->isolate->RequestInterrupt(
      [](v8::Isolate*, void*) { gt_task_interrupted(); }, nullptr);
}

void gt_engine_terminate(gt_engine* engine) {
  engine->isolate->TerminateExecution();
}

// V8 leaves the text of a fatal error on the stack, for crash reporters. Where
// it does not, a return address shows which function it gave up in.
bool gt_engine_trap_is_for_memory(gt_bytes stack) {
  constexpr uintptr_t kFunctionSize = 512;
  for (size_t at = 0; harmless_fatal && at + sizeof(uintptr_t) <= stack.size;
       at += sizeof(uintptr_t)) {
    uintptr_t word;
    memcpy(&word, stack.bytes + at, sizeof word);
    if (word - harmless_fatal < kFunctionSize)
      return true;
  }
  return SpeaksOfMemory(
      {reinterpret_cast<const char*>(stack.bytes), stack.size});
}

void gt_engine_job_free(gt_engine_job* job) {
  delete job;
}
