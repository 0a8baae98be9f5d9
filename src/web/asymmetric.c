// What a key pair does: signatures, RSA encryption and key agreement.
#include <limits.h>
#include <openssl/ec.h>
#include <openssl/rsa.h>

#include "web/ed25519.h"
#include "web/hash.h"
#include "web/key.h"

enum {
  // EdDSA reads its whole message in one step that cannot be interrupted.
  MAX_MESSAGE_SIZE = 32 * 1024 * 1024,
  MAX_ECDSA_DER_SIZE = 160,
};

// The arguments of gt_web_sign() and gt_web_verify().
enum { TYPE, KEY, DIGEST, SCHEME, SALT_SIZE, MESSAGE, SIGNATURE };

// In the order of lib/guest/web/subtle/packed-keys.js.
enum { PLAIN, PSS, PSS_DIGEST_SALT, PSS_ANY_SALT, ECDSA_DER };

static bool use_pss(EVP_PKEY_CTX* state, uint32_t scheme, uint32_t salt_size) {
  // In signing, "auto" stands for the longest salt that fits.
  int named =
      scheme == PSS_ANY_SALT ? RSA_PSS_SALTLEN_AUTO : RSA_PSS_SALTLEN_DIGEST;
  return salt_size <= INT_MAX &&
         EVP_PKEY_CTX_set_rsa_padding(state, RSA_PKCS1_PSS_PADDING) == 1 &&
         EVP_PKEY_CTX_set_rsa_pss_saltlen(
             state, scheme == PSS ? (int)salt_size : named) == 1;
}

static EVP_PKEY_CTX* begin_signature(const gt_service_argument* arguments,
                                     EVP_PKEY* key,
                                     int (*init)(EVP_PKEY_CTX*)) {
  EVP_MD* digest = gt_digest_fetch(arguments[DIGEST].name);
  uint32_t scheme = arguments[SCHEME].number;
  EVP_PKEY_CTX* state = EVP_PKEY_CTX_new(key, NULL);
  bool ok = digest && state && init(state) == 1 &&
            EVP_PKEY_CTX_set_signature_md(state, digest) == 1 &&
            (scheme == PLAIN || scheme == ECDSA_DER ||
             use_pss(state, scheme, arguments[SALT_SIZE].number));
  EVP_MD_free(digest);
  if (ok)
    return state;
  EVP_PKEY_CTX_free(state);
  return NULL;
}

static bool is_eddsa(const EVP_PKEY* key) {
  return EVP_PKEY_get_base_id(key) == EVP_PKEY_ED25519 ||
         EVP_PKEY_get_base_id(key) == EVP_PKEY_ED448;
}

static bool is_side_by_side(const gt_service_argument* arguments,
                            const EVP_PKEY* key) {
  return EVP_PKEY_get_base_id(key) == EVP_PKEY_EC &&
         arguments[SCHEME].number != ECDSA_DER;
}

static EVP_MD_CTX* begin_eddsa(EVP_PKEY* key, gt_span message, bool sign) {
  EVP_MD_CTX* state = EVP_MD_CTX_new();
  if (state && message.size <= MAX_MESSAGE_SIZE &&
      (sign ? EVP_DigestSignInit : EVP_DigestVerifyInit)(state, NULL, NULL,
                                                         NULL, key) == 1)
    return state;
  EVP_MD_CTX_free(state);
  return NULL;
}

static int scalar_size(const EVP_PKEY* key) {
  return (EVP_PKEY_get_bits(key) + 7) / 8;
}

// Web Crypto writes an ECDSA signature as r and s, side by side; OpenSSL as
// DER.
static bool ecdsa_from_der(int width, gt_span out, size_t* size) {
  const uint8_t* cursor = out.data;
  ECDSA_SIG* pair = d2i_ECDSA_SIG(NULL, &cursor, (long)*size);
  *size = 2 * (size_t)width;
  bool ok =
      pair && *size <= out.size &&
      BN_bn2binpad(ECDSA_SIG_get0_r(pair), out.data, width) == width &&
      BN_bn2binpad(ECDSA_SIG_get0_s(pair), out.data + width, width) == width;
  ECDSA_SIG_free(pair);
  return ok;
}

