#include "web/key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/objects.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>
#include <string.h>

enum {
  MAX_FIELDS = 8,
  MIN_RSA_BITS = 512,
  MAX_RSA_BITS = 8192,
  MAX_FIELD_SIZE = MAX_RSA_BITS / 8,
  MAX_EXPONENT_SIZE = 8,
};

typedef struct {
  const char* name;  // As OpenSSL knows the algorithm.
  int nid;
  size_t public_count;
  size_t count;
  size_t first_number;  // Fields from here on are integers, not strings.
  const char* fields[MAX_FIELDS];
} key_family;

static const key_family rsa = {
    "RSA",
    EVP_PKEY_RSA,
    2,
    8,
    0,
    {OSSL_PKEY_PARAM_RSA_N, OSSL_PKEY_PARAM_RSA_E, OSSL_PKEY_PARAM_RSA_D,
     OSSL_PKEY_PARAM_RSA_FACTOR1, OSSL_PKEY_PARAM_RSA_FACTOR2,
     OSSL_PKEY_PARAM_RSA_EXPONENT1, OSSL_PKEY_PARAM_RSA_EXPONENT2,
     OSSL_PKEY_PARAM_RSA_COEFFICIENT1}};
#define PAIR \
  { OSSL_PKEY_PARAM_PUB_KEY, OSSL_PKEY_PARAM_PRIV_KEY }
static const key_family ec = {"EC", EVP_PKEY_EC, 1, 2, 1, PAIR};
static const key_family ed25519 = {"ED25519", EVP_PKEY_ED25519, 1, 2, 2, PAIR};
static const key_family x25519 = {"X25519", EVP_PKEY_X25519, 1, 2, 2, PAIR};
static const key_family ed448 = {"ED448", EVP_PKEY_ED448, 1, 2, 2, PAIR};
static const key_family x448 = {"X448", EVP_PKEY_X448, 1, 2, 2, PAIR};

typedef struct {
  const char* name;
  const key_family* family;
  const char* curve;
} key_type;

static const key_type types[] = {
    {"RSA", &rsa, NULL},
    {"P-256", &ec, "prime256v1"},
    {"P-384", &ec, "secp384r1"},
    {"P-521", &ec, "secp521r1"},
    {"secp224r1", &ec, "secp224r1"},
    {"secp256k1", &ec, "secp256k1"},
    {"brainpoolP256r1", &ec, "brainpoolP256r1"},
    {"brainpoolP384r1", &ec, "brainpoolP384r1"},
    {"brainpoolP512r1", &ec, "brainpoolP512r1"},
    {"Ed25519", &ed25519, NULL},
    {"X25519", &x25519, NULL},
    {"Ed448", &ed448, NULL},
    {"X448", &x448, NULL},
};
enum { TYPE_COUNT = sizeof(types) / sizeof(types[0]) };

bool gt_key_is_served(int nid) {
  for (size_t i = 0; i < TYPE_COUNT; i++) {
    if (types[i].family->nid == nid)
      return true;
  }
  return false;
}

static const key_type* find_type(const char* name) {
  for (size_t i = 0; i < TYPE_COUNT; i++) {
    if (strcmp(types[i].name, name) == 0)
      return &types[i];
  }
  return NULL;
}

// Gives the number of fields, or 0.
static size_t split(const key_family* family,
                    gt_span packed,
                    gt_span fields[MAX_FIELDS]) {
  size_t count = 0;
  for (size_t at = 0; at < packed.size; count++) {
    if (count == family->count || packed.size - at < 2)
      return 0;
    size_t size = (size_t)packed.data[at] << 8 | packed.data[at + 1];
    bool is_exponent = family == &rsa && count == 1;
    at += 2;
    if (size == 0 || size > packed.size - at ||
        size > (is_exponent ? MAX_EXPONENT_SIZE : MAX_FIELD_SIZE))
      return 0;
    fields[count] = (gt_span){packed.data + at, size};
    at += size;
  }
  return count == family->public_count || count == family->count ? count : 0;
}

static OSSL_PARAM* to_params(const key_type* type,
                             const gt_span* fields,
                             size_t count) {
  BIGNUM* numbers[MAX_FIELDS] = {NULL};
  OSSL_PARAM_BLD* builder = OSSL_PARAM_BLD_new();
  bool ok = builder && (!type->curve || OSSL_PARAM_BLD_push_utf8_string(
                                            builder, OSSL_PKEY_PARAM_GROUP_NAME,
                                            type->curve, 0) == 1);
  for (size_t i = 0; ok && i < count; i++) {
    const char* name = type->family->fields[i];
    if (i < type->family->first_number) {
      ok = OSSL_PARAM_BLD_push_octet_string(builder, name, fields[i].data,
                                            fields[i].size) == 1;
    } else {
      numbers[i] = BN_bin2bn(fields[i].data, (int)fields[i].size, NULL);
      ok = numbers[i] && OSSL_PARAM_BLD_push_BN(builder, name, numbers[i]) == 1;
    }
  }
  OSSL_PARAM* params = ok ? OSSL_PARAM_BLD_to_param(builder) : NULL;
  OSSL_PARAM_BLD_free(builder);
  for (size_t i = 0; i < count; i++)
    BN_clear_free(numbers[i]);
  return params;
}

