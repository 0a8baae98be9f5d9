#include "engine/snapshot.h"

#include <uv.h>

#include "engine/core.h"

namespace gt {
namespace {

// An exported overload of node::NewIsolate() that is in no header.
using NewIsolate = v8::Isolate* (*)(v8::Isolate::CreateParams*,
                                    uv_loop_t*,
                                    node::MultiIsolatePlatform*,
                                    const void* snapshot_data,
                                    const node::IsolateSettings&);

// Node for Windows exports only what its headers declare.
constexpr char kNewIsolateSymbol[] =
    "_ZN4node10NewIsolateEPN2v87Isolate12CreateParamsEP9uv_loop_sPNS_"
    "20MultiIsolatePlatformEPKNS_12SnapshotDataERKNS_15IsolateSettingsE";

std::atomic<bool> host_has_no_snapshot;

}  // namespace

void AssumeNoHostSnapshot() {
  host_has_no_snapshot = true;
}

bool FindHostSnapshot(node::MultiIsolatePlatform* platform,
                      v8::Isolate::CreateParams* params) {
  NewIsolate new_isolate = nullptr;
  if (!gt_os_find_symbol(kNewIsolateSymbol, static_cast<void*>(&new_isolate)))
    return host_has_no_snapshot;
  // The host's loop, since a new one would need free descriptors.
  uv_loop_t* loop = node::GetCurrentEventLoop(v8::Isolate::GetCurrent());
  v8::Isolate::CreateParams probe_params;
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

}  // namespace gt
