// The core's headers, as C++ sees them.
#ifndef GT_ENGINE_CORE_H_
#define GT_ENGINE_CORE_H_

#include <uv.h>

#include <atomic>

extern "C" {
#include "core/abandon.h"
#include "core/clone_weight.h"
#include "core/deadline.h"
#include "core/engine.h"
#include "core/estimate.h"
#include "core/helper_service.h"
#include "core/host.h"
#include "core/invocation.h"
#include "core/job.h"
#include "core/loading.h"
#include "core/local_transport.h"
#include "core/os/process.h"
#include "core/placement.h"
#include "core/region.h"
#include "core/registry.h"
#include "core/remote_transport.h"
#include "core/runtime.h"
#include "core/scheduler.h"
#include "core/sources.h"
#include "core/stall.h"
#include "core/task.h"
#include "core/timer.h"
#include "core/total_memory.h"
#include "core/warm_pool.h"
#include "core/watchdog.h"
}

#include <memory>

namespace gt {

struct FrameDeleter {
  void operator()(gt_frame* frame) const { gt_frame_free(frame); }
};
using FramePtr = std::unique_ptr<gt_frame, FrameDeleter>;

// JavaScript's numbers, as the core's. Anything unfit becomes 0.
inline uint64_t ToId(double number) {
  return number >= 0 && number <= 9007199254740991.0
             ? static_cast<uint64_t>(number)
             : 0;
}

inline uint64_t MillisecondsToTime(double ms) {
  if (!(ms > 0))
    return 0;
  return ms < 1e13 ? gt_max(static_cast<uint64_t>(ms * 1e6), 1) : GT_NEVER;
}

}  // namespace gt

#endif  // GT_ENGINE_CORE_H_
