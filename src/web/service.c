#include "web/service.h"

#include <openssl/err.h>

const gt_service gt_services[] = {
    {"decodeText", "sbnnbb", gt_web_decode_text},
    {"fillRandom", "b", gt_web_fill_random},
    {"digest", "sbb", gt_web_digest},
    {"hmac", "sbbb", gt_web_hmac},
    {"pbkdf2", "sbbnb", gt_web_pbkdf2},
    {"cipher", "snbbbnbb", gt_web_cipher},
    {"generateKey", "snnb", gt_web_generate_key},
    {"checkKey", "sbb", gt_web_check_key},
    {"decodeKey", "snbb", gt_web_decode_key},
    {"encodeKey", "snbb", gt_web_encode_key},
    {"sign", "sbsnnbb", gt_web_sign},
    {"verify", "sbsnnbb", gt_web_verify},
    {"oaep", "nbsbbb", gt_web_oaep},
    {"agree", "sbbb", gt_web_agree},
};
const size_t gt_service_count = sizeof(gt_services) / sizeof(gt_services[0]);

int gt_service_run(const gt_service* service, const gt_service_call* call) {
  int result = service->run(call);
  // OpenSSL queues errors by thread, and the next guest must find none.
  ERR_clear_error();
  return result;
}
