// The functions that lib/guest/ calls, as lib/guest/base/native.d.ts declares
// them. Guest code cannot reach them, but they trust their arguments no more
// for it.
#ifndef GT_ENGINE_NATIVES_H_
#define GT_ENGINE_NATIVES_H_

#include "engine/values.h"

namespace gt {

// (name): the native of that name, or undefined.
void MakeNative(const Arguments& args);

// Appends every callback that a guest's heap can point to. V8 aborts if it
// saves a context that holds any other.
void ListNativeAddresses(std::vector<intptr_t>* addresses);

}  // namespace gt

#endif  // GT_ENGINE_NATIVES_H_
