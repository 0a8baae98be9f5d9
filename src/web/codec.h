// What zlib's and Brotli's streams have in common. A step of either takes a
// handle, a flush mode, the input, room for output, and a `gt_codec_progress`.
#ifndef GT_WEB_CODEC_H_
#define GT_WEB_CODEC_H_

#include <string.h>

#include "web/service.h"

enum {
  GT_CODEC_ID,
  GT_CODEC_FLUSH,
  GT_CODEC_IN,
  GT_CODEC_OUT,
  GT_CODEC_REPORT
};

// What a step gives, unless it fails.
enum { GT_CODEC_NEEDS_INPUT, GT_CODEC_NEEDS_ROOM, GT_CODEC_ENDED };

// The input between two checkpoints. At level 9, deflate can be as slow as
// 100 kB/s.
enum { GT_CODEC_SLICE = 8 * 1024 };

typedef struct {
  int32_t read;
  int32_t written;
  int32_t error;  // The library's own number.
} gt_codec_progress;

// Gives `status` back.
static inline int gt_codec_report(const gt_service_call* call,
                                  const gt_codec_progress* progress,
                                  int status) {
  gt_span report = call->arguments[GT_CODEC_REPORT].bytes;
  if (report.size != sizeof(*progress))
    return GT_SERVICE_FAILED;
  memcpy(report.data, progress, sizeof(*progress));
  return status;
}

#endif  // GT_WEB_CODEC_H_
