// The process's time zone and locale, which are ICU's defaults.
//
// Node gives ICU a new zone when process.env.TZ is set, and tells nobody. Intl
// follows at once, while each isolate's Date keeps the zone that it has cached.
// So hosts look for a change before each frame that they send, and the watchdog
// whenever it wakes; an isolate then catches up before its next task, or in an
// interrupt. Nothing here calls getenv(), which races with setenv().
//
// Node for Windows exports no ICU, so there the variable itself is watched,
// which the system guards with a lock.
#ifndef GT_CORE_OS_REGION_H_
#define GT_CORE_OS_REGION_H_

#include "core/util/base.h"

typedef struct {
  uint64_t version;
  char zone[64];  // Empty if it is not known.
  char locale[160];
} gt_region;

bool gt_region_init(void);

// From any thread. It takes a lock of ICU's, and copies a zone.
void gt_region_check(void);
// Only for the main thread, which is the one that sets variables. It costs far
// less while none has changed.
void gt_region_check_environment(void);

// Starts at 1, and grows with each change that has been seen.
uint64_t gt_region_version(void);
void gt_region_read(gt_region* region);

// In a helper process: takes the host's, unless it has had a later one.
void gt_region_adopt(const gt_region* region);

#endif  // GT_CORE_OS_REGION_H_
