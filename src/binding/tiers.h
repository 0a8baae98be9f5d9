// The functions that make guests, and the isolates and helpers that they share.
#ifndef GT_BINDING_TIERS_H_
#define GT_BINDING_TIERS_H_

#include <napi.h>

namespace gt {

void AddTierFunctions(Napi::Env env, Napi::Object exports);

}  // namespace gt

#endif  // GT_BINDING_TIERS_H_
