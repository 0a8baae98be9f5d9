// Something that travels beside a frame's bytes. Reference counted; any thread
// may release one. A port, a channel or a topic is never released under a lock,
// as their destructors take locks.
#ifndef GT_CORE_MESSAGE_RESOURCE_H_
#define GT_CORE_MESSAGE_RESOURCE_H_

#include "core/util/list.h"

typedef enum {
  // Made by the engine, and opaque to the core.
  GT_RESOURCE_BUFFER,
  GT_RESOURCE_SHARED_BUFFER,
  GT_RESOURCE_WASM_MODULE,
  GT_RESOURCE_ISOLATE_GROUP,
  GT_RESOURCE_IMAGE,
  // A buffer that was copied, or came from another process. Its bytes are from
  // malloc().
  GT_RESOURCE_COPIED_BUFFER,
  // Made by the core, and known to JavaScript only by handle (endpoint.h).
  GT_RESOURCE_PORT,
  GT_RESOURCE_CHANNEL,
  GT_RESOURCE_TOPIC,
} gt_resource_type;

typedef struct gt_resource {
  GT_ATOMIC(size_t) refs;
  gt_resource_type type;
  bool is_marked;  // Of a shared buffer: in a clone, a mark follows its id.
  gt_bytes bytes;  // Of a buffer. An image sets only the size.
  void (*destroy)(struct gt_resource* resource);
  struct gt_resource* next_doomed;

  // Only for one that queues frames (cycles.h): frees those frames.
  void (*empty)(struct gt_resource* resource);
  // Under that file's lock.
  gt_list carrying;
  gt_list in_holders;
  size_t outside_refs;
} gt_resource;

static inline bool gt_resource_is_buffer(const gt_resource* resource) {
  return resource->type == GT_RESOURCE_BUFFER ||
         resource->type == GT_RESOURCE_COPIED_BUFFER;
}

// Starts with one reference, the caller's.
void gt_resource_init(gt_resource* resource,
                      gt_resource_type type,
                      void (*destroy)(gt_resource*));
gt_resource* gt_resource_retain(gt_resource* resource);
// Fails if the last reference has gone. For lists that hold none.
bool gt_resource_try_retain(gt_resource* resource);
void gt_resource_release(gt_resource* resource);

#endif  // GT_CORE_MESSAGE_RESOURCE_H_
