// A helper process, as the host's core sees it. A thread of its own starts it,
// reads its socket, watches its memory and kills it. Every byte from it is
// hostile, and any that is out of place ends it.
//
// As an isolate does, it has references and users. It is killed when the last
// user leaves.
#ifndef GT_CORE_PROCESS_HELPER_H_
#define GT_CORE_PROCESS_HELPER_H_

#include "core/host/link.h"
#include "core/process/stream.h"
#include "core/util/lock.h"

typedef struct gt_helper {
  GT_ATOMIC(size_t) refs;
  GT_ATOMIC(size_t) users;
  GT_ATOMIC(size_t) max_message;
  GT_ATOMIC(size_t) memory_limit;  // On top of what it starts with; 0 for none.
  GT_ATOMIC(size_t) mail_peak;  // The most that was on its way there, lately.
  GT_ATOMIC(uint64_t) active_at;
  GT_ATOMIC(bool) watching_closely;
  GT_ATOMIC(int) process;
  GT_ATOMIC(uint64_t) region_version;  // One that it has been sent, or 0.
  gt_stream stream;

  gt_lock lock;      // A leaf.
  gt_table guests;   // remote_transport.c's, by link id.
  gt_list stopping;  // Those that have been told to stop, oldest first.
  bool ended;

  // Its thread's.
  char* arguments[5];
  int far_socket;
  uint64_t ready_size;  // Its resident size once it was up, or else 0.
  uint64_t ready_at;
  gt_link* requester;
  gt_frame* ready_notice;
} gt_helper;

// Runs `script` in `node`. The caller is its first user. `requester` is sent a
// GT_FRAME_POOL_READY with `id` when it is up, or has failed to come up.
gt_status gt_helper_start(const char* node,
                          const char* script,
                          const char* argument,
                          gt_link* requester,
                          uint64_t id,
                          gt_helper** out);
gt_helper* gt_helper_retain(gt_helper* helper);
void gt_helper_release(gt_helper* helper);
// Gives up a use, but not a reference.
void gt_helper_leave(gt_helper* helper);
// It has been given work, so its memory is watched closely for a while.
void gt_helper_note_activity(gt_helper* helper);

#endif  // GT_CORE_PROCESS_HELPER_H_
