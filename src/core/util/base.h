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

typedef struct {
  size_t size;
  const uint8_t* bytes;
} gt_bytes;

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
