// What passed between a host and a guest while a template's source first ran:
// the frame that started it, and each question about modules with its answer.
// With it another guest can run that source with no host.
//
// It is filled under its template's lock. Once sealed it never changes, and any
// thread may read it.
#ifndef GT_CORE_GUEST_RECORDING_H_
#define GT_CORE_GUEST_RECORDING_H_

#include "core/message/frame.h"

typedef struct {
  const gt_frame* question;
  const gt_frame* answer;
} gt_exchange;

typedef struct {
  GT_ATOMIC(size_t) refs;
  gt_frame_queue frames;  // In the order that they were sent.
  size_t size;            // In bytes.

  // Set as it is sealed.
  const gt_frame* start;
  gt_exchange* exchanges;
  size_t exchange_count;
  uint64_t cpu_time;  // Of that first run.
} gt_recording;

gt_recording* gt_recording_new(void);
gt_recording* gt_recording_retain(gt_recording* recording);
void gt_recording_release(gt_recording* recording);

// A copy that shares no buffer with `frame`. NULL if a recording has no use for
// such a frame, or memory has run out.
gt_frame* gt_recording_copy(const gt_frame* frame);
// Takes such a copy, unless the recording is full.
bool gt_recording_add(gt_recording* recording, gt_frame* copy);
// False if it lacks its start, or memory has run out.
bool gt_recording_seal(gt_recording* recording, uint64_t cpu_time);

// A new frame that answers the call, or NULL if it was never asked. `cursor`
// starts at 0, and finds questions at once if they come in the same order.
gt_frame* gt_recording_answer(const gt_recording* recording,
                              const gt_frame* call,
                              size_t* cursor);

#endif  // GT_CORE_GUEST_RECORDING_H_
