// One loaded copy of the package as a host: its start, its deliveries and its
// end. A thread may have many, as under Jest, each with its own napi_env. A
// copy is held only while frames may come for it, and its host closes once it
// has been collected.
#ifndef GT_BINDING_ENVIRONMENT_H_
#define GT_BINDING_ENVIRONMENT_H_

#include <napi.h>

#include "engine/host_engine.h"

namespace gt {

class Environment {
 public:
  // NULL if the core or the engine cannot start.
  static Environment* Start(Napi::Env env,
                            Napi::Function find_hook,
                            bool is_main_thread);
  static Environment* Of(napi_env env);

  gt_host* host() const { return host_; }
  HostEngine* engine() const { return engine_.get(); }
  static void set_exit_code(int code) { exit_code_ = code; }
  // Before a frame is sent, so that its guest has the zone that the host has.
  void CheckRegion() const {
    (is_main_thread_ ? gt_region_check_environment : gt_region_check)();
  }

 private:
  Environment() = default;

  static bool Deliver(void* self, gt_link* from, gt_frame* frame);
  static void SetNeeded(void* self, bool is_needed);
  static void OnCollected(void* self);
  static void CleanUp(napi_async_cleanup_hook_handle handle, void* self);
  static void AtExit(void* self);
  void Close();
  void Release();

  napi_env env_ = nullptr;
  gt_host* host_ = nullptr;  // NULL once it is closing.
  std::unique_ptr<HostEngine> engine_;
  // Weak unless the host is needed. It leads to every hook.
  Napi::FunctionReference find_hook_;
  Napi::FunctionReference dispatch_;  // Weak.
  napi_async_cleanup_hook_handle cleanup_ = nullptr;
  bool is_main_thread_ = false;
  static inline int exit_code_ = 0;  // The main thread's.
  int holds_ = 3;  // Close()'s, OnCollected()'s and AtExit()'s.
};

}  // namespace gt

#endif  // GT_BINDING_ENVIRONMENT_H_
