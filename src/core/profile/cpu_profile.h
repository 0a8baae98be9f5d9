// A guest's CPU profile, in the format of Chrome DevTools. The engine's own
// call tree has no bound, and a guest can grow it by megabytes a second. So the
// engine keeps one only briefly, and adds each to this, which is bounded.
#ifndef GT_CORE_PROFILE_CPU_PROFILE_H_
#define GT_CORE_PROFILE_CPU_PROFILE_H_

#include "core/profile/json.h"

#define GT_PROFILE_MAX_SAMPLES ((uint32_t)1 << 20)
// Of the call tree, roughly as its JSON.
#define GT_PROFILE_MAX_TREE (32 * GT_MB)

typedef struct gt_cpu_profile gt_cpu_profile;

// Lines and columns count from 1, with 0 for none.
typedef struct {
  const char* function;
  const char* url;
  int script, line, column;
} gt_call_site;

enum { GT_PROFILE_ROOT };

// NULL if memory has run out. Where it does so later, detail is lost, as it is
// at the bounds.
gt_cpu_profile* gt_cpu_profile_new(void);
void gt_cpu_profile_free(gt_cpu_profile* self);

// Gives the node for a call from the node `caller`. If that is new and the tree
// is full, it gives `caller`.
uint32_t gt_cpu_profile_add_call(gt_cpu_profile* self,
                                 uint32_t caller,
                                 const gt_call_site* callee);
void gt_cpu_profile_add_ticks(gt_cpu_profile* self,
                              uint32_t node,
                              int line,
                              uint32_t ticks);
// Times are in microseconds. A sample that is no later than the last is
// dropped. One of the root is time that was not the guest's, and shows as idle.
void gt_cpu_profile_add_sample(gt_cpu_profile* self, uint32_t node, int64_t at);
// Widens the time that the profile covers. Before that time's samples.
void gt_cpu_profile_add_span(gt_cpu_profile* self, int64_t start, int64_t end);
// Whether a sample of that time would be added.
bool gt_cpu_profile_wants(const gt_cpu_profile* self, int64_t at);
uint32_t gt_cpu_profile_samples_left(const gt_cpu_profile* self);

void gt_cpu_profile_write(const gt_cpu_profile* self, gt_json* json);

#endif  // GT_CORE_PROFILE_CPU_PROFILE_H_
