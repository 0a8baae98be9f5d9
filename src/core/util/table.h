// A hash table from 64-bit ids to non-null pointers. Zeroed memory is an empty
// table. The owner supplies the locking.
#ifndef GT_CORE_UTIL_TABLE_H_
#define GT_CORE_UTIL_TABLE_H_

#include "core/util/base.h"

typedef struct {
  uint64_t key;
  void* value;
} gt_table_entry;

typedef struct {
  gt_table_entry* entries;  // `capacity` of them; unused ones have no value.
  size_t capacity;
  size_t count;
} gt_table;

// Guests choose some keys, so the hash is keyed. Call before any table is used.
void gt_table_seed(uint64_t seed);
uint64_t gt_table_hash(uint64_t key);

void* gt_table_get(const gt_table* table, uint64_t key);
// Adds or replaces. False if memory ran out; replacing cannot fail.
bool gt_table_put(gt_table* table, uint64_t key, void* value);
// Removes and returns the value, or NULL.
void* gt_table_take(gt_table* table, uint64_t key);
// Empties the table, then passes each former value to `release`, if given.
void gt_table_clear(gt_table* table, void (*release)(void* value));

#endif  // GT_CORE_UTIL_TABLE_H_
