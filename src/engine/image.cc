#include "engine/image.h"

#include "engine/context.h"
#include "engine/natives.h"
#include "engine/uncaught.h"

namespace gt {
namespace {

// Texts past these are copied into the snapshot, and so into each isolate.
constexpr size_t kMostNewTexts = 4096;

// Leaves no handle on the context but the creator's own.
void AddContext(gt_engine* engine, gt_engine_context* self) {
  v8::Isolate* isolate = engine->isolate;
  Local<v8::Context> context = self->context.Get(isolate);
  SavedState state(engine->creator.get(), context, &engine->draft->state);
  self->Transfer(&state);
  v8::Context::Scope scope(context);
  Local<v8::Array> names;
  if (context->Global()->GetOwnPropertyNames(context).ToLocal(&names))
    engine->draft->global_count = names->Length();
  compat::SetEmbedderPointer(context, nullptr);
  compat::SetContinuationData(isolate, context, v8::Undefined(isolate));
  engine->creator->AddContext(context);
}

// Node's snapshot has V8's cache of numbers' texts at its largest, 256 KB. When
// two numbers collide in it, V8 resizes it to suit the young generation.
void ResizeNumberCache(v8::Isolate* isolate, Local<v8::Context> context) {
  for (int number : {1 << 20, 2 << 20})
    (void)v8::Integer::New(isolate, number)->ToString(context).IsEmpty();
}

// What is left here has handles that no snapshot can hold.
bool IsAtRest(const gt_engine_context* self) {
  return self->rejections.empty() && self->uncaught.IsEmpty() &&
         self->waiting_modules.empty() && self->engine->off_heap.IsEmpty();
}

v8::StartupData CreateBlob(gt_engine* engine, gt_engine_context* self) {
  v8::Isolate* isolate = engine->isolate;
  Locked locked(isolate);
  // The context points to its queue until it has been written.
  std::unique_ptr<v8::MicrotaskQueue> microtasks;
  {
    v8::HandleScope scope(isolate);
    Local<v8::Context> plain = v8::Context::New(isolate);
    if (plain.IsEmpty() || (self && !IsAtRest(self))) {
      if (self)
        gt_engine_context_free(self);
      return {nullptr, 0};
    }
    ResizeNumberCache(isolate, plain);
    engine->creator->SetDefaultContext(plain);
    if (self) {
      AddContext(engine, self);
      microtasks = std::move(self->microtasks);
      engine->running = nullptr;
      delete self;
    }
  }
  engine->runtime_files.clear();
  StopListeningForErrors(isolate);
  using Code = v8::SnapshotCreator::FunctionCodeHandling;
  return engine->creator->CreateBlob(microtasks ? Code::kKeep : Code::kClear);
}

}  // namespace

std::shared_ptr<Image> Image::NewDraft() const {
  auto draft = std::make_shared<Image>();
  draft->references = references;
  draft->references.resize(reference_count + kMostNewTexts + 1);
  draft->reference_count = reference_count;
  draft->texts = texts;
  return draft;
}

void Image::Add(std::shared_ptr<Text> text,
                const v8::String::ExternalStringResourceBase* resource) {
  references[reference_count++] = reinterpret_cast<intptr_t>(resource);
  texts.push_back(std::move(text));
}

std::shared_ptr<const Image> NewHostImage(const v8::StartupData* snapshot,
                                          const intptr_t* references) {
  auto image = std::make_shared<Image>();
  image->snapshot = snapshot;
  while (references && *references)
    image->references.push_back(*references++);
  ListNativeAddresses(&image->references);
  image->reference_count = image->references.size();
  image->references.push_back(0);
  return image;
}

}  // namespace gt

using namespace gt;  // NOLINT(google-build-using-namespace)

bool gt_engine_can_save(void) {
  return compat::kCanDeriveSnapshots;
}

gt_resource* gt_engine_save(gt_engine* engine, gt_engine_context* context) {
  std::shared_ptr<Image> image = engine->draft;
  image->own_snapshot = CreateBlob(engine, context);
  image->own_bytes.reset(image->own_snapshot.data);
  image->snapshot = &image->own_snapshot;
  image->is_template = engine->core != nullptr;
  gt_resource* box =
      image->own_bytes ? ImageBox::New(GT_RESOURCE_IMAGE, image) : nullptr;
  if (box)
    box->bytes.size = image->own_snapshot.raw_size;
  return box;
}
