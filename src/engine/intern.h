// Finds a guest's source in the process-wide cache (core/sources.h).
#ifndef GT_ENGINE_INTERN_H_
#define GT_ENGINE_INTERN_H_

#include "engine/values.h"

namespace gt {

// The bits of gt_source.kind above GT_SOURCE_TWO_BYTE.
enum class SourceKind : unsigned { kScript = 2, kModule = 4, kCommonJs = 6 };

// A reference to its entry, or NULL if it is not cached.
gt_source* Intern(v8::Isolate* isolate,
                  Local<v8::String> source,
                  Local<v8::String> name,
                  SourceKind kind);

// Joins parts into a string, whose text is the cache's if it can be. A part is
// a string, a Uint8Array of Latin-1 or a Uint16Array. Empty if it has thrown.
MaybeLocal<v8::String> JoinSource(v8::Isolate* isolate,
                                  std::initializer_list<Local<Value>> parts,
                                  Local<v8::String> name,
                                  SourceKind kind);

}  // namespace gt

#endif  // GT_ENGINE_INTERN_H_
