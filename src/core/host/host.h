// A loaded copy of the package that has guests. Frames for it wait on their
// links, which take turns, so that one guest's flood delays no other's answers.
// One wake-up of its event loop serves a whole batch.
#ifndef GT_CORE_HOST_HOST_H_
#define GT_CORE_HOST_HOST_H_

#include "core/host/link.h"
#include "core/util/lock.h"

// Runs JavaScript for a frame, which stays the caller's. False if the
// environment is ending.
typedef bool (*gt_host_deliver)(void* context, gt_link* from, gt_frame* frame);

struct gt_host {
  GT_ATOMIC(size_t) refs;
  uv_thread_t thread;  // Set once.

  gt_lock lock;  // A leaf.
  gt_list ready;
  gt_link* blocked_on;
  // While it drains: the link whose handoff it has opened. Only its own thread
  // writes this, and clears it before that link's exit can be delivered.
  gt_link* expected;
  bool awake;  // Its loop has been woken, or is draining.
  bool closed;
  gt_list links;  // With a reference to each, until its exit is delivered.
  uv_cond_t arrived;
  // Threads that have unlocked and are about to signal `wake`, which must not
  // be closed until they have.
  GT_ATOMIC(unsigned) wakers;
  gt_cache_gap before_has_ready;
  GT_ATOMIC(bool) has_ready;
  gt_cache_gap after_has_ready;

  // Its own thread's.
  uv_async_t wake;
  gt_link* own_link;
  gt_host_deliver deliver;
  void (*on_closed)(void* context);
  // If set, hears each change of `is_needed`.
  void (*on_need)(void* context, bool is_needed);
  void* context;
  bool is_needed;  // It has guests or mail, or holds the loop: frames may come.
  bool keeps_loop_alive;
  bool answer_is_due;
  bool is_draining;
  gt_spin spin;
};

// ---- From its own thread.

gt_host* gt_host_new(uv_loop_t* loop, gt_host_deliver deliver, void* context);
// Stops its guests and drops their frames. May be called again.
void gt_host_stop(gt_host* host);
// The same, and gives up the caller's reference once the loop has let go.
void gt_host_close(gt_host* host, void (*on_closed)(void* context));

// Mail for its own ports and channels keeps the loop alive in any case.
void gt_host_keep_loop_alive(gt_host* host, bool alive);
// After a call is sent. If the host is draining, the result may take the link's
// handoff, and so need no lock that the host is about to use.
void gt_host_expect_result(gt_link* link);
void gt_host_add_link(gt_link* link);
void gt_host_remove_link(gt_link* link);

// Spins for a moment, and gives the call's result if that is the link's next
// frame, is no error and has no references. Or else gt_host_wait() must follow.
gt_frame* gt_host_take_result(gt_link* link, uint64_t id);
// Blocks until the link has a frame that cannot wait for the event loop, and
// gives it to the caller to deliver and free. If the guest has ended instead,
// *frame is a copy of that news, flagged GT_FLAG_SYNC, or NULL.
gt_wait_result gt_host_wait(gt_link* link, uint64_t timeout, gt_frame** frame);

// ---- From any thread.

// For GT_ASSERT: whether this is its own thread.
bool gt_host_is_current(const gt_host* host);
gt_host* gt_host_retain(gt_host* host);
void gt_host_release(gt_host* host);
// Takes the frame, unless the link has exited or the host has closed.
bool gt_host_post(gt_link* link, gt_frame* frame);
// Under the lock. Moves a result that waits in the link's handoff to its inbox,
// where the host that opened the handoff will find it.
void gt_host_shut_handoff(gt_link* link);
// Entered with the lock held. Puts news of the core's ahead of all that the
// guest has queued, which a flood could make long. Takes the frame, which may
// be NULL.
void gt_host_post_first_and_unlock(gt_link* link, gt_frame* frame);
void gt_host_post_exit(gt_link* link);

#endif  // GT_CORE_HOST_HOST_H_
