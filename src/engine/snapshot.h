// All the isolates of a process must start from one snapshot, and Node has no
// API that says which it uses.
#ifndef GT_ENGINE_SNAPSHOT_H_
#define GT_ENGINE_SNAPSHOT_H_

#include "engine/compat.h"

namespace gt {

// Says that Node was built or started without its own snapshot, and so uses
// V8's. That is all there is to go on where Node cannot be asked.
void AssumeNoHostSnapshot();

// Fills in the snapshot and its external references, by having Node make an
// isolate. False if there is no telling which it is.
bool FindHostSnapshot(node::MultiIsolatePlatform* platform,
                      v8::Isolate::CreateParams* params);

}  // namespace gt

#endif  // GT_ENGINE_SNAPSHOT_H_
