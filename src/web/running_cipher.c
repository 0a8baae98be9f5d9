// A cipher that takes its data in pieces.
#include <limits.h>

#include "web/cipher.h"

typedef struct {
  EVP_CIPHER_CTX* state;
} running_cipher;

static void release(void* cipher) {
  EVP_CIPHER_CTX_free(((running_cipher*)cipher)->state);
}

static const gt_handle_kind kind = {release, sizeof(running_cipher), 2048};

static EVP_CIPHER_CTX* find(const gt_service_call* call) {
  running_cipher* cipher =
      gt_handles_find(call->handles, &kind, call->arguments[0].number);
  return cipher ? cipher->state : NULL;
}

// Other ciphers would write through the null pointer that marks such data.
static EVP_CIPHER_CTX* find_authenticated(const gt_service_call* call) {
  EVP_CIPHER_CTX* state = find(call);
  return state && (EVP_CIPHER_get_flags(EVP_CIPHER_CTX_get0_cipher(state)) &
                   EVP_CIPH_FLAG_AEAD_CIPHER)
             ? state
             : NULL;
}

int gt_web_open_cipher(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  int id = 0;
  running_cipher* cipher = gt_handles_open(call->handles, &kind, &id);
  if (!cipher)
    return GT_SERVICE_NO_MEMORY;
  cipher->state = EVP_CIPHER_CTX_new();
  bool ok = cipher->state &&
            gt_cipher_begin(cipher->state, arguments[1].name,
                            arguments[2].number != 0, arguments[3].bytes,
                            arguments[4].bytes, arguments[5].number);
  return gt_service_opened(call, id, ok);
}

int gt_web_set_padding(const gt_service_call* call) {
  EVP_CIPHER_CTX* state = find(call);
  bool ok = state && EVP_CIPHER_CTX_set_padding(
                         state, call->arguments[1].number != 0) == 1;
  return ok ? 0 : GT_SERVICE_FAILED;
}

int gt_web_authenticate(const gt_service_call* call) {
  EVP_CIPHER_CTX* state = find_authenticated(call);
  uint32_t message_size = call->arguments[2].number;
  int ignored = 0;
  bool ok =
      state && message_size <= INT_MAX &&
      (EVP_CIPHER_CTX_get_mode(state) != EVP_CIPH_CCM_MODE ||
       EVP_CipherUpdate(state, NULL, &ignored, NULL, (int)message_size) == 1) &&
      gt_cipher_feed(call, state, call->arguments[1].bytes, NULL, NULL);
  return ok ? 0 : GT_SERVICE_FAILED;
}

int gt_web_exchange_tag(const gt_service_call* call) {
  EVP_CIPHER_CTX* state = find_authenticated(call);
  gt_span tag = call->arguments[1].bytes;
  if (!state || tag.size == 0 || tag.size > EVP_GCM_TLS_TAG_LEN)
    return GT_SERVICE_FAILED;
  int control = EVP_CIPHER_CTX_is_encrypting(state) ? EVP_CTRL_AEAD_GET_TAG
                                                    : EVP_CTRL_AEAD_SET_TAG;
  bool ok = EVP_CIPHER_CTX_ctrl(state, control, (int)tag.size, tag.data) == 1;
  return ok ? (int)tag.size : GT_SERVICE_FAILED;
}

int gt_web_update_cipher(const gt_service_call* call) {
  EVP_CIPHER_CTX* state = find(call);
  gt_span data = call->arguments[1].bytes;
  gt_span out = call->arguments[2].bytes;
  size_t done = 0;
  bool ok = state && out.size >= data.size + GT_CIPHER_MARGIN &&
            gt_cipher_feed(call, state, data, out.data, &done);
  return ok ? (int)done : GT_SERVICE_FAILED;
}

int gt_web_finish_cipher(const gt_service_call* call) {
  EVP_CIPHER_CTX* state = find(call);
  gt_span out = call->arguments[1].bytes;
  int size = 0;
  bool ok = state && out.size >= GT_CIPHER_MARGIN &&
            EVP_CipherFinal_ex(state, out.data, &size) == 1;
  return ok ? size : GT_SERVICE_FAILED;
}
