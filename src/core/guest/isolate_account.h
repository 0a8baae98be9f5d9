// An isolate's part in the limit on total memory (total_memory.h).
#ifndef GT_CORE_GUEST_ISOLATE_ACCOUNT_H_
#define GT_CORE_GUEST_ISOLATE_ACCOUNT_H_

#include "core/guest/runner.h"
#include "core/memory/total_memory.h"

// Zeroed memory, until it is opened.
typedef struct {
  gt_account account;
  GT_ATOMIC(bool) is_asked;  // To collect.
  GT_ATOMIC(bool) has_job;   // A job has been posted to collect.
  bool is_collected;         // No task has run since a collection. The owner's.

  // Set in a helper, before any task, to pass each change on to the host. Any
  // thread that holds no lock may call it.
  void (*relay)(uint64_t id, bool is_collected);
  uint64_t relay_id;
} gt_isolate_account;

void gt_isolate_account_open(gt_isolate* isolate);

// ---- From any thread that holds no lock.

// Counts what the isolate was last known to hold.
void gt_isolate_account_note(gt_isolate* isolate);
// Has it collect soon, whether it is idle or in a task.
void gt_isolate_account_ask(gt_isolate* isolate);

// ---- By the isolate's owner, with no lock.

void gt_isolate_account_note_task(gt_isolate* isolate);
// In an interrupt: collects if that was asked for, at no cost to the guest.
void gt_isolate_account_answer(gt_runner* runner);
// For a job with no work. False if none was posted from here.
bool gt_isolate_account_run_job(gt_runner* runner, uint64_t* cpu_used);

#endif  // GT_CORE_GUEST_ISOLATE_ACCOUNT_H_
