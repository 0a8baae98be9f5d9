// The unit of scheduling: one engine instance and the guests in it.
//
// It has *references*, which keep the record, and *users* (guests, the warm
// pool, a SharedIsolate), which keep the engine. Work is added under its lock,
// followed by gt_isolate_wake_and_unlock().
#ifndef GT_CORE_GUEST_ISOLATE_H_
#define GT_CORE_GUEST_ISOLATE_H_

#include "core/guest/isolate_account.h"
#include "core/guest/runner.h"
#include "core/guest/trim.h"
#include "core/guest/warm_pool.h"
#include "core/util/lock.h"

typedef enum {
  GT_ISOLATE_IDLE,
  GT_ISOLATE_READY,    // Has work, and waits in a lane.
  GT_ISOLATE_RUNNING,  // One thread owns it.
  GT_ISOLATE_GONE,     // Disposed of.
} gt_isolate_state;

struct gt_isolate {
  GT_ATOMIC(size_t) refs;
  gt_isolate_account account;
  gt_isolate_config config;
  gt_memory* memory;
  GT_ATOMIC(bool) broken;     // It takes no more guests.
  gt_list in_registry;        // Under the registry's lock.
  gt_warm_item in_warm_pool;  // Under the warm pool's.
  gt_runnable runnable;       // Submitted by whoever sets `queued`.

  gt_lock lock;
  gt_isolate_state state;
  bool queued;  // Has an entry in a lane, perhaps a stale one.
  bool built;
  bool wants_build;  // To be made now, though no guest has work.
  bool jobs_closed;
  bool
      carrier_spins;  // Its carrier spins for more work, until `called` is set.
  bool carrier_rests;  // The same, but it sleeps: pin.h.
  unsigned users;
  gt_runner* runner;
  gt_guest* running;  // Whose task is in progress.
  gt_list guests;
  gt_list ready_guests;
  gt_list ready_jobs;
  gt_list probes;                  // See probe.h.
  GT_ATOMIC(size_t) quiet_probes;  // Among those. Any thread may read it.
  gt_list delayed_jobs;            // Under the alarm lock too.
  uint64_t heavy_until;  // Work that comes before then takes the heavy lane.
  // Called once, with no lock held, when the build that was wanted has ended.
  void (*on_built)(gt_isolate* isolate, bool built);

  // Only for the *owner*: the thread that has claimed it, while it is RUNNING.
  gt_engine* engine;
  gt_engine_context* warm_context;
  gt_trim trim;
  uint64_t region_version;  // Of the time zone that the engine knows.
  unsigned pins;            // See pin.h.
  uint64_t tend_due;
  bool was_traced;
  bool expects_job;  // The engine works for it on threads of its own.
};

// The caller gets one reference and is its first user.
gt_status gt_isolate_new(const gt_isolate_config* config, gt_isolate** out);
gt_isolate* gt_isolate_retain(gt_isolate* isolate);
void gt_isolate_release(gt_isolate* isolate);
// One more use and reference. GT_CLOSED if it takes no more guests.
gt_status gt_isolate_join(gt_isolate* isolate);
// Gives up a use and its reference. The last user's leaving disposes of it.
void gt_isolate_leave(gt_isolate* isolate);

// For GT_ASSERT: whether this thread is its owner.
bool gt_isolate_is_mine(const gt_isolate* isolate);

// Under its lock.
bool gt_isolate_has_work(const gt_isolate* isolate);
// idle -> ready, if it has work.
void gt_isolate_wake_and_unlock(gt_isolate* isolate);
// ready -> running; with `even_if_idle`, idle -> running too. Under its lock.
bool gt_isolate_claim(gt_isolate* isolate, gt_runner* by, bool even_if_idle);

// If the pool is starved, has it run on the carrier that is kept for that.
void gt_isolate_hurry(gt_isolate* isolate);
// Stops every guest, for good. From any thread that holds no lock.
void gt_isolate_stop_guests(gt_isolate* isolate, gt_stop_reason reason);
// running -> gone. By its owner, outside the engine, once it has no guests.
void gt_isolate_dispose(gt_isolate* isolate);

#endif  // GT_CORE_GUEST_ISOLATE_H_