// Empty if `signature` is malformed.
static gt_span ecdsa_to_der(int width,
                            gt_span signature,
                            uint8_t der[MAX_ECDSA_DER_SIZE]) {
  gt_span result = {der, 0};
  if (signature.size != 2 * (size_t)width)
    return result;
  ECDSA_SIG* pair = ECDSA_SIG_new();
  BIGNUM* r = BN_bin2bn(signature.data, width, NULL);
  BIGNUM* s = BN_bin2bn(signature.data + width, width, NULL);
  if (pair && r && s && ECDSA_SIG_set0(pair, r, s) == 1) {
    int size = i2d_ECDSA_SIG(pair, &der);
    if (size > 0)
      result.size = (size_t)size;
  } else {
    BN_free(r);
    BN_free(s);
  }
  ECDSA_SIG_free(pair);
  return result;
}

int gt_web_sign(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  EVP_PKEY* key = gt_key_unpack(arguments[TYPE].name, arguments[KEY].bytes);
  if (!key)
    return GT_SERVICE_FAILED;
  gt_span message = arguments[MESSAGE].bytes;
  gt_span out = arguments[SIGNATURE].bytes;
  size_t size = out.size;
  bool ok;
  if (is_eddsa(key)) {
    EVP_MD_CTX* state = begin_eddsa(key, message, true);
    ok = state && EVP_DigestSign(state, out.data, &size, message.data,
                                 message.size) == 1;
    EVP_MD_CTX_free(state);
  } else {
    EVP_PKEY_CTX* state = begin_signature(arguments, key, EVP_PKEY_sign_init);
    ok = state &&
         EVP_PKEY_sign(state, out.data, &size, message.data, message.size) ==
             1 &&
         (!is_side_by_side(arguments, key) ||
          ecdsa_from_der(scalar_size(key), out, &size));
    EVP_PKEY_CTX_free(state);
  }
  EVP_PKEY_free(key);
  return ok ? (int)size : GT_SERVICE_FAILED;
}

int gt_web_verify(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  EVP_PKEY* key = gt_key_unpack(arguments[TYPE].name, arguments[KEY].bytes);
  if (!key)
    return GT_SERVICE_FAILED;
  gt_span message = arguments[MESSAGE].bytes;
  gt_span signature = arguments[SIGNATURE].bytes;
  int result = GT_SERVICE_FAILED;
  if (is_eddsa(key)) {
    EVP_MD_CTX* state = begin_eddsa(key, message, false);
    if (state) {
      result = (EVP_PKEY_get_base_id(key) != EVP_PKEY_ED25519 ||
                !gt_ed25519_is_weak(key, signature)) &&
               EVP_DigestVerify(state, signature.data, signature.size,
                                message.data, message.size) == 1;
    }
    EVP_MD_CTX_free(state);
  } else {
    uint8_t der[MAX_ECDSA_DER_SIZE];
    if (is_side_by_side(arguments, key))
      signature = ecdsa_to_der(scalar_size(key), signature, der);
    EVP_PKEY_CTX* state = begin_signature(arguments, key, EVP_PKEY_verify_init);
    if (state) {
      result = EVP_PKEY_verify(state, signature.data, signature.size,
                               message.data, message.size) == 1;
    }
    EVP_PKEY_CTX_free(state);
  }
  EVP_PKEY_free(key);
  return result;
}

static bool set_label(EVP_PKEY_CTX* state, gt_span label) {
  if (label.size == 0)
    return true;
  if (label.size > GT_SERVICE_SLICE)
    return false;
  void* copy = OPENSSL_memdup(label.data, label.size);
  if (copy &&
      EVP_PKEY_CTX_set0_rsa_oaep_label(state, copy, (int)label.size) == 1)
    return true;
  OPENSSL_free(copy);
  return false;
}

