// The connection between a host and one guest, on the host's side of any
// process boundary. It checks and counts frames, sends requests to the guest's
// endpoint, and reaches the guest itself only through a transport.
//
// Each host also has a link with no guest, for its own endpoint.
#ifndef GT_CORE_HOST_LINK_H_
#define GT_CORE_HOST_LINK_H_

#include "core/guest/prelude.h"
#include "core/host/overdraft.h"
#include "core/message/endpoint.h"

typedef struct gt_host gt_host;
typedef struct gt_link gt_link;

typedef struct {
  uint64_t cpu_time;
  uint64_t tasks;
  size_t memory;
  size_t queued;
  size_t peak_memory;
} gt_usage;

// From any thread that holds no lock. `guest` is the transport's own record.
typedef struct {
  void (*post)(void* guest, gt_frame* frame);
  void (*stop)(void* guest, gt_stop_reason reason);
  void (*read_usage)(void* guest, gt_usage* usage);
  // For a host that is blocked on it. Sees that it gets a carrier, and says
  // whether it can do nothing more until that host does.
  bool (*is_stuck)(void* guest, bool is_listening);
  void (*postpone_stall)(void* guest, uint64_t delay);
  void (*release)(void* guest);
} gt_transport;

struct gt_link {
  GT_ATOMIC(size_t) refs;
  uint64_t last_call;        // For the host's thread.
  uint64_t last_timed_call;  // The highest that was given a deadline.
  // The host writes the fields above for each call, and the guest's thread
  // reads those below.
  gt_cache_gap after_counts;
  uint64_t id;  // The host's name for it.
  gt_host* host;
  const gt_transport* transport;  // Set before any frame is sent.
  void* guest;
  gt_origin origin;  // With a reference to its template.
  gt_outlet outlet;
  gt_endpoint endpoint;
  gt_quota* to_guest;
  gt_quota* broadcasts;  // To the guest too, from any sender.
  // From the guest. Each has the whole limit, so that none crowds another out.
  gt_quota* from_guest;  // Messages, calls, and values on ports and channels.
  gt_quota* results;
  gt_quota* output;
  gt_quota* handles;  // Counts those that the host holds from this link.
  gt_overdraft overdraft;
  GT_ATOMIC(bool) has_backlog;  // These two are backlog.h's.
  GT_ATOMIC(bool) has_lent_room;
  GT_ATOMIC(uint64_t) dropped_output;
  GT_ATOMIC(size_t) unread_chunks;  // Their cost: guest/probe_stream.h.
  gt_handoff
      handoff;      // Before the inbox, for a result that the host spins for.
  bool is_closing;  // The host's thread's, for deadline.h.

  // Under the host's lock.
  gt_list in_ready;
  gt_frame_queue inbox;
  gt_frame_queue held;       // Passed over while the host was blocked.
  uint64_t newest_answered;  // The highest id of any result so far.
  // The call that was last given a deadline, or 0, and whether that is met. It
  // is noted here so that the guest's thread need not fetch the record.
  uint64_t newest_deadline;
  bool newest_is_met;
  bool exited;
  bool has_held_references;  // Some frame in `held` may have references.
  gt_list in_host;
  gt_table deadlines;     // By call.
  uint64_t paused_since;  // A running time, or 0. These two are deadline.h's.
  uint64_t paused_for;
  gt_frame* stopped;  // These two are made in advance, so that they always
  gt_frame* exit;     // get through.
};

gt_link* gt_link_new(gt_host* host, uint64_t id, size_t max_queued);
// Before a transport connects it.
void gt_link_set_origin(gt_link* link, gt_origin origin);
gt_link* gt_link_retain(gt_link* link);
void gt_link_release(gt_link* link);

// From the host's thread. As gt_outlet_methods.send.
gt_status gt_link_send(gt_link* link, gt_frame* frame, gt_frame** reply);
void gt_link_read_usage(gt_link* link, gt_usage* usage);

// From any thread. Each takes a frame of the core's own.
void gt_link_post_to_host(gt_link* link, gt_frame* frame);
void gt_link_discard(gt_link* link, gt_frame* frame);
// Passes on a GT_FRAME_CANCEL, and ends that call's waits on channels.
void gt_link_cancel(gt_link* link, gt_frame* order);

// From any thread. How many bytes the guest may send, of whatever kind.
size_t gt_link_room(const gt_link* link);
// Whether more waits than an honest guest could have sent.
bool gt_link_is_overdrawn(const gt_link* link);

#endif  // GT_CORE_HOST_LINK_H_
