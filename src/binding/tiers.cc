#include "binding/tiers.h"

#include "binding/arguments.h"

namespace gt {
namespace {

gt_host* HostOf(const Info& info) {
  return Environment::Of(info.Env())->host();
}

Napi::Value Status(const Info& info, gt_status status) {
  return Napi::Number::New(info.Env(), status);
}

// What the core has made, or a status if that is NULL or cannot be wrapped.
// Never undefined, which JavaScript would hand back as a null pointer.
template <typename T, void (*release)(T*)>
Napi::Value WrapNew(const Info& info, T* made) {
  Napi::Value wrapped =
      made ? Wrap<T, release>(info.Env(), made) : Napi::Value();
  return wrapped.IsEmpty() ? Status(info, GT_NO_MEMORY) : wrapped;
}

gt_cpu_limits CpuLimitsAt(const Info& info, size_t first) {
  return {MillisecondsToTime(NumberAt(info, first)),
          MillisecondsToTime(NumberAt(info, first + 1))};
}

gt_origin OriginOf(const Info& info) {
  // An image is good only in the time zone that it was made in.
  if (info[9].IsExternal())
    Environment::Of(info.Env())->CheckRegion();
  return {Unwrap<gt_template>(info.Env(), info[9]),
          static_cast<gt_template_role>(ToId(NumberAt(info, 10))),
          static_cast<gt_inspect_mode>(ToId(NumberAt(info, 11)))};
}

// Gives the link, or a status.
Napi::Value Spawn(const Info& info) {
  gt_link* link = gt_link_new(HostOf(info), ToId(NumberAt(info, 0)),
                              ToId(NumberAt(info, 1)));
  if (!link)
    return Status(info, GT_NO_MEMORY);
  gt_link_set_origin(link, OriginOf(info));
  gt_isolate_config config = ConfigAt(info, 5, false);
  gt_status status =
      gt_local_transport_connect(link, Unwrap<gt_isolate>(info.Env(), info[4]),
                                 &config, CpuLimitsAt(info, 2));
  if (status == GT_OK)
    return WrapNew<gt_link, gt_link_release>(info, link);
  gt_link_release(link);
  return Status(info, status);
}

gt_remote_guest_config RemoteConfigOf(const Info& info) {
  return {ToId(NumberAt(info, 0)), ToId(NumberAt(info, 1)),
          MemoryLimitsAt(info, 5), CpuLimitsAt(info, 2), OriginOf(info)};
}

Napi::Value LinkOrStatus(const Info& info, gt_status status, gt_link* link) {
  return status == GT_OK ? WrapNew<gt_link, gt_link_release>(info, link)
                         : Status(info, status);
}

// As Spawn(), with the pool of helpers where that has an isolate group.
Napi::Value SpawnInHelper(const Info& info) {
  gt_remote_guest_config config = RemoteConfigOf(info);
  gt_link* link = nullptr;
  gt_status status = gt_helper_pool_spawn(
      Unwrap<gt_helper_pool>(info.Env(), info[8]),
      Unwrap<gt_shared_helper>(info.Env(), info[4]), &config, &link);
  return LinkOrStatus(info, status, link);
}

// As SpawnInHelper(), in a helper that the core shares out.
Napi::Value Spill(const Info& info) {
  gt_remote_guest_config config = RemoteConfigOf(info);
  gt_link* link = nullptr;
  gt_status status = gt_helper_pool_spill(
      Unwrap<gt_helper_pool>(info.Env(), info[8]), &config, &link);
  return LinkOrStatus(info, status, link);
}

Napi::Value LastShortage(const Info& info) {
  const char* shortage = gt_capacity_last_shortage();
  return shortage ? Napi::String::New(info.Env(), shortage) : Napi::Value();
}

Napi::Value NewSharedIsolate(const Info& info) {
  gt_isolate_config config = ConfigAt(info, 0, true);
  gt_isolate* isolate;
  gt_status status = gt_isolate_new(&config, &isolate);
  if (status != GT_OK)
    return Status(info, status);
  return WrapNew<gt_isolate, gt_isolate_leave>(info, isolate);
}

Napi::Value NewSharedHelper(const Info& info) {
  return WrapNew<gt_shared_helper, gt_shared_helper_free>(
      info, gt_shared_helper_new(ToId(NumberAt(info, 0))));
}

Napi::Value NewHelperPool(const Info& info) {
  return WrapNew<gt_helper_pool, gt_helper_pool_free>(
      info, gt_helper_pool_new(HostOf(info),
                               info[0].As<Napi::String>().Utf8Value().c_str(),
                               info[1].As<Napi::String>().Utf8Value().c_str(),
                               info[2].As<Napi::String>().Utf8Value().c_str()));
}

void DropTemplate(gt_template* made) {
  gt_template_close(made);
  gt_template_release(made);
}

Napi::Value NewTemplate(const Info& info) {
  return WrapNew<gt_template, DropTemplate>(
      info, gt_template_new(gt_template_next_id()));
}

Napi::Value SealTemplate(const Info& info) {
  auto* link = Unwrap<gt_link>(info.Env(), info[0]);
  gt_usage usage = {};
  gt_link_read_usage(link, &usage);
  return Napi::Boolean::New(
      info.Env(), gt_template_seal(link->origin.from, usage.cpu_time));
}

void CloseTemplate(const Info& info) {
  gt_template_close(Unwrap<gt_template>(info.Env(), info[0]));
}

Napi::Value ResizeWarmIsolates(const Info& info) {
  gt_isolate_config config = ConfigAt(info, 2, false);
  gt_warm_request* request =
      gt_pool_request_new(HostOf(info), ToId(NumberAt(info, 0)));
  if (request)
    gt_warm_isolates_resize(&config, ToId(NumberAt(info, 1)), request);
  return Status(info, request ? GT_OK : GT_NO_MEMORY);
}

Napi::Value ResizeWarmHelpers(const Info& info) {
  gt_warm_request* request =
      gt_pool_request_new(HostOf(info), ToId(NumberAt(info, 0)));
  if (request)
    gt_helper_pool_resize(Unwrap<gt_helper_pool>(info.Env(), info[2]),
                          ToId(NumberAt(info, 1)), request);
  return Status(info, request ? GT_OK : GT_NO_MEMORY);
}

}  // namespace

void AddTierFunctions(Napi::Env env, Napi::Object exports) {
  exports["hasHelpers"] = gt_os_has_helpers();
  exports["spawn"] = Napi::Function::New<Spawn>(env);
  exports["spawnInHelper"] = Napi::Function::New<SpawnInHelper>(env);
  exports["spill"] = Napi::Function::New<Spill>(env);
  exports["lastShortage"] = Napi::Function::New<LastShortage>(env);
  exports["newSharedIsolate"] = Napi::Function::New<NewSharedIsolate>(env);
  exports["newSharedHelper"] = Napi::Function::New<NewSharedHelper>(env);
  exports["newHelperPool"] = Napi::Function::New<NewHelperPool>(env);
  exports["newTemplate"] = Napi::Function::New<NewTemplate>(env);
  exports["sealTemplate"] = Napi::Function::New<SealTemplate>(env);
  exports["closeTemplate"] = Napi::Function::New<CloseTemplate>(env);
  exports["resizeWarmIsolates"] = Napi::Function::New<ResizeWarmIsolates>(env);
  exports["resizeWarmHelpers"] = Napi::Function::New<ResizeWarmHelpers>(env);
}

}  // namespace gt
