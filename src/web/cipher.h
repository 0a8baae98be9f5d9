// What ciphers share, whether they take their data at once or in pieces.
#ifndef GT_WEB_CIPHER_H_
#define GT_WEB_CIPHER_H_

#include <openssl/evp.h>

#include "web/service.h"

// How much more than its input a cipher may write.
enum { GT_CIPHER_MARGIN = 32 };

// NULL if there is none, or its mode is not served. The caller frees it.
EVP_CIPHER* gt_cipher_fetch(const char* name);

// `tag_size` counts only in modes that must know it from the start.
bool gt_cipher_begin(EVP_CIPHER_CTX* state,
                     const char* name,
                     bool encrypt,
                     gt_span key,
                     gt_span iv,
                     size_t tag_size);

// Writes at `out + *done`, and adds to `done`. With no `out`, the data is only
// authenticated.
bool gt_cipher_feed(const gt_service_call* call,
                    EVP_CIPHER_CTX* state,
                    gt_span data,
                    uint8_t* out,
                    size_t* done);

#endif  // GT_WEB_CIPHER_H_
