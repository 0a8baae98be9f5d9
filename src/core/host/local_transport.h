// The transport to a guest in this process.
#ifndef GT_CORE_HOST_LOCAL_TRANSPORT_H_
#define GT_CORE_HOST_LOCAL_TRANSPORT_H_

#include "core/host/link.h"

// Gives a new link its guest: in `shared` if that is not NULL, else in an
// isolate of its own. From the host's thread.
gt_status gt_local_transport_connect(gt_link* link,
                                     gt_isolate* shared,
                                     const gt_isolate_config* config,
                                     gt_cpu_limits cpu_limits);

#endif  // GT_CORE_HOST_LOCAL_TRANSPORT_H_
