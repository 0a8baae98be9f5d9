// Which digests and ciphers there are, as text.
#include <stdio.h>
#include <string.h>

#include "web/cipher.h"
#include "web/hash.h"

typedef struct {
  gt_span out;
  size_t done;
} name_list;

static void add_name(const char* name, void* argument) {
  name_list* list = argument;
  size_t size = strlen(name);
  if (size >= list->out.size - list->done)
    return;
  memcpy(list->out.data + list->done, name, size + 1);
  list->done += size + 1;
}

static void add_digest(const EVP_MD* unused,
                       const char* name,
                       const char* target,
                       void* list) {
  (void)unused;
  (void)target;
  EVP_MD* type = gt_digest_fetch(name);
  if (type)
    add_name(name, list);
  EVP_MD_free(type);
}

static void add_cipher(const EVP_CIPHER* unused,
                       const char* name,
                       const char* target,
                       void* list) {
  (void)unused;
  (void)target;
  EVP_CIPHER* type = gt_cipher_fetch(name);
  if (type)
    add_name(name, list);
  EVP_CIPHER_free(type);
}

int gt_web_list_digests(const gt_service_call* call) {
  name_list list = {call->arguments[0].bytes, 0};
  EVP_MD_do_all_sorted(add_digest, &list);
  return (int)list.done;
}

int gt_web_list_ciphers(const gt_service_call* call) {
  name_list list = {call->arguments[0].bytes, 0};
  EVP_CIPHER_do_all_sorted(add_cipher, &list);
  return (int)list.done;
}

int gt_web_describe_cipher(const gt_service_call* call) {
  EVP_CIPHER* type = gt_cipher_fetch(call->arguments[0].name);
  gt_span out = call->arguments[1].bytes;
  if (!type)
    return GT_SERVICE_FAILED;
  int nid = EVP_CIPHER_get_nid(type);
  int size =
      snprintf((char*)out.data, out.size, "%s %d %d %d %d %d",
               nid == NID_undef ? EVP_CIPHER_get0_name(type) : OBJ_nid2sn(nid),
               nid, EVP_CIPHER_get_mode(type), EVP_CIPHER_get_block_size(type),
               EVP_CIPHER_get_iv_length(type), EVP_CIPHER_get_key_length(type));
  EVP_CIPHER_free(type);
  return size > 0 && (size_t)size < out.size ? size : GT_SERVICE_FAILED;
}
