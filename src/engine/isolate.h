// One V8 isolate.
#ifndef GT_ENGINE_ISOLATE_H_
#define GT_ENGINE_ISOLATE_H_

#include <unordered_map>

#include "engine/image.h"
#include "engine/marking_lock.h"
#include "engine/off_heap.h"

namespace gt {
struct CpuProfiler;
}

struct gt_engine final : node::IsolatePlatformDelegate {
  std::shared_ptr<v8::TaskRunner> GetForegroundTaskRunner() override {
    return runner;
  }
  bool IdleTasksEnabled() override { return false; }

  gt_isolate* core = nullptr;  // NULL if it is for no guest.
  gt_memory* memory = nullptr;
  bool shared = false;
  bool is_inspected = false;
  unsigned unwind_grants = 0;
  size_t planned_heap_limit = 0;  // 0 once the heap has been at a limit.
  v8::Isolate* isolate = nullptr;
  std::shared_ptr<const gt::Image> image;  // What it started from.
  // Only if it is to be saved.
  std::shared_ptr<gt::Image> draft;
  std::unique_ptr<v8::SnapshotCreator> creator;
  bool is_testing_trap = false;  // saving.cc's.
  std::shared_ptr<gt::Allocator> allocator;
  gt::OffHeapCharges off_heap;
  gt::MarkingLock marking_lock;
  gt::CpuProfiler* cpu_profiler = nullptr;  // cpu_profiler.cc's.
  std::shared_ptr<v8::TaskRunner> runner;
  // For a shared isolate, so that its guests share the runtime's bytecode.
  std::unordered_map<const gt_source*, v8::Global<v8::UnboundScript>>
      runtime_files;
  gt_engine_context* running = nullptr;  // The last one that was entered.
};

struct gt_engine_job {
  std::unique_ptr<v8::Task> task;
};

namespace gt {

// Once, on a host's thread: learns which platform and snapshot Node uses.
bool InitializeEngine(v8::Isolate* host);

// Binds an isolate to this thread.
class Locked {
 public:
  explicit Locked(v8::Isolate* isolate) : locker_(isolate), scope_(isolate) {
    // The isolate may have last run on another thread's stack.
    isolate->SetStackLimit(reinterpret_cast<uintptr_t>(this) -
                           GT_GUEST_STACK_SIZE);
  }

 private:
  v8::Locker locker_;
  v8::Isolate::Scope scope_;
};

inline gt_engine* EngineOf(v8::Isolate* isolate) {
  return static_cast<gt_engine*>(isolate->GetData(0));
}

}  // namespace gt

#endif  // GT_ENGINE_ISOLATE_H_
