// The core's headers, as C++ sees them.
#ifndef GT_ENGINE_CORE_H_
#define GT_ENGINE_CORE_H_

#include <uv.h>

#include <atomic>

extern "C" {
#include "core/guest/base_image.h"
#include "core/guest/capacity.h"
#include "core/guest/debugger.h"
#include "core/guest/engine.h"
#include "core/guest/invocation.h"
#include "core/guest/job.h"
#include "core/guest/loading.h"
#include "core/guest/pin.h"
#include "core/guest/prelude.h"
#include "core/guest/probe.h"
#include "core/guest/probe_stream.h"
#include "core/guest/registry.h"
#include "core/guest/task.h"
#include "core/guest/timer.h"
#include "core/guest/warm_isolates.h"
#include "core/host/deadline.h"
#include "core/host/host.h"
#include "core/host/local_transport.h"
#include "core/host/pool_request.h"
#include "core/memory/estimate.h"
#include "core/memory/total_memory.h"
#include "core/message/clone_weight.h"
#include "core/monitor/abandon.h"
#include "core/monitor/stall.h"
#include "core/monitor/watchdog.h"
#include "core/os/faults.h"
#include "core/os/libraries.h"
#include "core/os/process.h"
#include "core/os/region.h"
#include "core/process/helper_pool.h"
#include "core/process/helper_service.h"
#include "core/process/launch.h"
#include "core/process/spill.h"
#include "core/profile/cpu_profile.h"
#include "core/profile/heap_share.h"
#include "core/runtime.h"
#include "core/sched/placement.h"
#include "core/sched/scheduler.h"
#include "core/sched/watchdog_sleep.h"
#include "core/sources.h"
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
