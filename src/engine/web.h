// Hands the services of src/web/ to a guest's runtime, with the conversions
// between strings and bytes that only V8 can do fast.
#ifndef GT_ENGINE_WEB_H_
#define GT_ENGINE_WEB_H_

#include <v8.h>

namespace gt {

// native.web(checkpoint): gives the object that lib/guest/web/services.js
// describes.
void NewWebNative(const v8::FunctionCallbackInfo<v8::Value>& info);

}  // namespace gt

#endif  // GT_ENGINE_WEB_H_
