#include "web/hash.h"

#include <openssl/core_names.h>

EVP_MD* gt_digest_fetch(const char* name) {
  // Providers do not know such names as "RSA-SHA256".
  const EVP_MD* alias = EVP_get_digestbyname(name);
  return EVP_MD_fetch(NULL, alias ? EVP_MD_get0_name(alias) : name, NULL);
}

bool gt_digest_add(const gt_service_call* call,
                   EVP_MD_CTX* state,
                   gt_span data) {
  for (size_t at = 0; at < data.size; at += GT_SERVICE_SLICE) {
    gt_span slice = gt_span_slice(data, at);
    if (!gt_service_reach(call, at) ||
        EVP_DigestUpdate(state, slice.data, slice.size) != 1)
      return false;
  }
  return true;
}

static bool hash(const gt_service_call* call,
                 const char* name,
                 gt_span data,
                 uint8_t out[EVP_MAX_MD_SIZE],
                 unsigned* size) {
  EVP_MD* type = gt_digest_fetch(name);
  EVP_MD_CTX* state = EVP_MD_CTX_new();
  bool ok = type && state && EVP_DigestInit_ex(state, type, NULL) == 1 &&
            gt_digest_add(call, state, data) &&
            EVP_DigestFinal_ex(state, out, size) == 1;
  EVP_MD_CTX_free(state);
  EVP_MD_free(type);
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

EVP_MAC_CTX* gt_hmac_new(const gt_service_call* call,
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
  const EVP_MD* alias = EVP_get_digestbyname(digest);
  if (alias)
    digest = EVP_MD_get0_name(alias);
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

bool gt_hmac_add(const gt_service_call* call, EVP_MAC_CTX* mac, gt_span data) {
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
  EVP_MAC_CTX* mac = gt_hmac_new(call, arguments[0].name, arguments[1].bytes);
  size_t size = 0;
  bool ok = mac && gt_hmac_add(call, mac, arguments[2].bytes) &&
            EVP_MAC_final(mac, out.data, &size, out.size) == 1;
  EVP_MAC_CTX_free(mac);
  return ok ? (int)size : GT_SERVICE_FAILED;
}
