// Keeps a number of things ready that are slow to start: isolates, or helper
// processes. An item leaves its pool for good. The pool's owner supplies the
// lock, and holds it for every call here and so for every callback.
#ifndef GT_CORE_GUEST_WARM_POOL_H_
#define GT_CORE_GUEST_WARM_POOL_H_

#include "core/message/protocol.h"
#include "core/util/list.h"

typedef struct gt_warm_pool gt_warm_pool;

// Embedded, zeroed, in whatever a pool may keep.
typedef struct {
  gt_list node;
  gt_warm_pool* pool;  // NULL unless a pool keeps it, or awaits its start.
  uint64_t serial;     // Counts the items that its pool has made.
  bool is_taken;
} gt_warm_item;

typedef struct {
  // Makes an item, whose start gt_warm_pool_note_started() will report.
  gt_status (*make)(gt_warm_pool* pool, gt_warm_item** out);
  // Gives up the pool's use of an item, which may still be starting.
  void (*discard)(gt_warm_item* item);
  // An item may be taken while it starts. Such a pool must be filled with no
  // limit, and answers a request once the items that it then had have started:
  // under steady use it may never be full.
  bool is_usable_early;
} gt_warm_kind;

// Somebody who waits for a pool to fill.
typedef struct gt_warm_request {
  // Called once, on any thread. It may free the request.
  void (*answer)(struct gt_warm_request* request, gt_status status);
  gt_list node;  // These two are the pool's.
  uint64_t last_serial;
} gt_warm_request;

struct gt_warm_pool {
  const gt_warm_kind* kind;
  size_t size;
  // How many items to have. A failed start lowers it, so that failures cannot
  // loop, and each take raises it by one, up to `size`.
  size_t target;
  size_t ready_count;
  size_t starting_count;
  uint64_t last_serial;
  // Each list has its oldest first.
  gt_list ready;
  gt_list starting;
  gt_list taken_early;  // Still starting, but no longer the pool's to discard.
  gt_list requests;
};

void gt_warm_pool_init(gt_warm_pool* pool, const gt_warm_kind* kind);
// Discards every item and answers every request. The pool may then be freed.
void gt_warm_pool_empty(gt_warm_pool* pool);

// Makes up to `limit` of the items that are missing, and says how many it made.
size_t gt_warm_pool_fill(gt_warm_pool* pool, size_t limit);

// ---- The owner calls gt_warm_pool_fill() after each of these.

void gt_warm_pool_resize(gt_warm_pool*, size_t size, gt_warm_request* request);
// The oldest item, with the pool's use of it; or NULL.
gt_warm_item* gt_warm_pool_take(gt_warm_pool* pool);
// Does nothing for an item that has been discarded.
void gt_warm_pool_note_started(gt_warm_item* item, gt_status status);

#endif  // GT_CORE_GUEST_WARM_POOL_H_
