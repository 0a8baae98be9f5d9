// AES in the modes of Web Crypto: GCM, CBC, CTR and key wrap.
#include <openssl/evp.h>

#include "web/service.h"

enum { BLOCK = 16 };

// Others of OpenSSL's ciphers may write more than a block past their input.
static const EVP_CIPHER* find_cipher(const char* name) {
  static const int known[] = {
      NID_aes_128_gcm,    NID_aes_192_gcm,    NID_aes_256_gcm,
      NID_aes_128_cbc,    NID_aes_192_cbc,    NID_aes_256_cbc,
      NID_aes_128_ctr,    NID_aes_192_ctr,    NID_aes_256_ctr,
      NID_id_aes128_wrap, NID_id_aes192_wrap, NID_id_aes256_wrap};
  const EVP_CIPHER* type = EVP_get_cipherbyname(name);
  for (size_t i = 0; type && i < sizeof(known) / sizeof(known[0]); i++) {
    if (EVP_CIPHER_get_nid(type) == known[i])
      return type;
  }
  return NULL;
}

static bool begin(EVP_CIPHER_CTX* state,
                  const EVP_CIPHER* type,
                  bool encrypt,
                  gt_span key,
                  gt_span iv) {
  EVP_CIPHER_CTX_set_flags(state, EVP_CIPHER_CTX_FLAG_WRAP_ALLOW);
  if (EVP_CipherInit_ex(state, type, NULL, NULL, NULL, encrypt) != 1 ||
      key.size != (size_t)EVP_CIPHER_get_key_length(type))
    return false;
  bool iv_fits = EVP_CIPHER_get_mode(type) == EVP_CIPH_GCM_MODE
                     ? EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_IVLEN,
                                           (int)iv.size, NULL) == 1
                     : iv.size == (size_t)EVP_CIPHER_get_iv_length(type);
  return iv_fits &&
         EVP_CipherInit_ex(state, NULL, NULL, key.data, iv.data, encrypt) == 1;
}

// With no `out`, the data is only authenticated.
static bool feed(const gt_service_call* call,
                 EVP_CIPHER_CTX* state,
                 gt_span data,
                 uint8_t* out,
                 size_t* done) {
  for (size_t at = 0; at < data.size; at += GT_SERVICE_SLICE) {
    gt_span slice = gt_span_slice(data, at);
    int size = 0;
    if (!gt_service_reach(call, at) ||
        EVP_CipherUpdate(state, out ? out + *done : NULL, &size, slice.data,
                         (int)slice.size) != 1)
      return false;
    if (out)
      *done += (size_t)size;
  }
  return true;
}

int gt_web_cipher(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  const EVP_CIPHER* type = find_cipher(arguments[0].name);
  bool encrypt = arguments[1].number != 0;
  gt_span data = arguments[6].bytes;
  gt_span out = arguments[7].bytes;
  if (!type || out.size < data.size + BLOCK)
    return GT_SERVICE_FAILED;

  int mode = EVP_CIPHER_get_mode(type);
  bool tagged = mode == EVP_CIPH_GCM_MODE;
  size_t tag_size = tagged ? arguments[5].number : 0;
  // Key wrap is one step, so it cannot be sliced.
  if ((mode == EVP_CIPH_WRAP_MODE && data.size > GT_SERVICE_SLICE) ||
      tag_size > BLOCK || (!encrypt && data.size < tag_size))
    return GT_SERVICE_FAILED;
  if (!encrypt)
    data.size -= tag_size;

  EVP_CIPHER_CTX* state = EVP_CIPHER_CTX_new();
  size_t done = 0;
  int last = 0;
  bool ok =
      state &&
      begin(state, type, encrypt, arguments[2].bytes, arguments[3].bytes) &&
      (!tagged || feed(call, state, arguments[4].bytes, NULL, &done)) &&
      feed(call, state, data, out.data, &done) &&
      (!tagged || encrypt ||
       EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_TAG, (int)tag_size,
                           data.data + data.size) == 1) &&
      EVP_CipherFinal_ex(state, out.data + done, &last) == 1;
  done += (size_t)last;
  if (ok && tagged && encrypt) {
    ok = EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_GET_TAG, (int)tag_size,
                             out.data + done) == 1;
    done += tag_size;
  }
  EVP_CIPHER_CTX_free(state);
  return ok ? (int)done : GT_SERVICE_FAILED;
}
