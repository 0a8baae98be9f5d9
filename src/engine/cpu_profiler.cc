#include "engine/cpu_profiler.h"

#include <v8-embedder-state-scope.h>

#include <algorithm>
#include <list>
#include <optional>
#include <unordered_set>
#include <utility>

#include "engine/context.h"

namespace gt {

// V8 records a profile in pieces, which are added up in `total`.
struct Profile {
  gt_guest* guest;  // With a reference.
  uint64_t id;
  gt_cpu_profile* total;
  // In a shared isolate, what marks its guest's samples. V8's own filter, by
  // context, loses most of them.
  std::optional<v8::EmbedderStateTag> tag;
  std::optional<v8::ProfilerId> piece;
  // Stack traces take the place of V8's samples in the task that was running at
  // the start, as V8 may not know that code.
  uint64_t traced_task = 0;  // Its generation.
  int64_t clock_offset = 0;  // From Microseconds() to V8's clock.
  bool is_piece_traced = false;
};

namespace {

using Node = v8::CpuProfileNode;

// V8 allows 100, and each needs a second for a moment.
constexpr size_t kMostProfiles = 64;

int64_t Microseconds() {
  return static_cast<int64_t>(uv_hrtime() / GT_US);
}

void AddLines(const Node* from, uint32_t node, gt_cpu_profile* total) {
  std::vector<Node::LineTick> lines(from->GetHitLineCount());
  if (lines.empty() || !from->GetLineTicks(lines.data(), lines.size()))
    return;
  for (const auto& each : lines)
    gt_cpu_profile_add_ticks(total, node, each.line, each.hit_count);
}

bool IsOwn(const Profile& profile, const v8::CpuProfile* piece, int sample) {
  return gt_cpu_profile_wants(profile.total,
                              piece->GetSampleTimestamp(sample)) &&
         (!profile.tag ||
          piece->GetSampleEmbedderState(sample) == *profile.tag);
}

void AddPiece(const Profile& profile, const v8::CpuProfile* piece) {
  std::unordered_set<const Node*> own;
  for (int i = 0; i < piece->GetSamplesCount(); i++) {
    const Node* node = IsOwn(profile, piece, i) ? piece->GetSample(i) : nullptr;
    while (node && own.insert(node).second)
      node = node->GetParent();
  }
  gt_cpu_profile* total = profile.total;
  std::vector<const Node*> callers = {piece->GetTopDownRoot()};
  std::unordered_map<const Node*, uint32_t> added = {
      {callers[0], GT_PROFILE_ROOT}};
  // Breadth first, so that a full tree loses its deepest calls.
  for (size_t next = 0; next < callers.size(); next++) {
    const Node* caller = callers[next];
    for (int i = 0; i < caller->GetChildrenCount(); i++) {
      const Node* callee = caller->GetChild(i);
      if (!own.count(callee))
        continue;
      gt_call_site site = {callee->GetFunctionNameStr(),
                           callee->GetScriptResourceNameStr(),
                           callee->GetScriptId(), callee->GetLineNumber(),
                           callee->GetColumnNumber()};
      uint32_t node = gt_cpu_profile_add_call(total, added[caller], &site);
      // V8 counts together the lines of all guests that run the same code.
      if (node != added[caller] && !profile.tag && !profile.is_piece_traced)
        AddLines(callee, node, total);
      added[callee] = node;
      callers.push_back(callee);
    }
  }
  gt_cpu_profile_add_span(total, piece->GetStartTime(), piece->GetEndTime());
  for (int i = 0; i < piece->GetSamplesCount(); i++) {
    uint32_t node = IsOwn(profile, piece, i) ? added[piece->GetSample(i)]
                                             : uint32_t{GT_PROFILE_ROOT};
    gt_cpu_profile_add_sample(total, node, piece->GetSampleTimestamp(i));
  }
}

}  // namespace

// It exists while it has a profile.
struct CpuProfiler {
  v8::CpuProfiler* sampler;
  std::list<Profile> profiles;
  std::optional<v8::EmbedderStateScope> tagging;  // For the guest that runs.
  uint8_t last_tag = 0;
};

namespace {

std::optional<v8::ProfilerId> StartPiece(gt_engine* engine,
                                         const Profile& profile) {
  uint32_t room = gt_cpu_profile_samples_left(profile.total);
  if (!room)
    return {};
  v8::CpuProfilingResult result = engine->cpu_profiler->sampler->Start(
      v8::CpuProfilingOptions(v8::kLeafNodeLineNumbers, room));
  if (result.status != v8::CpuProfilingStatus::kStarted)
    return {};
  return result.id;
}

// The next has begun by now, or V8 would end its thread and forget all code.
void ReplacePiece(gt_engine* engine,
                  Profile* profile,
                  std::optional<v8::ProfilerId> next) {
  std::optional<v8::ProfilerId> last = std::exchange(profile->piece, next);
  v8::CpuProfile* piece =
      last ? engine->cpu_profiler->sampler->Stop(*last) : nullptr;
  if (!piece)
    return;
  if (gt_cpu_profile_samples_left(profile->total))
    AddPiece(*profile, piece);
  piece->Delete();
  profile->is_piece_traced = false;
}

void BeginTracing(gt_engine* engine, Profile* profile) {
  // Only a finished piece tells the time on V8's clock.
  std::optional<v8::ProfilerId> id = StartPiece(engine, *profile);
  v8::CpuProfile* piece =
      id ? engine->cpu_profiler->sampler->Stop(*id) : nullptr;
  if (!piece)
    return;
  profile->clock_offset = piece->GetEndTime() - Microseconds();
  profile->traced_task = gt_runner_current()->task.generation;
  gt_cpu_profile_add_span(profile->total, piece->GetEndTime(),
                          piece->GetEndTime());
  piece->Delete();
}

// A frame knows where it is, and not where its function starts. So each line
// has a node.
void AddTrace(v8::Isolate* isolate,
              Local<v8::StackTrace> stack,
              Profile* profile) {
  constexpr int kLongestName = 1024;
  auto short_enough = [isolate](Local<v8::String> name) {
    return name.IsEmpty() || name->Length() > kLongestName
               ? v8::String::Empty(isolate)
               : name;
  };
  uint32_t node = GT_PROFILE_ROOT;
  int line = 0;
  for (int i = stack->GetFrameCount(); i-- > 0;) {
    Local<v8::StackFrame> frame = stack->GetFrame(isolate, i);
    v8::String::Utf8Value function(isolate,
                                   short_enough(frame->GetFunctionName()));
    v8::String::Utf8Value url(isolate, short_enough(frame->GetScriptName()));
    if (!*function || !*url)
      continue;
    line = frame->GetLineNumber();
    gt_call_site site = {*function, *url, frame->GetScriptId(), line, 1};
    node = gt_cpu_profile_add_call(profile->total, node, &site);
  }
  int64_t now = Microseconds() + profile->clock_offset;
  if (!line || !gt_cpu_profile_wants(profile->total, now))
    return;
  gt_cpu_profile_add_ticks(profile->total, node, line, 1);
  gt_cpu_profile_add_sample(profile->total, node, now);
  profile->is_piece_traced = true;
}

template <typename Test>
void DropProfiles(gt_engine* engine, Test is_over) {
  CpuProfiler* self = engine->cpu_profiler;
  self->profiles.remove_if([&](Profile& profile) {
    if (!is_over(profile))
      return false;
    ReplacePiece(engine, &profile, {});
    gt_cpu_profile_free(profile.total);
    gt_guest_release(profile.guest);
    gt_pin_release(engine->core);
    return true;
  });
  TagSamples(engine);
  if (!self->profiles.empty())
    return;
  self->sampler->Dispose();
  delete std::exchange(engine->cpu_profiler, nullptr);
}

const Profile* FindProfile(const CpuProfiler* self, const gt_guest* guest) {
  auto found = std::find_if(self->profiles.begin(), self->profiles.end(),
                            [&](auto& each) { return each.guest == guest; });
  return found == self->profiles.end() ? nullptr : &*found;
}

// Tags go round, since samples with one that was just given up may still come.
v8::EmbedderStateTag ChooseTag(CpuProfiler* self, const gt_guest* guest) {
  if (const Profile* earlier = FindProfile(self, guest))
    return earlier->tag.value_or(v8::EmbedderStateTag::OTHER);
  for (;;) {
    auto tag = static_cast<v8::EmbedderStateTag>(++self->last_tag);
    if (tag > v8::EmbedderStateTag::OTHER &&
        std::none_of(self->profiles.begin(), self->profiles.end(),
                     [tag](auto& each) { return each.tag == tag; }))
      return tag;
  }
}

gt_status AddProfile(gt_engine* engine, gt_guest* guest, uint64_t id) {
  CpuProfiler*& self = engine->cpu_profiler;
  if (self && self->profiles.size() >= kMostProfiles)
    return GT_TOO_MANY;
  gt_status status = gt_pin_take(engine->core);
  if (status != GT_OK)
    return status;
  gt_cpu_profile* total = gt_cpu_profile_new();
  if (total && !self && (self = new (std::nothrow) CpuProfiler{})) {
    // V8 does not log the loops that it has optimized as they ran. It holds
    // their code weakly, so this has them compiled again, and logged.
    gt_engine_measure(engine, true);
    self->sampler = v8::CpuProfiler::New(engine->isolate);
  }
  if (!total || !self) {
    gt_cpu_profile_free(total);
    gt_pin_release(engine->core);
    return GT_NO_MEMORY;
  }
  std::optional<v8::EmbedderStateTag> tag;
  if (engine->shared)
    tag = ChooseTag(self, guest);
  self->profiles.push_back({gt_guest_retain(guest), id, total, tag, {}});
  TagSamples(engine);
  Profile* added = &self->profiles.back();
  added->piece = StartPiece(engine, *added);
  if (gt_pin_trace_task(guest))
    BeginTracing(engine, added);
  return GT_OK;
}

}  // namespace

void TagSamples(gt_engine* engine) {
  CpuProfiler* self = engine->cpu_profiler;
  self->tagging.reset();
  gt_engine_context* running = engine->running;
  const Profile* profile =
      running ? FindProfile(self, running->guest) : nullptr;
  if (profile && profile->tag)
    self->tagging.emplace(engine->isolate,
                          running->context.Get(engine->isolate), *profile->tag);
}

void StartCpuProfile(gt_engine* engine, gt_guest* guest, uint64_t id) {
  gt_status status = AddProfile(engine, guest, id);
  if (status == GT_OK)
    gt_probe_write(guest, id, {}, 0);
  else
    gt_probe_fail(guest, id, status);
}

void StopCpuProfile(gt_engine* engine, gt_guest* guest, uint64_t id) {
  if (!engine->cpu_profiler)
    return;
  DropProfiles(engine, [&](Profile& profile) {
    if (profile.guest != guest || profile.id != id)
      return false;
    ReplacePiece(engine, &profile, {});
    if (gt_json* json = gt_json_begin(guest, id)) {
      gt_cpu_profile_write(profile.total, json);
      gt_json_end(json);
    }
    return true;
  });
}

void TraceStack(gt_engine* engine) {
  constexpr int kFrames = 128;
  if (!engine->cpu_profiler)
    return;
  Local<v8::StackTrace> stack;
  for (Profile& profile : engine->cpu_profiler->profiles) {
    if (profile.traced_task != gt_runner_current()->task.generation)
      continue;
    if (stack.IsEmpty())
      stack = v8::StackTrace::CurrentStackTrace(engine->isolate, kFrames);
    AddTrace(engine->isolate, stack, &profile);
  }
}

void TendCpuProfiles(gt_engine* engine) {
  if (!engine->cpu_profiler)
    return;
  DropProfiles(engine, [engine](Profile& profile) {
    if (profile.guest->atomic.stop)
      return true;
    ReplacePiece(engine, &profile, StartPiece(engine, profile));
    return false;
  });
}

}  // namespace gt
