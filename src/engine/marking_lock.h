// Keeps a guest's collection from holding up every other isolate's.
//
// From Node 24 on, V8 takes one lock for the whole process before the last part
// of marking, which a guest can stretch to many seconds with a chain of WeakMap
// entries. The host's own collections wait for it. That lock guards only
// cppgc's cross-thread handles, and a guest's heap has none, so it is let go
// for that part.
#ifndef GT_ENGINE_MARKING_LOCK_H_
#define GT_ENGINE_MARKING_LOCK_H_

#include <v8.h>

#include <memory>

namespace gt {

// Each isolate has one, which must outlive it.
class MarkingLock {
 public:
  MarkingLock();
  ~MarkingLock();

  // As each major collection begins, and again before its last part.
  void Prepare(v8::Isolate* isolate);

 private:
  class Roots;
  std::unique_ptr<Roots> roots_;
};

}  // namespace gt

#endif  // GT_ENGINE_MARKING_LOCK_H_
