// Carries what the engine knows of a context into an image, or out of one. Each
// holder of such state lists its fields once, in a Transfer() that serves both
// ways. Handles go in V8's array of data for the context; numbers, and the
// handles' places in that array, go in the image.
#ifndef GT_ENGINE_SAVED_STATE_H_
#define GT_ENGINE_SAVED_STATE_H_

#include "engine/values.h"

namespace gt {

class SavedState {
 public:
  // To save.
  SavedState(v8::SnapshotCreator* creator,
             Local<v8::Context> context,
             std::vector<uint64_t>* numbers)
      : creator_(creator), context_(context), out_(numbers) {}
  // To restore.
  SavedState(Local<v8::Context> context, const std::vector<uint64_t>& numbers)
      : context_(context), in_(numbers.data()) {}

  bool is_restoring() const { return !creator_; }

  template <typename T>
  void Number(T* number) {
    if (is_restoring())
      *number = static_cast<T>(*in_++);
    else
      out_->push_back(*number);
  }

  template <typename T>
  void Handle(v8::Global<T>* handle) {
    v8::Isolate* isolate = v8::Isolate::GetCurrent();
    size_t place = 0;  // From 1.
    if (!is_restoring() && !handle->IsEmpty())
      place = creator_->AddData(context_, handle->Get(isolate)) + 1;
    Number(&place);
    if (is_restoring() && place)
      handle->Reset(
          isolate,
          context_->GetDataFromSnapshotOnce<T>(place - 1).ToLocalChecked());
  }

 private:
  v8::SnapshotCreator* creator_ = nullptr;
  Local<v8::Context> context_;
  std::vector<uint64_t>* out_ = nullptr;
  const uint64_t* in_ = nullptr;
};

}  // namespace gt

#endif  // GT_ENGINE_SAVED_STATE_H_
