#include "engine/snapshot.h"

#include <uv.h>

#include "engine/core.h"

namespace gt {
namespace {

using CreateParams = v8::Isolate::CreateParams;

std::atomic<bool> host_has_no_snapshot;

#if defined(_WIN32)

// Node for Windows exports only the NewIsolate() of its header, which keeps its
// CreateParams to itself. They are still on the stack just after it returns.
constexpr size_t kStackWords = 512;

// No call may come between Node's and the copying, as it would write there.
__declspec(noinline) v8::Isolate* NewIsolateAndCopyStack(
    node::ArrayBufferAllocator* allocator,
    uv_loop_t* loop,
    node::MultiIsolatePlatform* platform,
    uintptr_t* copy) {
  volatile uintptr_t top = 0;
  top = reinterpret_cast<uintptr_t>(&top);
  v8::Isolate* isolate = node::NewIsolate(allocator, loop, platform);
  auto* stack = reinterpret_cast<const volatile uintptr_t*>(top) - kStackWords;
  for (size_t i = 0; i < kStackWords; i++)
    copy[i] = stack[i];
  return isolate;
}

bool IsReadable(const void* address, size_t size) {
  char bytes[128];
  return ReadProcessMemory(GetCurrentProcess(), address, bytes,
                           gt_min(size, sizeof bytes), nullptr);
}

// IsValid() looks for V8's version in the first bytes, and gives up on fewer.
bool IsSnapshot(const v8::StartupData* blob) {
  return IsReadable(blob, sizeof *blob) && blob->raw_size > 1024 &&
         IsReadable(blob->data, blob->raw_size) && blob->IsValid();
}

bool AskNode(uv_loop_t* loop,
             node::MultiIsolatePlatform* platform,
             CreateParams* params) {
  if (host_has_no_snapshot)
    return true;
  node::ArrayBufferAllocator* allocator = node::CreateArrayBufferAllocator();
  uintptr_t stack[kStackWords];
  if (auto* probe = NewIsolateAndCopyStack(allocator, loop, platform, stack))
    compat::DisposeIsolate(platform, probe);
  bool is_found = false;
  for (size_t i = 0;
       !is_found && i < kStackWords - sizeof *params / sizeof *stack; i++) {
    const auto* left = reinterpret_cast<const CreateParams*>(&stack[i]);
    is_found = left->array_buffer_allocator == allocator &&
               IsSnapshot(left->snapshot_blob) &&
               IsReadable(left->external_references, sizeof(intptr_t));
    if (is_found) {
      params->snapshot_blob = left->snapshot_blob;
      params->external_references = left->external_references;
    }
  }
  node::FreeArrayBufferAllocator(allocator);
  return is_found;
}

#else

// An exported overload of node::NewIsolate() that is in no header.
using NewIsolate = v8::Isolate* (*)(CreateParams*,
                                    uv_loop_t*,
                                    node::MultiIsolatePlatform*,
                                    const void* snapshot_data,
                                    const node::IsolateSettings&);

constexpr char kNewIsolateSymbol[] =
    "_ZN4node10NewIsolateEPN2v87Isolate12CreateParamsEP9uv_loop_sPNS_"
    "20MultiIsolatePlatformEPKNS_12SnapshotDataERKNS_15IsolateSettingsE";

bool AskNode(uv_loop_t* loop,
             node::MultiIsolatePlatform* platform,
             CreateParams* params) {
  NewIsolate new_isolate = nullptr;
  if (!gt_os_find_symbol(kNewIsolateSymbol, static_cast<void*>(&new_isolate)))
    return host_has_no_snapshot;
  CreateParams probe_params;
  probe_params.array_buffer_allocator_shared.reset(
      v8::ArrayBuffer::Allocator::NewDefaultAllocator());
  v8::Isolate* probe = new_isolate(&probe_params, loop, platform, nullptr,
                                   node::IsolateSettings());
  if (probe)
    compat::DisposeIsolate(platform, probe);
  params->snapshot_blob = probe_params.snapshot_blob;
  params->external_references = probe_params.external_references;
  return probe != nullptr;
}

#endif

}  // namespace

void AssumeNoHostSnapshot() {
  host_has_no_snapshot = true;
}

bool FindHostSnapshot(node::MultiIsolatePlatform* platform,
                      CreateParams* params) {
  // The host's loop, since a new one would need free descriptors.
  return AskNode(node::GetCurrentEventLoop(v8::Isolate::GetCurrent()), platform,
                 params);
}

}  // namespace gt
