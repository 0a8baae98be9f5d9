// How long V8 takes to read those parts of a clone whose cost is out of step
// with their bytes. Times are estimates, in nanoseconds, and leave out what
// ordinary data costs. Any thread.
#ifndef GT_CORE_MESSAGE_READING_TIME_H_
#define GT_CORE_MESSAGE_READING_TIME_H_

#include "core/util/base.h"

// A string as the clone has it.
typedef struct {
  gt_bytes data;
  bool is_two_byte;
} gt_clone_text;

typedef struct {
  uint32_t hash;
  uint32_t time;  // To compare it with another.
} gt_key;

// The keys of one hash table that V8 hashes without its secret seed, so that a
// guest can make them collide. Starts zeroed.
typedef struct {
  gt_key* all;
  size_t count;
  bool lacks_memory;
} gt_keys;

void gt_keys_add_number(gt_keys* keys, double number);
void gt_keys_add_bigint(gt_keys* keys, gt_bytes digits);
// Passes over all but very long ones.
void gt_keys_add_text(gt_keys* keys, gt_clone_text text);
// Frees the keys, and gives the time that their collisions take. GT_NEVER if
// memory ran out.
uint64_t gt_keys_finish(gt_keys* keys);

// V8 parses a regular expression as it reads one.
uint64_t gt_regexp_reading_time(gt_clone_text source, uint64_t flags);

// A shorter string has no cost as a key.
#define GT_LONG_TEXT 16384

#endif  // GT_CORE_MESSAGE_READING_TIME_H_
