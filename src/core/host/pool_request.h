// Carries a warm pool's answer to the host that resized it.
#ifndef GT_CORE_HOST_POOL_REQUEST_H_
#define GT_CORE_HOST_POOL_REQUEST_H_

#include "core/guest/warm_pool.h"
#include "core/host/link.h"

// A request whose answer is a GT_FRAME_POOL_READY with `id`, on the host's own
// link. Answering frees it. NULL if memory has run out. From the host's thread.
gt_warm_request* gt_pool_request_new(gt_host* host, uint64_t id);

#endif  // GT_CORE_HOST_POOL_REQUEST_H_
