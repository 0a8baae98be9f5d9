// Keys in DER: SPKI, PKCS #8, PKCS #1, SEC 1, and a certificate's.
#include <limits.h>
#include <openssl/pkcs12.h>
#include <openssl/x509.h>
#include <string.h>

#include "web/cipher.h"
#include "web/derive.h"
#include "web/key.h"

enum { MAX_DER_SIZE = 64 * 1024 };

// In the order of lib/guest/web/subtle/packed-keys.js.
enum { SPKI, PKCS8, PKCS1_PUBLIC, PKCS1_PRIVATE, SEC1, CERTIFICATE };

static EVP_PKEY* decode_private(uint32_t format, gt_span der) {
  const uint8_t* cursor = der.data;
  PKCS8_PRIV_KEY_INFO* info =
      d2i_PKCS8_PRIV_KEY_INFO(NULL, &cursor, (long)der.size);
  if (!info && format != PKCS8) {
    cursor = der.data;
    return d2i_PrivateKey(format == SEC1 ? EVP_PKEY_EC : EVP_PKEY_RSA, NULL,
                          &cursor, (long)der.size);
  }
  const ASN1_OBJECT* algorithm = NULL;
  // Look first: decoding a DSA or DH key does arithmetic of any size.
  bool ok = info && PKCS8_pkey_get0(&algorithm, NULL, NULL, NULL, info) == 1 &&
            gt_key_is_served(OBJ_obj2nid(algorithm));
  EVP_PKEY* key = ok ? EVP_PKCS82PKEY(info) : NULL;
  PKCS8_PRIV_KEY_INFO_free(info);
  return key;
}

static EVP_PKEY* decode_public(uint32_t format, gt_span der) {
  const uint8_t* cursor = der.data;
  if (format == SPKI)
    return d2i_PUBKEY(NULL, &cursor, (long)der.size);
  if (format == PKCS1_PUBLIC)
    return d2i_PublicKey(EVP_PKEY_RSA, NULL, &cursor, (long)der.size);
  X509* certificate = d2i_X509(NULL, &cursor, (long)der.size);
  EVP_PKEY* key = certificate ? X509_get_pubkey(certificate) : NULL;
  X509_free(certificate);
  return key;
}

int gt_web_decode_key(const gt_service_call* call) {
  uint32_t format = call->arguments[0].number;
  gt_span der = call->arguments[1].bytes;
  if (der.size > MAX_DER_SIZE)
    return GT_SERVICE_FAILED;
  bool secret = format == PKCS8 || format == PKCS1_PRIVATE || format == SEC1;
  return gt_key_pack_with_type(
      (secret ? decode_private : decode_public)(format, der), secret,
      call->arguments[2].bytes);
}

// Frees `der`.
static int hand_over(uint8_t* der, int size, gt_span out) {
  if (size <= 0)
    return GT_SERVICE_FAILED;
  bool fits = (size_t)size <= out.size;
  if (fits)
    memcpy(out.data, der, (size_t)size);
  OPENSSL_clear_free(der, (size_t)size);
  return fits ? size : GT_SERVICE_FAILED;
}

static int encode(const EVP_PKEY* key, uint32_t format, uint8_t** der) {
  if (format == SPKI)
    return i2d_PUBKEY(key, der);
  if (format == PKCS1_PUBLIC)
    return i2d_PublicKey(key, der);
  if (format != PKCS8)
    return i2d_PrivateKey(key, der);
  PKCS8_PRIV_KEY_INFO* info = EVP_PKEY2PKCS8(key);
  int size = info ? i2d_PKCS8_PRIV_KEY_INFO(info, der) : 0;
  PKCS8_PRIV_KEY_INFO_free(info);
  return size;
}

int gt_web_encode_key(const gt_service_call* call) {
  EVP_PKEY* key =
      gt_key_unpack(call->arguments[0].name, call->arguments[2].bytes);
  uint8_t* der = NULL;
  int size = key ? encode(key, call->arguments[1].number, &der) : 0;
  EVP_PKEY_free(key);
  return hand_over(der, size, call->arguments[3].bytes);
}

int gt_web_encrypt_key(const gt_service_call* call) {
  gt_span passphrase = call->arguments[1].bytes;
  gt_span plain = call->arguments[2].bytes;
  if (plain.size > MAX_DER_SIZE || passphrase.size > GT_SERVICE_SLICE)
    return GT_SERVICE_FAILED;
  call->handles->drew_random = true;
  EVP_CIPHER* cipher = gt_cipher_fetch(call->arguments[0].name);
  const uint8_t* cursor = plain.data;
  PKCS8_PRIV_KEY_INFO* info =
      d2i_PKCS8_PRIV_KEY_INFO(NULL, &cursor, (long)plain.size);
  X509_SIG* sealed =
      cipher && info && EVP_CIPHER_get_mode(cipher) == EVP_CIPH_CBC_MODE
          ? PKCS8_encrypt(-1, cipher, (const char*)passphrase.data,
                          (int)passphrase.size, NULL, 0, 0, info)
          : NULL;
  uint8_t* der = NULL;
  int size = sealed ? i2d_X509_SIG(sealed, &der) : 0;
  X509_SIG_free(sealed);
  PKCS8_PRIV_KEY_INFO_free(info);
  EVP_CIPHER_free(cipher);
  return hand_over(der, size, call->arguments[3].bytes);
}

