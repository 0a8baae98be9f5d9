// The few classes of V8's inspector that inspector.cc needs. Node exports the
// inspector but ships no header for it, so they are declared here by layout: a
// virtual function is found by its position, and its name does not matter.
// Those that are never called only hold their places.
//
// For another version of V8, compare this with its include/v8-inspector.h.
#ifndef GT_ENGINE_INSPECTOR_ABI_H_
#define GT_ENGINE_INSPECTOR_ABI_H_

#include "engine/compat.h"

namespace gt::inspector_abi {

// Those of Node.js 20, 22, 24 and 26.
constexpr int kVersion = V8_MAJOR_VERSION * 100 + V8_MINOR_VERSION;
constexpr bool kIsKnown = kVersion == 1103 || kVersion == 1204 ||
                          kVersion == 1306 || kVersion == 1406;

// StringView.
struct Text {
  bool is_one_byte = true;
  size_t length = 0;
  const void* characters = nullptr;
};

// StringBuffer.
class OwnedText {
 public:
  virtual ~OwnedText() = default;
  virtual Text View() const = 0;
};

// V8ContextInfo.
struct ContextInfo {
  v8::Local<v8::Context> context;
  int group;
  Text name;
  Text origin;
  Text json_details;
  bool has_console_memory;
};

// V8InspectorSession.
class Session {
 public:
  virtual ~Session() = default;
  virtual void AddInspectedObject() = 0;
  virtual void Dispatch(Text message) = 0;
};

// V8Inspector::Channel.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual void OnResponse(int id, std::unique_ptr<OwnedText> message) = 0;
  virtual void OnEvent(std::unique_ptr<OwnedText> message) = 0;
  virtual void Flush() {}
};

// V8InspectorClient. V8 may call any of these, so each has the result that V8
// expects. A function may leave out the parameters that it does not read.
class Client {
 public:
  // Stands for any std::unique_ptr, which is always null here.
  using Nothing = std::unique_ptr<OwnedText>;

  virtual ~Client() = default;
  virtual void OnPause() = 0;
  virtual void OnInstrumentationPause() { OnPause(); }
  virtual void OnResume() = 0;
  virtual void OnRunIfWaiting() = 0;
  virtual void MuteMetrics() {}
  virtual void UnmuteMetrics() {}
  virtual void BeginUserGesture() {}
  virtual void EndUserGesture() {}
  virtual Nothing Serialize() { return {}; }
  virtual Nothing SubtypeOf() { return {}; }
  virtual Nothing DescribeSubtype() { return {}; }
  virtual bool IsInspectable() { return true; }
  virtual v8::Local<v8::Context> DefaultContext() = 0;
  virtual void BeginEnsuringContexts() {}
  virtual void EndEnsuringContexts() {}
  virtual void EditCommandLineApi() {}
  virtual void OnConsoleMessage() {}
#if GT_V8_AT_LEAST(14, 6)
  virtual void OnConsoleMessageInContext() {}
#endif
  virtual v8::MaybeLocal<v8::Value> MemoryInfo() {
    return {};
  }
  virtual void OnConsoleTime() {}
  virtual void OnConsoleTimeEnd() {}
  virtual void OnConsoleTimeStamp() {}
#if GT_V8_AT_LEAST(13, 6)
  virtual void OnConsoleTimeStampWithArguments() {}
#endif
  virtual void OnConsoleClear() {}
  virtual double MillisecondsSinceEpoch() = 0;
  virtual void StartRepeatingTimer() {}
  virtual void CancelTimer() {}
  virtual bool CanRunScripts() {
    return true;
  }
  virtual void OnAsyncStackDepthChanged() {}
  virtual Nothing UrlOfResource() {
    return {};
  }
  virtual int64_t NewUniqueId() {
    return 0;
  }  // 0 leaves it to V8.
  virtual void DispatchError() {}
};

// V8Inspector.
class Inspector {
 public:
  enum Trust { kUntrusted, kTrusted };
  enum Waiting { kIsWaiting, kIsNotWaiting };

  virtual ~Inspector() = default;
  virtual void AddContext(const ContextInfo&) = 0;
  virtual void RemoveContext(v8::Local<v8::Context>) = 0;
  virtual void ResetGroup() = 0;
  virtual void ContextById() = 0;
  virtual void DebuggerId() = 0;
#if GT_V8_AT_LEAST(13, 6)
  virtual void IsolateId() = 0;
#endif
  virtual void IdleStarted() = 0;
  virtual void IdleFinished() = 0;
  virtual void TaskScheduled() = 0;
  virtual void TaskCancelled() = 0;
  virtual void TaskStarted() = 0;
  virtual void TaskFinished() = 0;
  virtual void AllTasksCancelled() = 0;
  virtual void StoreStack() = 0;
  virtual void ExternalTaskStarted() = 0;
  virtual void ExternalTaskFinished() = 0;
  virtual void ExceptionThrown() = 0;
  virtual void ExceptionRevoked() = 0;
  virtual void AssociateExceptionData() = 0;
  virtual std::unique_ptr<Session> Connect(int group,
                                           Channel*,
                                           Text saved_state,
                                           Trust,
                                           Waiting) = 0;
};

// V8Inspector::create(), the one symbol that is needed.
using Create = std::unique_ptr<Inspector> (*)(v8::Isolate*, Client*);
constexpr char kCreateSymbol[] =
#if defined(_WIN32)
    "?create@V8Inspector@v8_inspector@@SA?AV?$unique_ptr@VV8Inspector@v8_"
    "inspector@@U?$default_delete@VV8Inspector@v8_inspector@@@std@@@std@@"
    "PEAVIsolate@v8@@PEAVV8InspectorClient@2@@Z";
#else
    "_ZN12v8_inspector11V8Inspector6createEPN2v87IsolateEPNS_"
    "17V8InspectorClientE";
#endif

}  // namespace gt::inspector_abi

#endif  // GT_ENGINE_INSPECTOR_ABI_H_
