// The helpers for guests that this process has no room for. Each serves one
// owner, which is a host's pool of helpers; the bounds are on all together.
//
// A spill helper keeps an isolate that it abandons, so that its other guests
// live, and ends with its last guest, which gives the memory back. One guest
// that lives long can put that off for ever. So a new guest goes, in order:
//
//   nowhere, if the processes hold too much memory;
//   to a helper of its own, if the helpers have leaked too much;
//   to the oldest helper that has room and no leak;
//   to one that has leaked, if there are many helpers, or many have just
//   started; to a new helper, unless there are too many.
//
// Its guests run under the host's timeouts and stall policy, and the helpers
// that are at work share as many slots as the host has.
#ifndef GT_CORE_PROCESS_SPILL_H_
#define GT_CORE_PROCESS_SPILL_H_

#include "core/guest/registry.h"
#include "core/process/helper.h"

typedef struct {
  size_t many_helpers;
  size_t many_starts;
  size_t most_helpers;
  uint64_t most_memory;  // Of this process and its spill helpers together.
  // Bytes in helpers' abandoned isolates. Past the first, no new guest shares a
  // helper. The guests that already do may leak more, and past the second the
  // helper with the most is killed.
  uint64_t leaks_to_separate;
  uint64_t leaks_to_kill;
} gt_spill_bounds;

gt_spill_bounds gt_spill_bounds_for(uint64_t machine_memory);

bool gt_spill_init(gt_spill_bounds bounds);
// Only for the core's tests.
void gt_spill_set_bounds(gt_spill_bounds bounds);

// From the owner's thread. Gives the helper for its next guest, or GT_CAPACITY
// at a bound. Call gt_spill_settle() once that guest is connected, or has
// failed to be. `guest_size` is the most that the guest may hold with its mail,
// or GT_NEVER. A helper is killed if it outgrows what its guests explain.
gt_status gt_spill_choose(const void* owner,
                          const gt_helper_command* command,
                          uint64_t guest_size,
                          gt_helper** out);
void gt_spill_settle(gt_helper* helper);
// Its helpers end with their last guests.
void gt_spill_forget(const void* owner);

// After the host's timeouts or stall policy have changed.
void gt_spill_send_settings(void);

// Adds what the helpers last said to figures for this process, and gives the
// number of their guests.
size_t gt_spill_add_stats(gt_registry_stats* stats, gt_guest_census* guests);

#endif  // GT_CORE_PROCESS_SPILL_H_
