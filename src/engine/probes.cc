// Passes each probe (core/guest/probe.h) to the file that serves it.
#include "engine/context.h"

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
    default:
      gt_probe_fail(guest, probe->header.id, GT_BAD_FRAME);
  }
}
