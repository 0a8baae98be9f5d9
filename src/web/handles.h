// What the services keep for one guest between calls: its running hashes,
// ciphers and compressors. Their memory is charged to the guest. Only the
// thread that owns the guest's isolate may call.
#ifndef GT_WEB_HANDLES_H_
#define GT_WEB_HANDLES_H_

#include "core/memory/memory.h"
#include "core/util/table.h"

typedef struct gt_handles gt_handles;

// Its address tells one kind of handle from another.
typedef struct {
  // Frees what the state holds. The state may be as it was made: all zeros.
  void (*release)(void* state);
  size_t size;
  // An estimate of what a library allocates for it, unseen.
  size_t hidden_size;
} gt_handle_kind;

// The owner sets the first three fields, and zeroes the rest.
struct gt_handles {
  gt_memory* memory;
  // Collects garbage, which closes the handles that the guest has let go of.
  void (*collect)(void* owner);
  void* owner;

  gt_table table;
  int last_id;
  uint32_t in_use;
  bool closes_after_use;
  size_t bytes;
  size_t bytes_after_collection;
  // Whether the guest's heap may hold a secret that no copy of it should share.
  bool drew_random;
  // Why the last service failed: a static text, or else OpenSSL's code.
  const char* failure;
  unsigned long openssl_failure;
};

// Charged to the guest, and not zeroed. NULL if it has no room. May collect.
void* gt_handles_allocate(gt_handles* handles, size_t size);
// `block` may be NULL.
void gt_handles_free(gt_handles* handles, void* block);

// Gives a zeroed state and its id, which is positive; or NULL. May collect.
void* gt_handles_open(gt_handles* handles, const gt_handle_kind* kind, int* id);
// NULL unless `id` is open, and of that kind. A collection may come at any
// checkpoint, so the handle stays open until gt_handles_end_use(). A service
// may find only one.
void* gt_handles_find(gt_handles* handles,
                      const gt_handle_kind* kind,
                      uint32_t id);
void gt_handles_end_use(gt_handles* handles);
// Ignores an id that is not open.
void gt_handles_close(gt_handles* handles, uint32_t id);
void gt_handles_close_all(gt_handles* handles);

#endif  // GT_WEB_HANDLES_H_
