#include "engine/shared_text.h"

#include "engine/isolate.h"

namespace gt {
namespace {

template <typename Base, typename Char>
class SharedText final : public Base, public Image::Text {
 public:
  explicit SharedText(gt_source* source) : source_(gt_source_retain(source)) {}
  ~SharedText() override { gt_source_release(source_); }

  // The one string that is made of it owns it, unless a draft takes it.
  static SharedText* New(gt_source* source, Image* draft) {
    auto* text = new (std::nothrow) SharedText(source);
    if (text && draft && draft->has_room()) {
      text->is_in_image_ = true;
      draft->Add(std::shared_ptr<Image::Text>(text), text);
    }
    return text;
  }

  const Char* data() const override {
    return reinterpret_cast<const Char*>(source_->text.bytes);
  }
  size_t length() const override { return source_->text.size / sizeof(Char); }
  void Dispose() override {
    if (!is_in_image_)
      delete this;
  }

 private:
  gt_source* source_;
  bool is_in_image_ = false;
};

}  // namespace

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): V8 takes the resource.
MaybeLocal<v8::String> TextOf(v8::Isolate* isolate, gt_source* source) {
  using OneByte = SharedText<v8::String::ExternalOneByteStringResource, char>;
  using TwoByte = SharedText<v8::String::ExternalStringResource, uint16_t>;
  Image* draft = EngineOf(isolate)->draft.get();
  if (source->kind & GT_SOURCE_TWO_BYTE) {
    if (auto* text = TwoByte::New(source, draft))
      return v8::String::NewExternalTwoByte(isolate, text);
  } else if (auto* text = OneByte::New(source, draft)) {
    return v8::String::NewExternalOneByte(isolate, text);
  }
  return {};
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

}  // namespace gt
