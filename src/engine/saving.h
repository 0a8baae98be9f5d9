// Finds what no image can hold, in a guest that is to be saved as a template's.
// V8 would abort on meeting it. lib/guest/saving.js does the rest.
#ifndef GT_ENGINE_SAVING_H_
#define GT_ENGINE_SAVING_H_

#include "engine/context.h"

namespace gt {

// For the isolate of such a guest.
void WatchForUnsavableCode(v8::Isolate* isolate);
// Has the template replay. Does nothing in any other guest.
void RefuseToSave(v8::Isolate* isolate, const char* reason);

// Keeps the list of built-ins of a context that is not to be saved, for the
// whole process. Inside that context.
void NoteFinishedBuiltIns(gt_engine_context* context);

NativeList SavingNatives();
intptr_t TrapAddress();

}  // namespace gt

#endif  // GT_ENGINE_SAVING_H_
