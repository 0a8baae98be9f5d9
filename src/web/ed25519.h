// The checks that Web Crypto asks of Ed25519, and OpenSSL leaves out.
#ifndef GT_WEB_ED25519_H_
#define GT_WEB_ED25519_H_

#include <openssl/evp.h>

#include "web/service.h"

// Whether the public key or the signature's R is a point of small order, or is
// malformed. With such a key, one signature fits many messages.
bool gt_ed25519_is_weak(const EVP_PKEY* key, gt_span signature);

#endif  // GT_WEB_ED25519_H_
