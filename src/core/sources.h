// Source text that isolates share, with its compiled form. From any thread.
//
// The runtime's own files are kept by name, for good. Guests' sources are kept
// by content, in a cache of bounded size. The whole text is compared, so one
// guest can never be given code that was compiled from another's source.
#ifndef GT_CORE_SOURCES_H_
#define GT_CORE_SOURCES_H_

#include "core/util/list.h"

#define GT_LARGEST_CACHED_SOURCE (16 * GT_MB)
// The low bit of gt_source.kind.
#define GT_SOURCE_TWO_BYTE 1U

// V8 takes only code that was made under the same kind of snapshot.
typedef enum {
  GT_CODE_FOR_NODE,
  GT_CODE_FOR_IMAGES,
  GT_CODE_KINDS
} gt_code_kind;

typedef struct {
  GT_ATOMIC(size_t) refs;
  // Each is set once, by whoever compiles it first.
  GT_ATOMIC(gt_bytes*) code[GT_CODE_KINDS];
  gt_bytes text;
  size_t tag_size;  // The bytes after the text, which must match too.
  GT_ATOMIC(bool) has_module_syntax;  // Found by compiling it as CommonJS.
  unsigned kind;   // The engine's: sources of different kinds never match.
  uint64_t hash;   // Of its key, or of its name if it is the runtime's.
  gt_list by_age;  // Under the cache's lock.
} gt_source;

bool gt_sources_init(void);

// The first text given for a name stays.
bool gt_sources_define(const char* name, gt_bytes text, unsigned kind);
gt_source* gt_sources_named(const char* name);
// All the named ones, for a helper process and for free(). The bytes are NULL
// if memory has run out. These four need no gt_sources_init().
gt_bytes gt_sources_pack(void);
// Defines each source in what the host's gt_sources_pack() gave.
bool gt_sources_unpack(gt_bytes pack);

// A reference to the entry with this key, which is added if need be. The key is
// the text, and then `tag_size` bytes more. NULL if it is not worth caching.
gt_source* gt_sources_intern(gt_bytes key, size_t tag_size, unsigned kind);
gt_source* gt_source_retain(gt_source* source);
void gt_source_release(gt_source* source);
// Keeps a copy.
void gt_source_set_code(gt_source* source, gt_code_kind kind, gt_bytes code);

#endif  // GT_CORE_SOURCES_H_
