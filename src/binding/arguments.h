// Reads the arguments of the binding's functions, and wraps their results.
#ifndef GT_BINDING_ARGUMENTS_H_
#define GT_BINDING_ARGUMENTS_H_

#include "binding/environment.h"

namespace gt {

using Info = Napi::CallbackInfo;

inline double NumberOrZero(napi_env env, napi_value value) {
  double number = 0;
  napi_get_value_double(env, value, &number);
  return number;
}

inline double NumberAt(const Info& info, size_t index) {
  return NumberOrZero(info.Env(), info[index]);
}

// Not ToBoolean(). That fails in a Worker that is being terminated, and reading
// what it then gives aborts the process.
inline bool IsTrueAt(const Info& info, size_t index) {
  bool is_true = false;
  napi_get_value_bool(info.Env(), info[index], &is_true);
  return is_true;
}

// The hot paths spare themselves node-addon-api's copy of the arguments.
inline napi_value HotFunction(napi_env env,
                              napi_callback callback,
                              void* data = nullptr) {
  napi_value function = nullptr;
  napi_create_function(env, nullptr, 0, callback, data, &function);
  return function;
}

template <size_t kCount>
class HotArguments {
 public:
  HotArguments(napi_env env, napi_callback_info info) : env_(env) {
    size_t count = kCount;
    napi_get_cb_info(env, info, &count, values_, nullptr, &data_);
  }

  void* data() const { return data_; }
  napi_value operator[](size_t index) const { return values_[index]; }
  const napi_value* from(size_t index) const { return values_ + index; }
  double Number(size_t index) const {
    return NumberOrZero(env_, values_[index]);
  }

 private:
  napi_env env_;
  void* data_ = nullptr;
  napi_value values_[kCount];
};

template <typename T>
T* Unwrap(napi_env env, napi_value value) {
  void* data = nullptr;
  napi_get_value_external(env, value, &data);
  return static_cast<T*>(data);
}

// Takes the caller's reference. Gives an empty value in a Worker that is being
// terminated, whose JavaScript may yet run on for a while.
template <typename T, void (*release)(T*)>
Napi::Value Wrap(Napi::Env env, T* data) {
  Napi::Value wrapped = Napi::External<T>::New(
      env, data, [](Napi::Env, T* held) { release(held); });
  if (wrapped.IsEmpty())
    release(data);
  return wrapped;
}

// Three arguments: the total, and the old and young generations.
inline gt_memory_limits MemoryLimitsAt(const Info& info, size_t first) {
  return {ToId(NumberAt(info, first)), ToId(NumberAt(info, first + 1)),
          ToId(NumberAt(info, first + 2))};
}

// Four arguments: three sizes and a group.
inline gt_isolate_config ConfigAt(const Info& info, size_t first, bool shared) {
  return {MemoryLimitsAt(info, first),
          Unwrap<gt_resource>(info.Env(), info[first + 3]),
          shared,
          nullptr,
          false,
          false};
}

}  // namespace gt

#endif  // GT_BINDING_ARGUMENTS_H_
