#include "engine/buffers.h"

#include <cstdlib>
#include <mutex>

namespace gt {

void* Allocator::Charged(size_t size, bool zeroed) {
  void* data = nullptr;
  if (gt_memory_try_charge(memory_, size)) {
    data = zeroed ? calloc(size ? size : 1, 1) : malloc(size ? size : 1);
    if (!data)
      gt_memory_refund(memory_, size);
  }
  state_ = data || state_ == kLastTry ? kGranting : kRefused;
  if (!data)
    heap_at_refusal_ = memory_->heap;
  return data;
}

void* Allocator::Allocate(size_t size) {
  return Charged(size, true);
}

void* Allocator::AllocateUninitialized(size_t size) {
  return Charged(size, false);
}

void Allocator::Free(void* data, size_t size) {
  free(data);
  gt_memory_refund(memory_, size);
}

bool Allocator::ExplainsHeapLimit() {
  // Not every version of V8 makes that report. If the heap has grown since, the
  // guest has run on, and this one is true.
  bool explains =
      state_ == kRefused && memory_->heap <= heap_at_refusal_ + GT_MB;
  state_ = explains ? kLastTry : kGranting;
  return explains;
}

// The backing store that the memory was allocated for. It lives until the last
// holder lets go, and is then freed into its maker's allocator.
struct BufferOrigin {
  std::shared_ptr<v8::BackingStore> store;
  gt_memory* maker = nullptr;
  // Early, when the buffer left its maker. A sender detaches after it has sent,
  // so the receiver may be passing the buffer on at the same time.
  std::atomic<bool> refunded{false};

  ~BufferOrigin() {
    if (refunded)
      gt_memory_charge(maker, store->ByteLength());
    store.reset();
    gt_memory_release(maker);
  }
};

namespace {

constexpr char kNoRoom[] =
    "The ArrayBuffer is too large for this green thread "
    "(resourceLimits.maxMemoryMb)";

using OriginPtr = std::shared_ptr<BufferOrigin>;

// A receiver's backing store borrows the origin's memory, and is charged for it
// until it is freed or detached.
struct Loan {
  OriginPtr origin;
  gt_memory* holder;
};

// By address, so that passing a buffer on lends the origin, and not the loan.
gt_table loans;
std::mutex& LoansLock() {
  static auto* lock = new std::mutex;  // Buffers may be freed during exit.
  return *lock;
}

uint64_t KeyOf(const void* data) {
  return reinterpret_cast<uintptr_t>(data);
}

void EndLoan(void* data, size_t size, void* record) {
  auto* loan = static_cast<Loan*>(record);
  {
    std::lock_guard<std::mutex> guard(LoansLock());
    if (gt_table_get(&loans, KeyOf(data)) == loan)
      gt_table_take(&loans, KeyOf(data));
  }
  if (loan->holder)
    gt_memory_refund(loan->holder, size);
  gt_memory_release(loan->holder);
  delete loan;
}

OriginPtr OriginOf(gt_resource* resource) {
  if (resource->type == GT_RESOURCE_BUFFER)
    return Boxed<OriginPtr>::Of(resource);
  auto origin = std::make_shared<BufferOrigin>();
  origin->store = v8::ArrayBuffer::NewBackingStore(
      const_cast<uint8_t*>(resource->bytes.bytes), resource->bytes.size,
      [](void*, size_t, void* copy) {
        gt_resource_release(static_cast<gt_resource*>(copy));
      },
      gt_resource_retain(resource));
  return origin;
}

bool MakeRoom(v8::Isolate* isolate, gt_memory* memory, size_t size) {
  if (!memory || gt_memory_try_charge(memory, size))
    return true;
  isolate->LowMemoryNotification();
  return gt_memory_try_charge(memory, size);
}

}  // namespace

bool OutgoingBuffer::Attach(gt_frame* frame,
                            Local<v8::ArrayBuffer> buffer,
                            gt_memory* memory) {
  std::shared_ptr<v8::BackingStore> store = buffer->GetBackingStore();
  {
    std::lock_guard<std::mutex> guard(LoansLock());
    auto* loan = static_cast<Loan*>(gt_table_get(&loans, KeyOf(store->Data())));
    if (loan)
      origin_ = loan->origin;
  }
  if (!origin_) {
    origin_ = std::make_shared<BufferOrigin>();
    // Resizable buffers do not come from the allocator.
    if (memory && !store->IsResizableByUserJavaScript())
      origin_->maker = gt_memory_retain(memory);
    origin_->store = std::move(store);
  }
  frame->weight += buffer->ByteLength();
  if (!Boxed<OriginPtr>::Attach(frame, GT_RESOURCE_BUFFER, origin_))
    return false;
  frame->attachments[frame->attachment_count - 1].resource->bytes = {
      buffer->ByteLength(),
      static_cast<const uint8_t*>(origin_->store->Data())};
  return true;
}

void OutgoingBuffer::Detach(Local<v8::ArrayBuffer> buffer) {
  if (origin_->maker && !origin_->refunded.exchange(true))
    gt_memory_refund(origin_->maker, origin_->store->ByteLength());
  (void)buffer->Detach(Local<Value>()).IsJust();
}

MaybeLocal<v8::ArrayBuffer> ReceiveBuffer(v8::Isolate* isolate,
                                          gt_resource* resource,
                                          gt_memory* memory) {
  OriginPtr origin = OriginOf(resource);
  void* data = origin->store->Data();
  size_t size = origin->store->ByteLength();
  if (!MakeRoom(isolate, memory, size)) {
    ThrowRangeError(isolate, kNoRoom);
    return {};
  }
  // A loan would lose the right to resize.
  bool lends = size && !origin->store->IsResizableByUserJavaScript();
  Loan* loan = lends ? new (std::nothrow) Loan{origin, memory} : nullptr;
  if (!loan) {
    if (memory)
      gt_memory_refund(memory, size);
    if (lends) {
      ThrowRangeError(isolate, kNoRoom);
      return {};
    }
    if (size || origin->store->IsResizableByUserJavaScript())
      return v8::ArrayBuffer::New(isolate, origin->store);
    return v8::ArrayBuffer::New(isolate, 0);
  }
  if (memory)
    gt_memory_retain(memory);
  {
    std::lock_guard<std::mutex> guard(LoansLock());
    // Unlisted, it is merely counted twice if it is passed on.
    (void)gt_table_put(&loans, KeyOf(data), loan);
  }
  return v8::ArrayBuffer::New(
      isolate, v8::ArrayBuffer::NewBackingStore(data, size, EndLoan, loan));
}

}  // namespace gt
