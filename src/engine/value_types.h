// Tells JavaScript what an object really is, whatever its prototype says, and
// without running a proxy's traps or any other code.
#ifndef GT_ENGINE_VALUE_TYPES_H_
#define GT_ENGINE_VALUE_TYPES_H_

#include "engine/values.h"

namespace gt {

// `typeOf` in lib/rpc/realm.js, which lists the answers.
void TypeOf(const Arguments& args);

}  // namespace gt

#endif  // GT_ENGINE_VALUE_TYPES_H_
