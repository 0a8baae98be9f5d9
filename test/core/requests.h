// Ports and channels, used in the same words by a guest and by the host.
#ifndef GT_TEST_REQUESTS_H_
#define GT_TEST_REQUESTS_H_

#include "test_host.h"

typedef struct {
  gt_frame_kind kind;
  uint64_t target;
  uint64_t id;
  uint64_t detail;
  uint32_t flags;
  uint64_t number;    // The value,
  uint64_t attached;  // and a handle that goes with it, if not 0.
} request;

gt_frame* request_frame(request what);
// Has the party make the request, and waits for the status alone.
gt_status attempt(party* who, request what);
void perform(party* who, request what);
// The next frame that the party's endpoint got, which must be of this kind.
request hear(party* who, gt_frame_kind kind);
// Sends one of the host's handles to a guest, and returns the guest's.
uint64_t hand_over(party* guest, uint64_t handle);

#endif  // GT_TEST_REQUESTS_H_
