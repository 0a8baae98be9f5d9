// What every core header needs. The engine and the binding read these headers
// as C++, so atomic fields are declared through GT_ATOMIC.
#ifndef GT_CORE_UTIL_BASE_H_
#define GT_CORE_UTIL_BASE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <uv.h>

#ifdef __cplusplus
#define GT_ATOMIC(type) std::atomic<type>
#else
#include <stdatomic.h>
#define GT_ATOMIC(type) _Atomic(type)
#endif

#define GT_CONTAINER_OF(pointer, type, field) \
  ((type*)((char*)(pointer)-offsetof(type, field)))

// Times are nanoseconds, on uv_hrtime()'s clock or a thread's CPU clock.
#define GT_US UINT64_C(1000)
#define GT_MS UINT64_C(1000000)
#define GT_NEVER UINT64_MAX
#define GT_MB ((size_t)1 << 20)

// Between fields that different threads write, so that they share no cache
// line.
typedef char gt_cache_gap[64];

typedef struct gt_carrier gt_carrier;
typedef struct gt_endpoint gt_endpoint;
typedef struct gt_frame gt_frame;
typedef struct gt_guest gt_guest;
typedef struct gt_host gt_host;
typedef struct gt_isolate gt_isolate;
typedef struct gt_link gt_link;

typedef struct {
  size_t size;
  const uint8_t* bytes;
} gt_bytes;

// Why an operation failed. lib/rpc/protocol.js turns each into a coded error.
typedef enum {
  GT_OK,
  GT_NO_MEMORY,
  GT_QUEUE_FULL,
  GT_CAPACITY,
  GT_CLOSED,
  GT_BAD_FRAME,
  GT_TOO_MANY,
  GT_SHARED_MEMORY,
  GT_CLOSING,  // A guest that is closing may take no more from this channel.
  GT_EXPANDS,  // The value repeats its parts too often. See clone_weight.h.
} gt_status;

// Why a guest or an invocation was stopped. Mirrored in lib/rpc/protocol.js.
typedef enum {
  GT_STOP_NONE,
  GT_STOP_CLOSED,
  GT_STOP_TERMINATED,
  GT_STOP_UNCAUGHT,
  GT_STOP_CPU_LIMIT,
  GT_STOP_TASK_CPU_LIMIT,
  GT_STOP_OUT_OF_MEMORY,
  GT_STOP_STALLED,
  GT_STOP_CRASHED,
  GT_STOP_CANCELLED,
  GT_STOP_INTERRUPTED,
  GT_STOP_TIMEOUT,
  GT_STOP_ORPHANED,  // The call awaits a promise that nothing is left to
                     // settle.
  GT_STOP_CAPACITY,  // Its helper had no room for it.
  GT_STOP_TOTAL_MEMORY,
} gt_stop_reason;

static inline uint64_t gt_min(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t gt_max(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static inline uint64_t gt_saturating_add(uint64_t a, uint64_t b) {
  return a > GT_NEVER - b ? GT_NEVER : a + b;
}

static inline uint64_t gt_saturating_sub(uint64_t a, uint64_t b) {
  return a > b ? a - b : 0;
}

#endif  // GT_CORE_UTIL_BASE_H_
