// Native work behind a guest's web globals. A service runs on the guest's own
// carrier, so its time is charged to the guest. It keeps nothing between calls,
// and writes into a buffer of the guest's, so memory is charged too. Every
// argument is hostile. Any thread may call, holding no lock.
#ifndef GT_WEB_SERVICE_H_
#define GT_WEB_SERVICE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
  GT_SERVICE_FAILED = -1,
  GT_SERVICE_MAX_ARGUMENTS = 8,
  GT_SERVICE_MAX_NAME = 32,
  // How much to work through between two calls of `proceed`.
  GT_SERVICE_SLICE = 256 * 1024,
};

// Never null, at most INT_MAX bytes, and shared with no other thread.
typedef struct {
  uint8_t* data;
  size_t size;
} gt_span;

typedef union {
  gt_span bytes;                   // 'b' in a signature.
  uint32_t number;                 // 'n'
  char name[GT_SERVICE_MAX_NAME];  // 's'
} gt_service_argument;

typedef struct {
  gt_service_argument arguments[GT_SERVICE_MAX_ARGUMENTS];
  // Lets the guest be preempted. If it gives false, fail at once.
  bool (*proceed)(void* context);
  void* context;
} gt_service_call;

typedef struct {
  const char* name;
  const char* signature;
  // Gives the size written to the last argument, or GT_SERVICE_FAILED.
  int (*run)(const gt_service_call* call);
} gt_service;

// lib/guest/web/services.js says what each one's arguments hold.
extern const gt_service gt_services[];
extern const size_t gt_service_count;

int gt_service_run(const gt_service* service, const gt_service_call* call);

int gt_web_decode_text(const gt_service_call* call);
int gt_web_fill_random(const gt_service_call* call);
int gt_web_digest(const gt_service_call* call);
int gt_web_hmac(const gt_service_call* call);
int gt_web_pbkdf2(const gt_service_call* call);
int gt_web_cipher(const gt_service_call* call);
int gt_web_generate_key(const gt_service_call* call);
int gt_web_check_key(const gt_service_call* call);
int gt_web_decode_key(const gt_service_call* call);
int gt_web_encode_key(const gt_service_call* call);
int gt_web_sign(const gt_service_call* call);
int gt_web_verify(const gt_service_call* call);
int gt_web_oaep(const gt_service_call* call);
int gt_web_agree(const gt_service_call* call);

// The part of `bytes` that starts at `offset` and is at most a slice long.
static inline gt_span gt_span_slice(gt_span bytes, size_t offset) {
  size_t rest = bytes.size - offset;
  gt_span slice = {bytes.data + offset,
                   rest < GT_SERVICE_SLICE ? rest : (size_t)GT_SERVICE_SLICE};
  return slice;
}

// Whether to go on to the slice at `offset`. Small inputs are spared the call.
static inline bool gt_service_reach(const gt_service_call* call,
                                    size_t offset) {
  return offset == 0 || call->proceed(call->context);
}

#endif  // GT_WEB_SERVICE_H_
