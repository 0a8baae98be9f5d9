// Digests and HMAC, in steps that can be interrupted.
#ifndef GT_WEB_HASH_H_
#define GT_WEB_HASH_H_

#include <openssl/evp.h>

#include "web/service.h"

// By any of its names, or NULL. The caller frees it.
EVP_MD* gt_digest_fetch(const char* name);
bool gt_digest_add(const gt_service_call* call,
                   EVP_MD_CTX* state,
                   gt_span data);

// NULL on failure. The caller frees it.
EVP_MAC_CTX* gt_hmac_new(const gt_service_call* call,
                         const char* digest,
                         gt_span key);
bool gt_hmac_add(const gt_service_call* call, EVP_MAC_CTX* mac, gt_span data);

#endif  // GT_WEB_HASH_H_
