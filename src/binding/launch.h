// The binding's functions for the sources that the core keeps, and for the
// start of a helper process, on either side.
#ifndef GT_BINDING_LAUNCH_H_
#define GT_BINDING_LAUNCH_H_

#include <napi.h>

namespace gt {

void AddLaunchFunctions(Napi::Env env, Napi::Object exports);

}  // namespace gt

#endif  // GT_BINDING_LAUNCH_H_
