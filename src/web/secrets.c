// Drawing secrets, and comparing them.
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include "web/service.h"

int gt_web_fill_random(const gt_service_call* call) {
  gt_span out = call->arguments[0].bytes;
  call->handles->drew_random = true;
  for (size_t at = 0; at < out.size; at += GT_SERVICE_SLICE) {
    gt_span slice = gt_span_slice(out, at);
    if (!gt_service_reach(call, at) ||
        RAND_bytes(slice.data, (int)slice.size) != 1)
      return GT_SERVICE_FAILED;
  }
  return (int)out.size;
}

int gt_web_equal_bytes(const gt_service_call* call) {
  gt_span one = call->arguments[0].bytes;
  gt_span other = call->arguments[1].bytes;
  if (one.size != other.size)
    return 0;
  int difference = 0;
  for (size_t at = 0; at < one.size; at += GT_SERVICE_SLICE) {
    if (!gt_service_reach(call, at))
      return GT_SERVICE_FAILED;
    difference |= CRYPTO_memcmp(one.data + at, other.data + at,
                                gt_span_slice(one, at).size);
  }
  return difference == 0;
}
