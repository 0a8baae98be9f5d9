// A helper process, as the host's core sees it. A thread of its own starts it,
// reads its socket, watches its memory and kills it. Every byte from it is
// hostile, and any that is out of place ends it.
//
// As an isolate does, it has references and users. It is killed when the last
// user leaves.
#ifndef GT_CORE_PROCESS_HELPER_H_
#define GT_CORE_PROCESS_HELPER_H_

#include "core/guest/warm_pool.h"
#include "core/host/link.h"
#include "core/os/process.h"
#include "core/process/stream.h"
#include "core/util/lock.h"

// A helper runs `node --no-node-snapshot script argument`.
typedef struct {
  char* node;
  char* script;
  char* argument;
} gt_helper_command;

// A copy in one allocation, for free(). NULL if memory has run out.
gt_helper_command* gt_helper_command_new(const char* node,
                                         const char* script,
                                         const char* argument);

typedef struct gt_helper gt_helper;

// Called once, on the helper's thread and with no lock held, when the helper
// has come up or has failed to.
typedef void (*gt_helper_on_started)(gt_helper* helper, bool is_up);

// Called on a spill helper's thread, with no lock held, before each wait for
// its socket. Gives when it is next due.
typedef uint64_t (*gt_helper_review)(gt_helper* helper, uint64_t now);

// spill.c's part of a helper, under that file's lock.
typedef struct {
  gt_list node;
  const void* owner;
  uint64_t room;           // For isolates.
  uint64_t slots;          // As it was last told.
  uint64_t most_isolates;  // At once.
  uint64_t largest_guest;
  uint64_t most_in_templates;  // Bytes, at once.
  uint64_t empty_since;
  uint64_t news_at;  // When it last had any.
  bool is_chosen;    // A guest is about to be connected.
} gt_spill_item;

struct gt_helper {
  GT_ATOMIC(size_t) refs;
  GT_ATOMIC(size_t) users;
  GT_ATOMIC(size_t) max_message;
  GT_ATOMIC(size_t) memory_limit;  // On top of what it starts with; 0 for none.
  GT_ATOMIC(size_t) mail_peak;     // The most bytes queued for a guest, lately.
  GT_ATOMIC(size_t) template_size;   // Of its copies of templates.
  GT_ATOMIC(uint64_t) active_at;     // When it last got work, or grew.
  GT_ATOMIC(bool) watching_closely;  // Its size is being read often.
  GT_ATOMIC(bool) has_news;  // Of its guests or status, since the last review.
  GT_ATOMIC(bool) is_profiled;
  GT_ATOMIC(uint64_t) snapshot_at;  // When it may last have begun one, or 0.
  GT_ATOMIC(int) process;
  GT_ATOMIC(uint64_t) region_version;  // Of the time zone it was sent, or 0.
  GT_ATOMIC(uint64_t) size;            // In bytes, as it was last read.
  GT_ATOMIC(gt_helper_review) review;  // Set for a spill helper only.
  gt_spill_item in_spill;
  gt_stream stream;
  gt_warm_item in_warm_pool;  // Under helper_pool.c's lock.

  gt_lock lock;           // A leaf.
  gt_table guests;        // remote_transport.c's, by link id.
  gt_list stopping;       // Those that have been told to stop, oldest first.
  gt_wire_status status;  // Its latest, which may be a lie.
  uint64_t orders;        // The messages that `status.obeyed` counts.
  uint64_t spawned;
  uint64_t abandoned;      // Guests that it has said it gave up on.
  uint64_t most_isolates;  // That it has had reason to hold at once.
  size_t stopping_count;
  bool ended;
  bool is_woken;  // See host/rest.h.

  // Its thread's.
  gt_helper_command* command;
  int far_socket;       // The end that the process gets. Open until that is up.
  uint64_t ready_size;  // Its resident size once it was up, or else 0.
  uint64_t ready_at;    // A running time.
  bool watches_for_pauses;
  gt_os_ties ties;
  char failure[GT_FAILURE_SIZE];  // Why it did not come up, or else empty.
  uint64_t most_own_threads;      // Besides those for its isolates.
  uint64_t review_due;
  gt_helper_on_started on_started;
};

// The caller gets one reference and is its first user. Guests may connect at
// once. `on_started` may be NULL.
gt_status gt_helper_start(const gt_helper_command* command,
                          gt_helper_on_started on_started,
                          gt_helper** out);
gt_helper* gt_helper_retain(gt_helper* helper);
void gt_helper_release(gt_helper* helper);
// Gives up a use, but not a reference.
void gt_helper_leave(gt_helper* helper);
// It has been given work, so its memory is watched closely for a while.
void gt_helper_note_activity(gt_helper* helper);
// Before a probe is sent to it, whose work its memory limit must allow for.
void gt_helper_note_probe(gt_helper* helper, uint64_t service);

#endif  // GT_CORE_PROCESS_HELPER_H_
