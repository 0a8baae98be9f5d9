// A mutex with a rank. A thread takes locks only in the order of their ranks,
// so none can deadlock. A debug build (assert.h) checks that.
#ifndef GT_CORE_UTIL_LOCK_H_
#define GT_CORE_UTIL_LOCK_H_

#include "core/util/assert.h"
#include "core/util/base.h"

typedef enum {
  GT_RANK_RUNTIME,
  GT_RANK_WARM_POOL,
  GT_RANK_SPILL,
  GT_RANK_HELPER_STATUS,
  GT_RANK_REGISTRY,
  GT_RANK_STALL_POLICY,
  GT_RANK_ALARMS,
  GT_RANK_ISOLATE,
  GT_RANK_SCHEDULER,
  GT_RANK_ENDPOINT,
  GT_RANK_PORT,
  GT_RANK_CHANNEL,  // Several may be held, taken in the order of addresses.
  GT_RANK_HELPER_SERVICE,
  GT_RANK_LEAF,  // No other is taken under one of these.
} gt_rank;

// The same in every build, so that C and C++ agree on it whatever their flags.
typedef struct {
  uv_mutex_t mutex;  // For uv_cond_wait().
  gt_rank rank;
} gt_lock;

// How many locks this thread holds or waits for. Its signal handlers read it.
#ifdef __cplusplus
extern thread_local volatile unsigned gt_lock_depth;
#else
extern _Thread_local volatile unsigned gt_lock_depth;
#endif

// ---- Only for GT_ASSERT. Each is about the calling thread.

bool gt_holds(const gt_lock* lock);
bool gt_holds_no_lock(void);
// The same, but for the runtime's lock. That one is held while all guests are
// stopped and disposed of, and nothing which that calls takes it.
bool gt_holds_no_inner_lock(void);

#ifdef GT_DEBUG
// `waits` is false for a lock that was only tried, which may be out of order.
void gt_lock_note_taken(const gt_lock* lock, bool waits);
void gt_lock_note_released(const gt_lock* lock);
#else
#define gt_lock_note_taken(lock, waits) ((void)0)
#define gt_lock_note_released(lock) ((void)0)
#endif

static inline bool gt_lock_init(gt_lock* lock, gt_rank rank) {
  lock->rank = rank;
  return uv_mutex_init(&lock->mutex) == 0;
}

static inline void gt_lock_destroy(gt_lock* lock) {
  uv_mutex_destroy(&lock->mutex);
}

static inline void gt_lock_take(gt_lock* lock) {
  gt_lock_note_taken(lock, true);
  gt_lock_depth = gt_lock_depth + 1;
  uv_mutex_lock(&lock->mutex);
}

static inline bool gt_lock_try(gt_lock* lock) {
  gt_lock_depth = gt_lock_depth + 1;
  if (uv_mutex_trylock(&lock->mutex) != 0) {
    gt_lock_depth = gt_lock_depth - 1;
    return false;
  }
  gt_lock_note_taken(lock, false);
  return true;
}

static inline void gt_lock_release(gt_lock* lock) {
  gt_lock_note_released(lock);
  uv_mutex_unlock(&lock->mutex);
  gt_lock_depth = gt_lock_depth - 1;
}

#endif  // GT_CORE_UTIL_LOCK_H_
