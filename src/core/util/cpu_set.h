// A set of CPU numbers. Zeroed memory is the empty set.
#ifndef GT_CORE_UTIL_CPU_SET_H_
#define GT_CORE_UTIL_CPU_SET_H_

#include "core/util/base.h"

#define GT_MAX_CPUS 8192

typedef struct {
  uint64_t words[GT_MAX_CPUS / 64];
} gt_cpu_set;

// Reads a list such as "0, 2-5". False if it is malformed, or names a CPU from
// GT_MAX_CPUS up.
bool gt_cpu_set_parse(const char* list, gt_cpu_set* out);

void gt_cpu_set_add(gt_cpu_set* set, unsigned cpu);
bool gt_cpu_set_has(const gt_cpu_set* set, unsigned cpu);
unsigned gt_cpu_set_count(const gt_cpu_set* set);
gt_cpu_set gt_cpu_set_without(const gt_cpu_set* set, const gt_cpu_set* other);
// The lowest CPU that is in both, or -1.
int gt_cpu_set_first_shared(const gt_cpu_set* set, const gt_cpu_set* other);

#endif  // GT_CORE_UTIL_CPU_SET_H_
