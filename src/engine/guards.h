// The native half of lib/guest/guards/, and the guard on compiling strings.
#ifndef GT_ENGINE_GUARDS_H_
#define GT_ENGINE_GUARDS_H_

#include "engine/values.h"

namespace gt {

NativeList GuardNatives();
// Makes `eval` and `Function` ask before they compile.
void GuardCompilation(v8::Isolate* isolate, Local<v8::Context> context);

}  // namespace gt

#endif  // GT_ENGINE_GUARDS_H_
