#include "web/derive.h"

#include <string.h>

#include "web/hash.h"

enum {
  ROUNDS_PER_SLICE = 1024,
  SALSA_WORDS = 16,
  SALSA_SIZE = 4 * SALSA_WORDS,
  SALSAS_PER_SLICE = 8192,
};

// One block of RFC 8018, section 5.2. Gives its size, or 0.
static size_t pbkdf2_block(const gt_service_call* call,
                           EVP_MAC_CTX* mac,
                           gt_span salt,
                           uint32_t rounds,
                           uint32_t index,
                           uint8_t block[EVP_MAX_MD_SIZE]) {
  uint8_t link[EVP_MAX_MD_SIZE] = {(uint8_t)(index >> 24),
                                   (uint8_t)(index >> 16),
                                   (uint8_t)(index >> 8), (uint8_t)index};
  size_t size = sizeof(index);
  memset(block, 0, EVP_MAX_MD_SIZE);
  for (uint32_t round = 0; round < rounds; round++) {
    bool ok = (round % ROUNDS_PER_SLICE != 0 || call->proceed(call->context)) &&
              EVP_MAC_init(mac, NULL, 0, NULL) == 1 &&
              (round > 0 || gt_hmac_add(call, mac, salt)) &&
              EVP_MAC_update(mac, link, size) == 1 &&
              EVP_MAC_final(mac, link, &size, sizeof(link)) == 1;
    if (!ok)
      return 0;
    for (size_t at = 0; at < size; at++)
      block[at] ^= link[at];
  }
  return rounds > 0 ? size : 0;
}

bool gt_pbkdf2(const gt_service_call* call,
               const char* digest,
               gt_span password,
               gt_span salt,
               uint32_t rounds,
               gt_span out) {
  EVP_MAC_CTX* mac = gt_hmac_new(call, digest, password);
  size_t done = 0;
  for (uint32_t index = 1; mac && done < out.size; index++) {
    uint8_t block[EVP_MAX_MD_SIZE];
    size_t size = pbkdf2_block(call, mac, salt, rounds, index, block);
    if (size == 0)
      break;
    size = gt_min(size, out.size - done);
    memcpy(out.data + done, block, size);
    done += size;
  }
  EVP_MAC_CTX_free(mac);
  return done == out.size;
}

int gt_web_pbkdf2(const gt_service_call* call) {
  const gt_service_argument* arguments = call->arguments;
  gt_span out = arguments[4].bytes;
  bool ok = gt_pbkdf2(call, arguments[0].name, arguments[1].bytes,
                      arguments[2].bytes, arguments[3].number, out);
  return ok ? (int)out.size : GT_SERVICE_FAILED;
}

// The rest is scrypt, as RFC 7914 gives it.
typedef struct {
  uint32_t words[SALSA_WORDS];
} salsa_block;

typedef struct {
  const gt_service_call* call;
  size_t cost;   // N.
  size_t width;  // 2 r: the blocks in a row.
  size_t salsas;
} scrypt_run;

static inline uint32_t rotate(uint32_t word, int bits) {
  return word << bits | word >> (32 - bits);
}

static inline void quarter_round(uint32_t* x, int a, int b, int c, int d) {
  x[b] ^= rotate(x[a] + x[d], 7);
  x[c] ^= rotate(x[b] + x[a], 9);
  x[d] ^= rotate(x[c] + x[b], 13);
  x[a] ^= rotate(x[d] + x[c], 18);
}

static void salsa20_8(salsa_block* block) {
  salsa_block mixed = *block;
  for (int round = 0; round < 8; round += 2) {
    quarter_round(mixed.words, 0, 4, 8, 12);
    quarter_round(mixed.words, 5, 9, 13, 1);
    quarter_round(mixed.words, 10, 14, 2, 6);
    quarter_round(mixed.words, 15, 3, 7, 11);
    quarter_round(mixed.words, 0, 1, 2, 3);
    quarter_round(mixed.words, 5, 6, 7, 4);
    quarter_round(mixed.words, 10, 11, 8, 9);
    quarter_round(mixed.words, 15, 12, 13, 14);
  }
  for (int i = 0; i < SALSA_WORDS; i++)
    block->words[i] += mixed.words[i];
}

