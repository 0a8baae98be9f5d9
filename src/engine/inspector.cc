#include "engine/inspector.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <list>

#include "engine/context.h"
#include "engine/inspector_abi.h"

namespace gt {
namespace {

namespace abi = inspector_abi;

constexpr int kGroup = 1;
// The host parses each message on its event loop.
constexpr size_t kLargestMessage = 32 * GT_MB;

abi::Text TextOf(std::string_view text) {
  return {true, text.size(), text.data()};
}

abi::Create FindCreate() {
  abi::Create create = nullptr;
  // Electron's V8 has another C++ library, and returns pointers differently.
  if (abi::kIsKnown && strstr(v8::V8::GetVersion(), "-node."))
    (void)gt_os_find_symbol(abi::kCreateSymbol, static_cast<void*>(&create));
  return create;
}

// One of V8's messages. Their JSON is ASCII, though it may come in UTF-16.
class Message {
 public:
  explicit Message(const abi::OwnedText& message) {
    abi::Text text = message.View();
    if (text.length > kLargestMessage)
      return;
    if (text.is_one_byte) {
      json_ = {static_cast<const char*>(text.characters), text.length};
      return;
    }
    narrowed_.reset(new (std::nothrow) char[text.length]);
    if (!narrowed_)
      return;
    std::copy_n(static_cast<const uint16_t*>(text.characters), text.length,
                narrowed_.get());
    json_ = {narrowed_.get(), text.length};
  }

  // Empty if it is too large.
  std::string_view json() const { return json_; }

 private:
  std::unique_ptr<char[]> narrowed_;
  std::string_view json_;
};

bool StartsWith(const abi::OwnedText& message, std::string_view start) {
  abi::Text text = message.View();
  if (text.length < start.size())
    return false;
  if (text.is_one_byte)
    return !memcmp(text.characters, start.data(), start.size());
  return std::equal(start.begin(), start.end(),
                    static_cast<const uint16_t*>(text.characters));
}

class Session final : public abi::Channel {
 public:
  Session(gt_guest* guest, uint64_t id, abi::Inspector* inspector)
      : guest_(guest),
        id_(id),
        session_(inspector->Connect(kGroup,
                                    this,
                                    {},
                                    abi::Inspector::kTrusted,
                                    abi::Inspector::kIsNotWaiting)) {}
  ~Session() override {
    is_muted_ = true;
    session_.reset();
    if (has_pin_)
      gt_pin_release(guest_->isolate);
  }

  uint64_t id() const { return id_; }
  bool is_closed() const { return is_closed_; }

  // The host writes each command as {"id":1,"method":"...","params":...}.
  void Dispatch(std::string_view command) {
    std::string_view head = command.substr(0, command.find(R"(,"params")"));
    bool enables_profiler =
        head.find(R"("method":"Profiler.enable")") != std::string_view::npos;
    if (enables_profiler && !has_pin_)
      has_pin_ = gt_pin_take(guest_->isolate) == GT_OK;
    if (!enables_profiler || has_pin_) {
      session_->Dispatch(TextOf(command));
      return;
    }
    int id = 0;
    std::from_chars(head.data() + head.find(':') + 1, head.data() + head.size(),
                    id);
    Refuse(id, "Too many green threads are being profiled");
  }

  // V8 resumes the guest once no session has its debugger enabled.
  void Close() {
    is_closed_ = is_muted_ = true;
    Dispatch(R"({"id":0,"method":"Debugger.disable"})");
    Dispatch(R"({"id":0,"method":"Runtime.disable"})");
    Dispatch(R"({"id":0,"method":"Profiler.disable"})");
  }

  void OnResponse(int id, std::unique_ptr<abi::OwnedText> message) override {
    if (!Write(Message(*message).json()))
      Refuse(id, "The result is too large");
  }

  void OnEvent(std::unique_ptr<abi::OwnedText> message) override {
    // V8 announces a pause before it asks for one, and again to each debugger
    // that comes during it.
    if (StartsWith(*message, R"({"method":"Debugger.paused")"))
      hides_pause_ = !guest_->own.is_paused && !gt_debugger_may_pause(guest_);
    if (hides_pause_)
      hides_pause_ = !StartsWith(*message, R"({"method":"Debugger.resumed")");
    else if (StartsWith(*message, R"({"method":"Runtime.consoleAPICalled")"))
      (void)Write(Message(*message).json());
    else
      WriteOrFail(Message(*message).json());
  }

 private:
  // False if there is no room for it.
  bool Write(std::string_view json) {
    gt_bytes bytes = {json.size(),
                      reinterpret_cast<const uint8_t*>(json.data())};
    return is_muted_ || (!json.empty() && gt_probe_write(guest_, id_, bytes,
                                                         0) != GT_QUEUE_FULL);
  }

