// Native work behind a guest's web globals, node:crypto and node:zlib. A
// service runs on the guest's own carrier, so its time is charged to the guest.
// It writes into a buffer of the guest's, and keeps nothing between calls but
// the guest's handles, so memory is charged too. Every argument is hostile. The
// thread that owns the guest's isolate calls, holding no lock.
#ifndef GT_WEB_SERVICE_H_
#define GT_WEB_SERVICE_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "web/handles.h"

enum {
  GT_SERVICE_FAILED = -1,
  GT_SERVICE_NO_MEMORY = -2,
  GT_SERVICE_MAX_ARGUMENTS = 8,
  GT_SERVICE_MAX_NAME = 48,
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
  gt_handles* handles;
} gt_service_call;

typedef struct {
  const char* name;
  // One that starts with 'o' opens a handle for that object, and gives its id.
  const char* signature;
  // Gives the size written to the last argument, or a failure.
  int (*run)(const gt_service_call* call);
} gt_service;

// lib/guest/web/services.js says what each one's arguments hold.
extern const gt_service gt_services[];
extern const size_t gt_service_count;

int gt_service_run(const gt_service* service, const gt_service_call* call);
// Ends a service that opens a handle: gives `id` if `ok`, and else closes it.
int gt_service_opened(const gt_service_call* call, int id, bool ok);

int gt_web_last_failure(const gt_service_call* call);
int gt_web_fill_random(const gt_service_call* call);
int gt_web_equal_bytes(const gt_service_call* call);
int gt_web_list_digests(const gt_service_call* call);
int gt_web_digest_size(const gt_service_call* call);
int gt_web_digest(const gt_service_call* call);
int gt_web_hmac(const gt_service_call* call);
int gt_web_open_hash(const gt_service_call* call);
int gt_web_open_hmac(const gt_service_call* call);
int gt_web_copy_hash(const gt_service_call* call);
int gt_web_update_hash(const gt_service_call* call);
int gt_web_finish_hash(const gt_service_call* call);
int gt_web_pbkdf2(const gt_service_call* call);
int gt_web_scrypt(const gt_service_call* call);
int gt_web_list_ciphers(const gt_service_call* call);
int gt_web_describe_cipher(const gt_service_call* call);
int gt_web_cipher(const gt_service_call* call);
int gt_web_open_cipher(const gt_service_call* call);
int gt_web_set_padding(const gt_service_call* call);
int gt_web_authenticate(const gt_service_call* call);
int gt_web_exchange_tag(const gt_service_call* call);
int gt_web_update_cipher(const gt_service_call* call);
int gt_web_finish_cipher(const gt_service_call* call);
int gt_web_generate_key(const gt_service_call* call);
int gt_web_check_key(const gt_service_call* call);
int gt_web_public_point(const gt_service_call* call);
int gt_web_decode_key(const gt_service_call* call);
int gt_web_encode_key(const gt_service_call* call);
int gt_web_encrypt_key(const gt_service_call* call);
int gt_web_decrypt_key(const gt_service_call* call);
int gt_web_sign(const gt_service_call* call);
int gt_web_verify(const gt_service_call* call);
int gt_web_rsa_crypt(const gt_service_call* call);
int gt_web_agree(const gt_service_call* call);
int gt_web_open_zlib(const gt_service_call* call);
int gt_web_run_zlib(const gt_service_call* call);
int gt_web_tune_zlib(const gt_service_call* call);
int gt_web_crc32(const gt_service_call* call);
int gt_web_open_brotli(const gt_service_call* call);
int gt_web_run_brotli(const gt_service_call* call);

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
