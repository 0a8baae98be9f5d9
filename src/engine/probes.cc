// Passes each probe (core/guest/probe.h) to the file that serves it.
#include "engine/context.h"
#include "engine/cpu_profiler.h"
#include "engine/heap_profiler.h"

void gt_engine_probe(gt_engine* engine,
                     gt_guest* guest,
                     const gt_frame* probe) {
  v8::HandleScope scope(engine->isolate);
  switch (probe->header.detail) {
    case GT_PROBE_INSPECT:
      if (guest->own.context->inspector)
        guest->own.context->inspector->Serve(probe);
      else
        gt_probe_fail(guest, probe->header.id, GT_BAD_FRAME);
      break;
    case GT_PROBE_HEAP_STATISTICS:
      gt::SendHeapStatistics(engine, guest, probe->header.id);
      break;
    case GT_PROBE_HEAP_SNAPSHOT:
      gt::SendHeapSnapshot(engine, guest, probe->header.id,
                           probe->header.target);
      break;
    case GT_PROBE_START_PROFILE:
      gt::StartCpuProfile(engine, guest, probe->header.id);
      break;
    case GT_PROBE_STOP_PROFILE:
      gt::StopCpuProfile(engine, guest, probe->header.id);
      break;
    default:
      gt_probe_fail(guest, probe->header.id, GT_BAD_FRAME);
  }
}

void gt_engine_tend(gt_engine* engine) {
  v8::HandleScope scope(engine->isolate);
  gt::TendCpuProfiles(engine);
}

void gt_engine_trace(gt_engine* engine) {
  v8::HandleScope scope(engine->isolate);
  gt::TraceStack(engine);
}
