// Chooses the helper process for a guest, and keeps helpers warm. All but spill
// helpers (spill.h) are started from here. A pool belongs to one host, since a
// helper knows its guests by that host's link ids, and is used from that host's
// thread.
#ifndef GT_CORE_PROCESS_HELPER_POOL_H_
#define GT_CORE_PROCESS_HELPER_POOL_H_

#include "core/process/helper.h"

typedef struct gt_helper_pool gt_helper_pool;

// The helper that a group of guests shares. It is started for the first of
// them, and replaced for the next one once it takes no more.
typedef struct gt_shared_helper gt_shared_helper;

typedef struct {
  uint64_t link_id;
  size_t max_queued;
  gt_memory_limits memory;
  gt_cpu_limits cpu;
  gt_origin origin;
} gt_remote_guest_config;

bool gt_helper_pools_init(void);

// The arguments are a gt_helper_command's. NULL if memory has run out.
gt_helper_pool* gt_helper_pool_new(gt_host* host,
                                   const char* node,
                                   const char* script,
                                   const char* argument);
// Ends its warm helpers. Those that have guests go on.
void gt_helper_pool_free(gt_helper_pool* pool);

// Answers `request` once `size` helpers have come up, or one has failed to.
void gt_helper_pool_resize(gt_helper_pool* pool,
                           size_t size,
                           gt_warm_request* request);

// Why a warm helper has failed to come up since the last resize, or else "".
void gt_helper_pool_read_failure(gt_helper_pool* pool,
                                 char failure[GT_FAILURE_SIZE]);

// Starts a guest in `shared`, or in a helper of its own if that is NULL, and
// gives the caller a new link to it.
gt_status gt_helper_pool_spawn(gt_helper_pool* pool,
                               gt_shared_helper* shared,
                               const gt_remote_guest_config* config,
                               gt_link** out);

// The same for a guest that this process has no room for. See spill.h.
gt_status gt_helper_pool_spill(gt_helper_pool* pool,
                               const gt_remote_guest_config* config,
                               gt_link** out);

// `memory_limit` is for the helper as a whole, or 0. NULL if memory has run
// out.
gt_shared_helper* gt_shared_helper_new(size_t memory_limit);
// Its helper ends with its last guest.
void gt_shared_helper_free(gt_shared_helper* shared);

#endif  // GT_CORE_PROCESS_HELPER_POOL_H_
