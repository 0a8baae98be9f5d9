// Reads the arguments of the binding's functions, and wraps their results.
#ifndef GT_BINDING_ARGUMENTS_H_
#define GT_BINDING_ARGUMENTS_H_

#include "binding/environment.h"

namespace gt {

using Info = Napi::CallbackInfo;

inline double NumberAt(const Info& info, size_t index) {
  double number = 0;
  napi_get_value_double(info.Env(), info[index], &number);
  return number;
}

template <typename T>
T* Unwrap(napi_env env, napi_value value) {
  void* data = nullptr;
  napi_get_value_external(env, value, &data);
  return static_cast<T*>(data);
}

template <typename T, void (*release)(T*)>
Napi::Value Wrap(Napi::Env env, T* data) {
  return Napi::External<T>::New(env, data,
                                [](Napi::Env, T* held) { release(held); });
}

// Four arguments: three sizes and a group.
inline gt_isolate_config ConfigAt(const Info& info, size_t first, bool shared) {
  return {{ToId(NumberAt(info, first)), ToId(NumberAt(info, first + 1)),
           ToId(NumberAt(info, first + 2))},
          Unwrap<gt_resource>(info.Env(), info[first + 3]),
          shared};
}

}  // namespace gt

#endif  // GT_BINDING_ARGUMENTS_H_
