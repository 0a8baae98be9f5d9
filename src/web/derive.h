// Key derivation. OpenSSL's own cannot be interrupted, and the guest picks how
// long it takes.
#ifndef GT_WEB_DERIVE_H_
#define GT_WEB_DERIVE_H_

#include "web/service.h"

bool gt_pbkdf2(const gt_service_call* call,
               const char* digest,
               gt_span password,
               gt_span salt,
               uint32_t rounds,
               gt_span out);

#endif  // GT_WEB_DERIVE_H_
