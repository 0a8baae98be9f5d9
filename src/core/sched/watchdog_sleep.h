// When the watchdog (monitor/watchdog.h) sleeps and wakes. Whatever gives it
// work calls these, and needs to know nothing of what it does.
#ifndef GT_CORE_SCHED_WATCHDOG_SLEEP_H_
#define GT_CORE_SCHED_WATCHDOG_SLEEP_H_

#include "core/util/base.h"

bool gt_watchdog_sleep_init(void);

// ---- From any thread. The one lock that they take is a leaf.

void gt_watchdog_wake_by(uint64_t time);
// Says that there is work to watch, so that the watchdog makes its rounds.
void gt_watchdog_begin_rounds(void);
// The *running time*: uv_hrtime(), less the pauses of the whole process, as by
// a debugger or a frozen container. Whatever a guest must do in time is timed
// on it. It stands still while the watchdog is long overdue.
uint64_t gt_running_time(void);
// That and uv_hrtime(), for the price of one.
typedef struct {
  uint64_t real, running;
} gt_clocks;
gt_clocks gt_read_clocks(void);
// In pairs, around a wait for a running time. An idle watchdog sees no pause.
void gt_watch_for_pauses(bool watches);
// Whether the calling thread is the watchdog.
bool gt_watchdog_is_current(void);

// ---- For the watchdog's thread.

#define GT_ROUND_INTERVAL GT_MS

// The first thing that it does.
void gt_watchdog_adopt_thread(void);
// Returns at `time`, or at an earlier one given to gt_watchdog_wake_by().
void gt_watchdog_sleep_until(uint64_t time);
bool gt_watchdog_makes_rounds(void);
// Whether gt_watchdog_begin_rounds() was called since this last was.
bool gt_watchdog_take_news_of_work(void);
// False, and the rounds go on, if there is such news.
bool gt_watchdog_end_rounds(void);

#endif  // GT_CORE_SCHED_WATCHDOG_SLEEP_H_
