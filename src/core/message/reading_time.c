#include "core/message/reading_time.h"

#include <stdlib.h>
#include <string.h>

enum {
  FREE_PROBES = 16,  // No chain of honest keys is much longer.
  NUMBER_PROBE = 4,
  BIGINT_PROBE = 12,
  BYTES_COMPARED_PER_NS = 16,
  TELLING_PREFIX = 64,  // Strings that differ this early are soon told apart.
};

// V8's hashes of integers, which are Thomas Wang's.
static uint32_t hash_32(uint32_t bits) {
  bits = bits * 32767 - 1;
  bits = (bits ^ bits >> 12) * 5;
  bits = (bits ^ bits >> 4) * 2057;
  return bits ^ bits >> 16;
}

static uint32_t hash_64(uint64_t bits) {
  bits = bits * 262143 - 1;
  bits = (bits ^ bits >> 31) * 21;
  bits = (bits ^ bits >> 11) * 65;
  return (uint32_t)(bits ^ bits >> 22);
}

static void add(gt_keys* keys, uint32_t hash, uint64_t time) {
  size_t count = keys->count;
  bool is_full = !count || (count >= FREE_PROBES && !(count & (count - 1)));
  if (is_full) {
    gt_key* grown =
        realloc(keys->all, gt_max(count * 2, FREE_PROBES) * sizeof *grown);
    keys->lacks_memory |= !grown;
    if (!grown)
      return;
    keys->all = grown;
  }
  keys->all[keys->count++] = (gt_key){hash, (uint32_t)gt_min(time, UINT32_MAX)};
}

void gt_keys_add_number(gt_keys* keys, double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  bool is_small =
      number >= INT32_MIN && number <= INT32_MAX && number == (int32_t)number;
  add(keys, is_small ? hash_32((uint32_t)(int32_t)number) : hash_64(bits),
      NUMBER_PROBE);
}

// Only its lowest 64 bits are hashed.
void gt_keys_add_bigint(gt_keys* keys, gt_bytes digits) {
  uint64_t lowest = 0;
  memcpy(&lowest, digits.bytes, gt_min(digits.size, sizeof lowest));
  add(keys, hash_64(lowest), BIGINT_PROBE + digits.size / sizeof lowest);
}

static size_t length_of(gt_clone_text text) {
  return text.data.size >> text.is_two_byte;
}

// 0 past the end.
static uint16_t code_at(gt_clone_text text, size_t index) {
  uint16_t code = 0;
  if (index < length_of(text) && text.is_two_byte)
    memcpy(&code, text.data.bytes + index * sizeof code, sizeof code);
  else if (index < length_of(text))
    code = text.data.bytes[index];
  return code;
}

// A long string's hash is its length.
void gt_keys_add_text(gt_keys* keys, gt_clone_text text) {
  if (length_of(text) < GT_LONG_TEXT)
    return;
  uint32_t hash = hash_64(length_of(text));
  for (size_t i = 0; i < TELLING_PREFIX; i++)
    hash = hash_32(hash ^ code_at(text, i));
  add(keys, hash, text.data.size / BYTES_COMPARED_PER_NS);
}

// V8's table has a chain for every two keys that it has room for, and doubles
// when it is full. This gives the time for the keys that fill one such table.
static uint64_t time_to_fill(const gt_keys* keys,
                             uint32_t* chains,
                             size_t chain_count) {
  memset(chains, 0, chain_count * sizeof *chains);
  uint64_t time = 0;
  for (size_t i = 0; i < keys->count && i < 2 * chain_count; i++) {
    uint64_t probes = chains[keys->all[i].hash & (chain_count - 1)]++;
    if (i >= chain_count && probes > FREE_PROBES)
      time =
          gt_saturating_add(time, (probes - FREE_PROBES) * keys->all[i].time);
  }
  return time;
}

uint64_t gt_keys_finish(gt_keys* keys) {
  uint64_t time = 0;
  if (keys->count > FREE_PROBES) {
    uint32_t* chains = malloc(keys->count * sizeof *chains);
    keys->lacks_memory |= !chains;
    for (size_t count = FREE_PROBES; chains && count < keys->count; count *= 2)
      time = gt_saturating_add(time, time_to_fill(keys, chains, count));
    free(chains);
  }
  free(keys->all);
  return keys->lacks_memory ? GT_NEVER : time;
}

enum { IGNORE_CASE = 1 << 1, UNICODE = 1 << 4, UNICODE_SETS = 1 << 8 };

enum {
  PROPERTY = 40000,           // \p{L}
  STRINGS_PROPERTY = 800000,  // \p{RGI_Emoji}
  STEP_OVER_STRINGS = 20000,  // For each character of a class that has one.
  CASE_CLOSURE = 30000,  // Of a class or an escape, with the flags i and v.
  IGNORING_CASE_FACTOR = 3,
  GROUP_VISIT = 3,
};

// Only the names of such properties start so: RGI_…, Basic_Emoji and
// Emoji_Keycap_Sequence.
static bool names_strings(gt_clone_text source, size_t at) {
  uint16_t first = code_at(source, at);
  return (first == 'R' && code_at(source, at + 1) == 'G') ||
         (first == 'B' && code_at(source, at + 5) == '_') ||
         (first == 'E' && code_at(source, at + 6) == 'K');
}

uint64_t gt_regexp_reading_time(gt_clone_text source, uint64_t flags) {
  bool has_sets = flags & UNICODE_SETS;
  bool has_properties = has_sets || (flags & UNICODE);
  double closure = has_sets && (flags & IGNORE_CASE) ? CASE_CLOSURE : 0;
  double factor = flags & IGNORE_CASE ? IGNORING_CASE_FACTOR : 1;
  double time = 0, groups = 0, searches = 0;
  // Of the outermost class, with the flag v.
  double class_length = 0, class_strings = 0;
  size_t depth = 0;
  for (size_t i = 0; i < length_of(source); i++) {
    uint16_t code = code_at(source, i);
    // Each operand is merged with all those before it.
    if (depth)
      time += 2 * ++class_length + class_strings * STEP_OVER_STRINGS * factor;
    if (code == '\\') {
      code = code_at(source, ++i);
      if (has_properties && (code == 'p' || code == 'P')) {
        bool is_strings = has_sets && names_strings(source, i + 2);
        time += (is_strings ? STRINGS_PROPERTY : PROPERTY) * factor;
        class_strings += is_strings && depth;
      }
      time += code && code < 128 && strchr("wWsSdD", code) ? closure : 0;
      searches += code == 'k' || (code >= '1' && code <= '9');
    } else if (code == '(') {
      groups++;
      searches +=
          code_at(source, i + 1) == '?' && code_at(source, i + 2) == '<';
    } else if (has_sets && code == '[') {
      time += closure;
      depth++;
    } else if (depth && code == ']' && --depth == 0) {
      class_length = class_strings = 0;
    }
  }
  // A name or a back reference is sought among the groups.
  time += groups * searches * GROUP_VISIT;
  return time < 0x1p62 ? (uint64_t)time : UINT64_C(1) << 62;
}
