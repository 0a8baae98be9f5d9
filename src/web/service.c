#include "web/service.h"

#include <openssl/err.h>
#include <stdio.h>
#include <string.h>

const gt_service gt_services[] = {
    {"lastFailure", "b", gt_web_last_failure},
    {"fillRandom", "b", gt_web_fill_random},
    {"equalBytes", "bb", gt_web_equal_bytes},
    {"listDigests", "b", gt_web_list_digests},
    {"digestSize", "s", gt_web_digest_size},
    {"digest", "sbb", gt_web_digest},
    {"hmac", "sbbb", gt_web_hmac},
    {"openHash", "os", gt_web_open_hash},
    {"openHmac", "osb", gt_web_open_hmac},
    {"copyHash", "on", gt_web_copy_hash},
    {"updateHash", "nb", gt_web_update_hash},
    {"finishHash", "nb", gt_web_finish_hash},
    {"pbkdf2", "sbbnb", gt_web_pbkdf2},
    {"scrypt", "bbnnnb", gt_web_scrypt},
    {"listCiphers", "b", gt_web_list_ciphers},
    {"describeCipher", "sb", gt_web_describe_cipher},
    {"cipher", "snbbbnbb", gt_web_cipher},
    {"openCipher", "osnbbn", gt_web_open_cipher},
    {"setPadding", "nn", gt_web_set_padding},
    {"authenticate", "nbn", gt_web_authenticate},
    {"exchangeTag", "nb", gt_web_exchange_tag},
    {"updateCipher", "nbb", gt_web_update_cipher},
    {"finishCipher", "nb", gt_web_finish_cipher},
    {"generateKey", "snnb", gt_web_generate_key},
    {"checkKey", "sbb", gt_web_check_key},
    {"publicPoint", "sbb", gt_web_public_point},
    {"decodeKey", "nbb", gt_web_decode_key},
    {"encodeKey", "snbb", gt_web_encode_key},
    {"encryptKey", "sbbb", gt_web_encrypt_key},
    {"decryptKey", "bbb", gt_web_decrypt_key},
    {"sign", "sbsnnbb", gt_web_sign},
    {"verify", "sbsnnbb", gt_web_verify},
    {"rsaCrypt", "nnbsbbb", gt_web_rsa_crypt},
    {"agree", "sbbb", gt_web_agree},
    {"openZlib", "onnnnnnb", gt_web_open_zlib},
    {"runZlib", "nnbbb", gt_web_run_zlib},
    {"tuneZlib", "nnn", gt_web_tune_zlib},
    {"crc32", "bb", gt_web_crc32},
    {"openBrotli", "onb", gt_web_open_brotli},
    {"runBrotli", "nnbbb", gt_web_run_brotli},
};
const size_t gt_service_count = sizeof(gt_services) / sizeof(gt_services[0]);

int gt_service_run(const gt_service* service, const gt_service_call* call) {
  gt_handles* handles = call->handles;
  if (service->run != gt_web_last_failure)
    handles->failure = NULL;
  int result = service->run(call);
  gt_handles_end_use(handles);
  // OpenSSL queues errors by thread, and the next guest must find none.
  handles->openssl_failure = ERR_peek_error();
  if (handles->openssl_failure)
    ERR_clear_error();
  return result;
}

int gt_service_opened(const gt_service_call* call, int id, bool ok) {
  if (ok)
    return id;
  gt_handles_close(call->handles, (uint32_t)id);
  return GT_SERVICE_FAILED;
}

int gt_web_last_failure(const gt_service_call* call) {
  const gt_handles* handles = call->handles;
  gt_span out = call->arguments[0].bytes;
  if (out.size == 0 || (!handles->failure && !handles->openssl_failure))
    return 0;
  if (handles->failure)
    (void)snprintf((char*)out.data, out.size, "%s", handles->failure);
  else
    ERR_error_string_n(handles->openssl_failure, (char*)out.data, out.size);
  return (int)strlen((char*)out.data);
}
