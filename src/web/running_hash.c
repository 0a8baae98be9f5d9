// A digest or an HMAC that takes its data in pieces.
#include "web/hash.h"

// An extendable output is made in one step.
enum { MAX_OUTPUT_SIZE = 16 * 1024 * 1024 };

// It has one of the two.
typedef struct {
  EVP_MD_CTX* digest;
  EVP_MAC_CTX* mac;
} running_hash;

static void release(void* state) {
  running_hash* hash = state;
  EVP_MD_CTX_free(hash->digest);
  EVP_MAC_CTX_free(hash->mac);
}

static const gt_handle_kind kind = {release, sizeof(running_hash), 1536};

static running_hash* find(const gt_service_call* call, int index) {
  return gt_handles_find(call->handles, &kind, call->arguments[index].number);
}

static bool is_extendable(const EVP_MD* type) {
  return (EVP_MD_get_flags(type) & EVP_MD_FLAG_XOF) != 0;
}

int gt_web_digest_size(const gt_service_call* call) {
  EVP_MD* type = gt_digest_fetch(call->arguments[0].name);
  int size = GT_SERVICE_FAILED;
  if (type && is_extendable(type))
    size = 0;
  else if (type && EVP_MD_get_size(type) > 0)
    size = EVP_MD_get_size(type);
  EVP_MD_free(type);
  return size;
}

int gt_web_open_hash(const gt_service_call* call) {
  int id = 0;
  running_hash* hash = gt_handles_open(call->handles, &kind, &id);
  if (!hash)
    return GT_SERVICE_NO_MEMORY;
  EVP_MD* type = gt_digest_fetch(call->arguments[1].name);
  hash->digest = EVP_MD_CTX_new();
  bool ok =
      type && hash->digest && EVP_DigestInit_ex(hash->digest, type, NULL) == 1;
  EVP_MD_free(type);
  return gt_service_opened(call, id, ok);
}

int gt_web_open_hmac(const gt_service_call* call) {
  int id = 0;
  running_hash* hash = gt_handles_open(call->handles, &kind, &id);
  if (!hash)
    return GT_SERVICE_NO_MEMORY;
  hash->mac =
      gt_hmac_new(call, call->arguments[1].name, call->arguments[2].bytes);
  return gt_service_opened(call, id, hash->mac != NULL);
}

int gt_web_copy_hash(const gt_service_call* call) {
  int id = 0;
  running_hash* copy = gt_handles_open(call->handles, &kind, &id);
  if (!copy)
    return GT_SERVICE_NO_MEMORY;
  // Only now, since opening may have collected it.
  const running_hash* hash = find(call, 1);
  copy->digest = EVP_MD_CTX_new();
  bool ok = hash && hash != copy && hash->digest && copy->digest &&
            EVP_MD_CTX_copy_ex(copy->digest, hash->digest) == 1;
  return gt_service_opened(call, id, ok);
}

int gt_web_update_hash(const gt_service_call* call) {
  running_hash* hash = find(call, 0);
  gt_span data = call->arguments[1].bytes;
  bool ok = hash && (hash->mac ? gt_hmac_add(call, hash->mac, data)
                               : gt_digest_add(call, hash->digest, data));
  return ok ? 0 : GT_SERVICE_FAILED;
}

static bool finish(running_hash* hash, gt_span out) {
  size_t size = 0;
  if (hash->mac)
    return EVP_MAC_final(hash->mac, out.data, &size, out.size) == 1;
  const EVP_MD* type = EVP_MD_CTX_get0_md(hash->digest);
  if (is_extendable(type)) {
    return out.size == 0 ||
           (out.size <= MAX_OUTPUT_SIZE &&
            EVP_DigestFinalXOF(hash->digest, out.data, out.size) == 1);
  }
  return out.size == (size_t)EVP_MD_get_size(type) &&
         EVP_DigestFinal_ex(hash->digest, out.data, NULL) == 1;
}

int gt_web_finish_hash(const gt_service_call* call) {
  running_hash* hash = find(call, 0);
  gt_span out = call->arguments[1].bytes;
  bool ok = hash && finish(hash, out);
  // Not every digest of OpenSSL's is safe to use after its end.
  if (hash)
    gt_handles_close(call->handles, call->arguments[0].number);
  return ok ? (int)out.size : GT_SERVICE_FAILED;
}
