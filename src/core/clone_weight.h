// A few bytes of V8's clone format can make its reader allocate far more: an
// empty array of length 3e7 takes 240 MB. This finds such values beforehand.
// What grows in step with the bytes is not counted, since their number is
// limited already. Any thread.
#ifndef GT_CORE_CLONE_WEIGHT_H_
#define GT_CORE_CLONE_WEIGHT_H_

#include "core/frame.h"

// Adds to the frame's weight. False if it holds a clone that is malformed or
// nested too deeply, which must then not be read.
bool gt_clone_weigh(gt_frame* frame);

#endif  // GT_CORE_CLONE_WEIGHT_H_
