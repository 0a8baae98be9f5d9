// Randomness, digests, and what is built on digests.
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <string.h>

#include "web/service.h"

enum { ROUNDS_PER_SLICE = 1024 };

int gt_web_fill_random(const gt_service_call* call) {
  gt_span out = call->arguments[0].bytes;
  bool ok =
      out.size <= GT_SERVICE_SLICE && RAND_bytes(out.data, (int)out.size) == 1;
  return ok ? (int)out.size : GT_SERVICE_FAILED;
}

static bool hash(const gt_service_call* call,
                 const char* name,
                 gt_span data,
                 uint8_t out[EVP_MAX_MD_SIZE],
                 unsigned* size) {
  const EVP_MD* type = EVP_get_digestbyname(name);
  EVP_MD_CTX* state = EVP_MD_CTX_new();
  bool ok = type && state && EVP_DigestInit_ex(state, type, NULL) == 1;
  for (size_t at = 0; ok && at < data.size; at += GT_SERVICE_SLICE) {
    gt_span slice = gt_span_slice(data, at);
    ok = gt_service_reach(call, at) &&
         EVP_DigestUpdate(state, slice.data, slice.size) == 1;
  }
  ok = ok && EVP_DigestFinal_ex(state, out, size) == 1;
  EVP_MD_CTX_free(state);
  return ok;
}

int gt_web_digest(const gt_service_call* call) {
  gt_span out = call->arguments[2].bytes;
  unsigned size = 0;
  bool ok = out.size >= EVP_MAX_MD_SIZE &&
            hash(call, call->arguments[0].name, call->arguments[1].bytes,
                 out.data, &size);
  return ok ? (int)size : GT_SERVICE_FAILED;
}

static EVP_MAC_CTX* mac_new(const gt_service_call* call,
                            const char* digest,
                            gt_span key) {
  // HMAC hashes a long key first. Doing it here makes that interruptible.
  uint8_t short_key[EVP_MAX_MD_SIZE];
  if (key.size > GT_SERVICE_SLICE) {
    unsigned size = 0;
    if (!hash(call, digest, key, short_key, &size))
      return NULL;
    key = (gt_span){short_key, size};
  }
  OSSL_PARAM params[] = {
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, (char*)digest, 0),
      OSSL_PARAM_construct_end()};
  EVP_MAC* type = EVP_MAC_fetch(NULL, "HMAC", NULL);
  EVP_MAC_CTX* mac = type ? EVP_MAC_CTX_new(type) : NULL;
  EVP_MAC_free(type);
  if (mac && EVP_MAC_init(mac, key.data, key.size, params) == 1)
    return mac;
  EVP_MAC_CTX_free(mac);
  return NULL;
}

static bool mac_add(const gt_service_call* call,
                    EVP_MAC_CTX* mac,
                    gt_span data) {
  for (size_t at = 0; at < data.size; at += GT_SERVICE_SLICE) {
    gt_span slice = gt_span_slice(data, at);
    if (!gt_service_reach(call, at) ||
        EVP_MAC_update(mac, slice.data, slice.size) != 1)
      return false;
  }
  return true;
}

int gt_web_hmac(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  gt_span out = arguments[3].bytes;
  EVP_MAC_CTX* mac = mac_new(call, arguments[0].name, arguments[1].bytes);
  size_t size = 0;
  bool ok = mac && mac_add(call, mac, arguments[2].bytes) &&
            EVP_MAC_final(mac, out.data, &size, out.size) == 1;
  EVP_MAC_CTX_free(mac);
  return ok ? (int)size : GT_SERVICE_FAILED;
}

// One block of RFC 8018, section 5.2. Gives its size, or 0.
static size_t pbkdf2_block(const gt_service_call* call,
                           EVP_MAC_CTX* mac,
                           uint32_t index,
                           uint8_t block[EVP_MAX_MD_SIZE]) {
  uint32_t rounds = call->arguments[3].number;
  uint8_t link[EVP_MAX_MD_SIZE] = {(uint8_t)(index >> 24),
                                   (uint8_t)(index >> 16),
                                   (uint8_t)(index >> 8), (uint8_t)index};
  size_t size = sizeof(index);
  memset(block, 0, EVP_MAX_MD_SIZE);
  for (uint32_t round = 0; round < rounds; round++) {
    bool ok = (round % ROUNDS_PER_SLICE != 0 || call->proceed(call->context)) &&
              EVP_MAC_init(mac, NULL, 0, NULL) == 1 &&
              (round > 0 || mac_add(call, mac, call->arguments[2].bytes)) &&
              EVP_MAC_update(mac, link, size) == 1 &&
              EVP_MAC_final(mac, link, &size, sizeof(link)) == 1;
    if (!ok)
      return 0;
    for (size_t at = 0; at < size; at++)
      block[at] ^= link[at];
  }
  return rounds > 0 ? size : 0;
}

// OpenSSL's own cannot be interrupted, and the guest picks the round count.
int gt_web_pbkdf2(const gt_service_call* call) {
  gt_span out = call->arguments[4].bytes;
  EVP_MAC_CTX* mac =
      mac_new(call, call->arguments[0].name, call->arguments[1].bytes);
  size_t done = 0;
  for (uint32_t index = 1; mac && done < out.size; index++) {
    uint8_t block[EVP_MAX_MD_SIZE];
    size_t size = pbkdf2_block(call, mac, index, block);
    if (size == 0)
      break;
    if (size > out.size - done)
      size = out.size - done;
    memcpy(out.data + done, block, size);
    done += size;
  }
  EVP_MAC_CTX_free(mac);
  return done == out.size ? (int)done : GT_SERVICE_FAILED;
}
