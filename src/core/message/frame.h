// The one thing that crosses a boundary. A frame has one owner at a time; a
// function that "takes" a frame frees it or passes it on. Freeing one releases
// resources, so it is never done under a core lock.
#ifndef GT_CORE_MESSAGE_FRAME_H_
#define GT_CORE_MESSAGE_FRAME_H_

#include "core/memory/quota.h"
#include "core/message/resource.h"

// Mirrored in lib/rpc/protocol.js, which says what each kind's fields hold.
typedef enum {
  // Between a host and its guest, either way.
  GT_FRAME_MESSAGE,
  GT_FRAME_CALL,
  GT_FRAME_RESULT,
  GT_FRAME_RELEASE,
  GT_FRAME_ABORT,
  // From the host.
  GT_FRAME_START,
  GT_FRAME_CLOSE,
  GT_FRAME_CANCEL,
  // From the guest.
  GT_FRAME_CONSOLE,
  GT_FRAME_UNCAUGHT,
  // From the core, about a guest.
  GT_FRAME_CANCELLED,
  GT_FRAME_STOPPED,
  GT_FRAME_EXIT,
  GT_FRAME_STALL,
  GT_FRAME_WORK_LEFT,
  GT_FRAME_WORK_LOST,
  GT_FRAME_BACKLOG,
  GT_FRAME_TIMER,
  GT_FRAME_IDLE,
  GT_FRAME_POOL_READY,
  // Requests to an endpoint.
  GT_FRAME_HANDLE_DROP,
  GT_FRAME_PORT_PAIR,
  GT_FRAME_PORT_START,
  GT_FRAME_PORT_POST,
  GT_FRAME_PORT_UNREAD,
  GT_FRAME_TOPIC_NEW,
  GT_FRAME_TOPIC_JOIN,
  GT_FRAME_CHANNEL_NEW,
  GT_FRAME_CHANNEL_CLOSE,
  GT_FRAME_CHANNEL_PUT,
  GT_FRAME_CHANNEL_TAKE,
  GT_FRAME_CHANNEL_WITHDRAW,
  // From an endpoint.
  GT_FRAME_PORT_NOTIFICATION,
  GT_FRAME_PORT_MESSAGE,
  GT_FRAME_PORT_CLOSED,
  GT_FRAME_CHANNEL_DONE,
} gt_frame_kind;

enum {
  GT_FLAG_REJECTED = 1 << 0,     // The value is a thrown one.
  GT_FLAG_SYNC = 1 << 1,         // The caller's thread waits for the result.
  GT_FLAG_FORCED = 1 << 2,       // May pass the quota, if it is small.
  GT_FLAG_CANCELLED = 1 << 3,    // Deliver it only so that it can be undone.
  GT_FLAG_MORE = 1 << 4,         // Another case of this select follows.
  GT_FLAG_CLOSED = 1 << 5,       // The channel is closed.
  GT_FLAG_ABANDONED = 1 << 6,    // The guest's isolate could not be stopped.
  GT_FLAG_TEXT = 1 << 7,         // The bytes are UTF-8 text, not a clone.
  GT_FLAG_HAS_REFS = 1 << 8,     // Ask for references even if none was met.
  GT_FLAG_UNREADABLE = 1 << 9,   // The value is the error met in decoding.
  GT_FLAG_UNBOUNDED = 1 << 10,   // Hosts only: pass the quota at any size.
  GT_FLAG_ANSWERED = 1 << 11,    // The cancelled call had given its result.
  GT_FLAG_ITERATES = 1 << 12,    // The take is a step of `for await`.
  GT_FLAG_IF_CLOSED = 1 << 13,   // Take only if nobody can add to the channel.
  GT_FLAG_BACKGROUND = 1 << 14,  // A call that close() does not wait for.
  GT_FLAG_HAS_NOTES = 1 << 20,   // Only for the packer: see lib/rpc/notes.js.
};

typedef struct {
  gt_resource* resource;  // NULL while it is only a handle of the holder's.
  uint64_t handle;        // 0 for the engine's resources.
} gt_attachment;

// The fields that JavaScript reads and writes.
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
  uint64_t cpu_limit;  // Of a call; 0 for none.
  uint64_t posted_at;  // Of a message in a port's queue.

  uint8_t* data;     // The value's clone, then that of its references.
  size_t size;       // Of both.
  size_t refs_size;  // Of the second.
  size_t weight;     // Memory that it holds or will need, beyond `size`.

  gt_attachment* attachments;
  size_t attachment_count;

  gt_quota* quota;
  size_t charged;
  uint64_t ticket;  // In a helper: it stands for a frame that the host keeps.
  gt_resource* origin;  // The channel that gets it back if it is not delivered.
  gt_resource* holder;  // See cycles.h.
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
