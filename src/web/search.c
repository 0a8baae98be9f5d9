#include "web/search.h"

#include <string.h>

enum { MAX_WORK = 1 << 22 };

// Horspool's search: the byte under the word's leading end says how far the
// word can move.
static ptrdiff_t by_shifts(gt_bytes text,
                           gt_bytes word,
                           ptrdiff_t at,
                           bool backward) {
  ptrdiff_t size = (ptrdiff_t)word.size;
  ptrdiff_t last = (ptrdiff_t)text.size - size;
  ptrdiff_t step = backward ? -1 : 1;
  ptrdiff_t lead = backward ? 0 : size - 1;
  ptrdiff_t shifts[256];
  for (size_t i = 0; i < 256; i++)
    shifts[i] = size * step;
  for (ptrdiff_t gap = size - 1; gap > 0; gap--)
    shifts[word.bytes[lead - gap * step]] = gap * step;
  for (size_t work = 0; at >= 0 && at <= last; work++) {
    if (work > MAX_WORK)
      return -2 - at;
    uint8_t byte = text.bytes[at + lead];
    if (byte == word.bytes[lead]) {
      if (memcmp(text.bytes + at, word.bytes, word.size) == 0)
        return at;
      work += word.size / 16;
    }
    at += shifts[byte];
  }
  return -1;
}

ptrdiff_t gt_search(gt_bytes text, gt_bytes word, size_t from, bool backward) {
  if (word.size == 0 || word.size > text.size)
    return -1;
  size_t last = text.size - word.size;
  if (backward)
    return by_shifts(text, word, (ptrdiff_t)gt_min(from, last), true);
  // memchr() is faster for as long as it skips more than the word's length.
  size_t at = from;
  for (size_t cost = 0; at <= last && cost <= at - from + 256; at++) {
    const uint8_t* hit = memchr(text.bytes + at, word.bytes[0], last - at + 1);
    if (!hit)
      return -1;
    at = (size_t)(hit - text.bytes);
    if (memcmp(hit, word.bytes, word.size) == 0)
      return (ptrdiff_t)at;
    cost += 2 * word.size;
  }
  return at > last ? -1 : by_shifts(text, word, (ptrdiff_t)at, false);
}
