// Strings whose characters stay in a gt_source, for all isolates to share.
#ifndef GT_ENGINE_SHARED_TEXT_H_
#define GT_ENGINE_SHARED_TEXT_H_

#include "engine/values.h"

namespace gt {

// It keeps the source alive, and is still shared once it has been saved.
MaybeLocal<v8::String> TextOf(v8::Isolate* isolate, gt_source* source);

}  // namespace gt

#endif  // GT_ENGINE_SHARED_TEXT_H_
