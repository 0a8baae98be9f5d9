// V8's flags hold for the whole process, and some of those that a host may set
// give code new powers. These keep them from guests.
#ifndef GT_ENGINE_HOST_FLAGS_H_
#define GT_ENGINE_HOST_FLAGS_H_

#include "engine/values.h"

namespace gt {

// For a new context: takes away what --expose-gc and its like have put there.
// False if that failed.
// The first `saved_count` enumerable globals came from an image, and stay.
bool HideExtensions(v8::Isolate* isolate,
                    Local<v8::Context> context,
                    uint32_t saved_count);

// For each source of a guest's. If only --allow-natives-syntax would let it
// compile, this throws a SyntaxError and returns false.
bool CheckForNativesSyntax(v8::Isolate* isolate,
                           Local<v8::String> source,
                           const v8::ScriptOrigin& origin);

}  // namespace gt

#endif  // GT_ENGINE_HOST_FLAGS_H_
