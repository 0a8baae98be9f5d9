#include "core/util/numbering.h"

#include <stdlib.h>
#include <string.h>

struct gt_numbered {
  gt_numbered* same_hash;
  uint32_t number;
  uint32_t tally;
  size_t size;
  uint8_t bytes[];
};

static uint64_t hash_of(gt_bytes key) {
  uint64_t hash = key.size;
  for (size_t at = 0; at < key.size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, key.bytes + at, gt_min(sizeof word, key.size - at));
    hash = gt_table_hash(hash) ^ word;
  }
  return hash;
}

static uint32_t find_among(const gt_numbered* item, gt_bytes key) {
  while (item && (item->size != key.size ||
                  (key.size && memcmp(item->bytes, key.bytes, key.size) != 0)))
    item = item->same_hash;
  return item ? item->number : GT_NO_NUMBER;
}

uint32_t gt_numbering_find(const gt_numbering* self, gt_bytes key) {
  return find_among(gt_table_get(&self->by_hash, hash_of(key)), key);
}

static bool make_room(gt_numbering* self) {
  size_t count = self->count;
  if (count & (count - 1))  // Capacities are powers of two.
    return count < GT_NO_NUMBER;
  gt_numbered** items =
      realloc(self->items, gt_max(count * 2, 1) * sizeof(gt_numbered*));
  if (items)
    self->items = items;
  return items != NULL;
}

uint32_t gt_numbering_add(gt_numbering* self, gt_bytes key) {
  uint64_t hash = hash_of(key);
  gt_numbered* first = gt_table_get(&self->by_hash, hash);
  uint32_t number = find_among(first, key);
  if (number != GT_NO_NUMBER)
    return number;
  gt_numbered* item = make_room(self) ? malloc(sizeof *item + key.size) : NULL;
  if (!item || !gt_table_put(&self->by_hash, hash, item)) {
    free(item);
    return GT_NO_NUMBER;
  }
  *item = (gt_numbered){first, self->count, 0, key.size};
  if (key.size)
    memcpy(item->bytes, key.bytes, key.size);
  self->items[self->count] = item;
  return self->count++;
}

gt_bytes gt_numbering_key(const gt_numbering* self, uint32_t number) {
  return (gt_bytes){self->items[number]->size, self->items[number]->bytes};
}

uint32_t* gt_numbering_tally(const gt_numbering* self, uint32_t number) {
  return &self->items[number]->tally;
}

void gt_numbering_clear(gt_numbering* self) {
  for (uint32_t i = 0; i < self->count; i++)
    free(self->items[i]);
  free(self->items);
  gt_table_clear(&self->by_hash, NULL);
  *self = (gt_numbering){0};
}