static bool use_oaep(EVP_PKEY_CTX* state, const char* name, gt_span label) {
  EVP_MD* digest = gt_digest_fetch(name);
  bool ok = digest && EVP_PKEY_CTX_set_rsa_oaep_md(state, digest) == 1 &&
            set_label(state, label);
  EVP_MD_free(digest);
  return ok;
}

// In the order of lib/guest/web/subtle/packed-keys.js.
static const struct {
  int (*init)(EVP_PKEY_CTX*);
  int (*run)(EVP_PKEY_CTX*, uint8_t*, size_t*, const uint8_t*, size_t);
} rsa_operations[] = {
    {EVP_PKEY_decrypt_init, EVP_PKEY_decrypt},
    {EVP_PKEY_encrypt_init, EVP_PKEY_encrypt},
    {EVP_PKEY_sign_init, EVP_PKEY_sign},
    {EVP_PKEY_verify_recover_init, EVP_PKEY_verify_recover},
};

int gt_web_rsa_crypt(const gt_service_call* call) {
  enum { OPERATION, PADDING, RSA_KEY, OAEP_DIGEST, LABEL, DATA, OUTPUT };
  const gt_service_argument* arguments = call->arguments;
  uint32_t operation = arguments[OPERATION].number;
  uint32_t padding = arguments[PADDING].number;
  if (operation >= sizeof(rsa_operations) / sizeof(rsa_operations[0]) ||
      padding > RSA_X931_PADDING)
    return GT_SERVICE_FAILED;
  EVP_PKEY* key = gt_key_unpack("RSA", arguments[RSA_KEY].bytes);
  gt_span data = arguments[DATA].bytes;
  gt_span out = arguments[OUTPUT].bytes;
  EVP_PKEY_CTX* state = key ? EVP_PKEY_CTX_new(key, NULL) : NULL;
  size_t size = out.size;
  // Before OpenSSL 3.2, a failure to remove PKCS #1 padding is an oracle.
  bool needs_rejection = operation == 0 && padding == RSA_PKCS1_PADDING;
  bool ok =
      state && out.size >= (size_t)EVP_PKEY_get_size(key) &&
      rsa_operations[operation].init(state) == 1 &&
      EVP_PKEY_CTX_set_rsa_padding(state, (int)padding) == 1 &&
      (!needs_rejection ||
       EVP_PKEY_CTX_ctrl_str(state, "rsa_pkcs1_implicit_rejection", "1") > 0) &&
      (padding != RSA_PKCS1_OAEP_PADDING ||
       use_oaep(state, arguments[OAEP_DIGEST].name, arguments[LABEL].bytes)) &&
      rsa_operations[operation].run(state, out.data, &size, data.data,
                                    data.size) == 1;
  EVP_PKEY_CTX_free(state);
  EVP_PKEY_free(key);
  return ok ? (int)size : GT_SERVICE_FAILED;
}

int gt_web_agree(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  EVP_PKEY* key = gt_key_unpack(arguments[0].name, arguments[1].bytes);
  EVP_PKEY* peer = gt_key_unpack(arguments[0].name, arguments[2].bytes);
  gt_span out = arguments[3].bytes;
  EVP_PKEY_CTX* state = key && peer ? EVP_PKEY_CTX_new(key, NULL) : NULL;
  size_t size = out.size;
  bool ok = state && EVP_PKEY_derive_init(state) == 1 &&
            EVP_PKEY_derive_set_peer(state, peer) == 1 &&
            EVP_PKEY_derive(state, out.data, &size) == 1;
  EVP_PKEY_CTX_free(state);
  EVP_PKEY_free(peer);
  EVP_PKEY_free(key);
  return ok ? (int)size : GT_SERVICE_FAILED;
}