static void xor_block(salsa_block* block, const salsa_block* other) {
  for (int i = 0; i < SALSA_WORDS; i++)
    block->words[i] ^= other->words[i];
}

// Mixes the row `in`, after an XOR with the row `mask` if there is one.
static bool mix_row(scrypt_run* run,
                    const salsa_block* in,
                    const salsa_block* mask,
                    salsa_block* out) {
  salsa_block block = in[run->width - 1];
  if (mask)
    xor_block(&block, &mask[run->width - 1]);
  for (size_t i = 0; i < run->width; i++) {
    if (++run->salsas % SALSAS_PER_SLICE == 0 &&
        !run->call->proceed(run->call->context))
      return false;
    xor_block(&block, &in[i]);
    if (mask)
      xor_block(&block, &mask[i]);
    salsa20_8(&block);
    out[i / 2 + (i % 2) * (run->width / 2)] = block;
  }
  return true;
}

// ROMix, in place. `rows` has room for two more than the cost.
static bool mix_lane(scrypt_run* run, uint8_t* lane, salsa_block* rows) {
  size_t width = run->width;
  for (size_t i = 0; i < width * SALSA_WORDS; i++) {
    const uint8_t* bytes = lane + 4 * i;
    rows[i / SALSA_WORDS].words[i % SALSA_WORDS] =
        bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
        (uint32_t)bytes[3] << 24;
  }
  for (size_t i = 0; i < run->cost; i++) {
    if (!mix_row(run, rows + i * width, NULL, rows + (i + 1) * width))
      return false;
  }
  salsa_block* row = rows + run->cost * width;
  salsa_block* spare = row + width;
  for (size_t i = 0; i < run->cost; i++) {
    size_t pick = row[width - 1].words[0] & (run->cost - 1);
    if (!mix_row(run, row, rows + pick * width, spare))
      return false;
    salsa_block* mixed = spare;
    spare = row;
    row = mixed;
  }
  for (size_t i = 0; i < width * SALSA_SIZE; i++) {
    uint32_t word = row[i / SALSA_SIZE].words[i / 4 % SALSA_WORDS];
    lane[i] = (uint8_t)(word >> (8 * (i % 4)));
  }
  return true;
}

int gt_web_scrypt(const gt_service_call* call) {
  enum { PASSWORD, SALT, COST, BLOCK_SIZE, LANES, OUTPUT };
  const gt_service_argument* arguments = call->arguments;
  scrypt_run run = {call, arguments[COST].number,
                    2 * (size_t)arguments[BLOCK_SIZE].number, 0};
  size_t lane_count = arguments[LANES].number;
  if (run.cost < 2 || (run.cost & (run.cost - 1)) != 0 || run.width == 0 ||
      lane_count == 0)
    return GT_SERVICE_FAILED;
  double size = ((double)run.cost + 2 + (double)lane_count) *
                (double)run.width * SALSA_SIZE;
  salsa_block* rows = size < 0x1p40 && size < (double)(SIZE_MAX / 2)
                          ? gt_handles_allocate(call->handles, (size_t)size)
                          : NULL;
  if (!rows)
    return GT_SERVICE_NO_MEMORY;

  size_t lane_size = run.width * SALSA_SIZE;
  gt_span lanes = {(uint8_t*)(rows + (run.cost + 2) * run.width),
                   lane_count * lane_size};
  gt_span password = arguments[PASSWORD].bytes;
  bool ok =
      gt_pbkdf2(call, "SHA256", password, arguments[SALT].bytes, 1, lanes);
  for (size_t i = 0; ok && i < lane_count; i++)
    ok = mix_lane(&run, lanes.data + i * lane_size, rows);
  ok = ok &&
       gt_pbkdf2(call, "SHA256", password, lanes, 1, arguments[OUTPUT].bytes);
  gt_handles_free(call->handles, rows);
  return ok ? (int)arguments[OUTPUT].bytes.size : GT_SERVICE_FAILED;
}
