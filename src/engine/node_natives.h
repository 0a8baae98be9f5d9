// The natives behind Node's modules in a guest (lib/guest/node/). They hold no
// authority, and check every argument.
#ifndef GT_ENGINE_NODE_NATIVES_H_
#define GT_ENGINE_NODE_NATIVES_H_

#include "engine/values.h"

namespace gt {

NativeList NodeNatives();

}  // namespace gt

#endif  // GT_ENGINE_NODE_NATIVES_H_
