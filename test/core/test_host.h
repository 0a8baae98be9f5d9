// A host for scripted guests: an event loop, and a record of what each guest
// has sent. A thread has one host at a time.
#ifndef GT_TEST_TEST_HOST_H_
#define GT_TEST_TEST_HOST_H_

#include "check.h"
#include "core/guest/prelude.h"
#include "core/guest/registry.h"
#include "core/host/host.h"
#include "core/sched/scheduler.h"
#include "scripted_engine.h"

typedef struct {
  gt_list in_host;
  gt_link* link;
  gt_frame_queue received;
  gt_frame* current;  // The one last returned by next_frame().
  uint64_t last_call;
  int calls_with_work;  // That have settled, as far as the host was told.
  bool exited;
} party;

typedef struct {
  gt_cpu_limits cpu;
  size_t memory;
  size_t max_queued;  // 0 for plenty.
  gt_isolate* shared;
  struct gt_helper* helper;  // NULL for this process.
  gt_origin origin;
} guest_options;

// Starts the runtime too, the first time.
void host_begin(unsigned slots);
// Whether every isolate could be disposed of, if this was the last host.
bool host_leave(bool process_exits);
// Leaves, and checks that nothing remains.
void host_end(void);
// The host itself, as a holder of ports and channels.
party* host_party(void);
// Its answer comes to host_party().
gt_warm_request* pool_request(uint64_t id);
// Delivers what has arrived. With `wait`, a little later if nothing has.
void host_poll(bool wait);

gt_status try_guest(guest_options options, party** out);
party* new_guest(guest_options options);
// With no limits, and known to have started.
party* live_guest(void);
// Once its `spin` is under way. `rounds` is the counter.
party* spinning_guest(atomic_ullong* rounds);
gt_isolate* new_shared_isolate(size_t memory);
// Sealed. Its source does nothing, and has about this many bytes.
gt_template* new_template(size_t size);
// For a guest whose exit has arrived.
void free_guest(party* guest);

// Each takes the frame, whatever comes of it.
gt_status try_send(party* to, gt_frame* frame);
void send_frame(party* to, gt_frame* frame);

void post(party* guest, script code, uint64_t argument);
// Returns the call's id.
uint64_t call(party* guest, script code, uint64_t argument, uint64_t cpu_limit);
void cancel(party* guest, uint64_t id);
void answer_sync_call(party* guest, uint64_t number);
void stop(party* guest, gt_stop_reason reason);
gt_usage usage_of(party* guest);
gt_scheduler_stats pool_stats(void);
gt_registry_stats registry_stats(void);

// Each waits for the party's next frame, which lasts until the one after.
const gt_frame* next_frame(party* from);
const gt_frame* expect(party* from, gt_frame_kind kind);
uint64_t expect_number(party* from);
// Returns the frame that says why it stopped.
const gt_frame* expect_exit(party* guest, gt_stop_reason reason);
// That it answers, and had sent nothing before that.
void expect_quiet(party* guest);

#endif  // GT_TEST_TEST_HOST_H_