static EVP_PKEY* unpack(const key_type* type, gt_span packed, bool* secret) {
  gt_span fields[MAX_FIELDS];
  size_t count = type ? split(type->family, packed, fields) : 0;
  if (count == 0)
    return NULL;
  *secret = count == type->family->count;
  OSSL_PARAM* params = to_params(type, fields, count);
  EVP_PKEY_CTX* maker =
      EVP_PKEY_CTX_new_from_name(NULL, type->family->name, NULL);
  EVP_PKEY* key = NULL;
  bool ok = params && maker && EVP_PKEY_fromdata_init(maker) == 1 &&
            EVP_PKEY_fromdata(maker, &key,
                              *secret ? EVP_PKEY_KEYPAIR : EVP_PKEY_PUBLIC_KEY,
                              params) == 1;
  EVP_PKEY_CTX_free(maker);
  OSSL_PARAM_free(params);
  if (ok)
    return key;
  EVP_PKEY_free(key);
  return NULL;
}

EVP_PKEY* gt_key_unpack(const char* type, gt_span packed) {
  bool secret = false;
  return unpack(find_type(type), packed, &secret);
}

// Gives the field's size, or 0.
static size_t read_field(const key_family* family,
                         const EVP_PKEY* key,
                         size_t index,
                         uint8_t out[MAX_FIELD_SIZE]) {
  const char* name = family->fields[index];
  size_t size = 0;
  if (index < family->first_number) {
    // Unlike the public key, its encoded form is never a compressed point.
    if (family == &ec)
      name = OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY;
    int ok =
        EVP_PKEY_get_octet_string_param(key, name, out, MAX_FIELD_SIZE, &size);
    return ok == 1 ? size : 0;
  }
  BIGNUM* number = NULL;
  if (EVP_PKEY_get_bn_param(key, name, &number) == 1) {
    int width =
        family == &ec ? (EVP_PKEY_get_bits(key) + 7) / 8 : BN_num_bytes(number);
    if (width <= MAX_FIELD_SIZE && BN_bn2binpad(number, out, width) == width)
      size = (size_t)width;
  }
  BN_clear_free(number);
  return size;
}

// Frees `key`, which may be NULL.
static int pack(const key_type* type, EVP_PKEY* key, bool secret, gt_span out) {
  if (!key)
    return GT_SERVICE_FAILED;
  size_t count = secret ? type->family->count : type->family->public_count;
  size_t done = 0;
  bool ok = out.size >= count * (2 + MAX_FIELD_SIZE);
  for (size_t i = 0; ok && i < count; i++) {
    size_t size = read_field(type->family, key, i, out.data + done + 2);
    out.data[done] = (uint8_t)(size >> 8);
    out.data[done + 1] = (uint8_t)size;
    done += 2 + size;
    ok = size > 0;
  }
  EVP_PKEY_free(key);
  return ok ? (int)done : GT_SERVICE_FAILED;
}

static int on_progress(EVP_PKEY_CTX* maker) {
  const gt_service_call* call = EVP_PKEY_CTX_get_app_data(maker);
  return call->proceed(call->context);
}

static bool set_rsa_shape(EVP_PKEY_CTX* maker,
                          uint32_t bits,
                          uint32_t exponent) {
  OSSL_PARAM params[] = {
      OSSL_PARAM_construct_uint32(OSSL_PKEY_PARAM_RSA_BITS, &bits),
      OSSL_PARAM_construct_uint32(OSSL_PKEY_PARAM_RSA_E, &exponent),
      OSSL_PARAM_construct_end()};
  return bits >= MIN_RSA_BITS && bits <= MAX_RSA_BITS && exponent > 1 &&
         exponent % 2 == 1 && EVP_PKEY_CTX_set_params(maker, params) == 1;
}

int gt_web_generate_key(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  const key_type* type = find_type(arguments[0].name);
  EVP_PKEY_CTX* maker =
      type ? EVP_PKEY_CTX_new_from_name(NULL, type->family->name, NULL) : NULL;
  EVP_PKEY* key = NULL;
  call->handles->drew_random = true;
  if (maker && EVP_PKEY_keygen_init(maker) == 1 &&
      (!type->curve || EVP_PKEY_CTX_set_group_name(maker, type->curve) == 1) &&
      (type->family != &rsa ||
       set_rsa_shape(maker, arguments[1].number, arguments[2].number))) {
    EVP_PKEY_CTX_set_app_data(maker, (void*)call);
    EVP_PKEY_CTX_set_cb(maker, on_progress);
    EVP_PKEY_generate(maker, &key);
  }
  EVP_PKEY_CTX_free(maker);
  return pack(type, key, true, arguments[3].bytes);
}