  void Refuse(int id, const char* reason) {
    char refusal[128];
    (void)snprintf(refusal, sizeof refusal,
                   R"({"id":%d,"error":{"code":-32000,"message":"%s"}})", id,
                   reason);
    WriteOrFail(refusal);
  }

  // A debugger that has missed a message is of no more use. The host closes it.
  void WriteOrFail(std::string_view json) {
    if (Write(json))
      return;
    is_muted_ = true;
    gt_probe_fail(guest_, id_, GT_QUEUE_FULL);
  }

  gt_guest* guest_;
  uint64_t id_;
  bool is_closed_ = false;
  bool is_muted_ = false;
  bool hides_pause_ = false;
  bool has_pin_ = false;
  std::unique_ptr<abi::Session> session_;
};

class GuestInspector final : public Inspector, abi::Client {
 public:
  GuestInspector(gt_engine_context* context, abi::Create create)
      : context_(context), inspector_(create(context->engine->isolate, this)) {
    v8::HandleScope scope(context->engine->isolate);
    inspector_->AddContext({DefaultContext(), kGroup, TextOf("green thread"),
                            TextOf(""), TextOf(R"({"isDefault":true})"),
                            false});
  }

  ~GuestInspector() override {
    v8::HandleScope scope(context_->engine->isolate);
    sessions_.clear();
    inspector_->RemoveContext(DefaultContext());
    inspector_.reset();
  }

  void Serve(const gt_frame* probe) override {
    v8::Isolate* isolate = context_->engine->isolate;
    // Between tasks, the last one's invocation is still set.
    if (isolate->GetEnteredOrMicrotaskContext().IsEmpty())
      compat::SetContinuationData(isolate, DefaultContext(),
                                  FromId(isolate, 0));
    v8::Context::Scope scope(DefaultContext());
    context_->engine->running = context_;
    Session* session = FindOrOpen(probe->header.id);
    if (probe->size)
      session->Dispatch(
          {reinterpret_cast<const char*>(probe->data), probe->size});
    else
      Close(session);
  }

  void FreeClosedSessions() override {
    sessions_.remove_if([](const Session& each) { return each.is_closed(); });
  }

 private:
  Session* FindOrOpen(uint64_t id) {
    for (Session& each : sessions_) {
      if (each.id() == id)
        return &each;
    }
    return &sessions_.emplace_back(context_->guest, id, inspector_.get());
  }

  void Close(Session* session) {
    session->Close();
    for (const Session& each : sessions_) {
      if (!each.is_closed())
        return;
    }
    gt_debugger_resume(context_->guest);
    gt_debugger_end_wait(context_->guest);
  }

  void OnPause() override { gt_debugger_pause(context_->guest); }
  void OnResume() override { gt_debugger_resume(context_->guest); }
  void OnRunIfWaiting() override { gt_debugger_end_wait(context_->guest); }

  Local<v8::Context> DefaultContext() override {
    return context_->context.Get(context_->engine->isolate);
  }

  double MillisecondsSinceEpoch() override {
    uv_timeval64_t now = {};
    (void)uv_gettimeofday(&now);
    return static_cast<double>(now.tv_sec) * 1e3 + now.tv_usec / 1e3;
  }

  gt_engine_context* context_;
  std::unique_ptr<abi::Inspector> inspector_;
  std::list<Session> sessions_;  // A command may pause, and others come.
};

}  // namespace

bool Inspector::IsSupported() {
  return FindCreate() != nullptr;
}

std::unique_ptr<Inspector> Inspector::New(gt_engine_context* context) {
  abi::Create create = FindCreate();
  return std::unique_ptr<Inspector>(
      create ? new (std::nothrow) GuestInspector(context, create) : nullptr);
}

// Takes the name of a method of V8's own console, which no guest can reach, and
// an array of its arguments.
void ShowToDebuggers(const Arguments& args) {
  constexpr uint32_t kMostArguments = 256;
  v8::Isolate* isolate = args.GetIsolate();
  gt_engine_context* self = ContextOf(isolate);
  if (!self || !self->inspector || !args[1]->IsArray())
    return;
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<v8::Array> list = args[1].As<v8::Array>();
  Local<Value> items[kMostArguments];
  uint32_t count = std::min(list->Length(), kMostArguments);
  for (uint32_t i = 0; i < count; i++) {
    if (!list->Get(context, i).ToLocal(&items[i]))
      return;
  }
  Local<Value> console;
  Local<Value> method;
  if (context->GetExtrasBindingObject()
          ->Get(context, Name(isolate, "console"))
          .ToLocal(&console) &&
      console->IsObject() &&
      console.As<v8::Object>()->Get(context, args[0]).ToLocal(&method) &&
      method->IsFunction())
    (void)method.As<v8::Function>()
        ->Call(context, console, static_cast<int>(count), items)
        .IsEmpty();
}

}  // namespace gt