static gt_span bytes_of(const ASN1_STRING* string) {
  return (gt_span){(uint8_t*)ASN1_STRING_get0_data(string),
                   (size_t)ASN1_STRING_length(string)};
}

static void* parameters_of(const X509_ALGOR* algorithm,
                           int nid,
                           const ASN1_ITEM* item) {
  return OBJ_obj2nid(algorithm->algorithm) == nid
             ? ASN1_TYPE_unpack_sequence(item, algorithm->parameter)
             : NULL;
}

static bool derive_key(const gt_service_call* call,
                       const X509_ALGOR* function,
                       gt_span key) {
  PBKDF2PARAM* pbkdf2 =
      parameters_of(function, NID_id_pbkdf2, ASN1_ITEM_rptr(PBKDF2PARAM));
  if (!pbkdf2)
    return false;
  int mac =
      pbkdf2->prf ? OBJ_obj2nid(pbkdf2->prf->algorithm) : NID_hmacWithSHA1;
  int digest = NID_undef;
  long rounds = ASN1_INTEGER_get(pbkdf2->iter);
  bool ok = rounds > 0 && rounds <= INT_MAX &&
            pbkdf2->salt->type == V_ASN1_OCTET_STRING &&
            EVP_PBE_find(EVP_PBE_TYPE_PRF, mac, NULL, &digest, NULL) == 1 &&
            gt_pbkdf2(call, OBJ_nid2sn(digest), call->arguments[0].bytes,
                      bytes_of(pbkdf2->salt->value.octet_string),
                      (uint32_t)rounds, key);
  PBKDF2PARAM_free(pbkdf2);
  return ok;
}

static int decrypt(const gt_service_call* call,
                   const PBE2PARAM* scheme,
                   gt_span data,
                   gt_span out) {
  const char* name = OBJ_nid2sn(OBJ_obj2nid(scheme->encryption->algorithm));
  const ASN1_TYPE* iv = scheme->encryption->parameter;
  EVP_CIPHER* cipher = gt_cipher_fetch(name);
  EVP_CIPHER_CTX* state = EVP_CIPHER_CTX_new();
  uint8_t secret[EVP_MAX_KEY_LENGTH];
  gt_span key = {secret,
                 cipher ? (size_t)EVP_CIPHER_get_key_length(cipher) : 0};
  size_t done = 0;
  int last = 0;
  bool ok = cipher && state && iv && iv->type == V_ASN1_OCTET_STRING &&
            EVP_CIPHER_get_mode(cipher) == EVP_CIPH_CBC_MODE &&
            out.size >= data.size + GT_CIPHER_MARGIN &&
            derive_key(call, scheme->keyfunc, key) &&
            gt_cipher_begin(state, name, false, key,
                            bytes_of(iv->value.octet_string), 0) &&
            gt_cipher_feed(call, state, data, out.data, &done) &&
            EVP_CipherFinal_ex(state, out.data + done, &last) == 1;
  OPENSSL_cleanse(secret, sizeof(secret));
  EVP_CIPHER_CTX_free(state);
  EVP_CIPHER_free(cipher);
  return ok ? (int)done + last : GT_SERVICE_FAILED;
}

// PBES2 with PBKDF2. PKCS8_decrypt() would run as many rounds as the key asks
// for, with no checkpoint.
int gt_web_decrypt_key(const gt_service_call* call) {
  gt_span der = call->arguments[1].bytes;
  const uint8_t* cursor = der.data;
  X509_SIG* sealed = der.size <= MAX_DER_SIZE
                         ? d2i_X509_SIG(NULL, &cursor, (long)der.size)
                         : NULL;
  if (!sealed)
    return GT_SERVICE_FAILED;
  const X509_ALGOR* algorithm = NULL;
  const ASN1_OCTET_STRING* data = NULL;
  X509_SIG_get0(sealed, &algorithm, &data);
  PBE2PARAM* scheme =
      parameters_of(algorithm, NID_pbes2, ASN1_ITEM_rptr(PBE2PARAM));
  int size =
      scheme ? decrypt(call, scheme, bytes_of(data), call->arguments[2].bytes)
             : GT_SERVICE_FAILED;
  PBE2PARAM_free(scheme);
  X509_SIG_free(sealed);
  return size;
}
