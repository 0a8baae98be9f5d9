#include "web/cipher.h"

enum {
  MAX_TAG_SIZE = 16,
  // Small, since a cipher in CFB1 mode does a whole block's work for each bit.
  STEP_SIZE = 32 * 1024,
  // For the modes that take their message in one step.
  MAX_MESSAGE_SIZE = 8 * 1024 * 1024,
  MAX_WRAPPED_SIZE = 256 * 1024,
};

static bool is_authenticated(const EVP_CIPHER* type) {
  return (EVP_CIPHER_get_flags(type) & EVP_CIPH_FLAG_AEAD_CIPHER) != 0;
}

static bool is_served(const EVP_CIPHER* type) {
  switch (EVP_CIPHER_get_mode(type)) {
    case EVP_CIPH_CBC_MODE:
      // Not those made for TLS records, nor those that steal ciphertext.
      return !is_authenticated(type) &&
             (EVP_CIPHER_get_flags(type) & EVP_CIPH_FLAG_CTS) == 0;
    case EVP_CIPH_STREAM_CIPHER:
      return EVP_CIPHER_is_a(type, "ChaCha20") ||
             EVP_CIPHER_is_a(type, "ChaCha20-Poly1305");
    case EVP_CIPH_ECB_MODE:
    case EVP_CIPH_CFB_MODE:
    case EVP_CIPH_OFB_MODE:
    case EVP_CIPH_CTR_MODE:
    case EVP_CIPH_GCM_MODE:
    case EVP_CIPH_CCM_MODE:
    case EVP_CIPH_OCB_MODE:
    case EVP_CIPH_XTS_MODE:
      return true;
    case EVP_CIPH_WRAP_MODE:
      return !EVP_CIPHER_is_a(type, "DES3-WRAP");
    default:
      return false;
  }
}

EVP_CIPHER* gt_cipher_fetch(const char* name) {
  const EVP_CIPHER* alias = EVP_get_cipherbyname(name);
  EVP_CIPHER* type =
      EVP_CIPHER_fetch(NULL, alias ? EVP_CIPHER_get0_name(alias) : name, NULL);
  if (type && is_served(type))
    return type;
  EVP_CIPHER_free(type);
  return NULL;
}

static bool set_sizes(EVP_CIPHER_CTX* state,
                      const EVP_CIPHER* type,
                      size_t iv_size,
                      size_t tag_size) {
  int mode = EVP_CIPHER_get_mode(type);
  if (!is_authenticated(type) || mode == EVP_CIPH_STREAM_CIPHER)
    return iv_size == (size_t)EVP_CIPHER_get_iv_length(type);
  return EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_IVLEN, (int)iv_size,
                             NULL) == 1 &&
         (mode == EVP_CIPH_GCM_MODE ||
          EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_AEAD_SET_TAG, (int)tag_size,
                              NULL) == 1);
}

bool gt_cipher_begin(EVP_CIPHER_CTX* state,
                     const char* name,
                     bool encrypt,
                     gt_span key,
                     gt_span iv,
                     size_t tag_size) {
  EVP_CIPHER* type = gt_cipher_fetch(name);
  EVP_CIPHER_CTX_set_flags(state, EVP_CIPHER_CTX_FLAG_WRAP_ALLOW);
  bool ok =
      type && tag_size <= MAX_TAG_SIZE && iv.size <= STEP_SIZE &&
      key.size == (size_t)EVP_CIPHER_get_key_length(type) &&
      EVP_CipherInit_ex(state, type, NULL, NULL, NULL, encrypt) == 1 &&
      set_sizes(state, type, iv.size, tag_size) &&
      EVP_CipherInit_ex(state, NULL, NULL, key.data, iv.data, encrypt) == 1;
  EVP_CIPHER_free(type);
  return ok;
}

bool gt_cipher_feed(const gt_service_call* call,
                    EVP_CIPHER_CTX* state,
                    gt_span data,
                    uint8_t* out,
                    size_t* done) {
  int mode = EVP_CIPHER_CTX_get_mode(state);
  size_t step = STEP_SIZE;
  if (mode == EVP_CIPH_CCM_MODE || mode == EVP_CIPH_XTS_MODE ||
      mode == EVP_CIPH_WRAP_MODE) {
    step = mode == EVP_CIPH_WRAP_MODE ? MAX_WRAPPED_SIZE : MAX_MESSAGE_SIZE;
    if (data.size > step) {
      call->handles->failure = "The message is too long for this mode";
      return false;
    }
  }
  // In CCM, even an empty message makes or checks the tag.
  if (data.size == 0 && mode != EVP_CIPH_CCM_MODE)
    return true;
  size_t at = 0;
  do {
    int size = 0;
    if (!gt_service_reach(call, at) ||
        EVP_CipherUpdate(state, out ? out + *done : NULL, &size, data.data + at,
                         (int)gt_min(step, data.size - at)) != 1)
      return false;
    if (out)
      *done += (size_t)size;
    at += step;
  } while (at < data.size);
  return true;
}

// All at once, as in Web Crypto. Only GCM has a tag, which follows the data.
int gt_web_cipher(const gt_service_call* call) {
  enum { NAME, ENCRYPT, KEY, IV, ADDITIONAL, TAG_SIZE, DATA, OUTPUT };
  const gt_service_argument* arguments = call->arguments;
  bool encrypt = arguments[ENCRYPT].number != 0;
  size_t tag_size = arguments[TAG_SIZE].number;
  gt_span data = arguments[DATA].bytes;
  gt_span out = arguments[OUTPUT].bytes;
  if (out.size < data.size + GT_CIPHER_MARGIN ||
      (!encrypt && data.size < tag_size))
    return GT_SERVICE_FAILED;
  if (!encrypt)
    data.size -= tag_size;

  EVP_CIPHER_CTX* state = EVP_CIPHER_CTX_new();
  bool tagged = tag_size > 0;
  size_t done = 0;
  int last = 0;
  bool ok =
      state &&
      gt_cipher_begin(state, arguments[NAME].name, encrypt,
                      arguments[KEY].bytes, arguments[IV].bytes, tag_size) &&
      (!tagged || (EVP_CIPHER_CTX_get_mode(state) == EVP_CIPH_GCM_MODE &&
                   gt_cipher_feed(call, state, arguments[ADDITIONAL].bytes,
                                  NULL, &done))) &&
      gt_cipher_feed(call, state, data, out.data, &done) &&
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
