// A short cut past V8's serializer for the commonest values: a primitive, or a
// short list of them. Its first byte is never 0xFF, which a clone starts with.
//
// Each value has a tag (GT_FLAT_TAGS). A text has a byte for its length. A list
// from a host (lib/host/native/flat-calls.js) may also hold records: a byte for
// the size of the keys, those as texts with no tags, and a primitive for each.
#ifndef GT_ENGINE_FLAT_H_
#define GT_ENGINE_FLAT_H_

#include "engine/records.h"

namespace gt {

constexpr uint32_t kMaxFlatList = GT_MAX_FLAT_ITEMS;

// Keeps the name that was last read. Calls often repeat it, and V8's table of
// names is seldom in the CPU's caches.
class LastName {
 public:
  Local<v8::String> Find(v8::Isolate* isolate, const uint8_t* text, int length);

 private:
  v8::Global<v8::String> name_;
  int length_ = -1;
  uint8_t text_[36] = {};
};

// What a guest remembers of its host's calls.
struct CallMemory {
  LastName last_name;
  RecordShapes shapes;
};

// False, with the frame still empty, if the value does not fit the form. Only a
// call's arguments count as a list, as they are known to be a plain array.
bool WriteFlat(v8::Isolate* isolate, Local<Value> value, gt_frame* frame);
bool IsFlat(const gt_frame* frame);
// Empty, with nothing thrown, if the bytes are malformed.
MaybeLocal<Value> ReadFlat(v8::Isolate* isolate, const gt_frame* frame);
// Gives how many items it read, or -1 if the frame holds no such list.
// `memory` is NULL unless the frame is a host's call.
int ReadFlatList(v8::Isolate* isolate,
                 const gt_frame* frame,
                 Local<Value> (&items)[kMaxFlatList],
                 CallMemory* memory);

}  // namespace gt

#endif  // GT_ENGINE_FLAT_H_
