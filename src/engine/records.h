// Makes the plain objects of the flat form (flat.h).
#ifndef GT_ENGINE_RECORDS_H_
#define GT_ENGINE_RECORDS_H_

#include <string_view>

#include "engine/values.h"

namespace gt {

struct Record {
  gt_bytes key_bytes;  // All its keys, as they stand in the frame.
  size_t count;
  std::string_view keys[GT_MAX_FLAT_FIELDS];  // In Latin-1.
  MaybeLocal<Value> values[GT_MAX_FLAT_FIELDS];
};

// Takes any keys.
MaybeLocal<Value> NewRecord(v8::Isolate* isolate, const Record& record);

// Knows the first few sets of keys that a guest is sent. V8 then makes such an
// object in one step, and reads far less of an isolate that has left the CPU's
// caches. It never forgets a shape, so none is ever replaced.
class RecordShapes {
 public:
  // Only for what a host has written: V8 trusts that the keys differ, and that
  // none is an index.
  MaybeLocal<Value> New(v8::Isolate* isolate, Record* record);

 private:
  struct Shape {
    v8::Global<compat::DictionaryTemplate> form;
    uint8_t key_size;
    uint8_t keys[119];
  };

  const Shape* Find(v8::Isolate* isolate, const Record& record);

  std::vector<Shape> shapes_;
};

}  // namespace gt

#endif  // GT_ENGINE_RECORDS_H_
