// ArrayBuffer memory: counted as it is allocated, and counted against whoever
// holds it after a transfer.
#ifndef GT_ENGINE_BUFFERS_H_
#define GT_ENGINE_BUFFERS_H_

#include "engine/values.h"

namespace gt {

// V8 frees into it from any thread, and it may outlive its isolate.
class Allocator final : public v8::ArrayBuffer::Allocator {
 public:
  explicit Allocator(gt_memory* memory) : memory_(gt_memory_retain(memory)) {}
  ~Allocator() override { gt_memory_release(memory_); }

  void* Allocate(size_t size) override;
  void* AllocateUninitialized(size_t size) override;
  void Free(void* data, size_t size) override;

  // After a refusal V8 collects, reports that the heap is at its limit, and
  // tries one last time. That report is false, and this says so once.
  bool ExplainsHeapLimit();

 private:
  void* Charged(size_t size, bool zeroed);

  gt_memory* memory_;
  size_t heap_at_refusal_ = 0;
  enum { kGranting, kRefused, kLastTry } state_ = kGranting;
};

struct BufferOrigin;

// A buffer on its way out. `memory` is NULL for a host.
class OutgoingBuffer {
 public:
  // False if memory ran out.
  bool Attach(gt_frame* frame,
              Local<v8::ArrayBuffer> buffer,
              gt_memory* memory);
  // Once the frame has been sent.
  void Detach(Local<v8::ArrayBuffer> buffer);

 private:
  std::shared_ptr<BufferOrigin> origin_;
};

// Throws a RangeError if the guest has no room.
MaybeLocal<v8::ArrayBuffer> ReceiveBuffer(v8::Isolate* isolate,
                                          gt_resource* resource,
                                          gt_memory* memory);

// Makes any C++ value a resource.
template <typename T>
struct Boxed {
  gt_resource resource;
  T value;

  static gt_resource* New(gt_resource_type type, T value) {
    auto* box = new (std::nothrow) Boxed{{}, std::move(value)};
    if (!box)
      return nullptr;
    gt_resource_init(&box->resource, type, [](gt_resource* resource) {
      delete reinterpret_cast<Boxed*>(resource);
    });
    return &box->resource;
  }

  static T& Of(gt_resource* resource) {
    return reinterpret_cast<Boxed*>(resource)->value;
  }

  static bool Attach(gt_frame* frame, gt_resource_type type, T value) {
    gt_resource* resource = New(type, std::move(value));
    if (resource && gt_frame_attach(frame, resource, 0))
      return true;
    gt_resource_release(resource);
    return false;
  }
};

}  // namespace gt

#endif  // GT_ENGINE_BUFFERS_H_