// Whether `a` times `b` leaves 1 when divided by `modulus`.
static bool are_inverse(const BIGNUM* a,
                        const BIGNUM* b,
                        const BIGNUM* modulus,
                        BIGNUM* spare,
                        BN_CTX* pool) {
  return BN_mod_mul(spare, a, b, modulus, pool) == 1 && BN_is_one(spare);
}

// Whether the numbers agree, as RFC 8017, section 3, has them. OpenSSL's own
// check also tests the primes, for seconds.
static bool is_sound_rsa(const EVP_PKEY* key, bool secret) {
  enum { N, E, D, P, Q, DP, DQ, QI };
  BIGNUM* x[MAX_FIELDS] = {NULL};
  BIGNUM* spare = BN_new();
  BN_CTX* pool = BN_CTX_new();
  bool ok = spare && pool;
  for (size_t i = 0; ok && i < (secret ? rsa.count : rsa.public_count); i++)
    ok = EVP_PKEY_get_bn_param(key, rsa.fields[i], &x[i]) == 1;
  ok = ok && BN_is_odd(x[N]) && BN_is_odd(x[E]) && !BN_is_one(x[E]);
  if (ok && secret) {
    ok = BN_mul(spare, x[P], x[Q], pool) == 1 && BN_cmp(spare, x[N]) == 0 &&
         are_inverse(x[QI], x[Q], x[P], spare, pool);
    for (int i = 0; ok && i < 2; i++) {
      ok = BN_sub_word(x[P + i], 1) == 1 &&
           are_inverse(x[E], x[D], x[P + i], spare, pool) &&
           are_inverse(x[E], x[DP + i], x[P + i], spare, pool);
    }
  }
  for (size_t i = 0; i < MAX_FIELDS; i++)
    BN_clear_free(x[i]);
  BN_clear_free(spare);
  BN_CTX_free(pool);
  return ok;
}

static bool is_sound(const key_type* type, EVP_PKEY* key, bool secret) {
  if (type->family == &rsa)
    return is_sound_rsa(key, secret);
  EVP_PKEY_CTX* checker = EVP_PKEY_CTX_new(key, NULL);
  bool ok = checker && (secret ? EVP_PKEY_check(checker)
                               : EVP_PKEY_public_check(checker)) == 1;
  EVP_PKEY_CTX_free(checker);
  return ok;
}

int gt_web_check_key(const gt_service_call* call) {
  const key_type* type = find_type(call->arguments[0].name);
  bool secret = false;
  EVP_PKEY* key = unpack(type, call->arguments[1].bytes, &secret);
  if (key && is_sound(type, key, secret))
    return pack(type, key, secret, call->arguments[2].bytes);
  EVP_PKEY_free(key);
  return GT_SERVICE_FAILED;
}

int gt_web_public_point(const gt_service_call* call) {
  const key_type* type = find_type(call->arguments[0].name);
  gt_span secret = call->arguments[1].bytes;
  gt_span out = call->arguments[2].bytes;
  if (!type || !type->curve || secret.size > MAX_FIELD_SIZE)
    return GT_SERVICE_FAILED;
  EC_GROUP* group = EC_GROUP_new_by_curve_name(OBJ_sn2nid(type->curve));
  EC_POINT* point = group ? EC_POINT_new(group) : NULL;
  BIGNUM* scalar = BN_bin2bn(secret.data, (int)secret.size, NULL);
  size_t size = 0;
  if (point && scalar && !BN_is_zero(scalar) &&
      BN_cmp(scalar, EC_GROUP_get0_order(group)) < 0 &&
      EC_POINT_mul(group, point, scalar, NULL, NULL, NULL) == 1) {
    size = EC_POINT_point2oct(group, point, POINT_CONVERSION_UNCOMPRESSED,
                              out.data, out.size, NULL);
  }
  BN_clear_free(scalar);
  EC_POINT_free(point);
  EC_GROUP_free(group);
  return size > 0 ? (int)size : GT_SERVICE_FAILED;
}

static bool has_type(const EVP_PKEY* key, const key_type* type) {
  char curve[GT_SERVICE_MAX_NAME];
  return EVP_PKEY_get_base_id(key) == type->family->nid &&
         (!type->curve ||
          (EVP_PKEY_get_group_name(key, curve, sizeof(curve), NULL) == 1 &&
           strcmp(curve, type->curve) == 0));
}

int gt_key_pack_with_type(EVP_PKEY* key, bool secret, gt_span out) {
  for (size_t i = 0; key && i < TYPE_COUNT; i++) {
    size_t start = 2 + strlen(types[i].name);
    if (!has_type(key, &types[i]) || out.size < start)
      continue;
    out.data[0] = 0;
    out.data[1] = (uint8_t)(start - 2);
    memcpy(out.data + 2, types[i].name, start - 2);
    int size = pack(&types[i], key, secret,
                    (gt_span){out.data + start, out.size - start});
    return size < 0 ? size : (int)start + size;
  }
  EVP_PKEY_free(key);
  return GT_SERVICE_FAILED;
}
