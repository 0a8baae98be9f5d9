// The one thing that crosses a boundary. A frame has one owner at a time; a
// function that "takes" a frame frees it or passes it on. Freeing one releases
// resources, so it is never done under a core lock.
#ifndef GT_CORE_MESSAGE_FRAME_H_
#define GT_CORE_MESSAGE_FRAME_H_

#include "core/memory/quota.h"
#include "core/message/protocol.h"
#include "core/message/resource.h"

typedef struct {
  gt_resource* resource;  // NULL while an endpoint holds it, under `handle`.
  uint64_t handle;        // 0 for buffers and Wasm modules, which have none.
} gt_attachment;

// The fields that JavaScript reads and writes. protocol_table.h says what each
// holds in each kind of frame.
typedef struct {
  gt_frame_kind kind;
  uint32_t flags;
  uint64_t id;
  uint64_t target;
  uint64_t detail;
  uint64_t invocation;
} gt_frame_header;

struct gt_frame {
  gt_frame* next;
  gt_frame_header header;
  union {
    uint64_t cpu_limit;  // Of a call; 0 for none.
    uint64_t cpu_used;   // Of the frame that ends a metered call.
  };
  uint64_t posted_at;  // Of a message in a port's queue.

  uint8_t* data;     // The value's clone, then that of its references.
  size_t size;       // Of both clones.
  size_t refs_size;  // Of the references' clone.
  size_t weight;     // Memory that it holds or will need, beyond `size`.

  gt_attachment* attachments;
  size_t attachment_count;

  gt_quota* quota;
  size_t charged;
  uint64_t ticket;  // In a helper: names the real frame, which the host keeps.
  gt_resource* origin;  // The channel that gets it back if it is not delivered.
  gt_resource* holder;  // The port or channel that it is queued in: cycles.h.
  gt_list in_holder;

  uint8_t inline_data[64];  // Most values are small: spare them a malloc.
};

typedef struct {
  gt_frame* head;
  gt_frame* tail;
} gt_frame_queue;

gt_frame* gt_frame_new(gt_frame_kind kind, uint64_t id);
// Shares the attachments, and is charged to nobody.
gt_frame* gt_frame_copy(const gt_frame* frame);
void gt_frame_free(gt_frame* frame);

// Makes `data` hold at least `capacity` bytes, of which it keeps the first
// `keep`.
bool gt_frame_reserve(gt_frame* frame, size_t capacity, size_t keep);
bool gt_frame_set_text(gt_frame* frame, const char* text);
// Takes the caller's reference to `resource` if it succeeds.
bool gt_frame_attach(gt_frame* frame, gt_resource* resource, uint64_t handle);
// Attaches a new buffer, and gives its bytes to fill, or NULL.
uint8_t* gt_frame_attach_bytes(gt_frame* frame, size_t size);

// Whether it holds something that cannot leave the process.
bool gt_frame_shares_memory(const gt_frame* frame);
size_t gt_frame_cost(const gt_frame* frame);
// Counts the frame against `quota` until it is refunded or freed.
gt_status gt_frame_charge(gt_frame* frame, gt_quota* quota);
void gt_frame_refund(gt_frame* frame);

void gt_frame_queue_push(gt_frame_queue* queue, gt_frame* frame);
void gt_frame_queue_unshift(gt_frame_queue* queue, gt_frame* frame);
gt_frame* gt_frame_queue_shift(gt_frame_queue* queue);
// Moves all of `from` to the end of `to`.
void gt_frame_queue_move(gt_frame_queue* to, gt_frame_queue* from);
void gt_frame_queue_free(gt_frame_queue* queue);

#endif  // GT_CORE_MESSAGE_FRAME_H_
