#include "core/util/table.h"

#include <stdlib.h>

enum { MIN_CAPACITY = 8 };

static uint64_t hash_seed;

void gt_table_seed(uint64_t seed) {
  hash_seed = seed;
}

uint64_t gt_table_hash(uint64_t key) {
  uint64_t hash = (key ^ hash_seed) * UINT64_C(0x9e3779b97f4a7c15);
  hash = (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93);
  return hash ^ (hash >> 32);
}

static size_t home_of(const gt_table* table, uint64_t key) {
  return (size_t)(gt_table_hash(key) >> 32) & (table->capacity - 1);
}

// The entry that holds `key`, or the free one where it belongs.
static gt_table_entry* probe(const gt_table* table, uint64_t key) {
  size_t at = home_of(table, key);
  while (table->entries[at].value && table->entries[at].key != key)
    at = (at + 1) & (table->capacity - 1);
  return &table->entries[at];
}

static bool resize(gt_table* table, size_t capacity) {
  gt_table next = {calloc(capacity, sizeof(gt_table_entry)), capacity,
                   table->count};
  if (!next.entries)
    return false;
  for (size_t i = 0; i < table->capacity; i++) {
    if (table->entries[i].value)
      *probe(&next, table->entries[i].key) = table->entries[i];
  }
  free(table->entries);
  *table = next;
  return true;
}

void* gt_table_get(const gt_table* table, uint64_t key) {
  return table->count ? probe(table, key)->value : NULL;
}

bool gt_table_put(gt_table* table, uint64_t key, void* value) {
  if (table->count >= table->capacity / 2 && !gt_table_get(table, key) &&
      !resize(table, table->capacity ? table->capacity * 2 : MIN_CAPACITY))
    return false;
  gt_table_entry* entry = probe(table, key);
  table->count += !entry->value;
  *entry = (gt_table_entry){key, value};
  return true;
}

void* gt_table_take(gt_table* table, uint64_t key) {
  if (!table->count)
    return NULL;
  gt_table_entry* entry = probe(table, key);
  void* value = entry->value;
  if (!value)
    return NULL;

  // Pull later members of the run into the gap, so that probes need no
  // tombstones.
  size_t mask = table->capacity - 1;
  size_t gap = (size_t)(entry - table->entries);
  for (size_t at = (gap + 1) & mask; table->entries[at].value;
       at = (at + 1) & mask) {
    size_t displacement = (at - home_of(table, table->entries[at].key)) & mask;
    if (displacement >= ((at - gap) & mask)) {
      table->entries[gap] = table->entries[at];
      gap = at;
    }
  }
  table->entries[gap].value = NULL;
  table->count--;

  // A table that cannot shrink is still whole.
  if (table->capacity > MIN_CAPACITY && table->count < table->capacity / 16)
    (void)resize(table, table->capacity / 2);
  return value;
}

void gt_table_clear(gt_table* table, void (*release)(void* value)) {
  gt_table old = *table;
  *table = (gt_table){0};
  for (size_t i = 0; release && i < old.capacity; i++) {
    if (old.entries[i].value)
      release(old.entries[i].value);
  }
  free(old.entries);
}
