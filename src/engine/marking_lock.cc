#include "engine/marking_lock.h"

#include "engine/compat.h"
#include "engine/core.h"

#if GT_KNOWS_ORDER_OF_ROOTS

#include <cppgc/allocation.h>
#include <cppgc/cross-thread-persistent.h>
#include <cppgc/garbage-collected.h>
#include <cppgc/heap-consistency.h>
#include <cppgc/persistent.h>
#include <v8-cppgc.h>

#include <new>
#include <utility>

namespace gt {

// Three roots that point at nothing, and tell where the marker is. In V8's
// src/heap/cppgc/marker.cc, each visit of the strong cross-thread roots that
// unlocks again comes straight after one of the local roots, as does a heap
// snapshot's. The one that comes by itself leaves the lock held, until the weak
// cross-thread roots have been visited.
class MarkingLock::Roots {
 public:
  // cppgc finds a heap's lists of roots only through one of its objects.
  struct Probe : cppgc::GarbageCollected<Probe> {
    void Trace(cppgc::Visitor*) const {}
  };

  explicit Roots(const Probe* probe) {
    namespace internal = cppgc::internal;
    local_.Join(internal::StrongPersistentPolicy::GetPersistentRegion(probe),
                this);
    Lock lock;
    strong_.Join(
        internal::StrongCrossThreadPersistentPolicy::GetPersistentRegion(probe),
        this);
    weak_.Join(
        internal::WeakCrossThreadPersistentPolicy::GetPersistentRegion(probe),
        this);
  }

  ~Roots() {}  // Leaves `hold_` alone.

 private:
  // It has no state: making one locks, and destroying any one unlocks.
  using Lock = cppgc::internal::PersistentRegionLock;

  // The heap clears the `Handle` of each of its roots as it is disposed of.
  template <typename Handle, void (Roots::*kOnVisit)()>
  class Root : Handle {
   public:
    template <typename Region>
    void Join(Region& region, Roots* roots) {
      roots_ = roots;
      region.AllocateNode(static_cast<Handle*>(this), Visit);
    }

   private:
    static void Visit(cppgc::internal::RootVisitor&, const void* handle) {
      auto* self = static_cast<const Root*>(static_cast<const Handle*>(handle));
      (self->roots_->*kOnVisit)();
    }

    Roots* roots_ = nullptr;
  };

  void OnLocal() { follows_local_ = true; }

  void OnStrong() {
    if (std::exchange(follows_local_, false))
      return;
    is_let_go_ = true;
    hold_.~Lock();
  }

  void OnWeak() {
    if (std::exchange(is_let_go_, false))
      new (&hold_) Lock;
  }

  Root<cppgc::internal::PersistentBase, &Roots::OnLocal> local_;
  Root<cppgc::internal::CrossThreadPersistentBase, &Roots::OnStrong> strong_;
  Root<cppgc::internal::CrossThreadPersistentBase, &Roots::OnWeak> weak_;
  bool follows_local_ = false;
  bool is_let_go_ = false;
  union {
    Lock hold_;  // Stands for the marker's.
  };
};

void MarkingLock::Prepare(v8::Isolate* isolate) {
  // The roots cost some pages, and a smaller heap is soon marked.
  constexpr size_t kSmallestHeap = 4 * GT_MB;
  v8::CppHeap* heap = isolate->GetCppHeap();
  // Disposal may finish a collection with no Locker, and cppgc checks which
  // thread adds a root.
  if (roots_ || !heap || !v8::Locker::IsLocked(isolate))
    return;
  v8::HeapStatistics statistics;
  isolate->GetHeapStatistics(&statistics);
  if (statistics.used_heap_size() < kSmallestHeap)
    return;
  cppgc::subtle::NoGarbageCollectionScope no_collection(heap->GetHeapHandle());
  auto* probe =
      cppgc::MakeGarbageCollected<Roots::Probe>(heap->GetAllocationHandle());
  roots_.reset(new (std::nothrow) Roots(probe));
}

}  // namespace gt

#else

namespace gt {

class MarkingLock::Roots {};

void MarkingLock::Prepare(v8::Isolate*) {}

}  // namespace gt

#endif

gt::MarkingLock::MarkingLock() = default;
gt::MarkingLock::~MarkingLock() = default;
