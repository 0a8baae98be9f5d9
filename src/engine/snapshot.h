// All the isolates of a process must start from one snapshot, and Node has no
// API that says which it uses.
#ifndef GT_ENGINE_SNAPSHOT_H_
#define GT_ENGINE_SNAPSHOT_H_

#include "engine/compat.h"

namespace gt {

// Fills in the snapshot and its external references, by having Node make an
// isolate. False if this build of Node does not let it.
bool FindHostSnapshot(node::MultiIsolatePlatform* platform,
                      v8::Isolate::CreateParams* params);

}  // namespace gt

#endif  // GT_ENGINE_SNAPSHOT_H_
