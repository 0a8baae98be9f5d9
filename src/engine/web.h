// Hands the services of src/web/ to a guest's runtime, with the conversions
// between strings and bytes that only V8 can do fast.
#ifndef GT_ENGINE_WEB_H_
#define GT_ENGINE_WEB_H_

#include "engine/values.h"

namespace gt {

NativeList WebNatives();

}  // namespace gt

#endif  // GT_ENGINE_WEB_H_
