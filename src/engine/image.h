// A V8 snapshot, and all that must live as long as isolates made from it do.
// It never changes once it is made, and never leaves the process.
#ifndef GT_ENGINE_IMAGE_H_
#define GT_ENGINE_IMAGE_H_

#include "engine/buffers.h"

namespace gt {

struct Image {
  // A source's text, for the strings of any number of isolates.
  struct Text {
    virtual ~Text() = default;
  };

  // The start of an image that is to be made from this one, with room for more
  // texts. It has no snapshot yet.
  std::shared_ptr<Image> NewDraft() const;
  // For a draft. V8 saves a string of that resource as a reference to it.
  bool has_room() const { return reference_count + 1 < references.size(); }
  void Add(std::shared_ptr<Text> text,
           const v8::String::ExternalStringResourceBase* resource);

  // NULL stands for V8's own.
  const v8::StartupData* snapshot = nullptr;
  v8::StartupData own_snapshot = {nullptr, 0};
  std::unique_ptr<const char[]> own_bytes;

  // The addresses that the snapshot knows by index: Node's, the natives, the
  // texts, and then zeros. V8 holds a pointer to it, so it never grows.
  std::vector<intptr_t> references;
  size_t reference_count = 0;
  std::vector<std::shared_ptr<Text>> texts;

  // What saved_state.h wrote. Empty if the image holds no guest's context.
  std::vector<uint64_t> state;
  uint32_t global_count = 0;  // Of that context's enumerable globals.
  bool is_template = false;   // A guest's own code has run in that context.
};

// The core holds one as a resource.
using ImageBox = Boxed<std::shared_ptr<const Image>>;

// `references` may be NULL, as `snapshot` may.
std::shared_ptr<const Image> NewHostImage(const v8::StartupData* snapshot,
                                          const intptr_t* references);

}  // namespace gt

#endif  // GT_ENGINE_IMAGE_H_
