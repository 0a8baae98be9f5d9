// A green thread: one context in an isolate, with a mailbox and CPU budgets.
//
// Its end has three steps. It is *stopped* by whoever has a reason; its exit is
// *announced* as soon as no task of its runs; and it is *torn down* later by
// the isolate's owner.
#ifndef GT_CORE_GUEST_GUEST_H_
#define GT_CORE_GUEST_GUEST_H_

#include "core/guest/isolate.h"
#include "core/guest/pressure.h"
#include "core/message/handoff.h"
#include "core/util/table.h"

// Room for the stack that says where a guest was stopped.
enum { GT_WHERE_SIZE = 2048 };

typedef struct gt_prelude gt_prelude;
typedef struct gt_probe_stream gt_probe_stream;

// The `detail` of a GT_FRAME_START that comes from a template's recording.
enum { GT_REPLAYED_START = 1 };

// The guest's way out. In this process that is its host's link (link.h).
typedef struct gt_outlet gt_outlet;
typedef struct {
  // Takes the frame if it succeeds. A request that is over at once sets *reply.
  gt_status (*send)(gt_outlet*, gt_frame* frame, gt_frame** reply);
  // Takes a frame from the mailbox, and gives what to deliver for it, if any.
  gt_frame* (*accept)(gt_outlet*, gt_frame* frame);
  // Takes a frame that will never be delivered, as the guest has stopped.
  void (*discard)(gt_outlet*, gt_frame* frame);
  void (*exited)(gt_outlet*, gt_stop_reason, bool abandoned, const char* where);
  void (*release)(gt_outlet*);
  // Takes a channel's value that came for a cancelled call, and gives it back
  // to its `origin`. Gives what to deliver instead, if anything. NULL in a
  // helper process, where no frame has an origin.
  gt_frame* (*refuse)(gt_outlet*, gt_frame* value);
  // What the guest has queued, as of its last request or later.
  size_t (*queued)(gt_outlet*);
  // The CPU time that a metered call has used so far.
  void (*note_call_cpu)(gt_outlet*, uint64_t call, uint64_t used);
} gt_outlet_methods;

struct gt_outlet {
  const gt_outlet_methods* methods;
  size_t max_frame_size;
  bool is_remote;  // The guest and its host are in different processes.
};

// In nanoseconds; 0 sets no limit.
typedef struct {
  uint64_t task;
  uint64_t total;
} gt_cpu_limits;

// The state of the task in progress.
typedef struct {
  uint64_t invocation;  // The one that the task was entered for.
  uint64_t sampled_cpu;
  uint64_t tidying_since;  // When it first ran code of a cancelled invocation.
  uint64_t ending_since;   // When an interrupt first found that it must end.
  uint64_t paused_cpu;     // Its meter when a debugger last paused it.
  // It runs microtasks or settles a promise, so that cutting it off may lose
  // the work of other invocations.
  bool is_shared;
  bool evaluates_module;
  bool aborted;  // Stopped for an invocation's sake; the guest lives on.
  bool lost_microtasks;
  bool is_tick;        // It was entered for a timer.
  bool wakes_dormant;  // That timer was dormant (timer.h).
} gt_task;

// The main source's own run, which is the invocation GT_TOP_LEVEL. It lasts
// until the source has finished and the host has answered its calls.
typedef struct {
  size_t answers_due;
  bool has_finished;
  bool is_over;
} gt_top_level;

// What any thread may read, with no lock.
typedef struct {
  GT_ATOMIC(gt_stop_reason) stop;  // Set once, under the isolate's lock.
  GT_ATOMIC(uint64_t) cpu_used;    // By tasks that have ended.
  GT_ATOMIC(uint64_t) cpu_when_abandoned;  // With the task that never ended.
  GT_ATOMIC(uint64_t) tasks;
  GT_ATOMIC(size_t) timer_count;  // Dormant ones (timer.h) are left out.
  GT_ATOMIC(int) backlogs;  // Above 0 while it must sleep (host/backlog.h).
  GT_ATOMIC(bool) sleeps_for_room;
  GT_ATOMIC(bool) has_cancels;
  GT_ATOMIC(size_t) loud_probes;  // That wait: probe.h.
  // The engine may be about to start a module that awaits, and fails a check if
  // a termination is pending then. Set by the owner before it reads `stop`.
  GT_ATOMIC(bool) starts_async_modules;
  GT_ATOMIC(gt_frame*) sync_result;
  GT_ATOMIC(uint64_t) stall_due;  // Before then, no stall is reported for it.
} gt_guest_atomics;

// What the isolate's lock guards.
typedef struct {
  gt_list in_isolate;
  gt_list in_ready;
  gt_frame_queue mailbox;
  gt_frame_queue cancels;  // Read ahead of the mailbox, in interrupts too.
  gt_frame_queue held;     // What came while its main module was loading.
  gt_probe_stream* probe_streams;
  // The call whose answer goes to `sync_result`. Only the isolate's owner
  // writes it, and so may read it without the lock.
  uint64_t awaited_call;
  gt_mail_hold hold;
  bool is_in_prelude;       // Which holds back what the host sends: prelude.h.
  bool waits_for_debugger;  // All mail is held. Written as `awaited_call` is.
  bool announced;
} gt_guest_locked;

