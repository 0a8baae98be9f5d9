// The functions that lib/guest/ calls, as lib/guest/base/native.d.ts declares
// them. Guest code cannot reach them, but they trust their arguments no more
// for it.
#ifndef GT_ENGINE_NATIVES_H_
#define GT_ENGINE_NATIVES_H_

#include "engine/values.h"

namespace gt {

// (name): the native of that name, or undefined.
void MakeNative(const Arguments& args);

}  // namespace gt

#endif  // GT_ENGINE_NATIVES_H_
