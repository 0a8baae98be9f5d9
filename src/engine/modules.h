// V8's side of ES modules. lib/guest/modules/ fetches and orders them,
// and knows each by its index.
#ifndef GT_ENGINE_MODULES_H_
#define GT_ENGINE_MODULES_H_

#include "engine/context.h"

namespace gt {

// Clears the guest's `starts_async_modules` if none is left to start.
void NoteStartedModules(gt_engine_context* context);
void TransferModules(gt_engine_context* context, SavedState* state);
void ListenForImports(v8::Isolate* isolate);
NativeList ModuleNatives();

}  // namespace gt

#endif  // GT_ENGINE_MODULES_H_
