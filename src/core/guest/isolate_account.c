#include "core/guest/isolate_account.h"

#include "core/guest/job.h"
#include "core/guest/task.h"

static gt_isolate* isolate_of(gt_account* account) {
  return GT_CONTAINER_OF(account, gt_isolate, account.account);
}

static void retain(gt_account* account) {
  gt_isolate_retain(isolate_of(account));
}

static void release(gt_account* account) {
  gt_isolate_release(isolate_of(account));
}

static void collect(gt_account* account) {
  gt_isolate_account_ask(isolate_of(account));
}

static void end(gt_account* account) {
  gt_isolate* isolate = isolate_of(account);
  gt_isolate_stop_guests(isolate, GT_STOP_TOTAL_MEMORY);
  // A shared one outlives its guests, and would keep their garbage.
  if (isolate->config.shared)
    gt_isolate_account_ask(isolate);
}

static const gt_account_methods kMethods = {retain, release, collect, end};

void gt_isolate_account_open(gt_isolate* isolate) {
  gt_account_open(&isolate->account.account, &kMethods);
}

void gt_isolate_account_note(gt_isolate* isolate) {
  GT_ASSERT(gt_holds_no_inner_lock());
  gt_isolate_account* self = &isolate->account;
  if (gt_account_note(&self->account, gt_memory_used(isolate->memory)) &&
      self->relay)
    self->relay(self->relay_id, false);
}

// A long task needs no interrupt, as the watchdog sends one to measure it.
void gt_isolate_account_ask(gt_isolate* isolate) {
  GT_ASSERT(gt_holds_no_inner_lock());
  gt_isolate_account* self = &isolate->account;
  self->is_asked = true;
  if (!atomic_exchange(&self->has_job, true) && !gt_job_post(isolate, NULL, 0))
    self->has_job = false;
}

void gt_isolate_account_note_task(gt_isolate* isolate) {
  GT_ASSERT(gt_isolate_is_mine(isolate));
  isolate->account.is_collected = false;
  gt_isolate_account_note(isolate);
}

static void report_collected(gt_isolate* isolate) {
  gt_isolate_account* self = &isolate->account;
  // An empty shared isolate counts as 0, or its size could end other guests.
  gt_lock_take(&isolate->lock);
  bool is_empty = gt_list_empty(&isolate->guests);
  gt_lock_release(&isolate->lock);
  gt_account_note_collected(&self->account,
                            is_empty ? 0 : gt_memory_used(isolate->memory));
  if (self->relay)
    self->relay(self->relay_id, true);
}

void gt_isolate_account_answer(gt_runner* runner) {
  gt_isolate* isolate = runner->isolate;
  if (!isolate->account.is_asked ||
      !atomic_exchange(&isolate->account.is_asked, false))
    return;
  gt_meter_pause pause = gt_runner_pause_meter(runner);
  gt_engine_measure(isolate->engine, true);
  gt_runner_resume_meter(runner, pause);
  report_collected(isolate);
}

bool gt_isolate_account_run_job(gt_runner* runner, uint64_t* cpu_used) {
  gt_isolate* isolate = runner->isolate;
  gt_isolate_account* self = &isolate->account;
  if (!atomic_exchange(&self->has_job, false))
    return false;
  if (!atomic_exchange(&self->is_asked, false))
    return true;
  // In a shared isolate, a guest's exit makes garbage though no task has run.
  if (!self->is_collected || isolate->config.shared)
    *cpu_used = gt_task_collect(runner);
  self->is_collected = true;
  report_collected(isolate);
  return true;
}
