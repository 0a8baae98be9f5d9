#include "binding/launch.h"

#include <cstdlib>

#include "binding/arguments.h"

extern "C" {
#include "web/url.h"
}

namespace gt {
namespace {

std::string TextAt(const Info& info, size_t index) {
  return info[index].As<Napi::String>().Utf8Value();
}

Napi::Value DefineSource(const Info& info) {
  auto text = info[1].As<Napi::Uint8Array>();
  return Napi::Boolean::New(
      info.Env(), gt_sources_define(
                      TextAt(info, 0).c_str(), {text.ByteLength(), text.Data()},
                      IsTrueAt(info, 2) ? GT_SOURCE_TWO_BYTE : 0));
}

Napi::Value ReadSource(const Info& info) {
  const gt_source* source = gt_sources_named(TextAt(info, 0).c_str());
  if (!source)
    return {};
  auto [size, bytes] = source->text;
  if (source->kind & GT_SOURCE_TWO_BYTE)
    return Napi::String::New(
        info.Env(), reinterpret_cast<const char16_t*>(bytes), size / 2);
  return Napi::String::New(info.Env(), reinterpret_cast<const char*>(bytes),
                           size);
}

void TakeSources(const Info& info) {
  gt_bytes pack = gt_os_take_input();
  if (!pack.bytes || !gt_sources_unpack(pack))
    Napi::Error::New(info.Env(), "The host's sources could not be read")
        .ThrowAsJavaScriptException();
  free(const_cast<uint8_t*>(pack.bytes));
}

Napi::Value HasLibraryFrom(const Info& info) {
  return Napi::Boolean::New(info.Env(),
                            gt_os_has_library_from(TextAt(info, 0).c_str()));
}

Napi::Value PrepareLaunch(const Info& info) {
  std::string variables = TextAt(info, 0);
  return Napi::Boolean::New(
      info.Env(),
      gt_launch_prepare({variables.size(),
                         reinterpret_cast<const uint8_t*>(variables.data())},
                        gt_sources_pack));
}

Napi::Value LaunchFailure(const Info& info) {
  char failure[GT_FAILURE_SIZE];
  gt_helper_pool_read_failure(Unwrap<gt_helper_pool>(info.Env(), info[0]),
                              failure);
  return Napi::String::New(info.Env(), failure);
}

void IgnoreServiceSignals(const Info&) {
  gt_os_ignore_service_signals();
}

// Only for a test of the filter. A helper is locked down as it starts to serve.
Napi::Value LockDown(const Info& info) {
  return Napi::Boolean::New(info.Env(), gt_os_lock_down());
}

void ServeHost(const Info&) {
  gt_helper_serve();
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void AddLaunchFunctions(Napi::Env env, Napi::Object exports) {
  exports["hasUrlParser"] = gt_url_available();
  exports["defineSource"] = Napi::Function::New<DefineSource>(env);
  exports["readSource"] = Napi::Function::New<ReadSource>(env);
  exports["takeSources"] = Napi::Function::New<TakeSources>(env);
  exports["hasLibraryFrom"] = Napi::Function::New<HasLibraryFrom>(env);
  exports["prepareLaunch"] = Napi::Function::New<PrepareLaunch>(env);
  exports["launchFailure"] = Napi::Function::New<LaunchFailure>(env);
  exports["ignoreServiceSignals"] =
      Napi::Function::New<IgnoreServiceSignals>(env);
  exports["lockDown"] = Napi::Function::New<LockDown>(env);
  exports["serveHost"] = Napi::Function::New<ServeHost>(env);
}

}  // namespace gt
