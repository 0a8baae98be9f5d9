// Asymmetric keys live in the guest's heap, packed: fields in a fixed order,
// each after its size in two big-endian bytes.
//
//   "RSA"                                 n, e; if private d, p, q, dp, dq, qi
//   A curve, as "P-256" or "secp256k1"    the point; if private d
//   "Ed25519", "X25519", "Ed448", "X448"  the public key; if private, the other
#ifndef GT_WEB_KEY_H_
#define GT_WEB_KEY_H_

#include <openssl/evp.h>

#include "web/service.h"

// NULL if it is malformed, or large enough to make one operation slow.
EVP_PKEY* gt_key_unpack(const char* type, gt_span packed);

// Whether keys of that algorithm have a packed form.
bool gt_key_is_served(int nid);
// Writes the name of the key's type, as a field, and then the key. Gives the
// size, or GT_SERVICE_FAILED. Frees `key`, which may be NULL.
int gt_key_pack_with_type(EVP_PKEY* key, bool secret, gt_span out);

#endif  // GT_WEB_KEY_H_
