// The functions that lib/guest/ calls, as lib/guest/native.d.ts declares them.
// Guest code cannot reach them, but they trust their arguments no more for it.
#ifndef GT_ENGINE_NATIVES_H_
#define GT_ENGINE_NATIVES_H_

#include "engine/values.h"

namespace gt {

bool AddCoreNatives(v8::Isolate* isolate, Local<v8::Object> native);

}  // namespace gt

#endif  // GT_ENGINE_NATIVES_H_
