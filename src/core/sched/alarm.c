#include "core/sched/alarm.h"

#include <stdlib.h>

#include "core/sched/watchdog_sleep.h"
#include "core/util/lock.h"

// A flood of timers must not keep the watchdog from its rounds.
enum { MAX_BATCH = 256 };

static struct {
  gt_lock lock;
  gt_alarm** heap;  // From index 1.
  size_t count;
  size_t capacity;
  uint64_t sequence;
} alarms;

bool gt_alarms_init(void) {
  return gt_lock_init(&alarms.lock, GT_RANK_ALARMS);
}

void gt_alarms_lock(void) {
  gt_lock_take(&alarms.lock);
}

void gt_alarms_unlock(void) {
  gt_lock_release(&alarms.lock);
}

static bool precedes(const gt_alarm* a, const gt_alarm* b) {
  return a->due != b->due ? a->due < b->due : a->sequence < b->sequence;
}

static void place(gt_alarm* alarm, size_t position) {
  alarms.heap[position] = alarm;
  alarm->position = position;
}

// Moves the hole at `at` up or down to where `alarm` belongs, and fills it.
static void settle(gt_alarm* alarm, size_t at) {
  for (; at > 1 && precedes(alarm, alarms.heap[at / 2]); at /= 2)
    place(alarms.heap[at / 2], at);
  for (size_t child = at * 2; child <= alarms.count; child = at * 2) {
    if (child < alarms.count &&
        precedes(alarms.heap[child + 1], alarms.heap[child]))
      child++;
    if (!precedes(alarms.heap[child], alarm))
      break;
    place(alarms.heap[child], at);
    at = child;
  }
  place(alarm, at);
}

bool gt_alarm_set(gt_alarm* alarm, uint64_t due) {
  GT_ASSERT(gt_holds(&alarms.lock));
  gt_alarm_cancel(alarm);
  if (alarms.count + 1 >= alarms.capacity) {
    size_t capacity = alarms.capacity ? alarms.capacity * 2 : 64;
    gt_alarm** heap = realloc(alarms.heap, capacity * sizeof(gt_alarm*));
    if (!heap)
      return false;
    alarms.heap = heap;
    alarms.capacity = capacity;
  }
  alarm->due = due;
  alarm->sequence = alarms.sequence++;
  settle(alarm, ++alarms.count);
  if (alarm->position == 1)
    gt_watchdog_wake_by(due);
  return true;
}

bool gt_alarm_cancel(gt_alarm* alarm) {
  GT_ASSERT(gt_holds(&alarms.lock));
  size_t position = alarm->position;
  if (!position)
    return false;
  gt_alarm* last = alarms.heap[alarms.count--];
  if (last != alarm)
    settle(last, position);
  alarm->position = 0;
  return true;
}

uint64_t gt_alarms_ring(uint64_t now) {
  GT_ASSERT(gt_watchdog_is_current() && gt_holds(&alarms.lock));
  for (int rung = 0; alarms.count; rung++) {
    gt_alarm* first = alarms.heap[1];
    if (first->due > now || rung == MAX_BATCH)
      return first->due;
    gt_alarm_cancel(first);
    bool unlocks = first->rings_unlocked;
    if (unlocks)
      gt_alarms_unlock();
    first->ring(first);
    if (unlocks)
      gt_alarms_lock();
  }
  return GT_NEVER;
}
