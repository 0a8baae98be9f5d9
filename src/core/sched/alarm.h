// Every deadline of the process, in one heap that the watchdog serves.
//
// All but gt_alarms_init() need the alarm lock. An alarm rings under that
// lock, so once it is cancelled it is neither ringing nor going to. One that
// `rings_unlocked` may still be about to ring when it cannot be cancelled.
#ifndef GT_CORE_SCHED_ALARM_H_
#define GT_CORE_SCHED_ALARM_H_

#include "core/util/base.h"

// Zeroed memory is an alarm that is not set.
typedef struct gt_alarm {
  uint64_t due;
  uint64_t sequence;  // Equal deadlines ring in the order that they were set.
  size_t position;    // In the heap, from 1.
  void (*ring)(struct gt_alarm* alarm);
  bool rings_unlocked;
} gt_alarm;

bool gt_alarms_init(void);
void gt_alarms_lock(void);
void gt_alarms_unlock(void);

// False if memory ran out.
bool gt_alarm_set(gt_alarm* alarm, uint64_t due);
// Whether it was set and had not rung.
bool gt_alarm_cancel(gt_alarm* alarm);

// Rings a batch of due alarms. Returns the next deadline, or GT_NEVER.
uint64_t gt_alarms_ring(uint64_t now);

#endif  // GT_CORE_SCHED_ALARM_H_
