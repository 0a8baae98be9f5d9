#include "engine/uncaught.h"

#include <algorithm>

namespace gt {
namespace {

void PruneRejections(gt_engine_context* self) {
  v8::Isolate* isolate = self->engine->isolate;
  auto& list = self->rejections;
  auto is_handled = [isolate](const Rejection& each) {
    v8::HandleScope scope(isolate);
    return !each.was_reported && each.promise.Get(isolate)->HasHandler();
  };
  list.erase(std::remove_if(list.begin(), list.end(), is_handled), list.end());
  self->rejections_kept = list.size();
}

// Marks a promise that the guest was told of, and that had no handler after
// that.
Local<v8::Private> ReportedMark(v8::Isolate* isolate) {
  return v8::Private::ForApi(isolate, Name(isolate, "reported"));
}

bool WasReported(gt_engine_context* self, Local<v8::Promise> promise) {
  v8::Isolate* isolate = self->engine->isolate;
  return self->has_marked_promise &&
         promise->HasPrivate(self->context.Get(isolate), ReportedMark(isolate))
             .FromMaybe(false);
}

void OnPromiseRejected(v8::PromiseRejectMessage message) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  gt_engine_context* self = EngineOf(isolate)->running;
  if (!self)
    return;
  bool was_reported =
      message.GetEvent() == v8::kPromiseHandlerAddedAfterReject &&
      WasReported(self, message.GetPromise());
  if (!was_reported && message.GetEvent() != v8::kPromiseRejectWithNoHandler)
    return;
  // Most get their handler a moment later, and a long task may make millions.
  if (self->rejections.size() >= self->rejections_kept * 2 + 16)
    PruneRejections(self);
  self->rejections.push_back({{isolate, message.GetPromise()},
                              gt_engine_invocation(self),
                              was_reported});
}

void OnMessage(Local<v8::Message>, Local<Value> error) {
  v8::Isolate* isolate = v8::Isolate::GetCurrent();
  gt_engine_context* self = EngineOf(isolate)->running;
  if (self && self->uncaught.IsEmpty())
    self->uncaught.Reset(isolate, error);
}

// Whether the guest was told of it.
bool ReportRejection(gt_engine_context* self, const Rejection& rejection) {
  v8::Isolate* isolate = self->engine->isolate;
  v8::HandleScope scope(isolate);
  Local<v8::Context> context = isolate->GetCurrentContext();
  Local<v8::Promise> promise = rejection.promise.Get(isolate);
  // What a cancelled call leaves behind does not end the guest.
  if ((promise->HasHandler() && !rejection.was_reported) ||
      gt_invocation_is_cancelled(self->guest, rejection.invocation))
    return false;
  compat::SetContinuationData(isolate, context,
                              FromId(isolate, rejection.invocation));
  if (rejection.was_reported) {
    v8::TryCatch ignored(isolate);
    (void)self->codec.Call(Hook::kHandledLate, {promise->Result(), promise})
        .IsEmpty();
    return true;
  }
  ReportUncaught(self, promise->Result(), promise);
  if (!gt_task_is_ending(self->guest) && !promise->HasHandler())
    self->has_marked_promise |=
        promise->SetPrivate(context, ReportedMark(isolate), v8::True(isolate))
            .IsJust();
  return true;
}

}  // namespace

void ReportUncaught(gt_engine_context* self,
                    Local<Value> error,
                    Local<Value> promise) {
  if (gt_task_is_ending(self->guest))
    return;
  v8::TryCatch ignored(self->engine->isolate);
  // If even the report throws, the guest ends without its error's details.
  MaybeLocal<Value> done =
      promise.IsEmpty() ? self->codec.Call(Hook::kUncaught, {error})
                        : self->codec.Call(Hook::kUnhandled, {error, promise});
  if (done.IsEmpty() && !gt_task_is_ending(self->guest))
    gt_guest_stop(self->guest, GT_STOP_UNCAUGHT);
}

bool ReportUnhandled(gt_engine_context* self) {
  v8::Isolate* isolate = self->engine->isolate;
  if (!self->uncaught.IsEmpty()) {
    v8::HandleScope scope(isolate);
    Local<Value> error = self->uncaught.Get(isolate);
    self->uncaught.Reset();
    ReportUncaught(self, error);
    return !gt_task_is_ending(self->guest);
  }
  if (self->rejections.empty())
    return false;
  std::vector<Rejection> rejections = std::move(self->rejections);
  self->rejections.clear();
  self->rejections_kept = 0;
  bool has_reported = false;
  for (const Rejection& each : rejections) {
    has_reported |= ReportRejection(self, each);
    if (gt_task_is_ending(self->guest))
      return false;
  }
  return has_reported;
}

void ListenForErrors(v8::Isolate* isolate) {
  isolate->SetPromiseRejectCallback(OnPromiseRejected);
  isolate->AddMessageListener(OnMessage);
}

void StopListeningForErrors(v8::Isolate* isolate) {
  isolate->RemoveMessageListeners(OnMessage);
}

}  // namespace gt
