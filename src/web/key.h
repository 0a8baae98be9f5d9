// Asymmetric keys live in the guest's heap, packed: fields in a fixed order,
// each after its size in two big-endian bytes.
//
//   "RSA"                      n, e; if private d, p, q, dp, dq, qi
//   "P-256", "P-384", "P-521"  the point; if private d
//   "Ed25519", "X25519"        the public key; if private the private key
#ifndef GT_WEB_KEY_H_
#define GT_WEB_KEY_H_

#include <openssl/evp.h>

#include "web/service.h"

// NULL if it is malformed, or large enough to make one operation slow.
EVP_PKEY* gt_key_unpack(const char* type, gt_span packed);

#endif  // GT_WEB_KEY_H_
