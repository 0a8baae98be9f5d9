#include "binding/environment.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "engine/main_exit.h"

namespace gt {

Environment* Environment::Of(napi_env env) {
  void* self = nullptr;
  napi_get_instance_data(env, &self);
  return static_cast<Environment*>(self);
}

Environment* Environment::Start(Napi::Env env,
                                Napi::Function find_hook,
                                bool is_main_thread) {
  std::unique_ptr<Environment> self(new (std::nothrow) Environment);
  uv_loop_t* loop = nullptr;
  if (!self || napi_get_uv_event_loop(env, &loop) != napi_ok)
    return nullptr;
  self->engine_ = HostEngine::New(find_hook);
  if (!self->engine_)
    return nullptr;
  self->host_ = gt_host_new(loop, Deliver, self.get());
  if (!self->host_)
    return nullptr;
  self->env_ = env;
  self->is_main_thread_ = is_main_thread;
  self->host_->on_need = SetNeeded;
  self->find_hook_ = Napi::Weak(find_hook);
  self->dispatch_ = Napi::Weak(
      find_hook({Napi::String::New(env, "dispatch")}).As<Napi::Function>());
  gt_runtime_add_host();
  napi_set_instance_data(env, self.get(), nullptr, nullptr);
  // The type of a finalizer's first parameter differs between Node's headers.
  napi_add_finalizer(
      env, find_hook, self.get(),
      [](auto, void* data, void*) { OnCollected(data); }, nullptr, nullptr);
  napi_add_async_cleanup_hook(env, CleanUp, self.get(), &self->cleanup_);
  HostEngine::AtExit(AtExit, self.get());
  GuardExit(is_main_thread);
  return self.release();
}

// Through a callback scope, so that ticks and microtasks run after each frame.
// The scope has no async context. Its receiver stands in for one, and is new so
// that no store can stay on it from one frame to the next. A call's value runs
// none of the user's code until the scope has ended, so it needs no new one.
bool Environment::Deliver(void* data, gt_link* from, gt_frame* frame) {
  auto* self = static_cast<Environment*>(data);
  Napi::HandleScope scope(self->env_);
  napi_value dispatch = self->dispatch_.Value();
  if (!dispatch)
    return true;  // Collected, and about to close.
  napi_value arguments[HostEngine::kDispatchArguments];
  if (!self->engine_->Unpack(frame, from->id, arguments))
    return false;
  bool is_value = frame->header.kind == GT_FRAME_RESULT &&
                  !(frame->header.flags & GT_FLAG_REJECTED);
  napi_value receiver = is_value ? dispatch : Napi::Object::New(self->env_);
  if (napi_make_callback(self->env_, nullptr, receiver, dispatch,
                         HostEngine::kDispatchArguments, arguments,
                         nullptr) == napi_ok)
    return true;
  bool threw = false;
  napi_value error;
  return napi_is_exception_pending(self->env_, &threw) == napi_ok && threw &&
         napi_get_and_clear_last_exception(self->env_, &error) == napi_ok &&
         napi_fatal_exception(self->env_, error) == napi_ok;
}

void Environment::Release() {
  if (--holds_ == 0)
    delete this;
}

void Environment::SetNeeded(void* data, bool is_needed) {
  auto* self = static_cast<Environment*>(data);
  (is_needed ? napi_reference_ref : napi_reference_unref)(
      self->env_, self->find_hook_, nullptr);
}

// Also as the thread ends, after CleanUp().
void Environment::OnCollected(void* data) {
  static_cast<Environment*>(data)->Close();
  static_cast<Environment*>(data)->Release();
}

// On a natural exit and a Worker's end, before AtExit(); not on process.exit().
void Environment::CleanUp(napi_async_cleanup_hook_handle, void* data) {
  static_cast<Environment*>(data)->Close();
}

void Environment::Close() {
  if (!host_)
    return;
  host_->on_need = nullptr;
  find_hook_.Reset();
  dispatch_.Reset();
  engine_.reset();
  gt_host_close(std::exchange(host_, nullptr), [](void* closed) {
    napi_remove_async_cleanup_hook(static_cast<Environment*>(closed)->cleanup_);
    static_cast<Environment*>(closed)->Release();
  });
}

void Environment::AtExit(void* data) {
  auto* self = static_cast<Environment*>(data);
  if (self->host_)
    gt_host_stop(self->host_);
  if (!gt_runtime_remove_host(self->is_main_thread_) && self->is_main_thread_) {
    // V8 cannot shut down around an abandoned isolate.
    (void)fflush(nullptr);
    std::_Exit(exit_code_);
  }
  self->Release();
}

}  // namespace gt
