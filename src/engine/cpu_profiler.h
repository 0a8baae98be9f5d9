// V8's CPU profiler, for the guests of one isolate. It pins the isolate to its
// carrier (core/guest/pin.h) while any of them has a profile.
#ifndef GT_ENGINE_CPU_PROFILER_H_
#define GT_ENGINE_CPU_PROFILER_H_

#include "engine/isolate.h"

namespace gt {

// Each answers on the stream `id`, which names the profile.
void StartCpuProfile(gt_engine* engine, gt_guest* guest, uint64_t id);
void StopCpuProfile(gt_engine* engine, gt_guest* guest, uint64_t id);
// For gt_engine_trace().
void TraceStack(gt_engine* engine);
// Collects what V8 has recorded, and drops the profiles of stopped guests.
void TendCpuProfiles(gt_engine* engine);
// Has a shared isolate's samples name the guest that runs. In a HandleScope.
void TagSamples(gt_engine* engine);

inline void SetRunning(gt_engine* engine, gt_engine_context* context) {
  bool is_change = engine->running != context;
  engine->running = context;
  if (engine->cpu_profiler && is_change)
    TagSamples(engine);
}

}  // namespace gt

#endif  // GT_ENGINE_CPU_PROFILER_H_
