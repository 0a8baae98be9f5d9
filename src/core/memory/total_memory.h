// The limit on what all guests hold together, in this process and its helpers.
// Each holder of memory has an account. While their sum is over the limit, the
// watchdog has them collect their garbage, and then ends the largest, one at a
// time. The lock here is a leaf.
#ifndef GT_CORE_MEMORY_TOTAL_MEMORY_H_
#define GT_CORE_MEMORY_TOTAL_MEMORY_H_

#include "core/util/list.h"

typedef struct gt_account gt_account;

typedef struct {
  // Under the lock, while the account is open.
  void (*retain)(gt_account* account);
  // The rest are called by the watchdog, which holds no lock.
  void (*release)(gt_account* account);
  // Asks for a full collection, and then gt_account_note_collected().
  void (*collect)(gt_account* account);
  void (*end)(gt_account* account);
} gt_account_methods;

struct gt_account {
  const gt_account_methods* methods;
  GT_ATOMIC(uint64_t) size;  // Its part of the sum; GT_NEVER once it is closed.

  // Under the lock.
  gt_list in_total;
  uint64_t review;    // The last in which it was asked to collect.
  uint64_t asked_at;  // 0 once it has answered.
  uint64_t live;      // Its answer in that review, or GT_NEVER.
};

// `ask_to_enforce` must bring about a call of gt_total_memory_enforce() soon.
// Any thread may call it.
bool gt_total_memory_init(void (*ask_to_enforce)(void));
// In bytes; 0 sets no limit. It starts as three quarters of the machine's or
// the cgroup's memory.
void gt_total_memory_set_limit(uint64_t limit);
uint64_t gt_total_memory_used(void);
// Whether this much more would leave half of the limit free.
bool gt_total_memory_can_spare(uint64_t size);
// The machine's or the cgroup's memory, whichever is less; 0 if it is unknown.
uint64_t gt_total_memory_of_machine(void);
// How far one task may grow the process, whatever its guest's own limit.
uint64_t gt_total_memory_task_ceiling(void);
// For the watchdog. Returns when it is next due.
uint64_t gt_total_memory_enforce(uint64_t now);

// ---- From any thread.

void gt_account_open(gt_account* account, const gt_account_methods* methods);
// Before its holder is freed. Closing it again does nothing.
void gt_account_close(gt_account* account);
// Garbage and all. False if the change was too small to count, which takes one
// load to find.
bool gt_account_note(gt_account* account, uint64_t size);
void gt_account_note_collected(gt_account* account, uint64_t size);

#endif  // GT_CORE_MEMORY_TOTAL_MEMORY_H_
