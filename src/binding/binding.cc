// The functions that lib/host/native/binding.js declares. Only lib/ calls them,
// with arguments that it has checked.
#include <cstring>

#include "binding/arguments.h"
#include "binding/launch.h"
#include "binding/tiers.h"

extern "C" const char gt_build_label[];

namespace gt {
namespace {

gt_link* LinkOf(const Info& info) {
  return Unwrap<gt_link>(info.Env(), info[0]);
}

Napi::Value Numbers(Napi::Env env, std::initializer_list<uint64_t> numbers) {
  Napi::Array list = Napi::Array::New(env, numbers.size());
  uint32_t index = 0;
  for (uint64_t number : numbers)
    list.Set(index++, static_cast<double>(number));
  return list;
}

Napi::Value Place(const Info& info) {
  Napi::Object result = Napi::Object::New(info.Env());
  if (const char* problem = gt_placement_apply())
    result["problem"] = problem;
  result["processCpus"] = gt_placement_process_cpus();
  result["ownCpus"] = gt_placement_own_cpus();
  return result;
}

void UnpinHeirs(const Info&) {
  gt_os_unpin_heirs();
}

void ReclaimTraps(const Info&) {
  gt_os_reclaim_traps();
}

Napi::Value RunningTimeMs(const Info& info) {
  gt_link* link = LinkOf(info);
  uint64_t now = link ? gt_deadline_clock(link) : gt_running_time();
  return Napi::Number::New(info.Env(), static_cast<double>(now) / GT_MS);
}

void AssumeNoSnapshot(const Info&) {
  HostEngine::AssumeNoSnapshot();
}

Napi::Value Start(const Info& info) {
  if (!gt_runtime_start(ToId(NumberAt(info, 1)), ToId(NumberAt(info, 2))) ||
      Environment::Of(info.Env()))
    return {};
  Environment* environment = Environment::Start(
      info.Env(), info[0].As<Napi::Function>(), IsTrueAt(info, 3));
  if (!environment)
    return {};
  return Wrap<gt_link, gt_link_release>(
      info.Env(), gt_link_retain(environment->host()->own_link));
}

void SetSnapshotMode(const Info& info) {
  gt_base_image_set_mode(static_cast<gt_image_mode>(ToId(NumberAt(info, 0))));
}

Napi::Value SnapshotState(const Info& info) {
  return Napi::Number::New(info.Env(), gt_base_image_state());
}

// JavaScript writes these into a Float64Array before each send or deadline,
// which is cheaper than reading them as arguments.
struct SendNumbers {
  double kind, flags, id, target, detail, invocation, cpu_ms, flat_size,
      timeout_ms;
};

constexpr size_t kFlatRoom = 4096;

FramePtr NewFrame(const SendNumbers& numbers) {
  FramePtr frame(gt_frame_new(static_cast<gt_frame_kind>(ToId(numbers.kind)),
                              ToId(numbers.id)));
  if (frame) {
    frame->header.flags = ToId(numbers.flags);
    frame->header.target = ToId(numbers.target);
    frame->header.detail = ToId(numbers.detail);
    frame->header.invocation = ToId(numbers.invocation);
    frame->cpu_limit = MillisecondsToTime(numbers.cpu_ms);
  }
  return frame;
}

napi_value FromStatus(napi_env env, gt_status status) {
  napi_value result = nullptr;
  napi_create_int32(env, status, &result);
  return result;
}

napi_value Send(napi_env env, napi_callback_info info) {
  enum { kLink, kValue, kOutgoing, kBuffers, kCount };
  HotArguments<kCount> args(env, info);
  gt_status status = GT_NO_MEMORY;
  if (FramePtr frame = NewFrame(*static_cast<SendNumbers*>(args.data()))) {
    Environment* environment = Environment::Of(env);
    environment->CheckRegion();
    if (!environment->engine()->Send(Unwrap<gt_link>(env, args[kLink]),
                                     std::move(frame), args[kValue],
                                     args[kOutgoing], args[kBuffers], &status))
      return nullptr;
  }
  return FromStatus(env, status);
}

// Sends a call whose arguments JavaScript has written after the numbers.
napi_value SendFlat(napi_env env, napi_callback_info info) {
  HotArguments<1> args(env, info);
  const auto* numbers = static_cast<SendNumbers*>(args.data());
  size_t size = gt_min(ToId(numbers->flat_size), kFlatRoom);
  FramePtr frame = NewFrame(*numbers);
  if (!frame || !gt_frame_reserve(frame.get(), size, 0))
    return FromStatus(env, GT_NO_MEMORY);
  memcpy(frame->data, numbers + 1, size);
  frame->size = size;
  Environment::Of(env)->CheckRegion();
  gt_frame* reply = nullptr;  // Only a request has one.
  gt_status status =
      gt_link_send(Unwrap<gt_link>(env, args[0]), frame.get(), &reply);
  if (status == GT_OK)
    (void)frame.release();  // NOLINT(bugprone-unused-return-value)
  return FromStatus(env, status);
}

napi_value TakeResult(napi_env env, napi_callback_info info) {
  enum { kLink, kId, kOtherwise, kCount };
  HotArguments<kCount> args(env, info);
  HostEngine* engine = Environment::Of(env)->engine();
  FramePtr result(gt_host_take_result(Unwrap<gt_link>(env, args[kLink]),
                                      ToId(args.Number(kId))));
  return result ? engine->Read(result.get()) : args[kOtherwise];
}

napi_value SetDeadline(napi_env env, napi_callback_info info) {
  HotArguments<1> args(env, info);
  const auto& numbers = *static_cast<SendNumbers*>(args.data());
  gt_status status = gt_deadline_set(Unwrap<gt_link>(env, args[0]),
                                     ToId(numbers.id), ToId(numbers.flags),
                                     MillisecondsToTime(numbers.timeout_ms));
  return FromStatus(env, status);
}

Napi::Value CallCpuTime(const Info& info) {
  return Napi::Number::New(info.Env(),
                           static_cast<double>(gt_deadline_read_cpu(
                               LinkOf(info), ToId(NumberAt(info, 1)))));
}

Napi::Value CallWithoutContext(const Info& info) {
  return info[0].As<Napi::Function>().MakeCallback(
      Napi::Object::New(info.Env()), {});
}

Napi::Value Wait(const Info& info) {
  gt_link* link = LinkOf(info);
  gt_frame* frame;
  gt_wait_result result =
      gt_host_wait(link, MillisecondsToTime(NumberAt(info, 1)), &frame);
  if (frame && !Environment::Of(info.Env())
                    ->engine()
                    ->Dispatch(FramePtr(frame).get(), link->id))
    return {};
  return Napi::Number::New(info.Env(), result);
}

void Stop(const Info& info) {
  gt_link* link = LinkOf(info);
  link->transport->stop(link->guest,
                        static_cast<gt_stop_reason>(ToId(NumberAt(info, 1))));
}

void PostponeStall(const Info& info) {
  gt_link* link = LinkOf(info);
  link->transport->postpone_stall(link->guest,
                                  MillisecondsToTime(NumberAt(info, 1)));
}

Napi::Value Usage(const Info& info) {
  gt_usage usage = {};
  gt_link_read_usage(LinkOf(info), &usage);
  return Numbers(info.Env(), {usage.cpu_time, usage.memory, usage.tasks,
                              usage.queued, usage.peak_memory});
}

void Collect(const Info& info) {
  HostEngine::Collect(IsTrueAt(info, 0));
}

Napi::Value Stats(const Info& info) {
  gt_scheduler_stats pool;
  gt_registry_stats registry;
  gt_guest_census guests;
  gt_scheduler_read(&pool);
  gt_registry_read(&registry, &guests);
  size_t spilled = gt_spill_add_stats(&registry, &guests);
  return Numbers(info.Env(),
                 {pool.slots, pool.busy_slots, pool.carriers, registry.isolates,
                  gt_warm_isolates_count(), registry.abandoned,
                  registry.abandoned_bytes, spilled, guests.idle, guests.ready,
                  guests.running, guests.parked, guests.stopping});
}

void KeepAlive(const Info& info) {
  gt_host_keep_loop_alive(Environment::Of(info.Env())->host(),
                          IsTrueAt(info, 0));
}

Napi::Value ClaimProcess(const Info& info) {
  static std::atomic<bool> is_claimed;
  return Napi::Boolean::New(info.Env(), !is_claimed.exchange(true));
}

void SetExitCode(const Info& info) {
  Environment::set_exit_code(static_cast<int>(NumberAt(info, 0)));
}

void SetTimeouts(const Info& info) {
  gt_watchdog_set_timeouts(MillisecondsToTime(NumberAt(info, 0)),
                           MillisecondsToTime(NumberAt(info, 1)));
  gt_spill_send_settings();
}

void SetStallPolicy(const Info& info) {
  gt_stall_set_policy({MillisecondsToTime(NumberAt(info, 0)),
                       static_cast<unsigned>(ToId(NumberAt(info, 1))),
                       IsTrueAt(info, 2)});
  gt_spill_send_settings();
}

void SetTotalMemoryLimit(const Info& info) {
  gt_total_memory_set_limit(ToId(NumberAt(info, 0)));
}

Napi::Value NewGroup(const Info& info) {
  gt_resource* group = HostEngine::NewGroup();
  return group ? Wrap<gt_resource, gt_resource_release>(info.Env(), group)
               : Napi::Value();
}

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  if (!gt_os_keep_own_binary()) {
    Napi::Error::New(env, "The addon cannot keep itself loaded")
        .ThrowAsJavaScriptException();
    return {};
  }
  exports["label"] = gt_build_label;
  Napi::ArrayBuffer numbers =
      Napi::ArrayBuffer::New(env, sizeof(SendNumbers) + kFlatRoom);
  if (numbers.IsEmpty())
    return {};
  exports["sendNumbers"] = numbers;
  exports["sendValue"] = HotFunction(env, Send, numbers.Data());
  exports["sendFlat"] = HotFunction(env, SendFlat, numbers.Data());
  exports["takeResult"] = HotFunction(env, TakeResult);
  exports["sendDeadline"] = HotFunction(env, SetDeadline, numbers.Data());
  exports["callCpuTime"] = Napi::Function::New<CallCpuTime>(env);
  exports["callWithoutContext"] = Napi::Function::New<CallWithoutContext>(env);
  exports["Brand"] = HostEngine::NewBrand();
  exports["typeOf"] = HostEngine::NewTypeOf();
  exports["supportsGroups"] = HostEngine::SupportsGroups();
  exports["hasInspector"] = HostEngine::HasInspector();
  exports["place"] = Napi::Function::New<Place>(env);
  exports["unpinHeirs"] = Napi::Function::New<UnpinHeirs>(env);
  exports["reclaimTraps"] = Napi::Function::New<ReclaimTraps>(env);
  exports["runningTimeMs"] = Napi::Function::New<RunningTimeMs>(env);
  exports["assumeNoSnapshot"] = Napi::Function::New<AssumeNoSnapshot>(env);
  exports["start"] = Napi::Function::New<Start>(env);
  AddLaunchFunctions(env, exports);
  exports["setSnapshotMode"] = Napi::Function::New<SetSnapshotMode>(env);
  exports["snapshotState"] = Napi::Function::New<SnapshotState>(env);
  AddTierFunctions(env, exports);
  exports["wait"] = Napi::Function::New<Wait>(env);
  exports["stop"] = Napi::Function::New<Stop>(env);
  exports["postponeStall"] = Napi::Function::New<PostponeStall>(env);
  exports["usage"] = Napi::Function::New<Usage>(env);
  exports["collect"] = Napi::Function::New<Collect>(env);
  exports["stats"] = Napi::Function::New<Stats>(env);
  exports["keepAlive"] = Napi::Function::New<KeepAlive>(env);
  exports["claimProcess"] = Napi::Function::New<ClaimProcess>(env);
  exports["setExitCode"] = Napi::Function::New<SetExitCode>(env);
  exports["setTimeouts"] = Napi::Function::New<SetTimeouts>(env);
  exports["setStallPolicy"] = Napi::Function::New<SetStallPolicy>(env);
  exports["setTotalMemoryLimit"] =
      Napi::Function::New<SetTotalMemoryLimit>(env);
  exports["newGroup"] = Napi::Function::New<NewGroup>(env);
  return exports;
}

}  // namespace
}  // namespace gt

NAPI_MODULE_INIT() {
  return gt::Initialize(Napi::Env(env), Napi::Object(env, exports));
}
