// A party that holds ports, channels and topics: a guest, or a host. It knows
// each by a handle that means nothing to any other. Handles that it chooses are
// odd; those that it is given are even.
//
// An endpoint is part of a larger record (host/link.h), and lives as long.
// Frames are delivered and freed under no endpoint's, port's or channel's lock.
#ifndef GT_CORE_MESSAGE_ENDPOINT_H_
#define GT_CORE_MESSAGE_ENDPOINT_H_

#include "core/message/frame.h"
#include "core/util/lock.h"
#include "core/util/table.h"

typedef struct gt_endpoint gt_endpoint;

#define GT_MAX_HANDLES 262144

// Supplied by the record that holds the endpoint. From any thread.
typedef struct {
  void (*retain)(gt_endpoint*);
  void (*release)(gt_endpoint*);
  // Takes a frame for the party: an answer, or a port's notification.
  void (*post)(gt_endpoint*, gt_frame* frame);
  // Whether the party is in another process, where no `*reply` can reach it.
  bool (*is_remote)(gt_endpoint*);
} gt_endpoint_methods;

struct gt_endpoint {
  const gt_endpoint_methods* methods;
  gt_quota* quota;  // What the values that it queues count against.
  // What broadcasts to it count against. NULL for a host, whose senders pay.
  gt_quota* broadcasts;
  GT_ATOMIC(bool) deaf;  // Nothing more can be delivered to it.
  // Answers that have left `waits` and are not yet posted. The endpoint still
  // counts as listening for them.
  GT_ATOMIC(size_t) answers_under_way;

  gt_lock lock;
  bool closed;
  bool has_sent_handles;
  uint64_t last_handle;
  gt_table handles;
  gt_table shares;  // By handle: the quota that counts it, if it has one.
  gt_table waits;   // channel.c's, by id.
  gt_table waits_by_invocation;  // The first of each invocation's.
  unsigned immediate_replies;
};

bool gt_endpoint_init(gt_endpoint* endpoint,
                      const gt_endpoint_methods* methods,
                      gt_quota* quota);
// Closes its ports and withdraws its waits.
void gt_endpoint_close(gt_endpoint* endpoint);
void gt_endpoint_destroy(gt_endpoint* endpoint);

// Carries out a request, and takes the frame if that succeeds. An operation
// that is over at once may set *reply, ready to deliver.
gt_status gt_endpoint_request(gt_endpoint*, gt_frame* frame, gt_frame** reply);

// Charges an outgoing frame and turns its handles into resources. Ports leave
// the endpoint, but only if it succeeds.
gt_status gt_endpoint_export(gt_endpoint*, gt_frame* frame, gt_quota* quota);
// Takes a frame that is about to be delivered, and gives what to deliver for
// it, if anything, with handles for its resources. If there is a `share`, they
// count against that and not the endpoint, so that no sender crowds out
// another.
gt_frame* gt_endpoint_accept(gt_endpoint*, gt_frame* frame, gt_quota* share);

// A new reference, or NULL unless the handle names a resource of that type.
gt_resource* gt_endpoint_find(gt_endpoint*, uint64_t handle, gt_resource_type);
// Adds a resource under a handle that the endpoint chose. Takes the reference,
// whether or not it succeeds.
gt_status gt_endpoint_add(gt_endpoint*, uint64_t handle, gt_resource* resource);
void gt_endpoint_drop(gt_endpoint* endpoint, uint64_t handle);
// Whether some other party could yet give it something to do.
bool gt_endpoint_is_listening(gt_endpoint* endpoint);
// Whether it holds a port whose other end has not been closed.
bool gt_endpoint_has_open_port(gt_endpoint* endpoint);

#endif  // GT_CORE_MESSAGE_ENDPOINT_H_
