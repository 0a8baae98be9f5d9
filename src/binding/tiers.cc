#include "binding/tiers.h"

#include <cstdlib>
#include <utility>

#include "binding/arguments.h"

namespace gt {
namespace {

// JavaScript's use of a helper, which it may give up before it is collected.
struct HelperUse {
  gt_helper* helper = nullptr;
  bool is_using = true;

  void Leave() {
    if (std::exchange(is_using, false))
      gt_helper_leave(helper);
  }

  static void Release(HelperUse* self) {
    self->Leave();
    gt_helper_release(self->helper);
    delete self;
  }
};

HelperUse* HelperAt(const Info& info, size_t index) {
  return Unwrap<HelperUse>(info.Env(), info[index]);
}

// Gives the link, or a status.
template <bool in_helper>
Napi::Value Spawn(const Info& info) {
  gt_link* link = gt_link_new(Environment::Of(info.Env())->host(),
                              ToId(NumberAt(info, 0)), ToId(NumberAt(info, 1)));
  gt_isolate_config config = ConfigAt(info, 5, false);
  gt_cpu_limits cpu = {MillisecondsToTime(NumberAt(info, 2)),
                       MillisecondsToTime(NumberAt(info, 3))};
  gt_status status = GT_NO_MEMORY;
  if (link && in_helper)
    status = gt_remote_transport_connect(link, HelperAt(info, 4)->helper,
                                         config.limits, cpu);
  else if (link)
    status = gt_local_transport_connect(
        link, Unwrap<gt_isolate>(info.Env(), info[4]), &config, cpu);
  if (status == GT_OK)
    return Wrap<gt_link, gt_link_release>(info.Env(), link);
  gt_link_release(link);
  return Napi::Number::New(info.Env(), status);
}

Napi::Value NewSharedIsolate(const Info& info) {
  gt_isolate_config config = ConfigAt(info, 0, true);
  gt_isolate* isolate;
  gt_status status = gt_isolate_new(&config, &isolate);
  if (status != GT_OK)
    return Napi::Number::New(info.Env(), status);
  return Wrap<gt_isolate, gt_isolate_leave>(info.Env(), isolate);
}

Napi::Value StartHelper(const Info& info) {
  std::unique_ptr<HelperUse> use(new (std::nothrow) HelperUse);
  gt_status status = GT_NO_MEMORY;
  if (use)
    status = gt_helper_start(info[0].As<Napi::String>().Utf8Value().c_str(),
                             info[1].As<Napi::String>().Utf8Value().c_str(),
                             info[2].As<Napi::String>().Utf8Value().c_str(),
                             Environment::Of(info.Env())->host()->own_link,
                             ToId(NumberAt(info, 3)), &use->helper);
  if (status != GT_OK)
    return Napi::Number::New(info.Env(), status);
  return Wrap<HelperUse, HelperUse::Release>(info.Env(), use.release());
}

void LimitHelper(const Info& info) {
  HelperAt(info, 0)->helper->memory_limit = ToId(NumberAt(info, 1));
}

void LeaveHelper(const Info& info) {
  HelperAt(info, 0)->Leave();
}

void IgnoreServiceSignals(const Info&) {
  gt_os_ignore_service_signals();
}

Napi::Value LockDown(const Info& info) {
  return Napi::Boolean::New(info.Env(), gt_os_lock_down());
}

void ServeHost(const Info&) {
  gt_helper_serve();
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void AddTierFunctions(Napi::Env env, Napi::Object exports) {
  exports["hasHelpers"] = gt_os_has_helpers();
  exports["spawn"] = Napi::Function::New<Spawn<false>>(env);
  exports["spawnInHelper"] = Napi::Function::New<Spawn<true>>(env);
  exports["newSharedIsolate"] = Napi::Function::New<NewSharedIsolate>(env);
  exports["startHelper"] = Napi::Function::New<StartHelper>(env);
  exports["limitHelper"] = Napi::Function::New<LimitHelper>(env);
  exports["leaveHelper"] = Napi::Function::New<LeaveHelper>(env);
  exports["ignoreServiceSignals"] =
      Napi::Function::New<IgnoreServiceSignals>(env);
  exports["lockDown"] = Napi::Function::New<LockDown>(env);
  exports["serveHost"] = Napi::Function::New<ServeHost>(env);
}

}  // namespace gt