// See timer.h.
typedef struct {
  gt_table by_id;
  uint64_t last_id;
  size_t background_count;
  gt_list dormant;  // Oldest first.
  size_t dormant_count;
  size_t overdue_count;  // The dormant ones whose time has passed.
  bool has_new_waiter;   // In this task, a call may have begun to wait for one.
} gt_guest_timers;

// See invocation.h.
typedef struct {
  gt_table by_id;
  gt_list past;  // Kept for their limits, oldest first.
  size_t past_count;
  size_t open_count;
  size_t background_count;  // The open ones that closing does not wait for.
  gt_list spent;            // Their last work may have ended in this task.
  uint64_t last_id;
  bool are_limited;  // Some call had a CPU limit or a meter, or was cancelled.
} gt_guest_invocations;

// See closing.h.
typedef struct {
  uint64_t since;        // When the host asked the guest to close, or 0.
  uint64_t takes_until;  // When it must stop taking from channels.
} gt_guest_closing;

// What only the isolate's owner uses. While the isolate is idle, a thread that
// holds its lock may read these.
typedef struct {
  gt_engine_context* context;
  gt_prelude* prelude;  // NULL once it is over, or for a guest of no template.
  // A reference to the template that would know what it compiles, or NULL.
  struct gt_template* reports_to;
  gt_task task;
  gt_guest_timers timers;
  gt_guest_invocations invocations;
  gt_guest_closing closing;
  gt_top_level top_level;
  gt_pressure pressure;
  uint64_t excused;  // CPU time spent loading its runtime. See loading.h.
  gt_loss loss;      // The worst since its runtime was last told.
  bool close_after_task;
  bool is_paused;  // See debugger.h.
  char* where;     // Its stack when it ran out of CPU, or why it was not saved.
} gt_guest_owned;

struct gt_guest {
  GT_ATOMIC(size_t) refs;
  gt_isolate* isolate;
  // Held until the guest is both announced and torn down. Whoever posts to the
  // guest holds the outlet too.
  gt_outlet* outlet;
  GT_ATOMIC(unsigned) outlet_holds;
  gt_cpu_limits cpu_limits;  // A prelude changes them, between tasks.

  gt_guest_atomics atomic;
  // Gives a frame straight to a carrier that spins for this guest's next one.
  gt_handoff handoff;
  gt_guest_locked locked;
  gt_guest_owned own;
};

// Takes the caller's use of the isolate, and its reference to the outlet, if it
// succeeds.
gt_guest* gt_guest_new(gt_isolate*, gt_outlet*, gt_cpu_limits);
gt_guest* gt_guest_retain(gt_guest* guest);
void gt_guest_release(gt_guest* guest);

// ---- From any thread that holds no lock.

// Takes the frame. A stopped guest discards it.
void gt_guest_post(gt_guest* guest, gt_frame* frame);
// Only the first reason counts.
void gt_guest_stop(gt_guest* guest, gt_stop_reason reason);
// The same, but leaves running code for an interrupt to locate and end.
void gt_guest_stop_softly(gt_guest* guest, gt_stop_reason reason);
void gt_guest_announce_exit(gt_guest* guest, bool abandoned);
// Takes a frame of the core's, for the host. False if it could not be queued.
bool gt_guest_notify_host(gt_guest* guest, gt_frame* frame);
// So that the host has a figure if the call never ends in its guest.
void gt_guest_report_call_cpu(gt_guest* guest, uint64_t call, uint64_t used);
// Including the task in progress.
uint64_t gt_guest_cpu_time(gt_guest* guest);
// Whether it has nothing to run and no timer, or cannot run until a host
// answers.
bool gt_guest_is_waiting(gt_guest* guest, bool* blocked);

// ---- Under the isolate's lock.

// Takes the frame unless the guest has stopped.
bool gt_guest_enqueue(gt_guest* guest, gt_frame* frame);
void gt_guest_shut_handoff(gt_guest* guest);
void gt_guest_mark_ready(gt_guest* guest);
gt_frame* gt_guest_next_frame(gt_guest* guest);

// ---- By the isolate's owner.

void gt_guest_hold_mail(gt_guest* guest, gt_mail_hold hold);
// Names the synchronous call that it is about to wait for, or 0. The answer to
// one that it has stopped waiting for takes the mailbox, like any other.
void gt_guest_set_awaited_call(gt_guest* guest, uint64_t id);
// Inside the engine if it has a context. Drops the isolate's reference to it.
void gt_guest_tear_down(gt_guest* guest);

#endif  // GT_CORE_GUEST_GUEST_H_
