#include "engine/direct_calls.h"

namespace gt {
namespace {

// Gives how many there are, or -1 if they do not fit.
int Spread(Local<v8::Context> context,
           const Unpacked& unpacked,
           Local<Value> (&items)[kMaxFlatList]) {
  if ((unpacked.header.flags & GT_FLAG_UNREADABLE) ||
      !unpacked.value->IsArray())
    return -1;
  Local<v8::Array> list = unpacked.value.As<v8::Array>();
  uint32_t length = list->Length();
  if (length > kMaxFlatList)
    return -1;
  for (uint32_t i = 0; i < length; i++) {
    if (!list->Get(context, i).ToLocal(&items[i]))
      return -1;
  }
  return static_cast<int>(length);
}

}  // namespace

struct DirectCalls::Call {
  gt_guest* guest;
  const gt_frame_header& header;
  Local<v8::Context> context;
  Local<Value>* arguments;
  int count;
  Local<Value> callee = {};
  Local<Value> receiver = {};

  // Its result may carry no stubs.
  bool gives_data() const {
    return !header.target && (header.detail == GT_GUEST_SERVICE_EVALUATE ||
                              header.detail == GT_GUEST_SERVICE_FETCH);
  }
};

void DirectCalls::SetExports(Local<v8::Object> exports) {
  exports_.Reset(codec_->isolate(), exports);
  is_namespace_ = exports->IsModuleNamespaceObject();
}

void DirectCalls::SetFunctions(uint64_t first_id, Local<v8::Array> functions) {
  v8::Isolate* isolate = codec_->isolate();
  uint32_t length = gt_min(functions->Length(), GT_MAX_DIRECT_FUNCTIONS);
  first_id_ = first_id;
  function_count_ = 0;
  // Without the memory, the runtime serves them.
  functions_.reset(new (std::nothrow) v8::Global<Value>[length]);
  for (Local<Value> each;
       functions_ && function_count_ < length &&
       functions->Get(isolate->GetCurrentContext(), function_count_)
           .ToLocal(&each);)
    functions_[function_count_++].Reset(isolate, each);
}

// The functions' ids belong to one connection, so each guest lists them anew.
void DirectCalls::Transfer(SavedState* state) {
  state->Handle(&exports_);
  state->Number(&is_namespace_);
  state->Number(&answers_objects_);
}

bool DirectCalls::IsDirect(const gt_frame_header& header) const {
  if (header.flags & GT_FLAG_CANCELLED)
    return false;
  if (header.target)
    return !header.detail && header.target - first_id_ < function_count_;
  return header.detail == GT_GUEST_SERVICE_CALL_EXPORT ||
                 header.detail == GT_GUEST_SERVICE_FETCH
             ? !exports_.IsEmpty()
             : header.detail == GT_GUEST_SERVICE_EXPORTS ||
                   header.detail == GT_GUEST_SERVICE_EVALUATE;
}

// False if that threw. Leaves `found` alone for a name that is only inherited.
bool DirectCalls::LookUp(Local<Value> name, Local<Value>* found) {
  Local<v8::Context> context = codec_->isolate()->GetCurrentContext();
  Local<v8::Object> exports = exports_.Get(codec_->isolate());
  bool is_own = is_namespace_;
  if (!is_own &&
      !exports->HasOwnProperty(context, name.As<v8::String>()).To(&is_own))
    return false;
  return !is_own || exports->Get(context, name).ToLocal(found);
}

// False if that threw. What it finds may be no function.
bool DirectCalls::FindCallee(Call* call) {
  v8::Isolate* isolate = codec_->isolate();
  call->callee = call->receiver = v8::Undefined(isolate);
  if (call->header.target) {
    call->callee = functions_[call->header.target - first_id_].Get(isolate);
    call->receiver = exports_.Get(isolate);
    return true;
  }
  if (call->header.detail == GT_GUEST_SERVICE_FETCH)
    return codec_->Find(Hook::kFetch).ToLocal(&call->callee);
  if (call->header.detail != GT_GUEST_SERVICE_CALL_EXPORT)
    return codec_
        ->Find(call->gives_data() ? Hook::kEvaluate : Hook::kListExports)
        .ToLocal(&call->callee);
  if (!call->count || !call->arguments[0]->IsString())
    return true;
  call->count--;
  return LookUp(*call->arguments++, &call->callee);
}

bool DirectCalls::HandOver(Hook hook, const Call& call, Local<Value> outcome) {
  v8::Isolate* isolate = codec_->isolate();
  return !codec_
              ->Call(hook, {FromId(isolate, call.header.id),
                            FromId(isolate, call.header.flags),
                            FromId(isolate, call.header.invocation), outcome,
                            v8::Boolean::New(isolate, call.gives_data())})
              .IsEmpty();
}

// False if that threw, as it does for a result that cannot be sent.
bool DirectCalls::Send(const Call& call, Local<Value> result) {
  v8::Isolate* isolate = codec_->isolate();
  FramePtr frame(gt_frame_new(GT_FRAME_RESULT, call.header.id));
  Packer packer(codec_, frame.get(), call.guest->outlet->max_frame_size);
  packer.MakeOutgoingOnDemand(call.gives_data());
  // lib/guest/base/exports.js marks a list that holds more than primitives.
  if (!call.header.target && call.header.detail == GT_GUEST_SERVICE_EXPORTS &&
      result->IsObject() &&
      !result.As<v8::Object>()
           ->HasRealNamedProperty(call.context, Name(isolate, "listsExports"))
           .FromMaybe(true))
    packer.SkipWalk();
  gt_status status = GT_NO_MEMORY;
  Local<Value> error;
  if (frame) {
    frame->header.flags = (call.header.flags & GT_FLAG_SYNC) | GT_FLAG_FORCED;
    frame->header.invocation = call.header.invocation;
    v8::TryCatch caught(isolate);
    Local<Value> none = v8::Undefined(isolate);
    if (!packer.Pack(result, none, none).To(&status)) {
      if (caught.HasTerminated())
        return false;
      error = caught.Exception();
    }
  }
  gt_frame* reply = nullptr;
  if (error.IsEmpty() && status == GT_OK)
    status = gt_task_send(call.guest, frame.get(), &reply);
  bool was_sent = error.IsEmpty() && status == GT_OK;
  if (was_sent)
    (void)frame.release();  // NOLINT(bugprone-unused-return-value)
  if (!packer.Conclude(was_sent))
    return false;
  if (was_sent || status == GT_CLOSED)
    return true;
  if (!error.IsEmpty() ||
      codec_->Call(Hook::kStatusError, {FromId(isolate, status)})
          .ToLocal(&error))
    isolate->ThrowException(error);
  return false;
}

// False if that threw.
bool DirectCalls::Answer(const Call& call, Local<Value> result) {
  if (!result->IsObject())
    return Send(call, result);
  bool is_plain =
      answers_objects_ && !result->IsPromise() && !result->IsFunction();
  v8::Isolate* isolate = codec_->isolate();
  if (then_.IsEmpty())
    then_.Reset(isolate, Name(isolate, "then"));
  Local<Value> then;
  if (is_plain && !result.As<v8::Object>()
                       ->Get(call.context, then_.Get(isolate))
                       .ToLocal(&then))
    return false;
  return is_plain && !then->IsFunction()
             ? Send(call, result)
             : HandOver(Hook::kSettle, call, result);
}

bool DirectCalls::Serve(gt_guest* guest, const gt_frame* frame) {
  if (!IsDirect(frame->header))
    return codec_->Dispatch(frame, 0);
  v8::Isolate* isolate = codec_->isolate();
  Local<Value> arguments[kMaxFlatList];
  Call call = {guest, frame->header, isolate->GetCurrentContext(), arguments,
               ReadFlatList(isolate, frame, arguments, &memory_)};
  Unpacked unpacked = {};
  if (call.count < 0) {
    if (!codec_->Unpack(frame, 0, &unpacked))
      return false;
    call.count = Spread(call.context, unpacked, arguments);
  }

  Local<Value> error;
  if (call.count >= 0) {
    v8::TryCatch caught(isolate);
    caught.SetCaptureMessage(false);
    Local<Value> result;
    bool is_found = FindCallee(&call) && call.callee->IsFunction();
    // On Node 20, a native that is called from here and lets an inner script's
    // error pass gives a result all the same, and only `caught` tells.
    if (is_found &&
        call.callee.As<v8::Function>()
            ->Call(call.context, call.receiver, call.count, call.arguments)
            .ToLocal(&result) &&
        !caught.HasCaught() && Answer(call, result))
      return true;
    // Only a termination fails without an error.
    if (caught.HasTerminated() || (is_found && !caught.HasCaught()))
      return true;
    error = caught.Exception();
  }
  if (!error.IsEmpty())
    return HandOver(Hook::kRefuse, call, error);
  // A frame's buffers and references can be unpacked only once.
  return unpacked.value.IsEmpty() ? codec_->Dispatch(frame, 0)
                                  : codec_->Dispatch(unpacked);
}

}  // namespace gt
