// What V8 can tell of a guest's heap, as JSON.
#ifndef GT_ENGINE_HEAP_PROFILER_H_
#define GT_ENGINE_HEAP_PROFILER_H_

#include "engine/isolate.h"

namespace gt {

// Each answers on the stream `id`.
void SendHeapStatistics(gt_engine* engine, gt_guest* guest, uint64_t id);
// `options` are GT_SNAPSHOT_OPTIONS.
void SendHeapSnapshot(gt_engine* engine,
                      gt_guest* guest,
                      uint64_t id,
                      uint64_t options);

}  // namespace gt

#endif  // GT_ENGINE_HEAP_PROFILER_H_
