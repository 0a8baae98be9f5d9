// Every isolate that has not been disposed of: to refuse one too many, and to
// leave none behind at exit. It holds a reference to each.
#ifndef GT_CORE_GUEST_REGISTRY_H_
#define GT_CORE_GUEST_REGISTRY_H_

#include "core/guest/engine.h"
#include "core/message/protocol.h"

typedef struct {
  size_t isolates;
  size_t abandoned;
  size_t abandoned_bytes;
} gt_registry_stats;

typedef struct {
  size_t idle;
  size_t ready;
  size_t running;
  size_t parked;  // Asleep in a task: preempted, or waiting for the host.
  size_t stopping;
} gt_guest_census;

bool gt_registry_init(void);
// `guests` may be NULL, which spares a visit to each isolate.
void gt_registry_read(gt_registry_stats* stats, gt_guest_census* guests);

// GT_CAPACITY if the process cannot hold another; GT_CLOSED while it exits.
gt_status gt_registry_add(gt_isolate* isolate);
void gt_registry_remove(gt_isolate* isolate);
// An isolate now holds the mappings that were set aside for it, or never will.
void gt_registry_note_settled(void);

// Counts a leaked isolate, or with a negative `count`, one that came back.
void gt_registry_count_abandoned(int count, size_t bytes);

// Stops every guest and disposes of every isolate, idle ones on this thread.
// With `for_good`, no more can be made. False if some could not be stopped.
bool gt_registry_drain(bool for_good);

#endif  // GT_CORE_GUEST_REGISTRY_H_
