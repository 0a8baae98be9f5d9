// A guest's errors that nothing caught, and its unhandled rejections.
#ifndef GT_ENGINE_UNCAUGHT_H_
#define GT_ENGINE_UNCAUGHT_H_

#include "engine/context.h"

namespace gt {

void ListenForErrors(v8::Isolate* isolate);
// V8 keeps the listener on the heap, where a snapshot would take it along.
void StopListeningForErrors(v8::Isolate* isolate);

// `promise` is given for a rejection.
void ReportUncaught(gt_engine_context* self,
                    Local<Value> error,
                    Local<Value> promise = {});
// True if the guest's listeners may have run, and the task goes on.
bool ReportUnhandled(gt_engine_context* self);

}  // namespace gt

#endif  // GT_ENGINE_UNCAUGHT_H_
