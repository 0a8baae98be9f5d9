// CPU, memory and queue limits, for a guest and for one invocation.
#include <string.h>

#include "core/guest/loading.h"
#include "core/guest/timer.h"
#include "core/monitor/watchdog.h"
#include "core/sched/run_queue.h"
#include "test_host.h"

// Far above what a task of `echo` takes, under a sanitizer on a busy machine.
static const uint64_t kLimit = 50 * GT_MS;

TEST(a_task_limit_ends_a_long_task_and_says_where) {
  host_begin(1);
  party* guest = new_guest((guest_options){.cpu.task = kLimit});
  for (int i = 0; i < 15; i++) {
    post(guest, work, kLimit / 10);
    expect_number(guest);
  }
  uint64_t before = usage_of(guest).cpu_time;
  post(guest, spin, 0);
  const gt_frame* stopped = expect_exit(guest, GT_STOP_TASK_CPU_LIMIT);
  CHECK(usage_of(guest).cpu_time >= before + kLimit - GT_MS);
  CHECK(stopped->size && strcmp((const char*)stopped->data, "at script") == 0);
  host_end();
}

TEST(a_total_limit_adds_up_short_tasks) {
  host_begin(1);
  party* guest = new_guest((guest_options){.cpu.total = kLimit});
  for (int i = 0; i < 1000; i++)
    post(guest, work, 100 * GT_US);
  int answers = 0;
  while (next_frame(guest)->header.kind == GT_FRAME_MESSAGE)
    answers++;
  CHECK_EQ(guest->current->header.detail, GT_STOP_CPU_LIMIT);
  CHECK(answers > 0 && answers <= 510);
  host_end();
}

static void load(gt_engine_context* self, const gt_frame* frame) {
  bool is_excused = gt_loading_begin(self->guest);
  CHECK(!gt_loading_begin(self->guest));
  work(self, frame);
  if (is_excused)
    gt_loading_end(self->guest);
}

TEST(loading_the_runtime_uses_no_budget_up_to_a_bound) {
  const uint64_t limit = GT_MAX_EXCUSED / 2;
  const uint64_t most = GT_MAX_EXCUSED - GT_MAX_EXCUSED / 5;
  host_begin(1);
  party* guest = new_guest((guest_options){.cpu.total = limit});
  call(guest, load, most, limit);
  expect(guest, GT_FRAME_RESULT);
  expect_quiet(guest);
  CHECK(usage_of(guest).cpu_time < limit);
  post(guest, load, GT_NEVER / 2);
  expect_exit(guest, GT_STOP_CPU_LIMIT);
  host_end();
}

TEST(waiting_uses_no_budget) {
  host_begin(1);
  party* guest = new_guest((guest_options){.cpu = {kLimit, kLimit}});
  post(guest, ask_host, 0);
  expect(guest, GT_FRAME_CALL);
  uv_sleep(2 * kLimit / GT_MS);
  answer_sync_call(guest, 100);
  CHECK_EQ(expect_number(guest), 100);
  expect_quiet(guest);
  host_end();
}

static void spin_in_a_job(gt_engine_context* self, const gt_frame* frame) {
  script_post_job(self->engine->isolate, spin, frame->header.detail);
}

static void spin_in_a_microtask(gt_engine_context* self,
                                const gt_frame* frame) {
  (void)frame;
  self->microtask = spin;
}

TEST(jobs_and_microtasks_are_metered) {
  host_begin(1);
  for (int i = 0; i < 3; i++) {
    party* guest = new_guest((guest_options){.cpu.task = kLimit});
    post(guest, i == 2 ? spin_in_a_microtask : spin_in_a_job, i * GT_MS);
    expect_exit(guest, GT_STOP_TASK_CPU_LIMIT);
  }
  host_end();
}

static void make_garbage(gt_engine_context* self, const gt_frame* frame) {
  self->engine->garbage += 64 * GT_MB;
  work(self, frame);
}

static void hoard(gt_engine_context* self, const gt_frame* frame) {
  self->engine->live_bytes += 64 * GT_MB;
  spin(self, frame);
}

TEST(only_live_memory_ends_a_guest_and_its_neighbours) {
  host_begin(1);
  guest_options options = {.shared = new_shared_isolate(32 * GT_MB)};
  party* guest = new_guest(options);
  party* neighbour = new_guest(options);
  post(guest, make_garbage, 10 * GT_MS);
  expect_number(guest);
  expect_quiet(guest);
  post(guest, hoard, 0);
  expect_exit(guest, GT_STOP_OUT_OF_MEMORY);
  expect_exit(neighbour, GT_STOP_OUT_OF_MEMORY);
  gt_isolate_leave(options.shared);
  host_end();
}

TEST(buffers_may_take_fifteen_sixteenths_of_the_limit) {
  gt_memory* memory = gt_memory_new(32 * GT_MB);
  gt_memory_report(memory, 2 * GT_MB, 0);
  CHECK(!gt_memory_try_charge(memory, SIZE_MAX));
  CHECK(!gt_memory_try_charge(memory, 28 * GT_MB + 1));
  CHECK(gt_memory_try_charge(memory, 28 * GT_MB));
  CHECK(!gt_memory_try_charge(memory, 1024));
  gt_memory_refund(memory, 1024);
  CHECK(gt_memory_try_charge(memory, 1024));
  gt_memory_release(memory);
}

static void flood(gt_engine_context* self, const gt_frame* frame) {
  while (script_send(self, number_frame(GT_FRAME_MESSAGE, 0, self->counter)) ==
         GT_OK)
    self->counter++;
  *(atomic_ullong*)frame->header.detail = self->counter;
}

TEST(queues_are_bounded_each_way_and_the_exit_gets_through) {
  enum { MAX_QUEUED = 64 * 1024 };
  static atomic_ullong sent;
  static atomic_ullong rounds;
  host_begin(1);
  party* guest = new_guest((guest_options){.max_queued = MAX_QUEUED});
  post(guest, flood, (uintptr_t)&sent);
  post(guest, spin, (uintptr_t)&rounds);
  EVENTUALLY(rounds);
  gt_status status;
  while ((status = try_send(guest, number_frame(GT_FRAME_MESSAGE, 0, 0))) ==
         GT_OK)
    CHECK(usage_of(guest).queued <= (size_t)2 * MAX_QUEUED);
  CHECK_EQ(status, GT_QUEUE_FULL);
  stop(guest, GT_STOP_TERMINATED);
  CHECK(sent > 100);
  for (uint64_t i = 0; i < sent; i++)
    CHECK_EQ(expect_number(guest), i);
  expect_exit(guest, GT_STOP_TERMINATED);
  EVENTUALLY(usage_of(guest).queued == 0);
  host_end();
}

TEST(refuses_an_isolate_too_many_until_one_is_freed) {
  host_begin(1);
  party* first = live_guest();
  party* guest;
  gt_status status;
  while ((status = try_guest((guest_options){0}, &guest)) == GT_OK)
    CHECK(registry_stats().isolates < GT_MAX_ISOLATES);
  CHECK_EQ(status, GT_CAPACITY);
  stop(first, GT_STOP_TERMINATED);
  EVENTUALLY(try_guest((guest_options){0}, &guest) == GT_OK);
  host_end();
}

// The guest relays its own notices too, which these tests pass over.
static const gt_frame* next_verdict(party* guest) {
  while (next_frame(guest)->header.kind == GT_FRAME_MESSAGE) {
  }
  return guest->current;
}

static void expect_cancelled(party* guest, uint64_t id, gt_stop_reason reason) {
  gt_frame_header notice = next_verdict(guest)->header;
  CHECK_EQ(notice.kind, GT_FRAME_CANCELLED);
  CHECK_EQ(notice.id, id);
  CHECK_EQ(notice.detail, reason);
}

static void expect_next_call_to_work(party* guest) {
  uint64_t id = call(guest, work, GT_MS, 0);
  CHECK_EQ(next_verdict(guest)->header.kind, GT_FRAME_RESULT);
  CHECK_EQ(guest->current->header.id, id);
}

static void work_and_rearm(gt_engine_context* self, const gt_frame* frame) {
  // A notice belongs to no call, so a timer set for it would never be stopped.
  if ((frame->header.kind != GT_FRAME_CALL &&
       frame->header.kind != GT_FRAME_TIMER) ||
      (frame->header.flags & GT_FLAG_CANCELLED))
    return;
  work(self, &(gt_frame){.header.detail = GT_MS});
  uint64_t id;
  self->listener = work_and_rearm;
  CHECK_EQ(gt_timer_start(self->guest, 0, GT_TIMER_ONCE, self->invocation, &id),
           GT_OK);
}

TEST(a_call_runs_out_of_cpu_and_the_guest_lives) {
  host_begin(1);
  party* guest = live_guest();
  script scripts[] = {spin, spin_in_a_microtask, work_and_rearm};
  for (int i = 0; i < 3; i++) {
    expect_cancelled(guest, call(guest, scripts[i], 0, 20 * GT_MS),
                     GT_STOP_CPU_LIMIT);
    expect_next_call_to_work(guest);
  }
  EVENTUALLY(gt_timers_total() == 0);
  host_end();
}

static void wait_an_hour(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  uint64_t id;
  CHECK_EQ(gt_timer_start(self->guest, 3600000 * GT_MS, GT_TIMER_ONCE,
                          self->invocation, &id),
           GT_OK);
}

TEST(cancels_a_call_in_any_state) {
  static atomic_ullong rounds[3];
  host_begin(1);
  spinning_guest(&rounds[0]);
  party* guest = live_guest();

  uint64_t running = call(guest, spin, (uintptr_t)&rounds[1], 0);
  uint64_t queued = call(guest, spin, (uintptr_t)&rounds[2], 0);
  EVENTUALLY(rounds[1]);
  cancel(guest, queued);
  cancel(guest, running);
  expect_cancelled(guest, running, GT_STOP_CANCELLED);
  expect_next_call_to_work(guest);
  CHECK_EQ(rounds[2], 0);

  uint64_t timed = call(guest, wait_an_hour, 0, 0);
  EVENTUALLY(gt_timers_total() == 1);
  cancel(guest, timed);
  expect_cancelled(guest, timed, GT_STOP_CANCELLED);
  EVENTUALLY(gt_timers_total() == 0);

  uint64_t asking = call(guest, ask_host, 0, 0);
  CHECK_EQ(next_verdict(guest)->header.kind, GT_FRAME_CALL);
  cancel(guest, asking);
  expect_cancelled(guest, asking, GT_STOP_CANCELLED);
  expect_next_call_to_work(guest);
  host_end();
}

static void never_answer(gt_engine_context* self, const gt_frame* frame) {
  (void)self;
  (void)frame;
}

TEST(stopping_a_microtask_interrupts_only_the_calls_that_are_idle) {
  host_begin(1);
  party* guest = live_guest();
  uint64_t bystander = call(guest, wait_an_hour, 0, 0);
  uint64_t idle = call(guest, never_answer, 0, 0);
  expect_cancelled(guest, call(guest, spin, 0, 10 * GT_MS), GT_STOP_CPU_LIMIT);
  expect_next_call_to_work(guest);
  expect_cancelled(guest, call(guest, spin_in_a_microtask, 0, 10 * GT_MS),
                   GT_STOP_CPU_LIMIT);
  expect_cancelled(guest, idle, GT_STOP_INTERRUPTED);
  expect_next_call_to_work(guest);
  cancel(guest, bystander);
  expect_cancelled(guest, bystander, GT_STOP_CANCELLED);
  host_end();
}

TEST(a_call_that_ignores_its_limit_costs_the_guest) {
  static atomic_int state;
  host_begin(1);
  gt_watchdog_set_timeouts(20 * GT_MS, GT_NEVER);
  party* guest = live_guest();
  call(guest, ignore_everything, (uintptr_t)&state, 10 * GT_MS);
  CHECK(expect_exit(guest, GT_STOP_CPU_LIMIT)->header.flags &
        GT_FLAG_ABANDONED);
  state = 2;
  EVENTUALLY(!registry_stats().isolates);
  host_end();
}

TEST(no_more_isolates_are_admitted_than_the_engine_can_hold) {
  host_begin(1);
  census.most_isolates = 1;
  gt_isolate_config config = {0};
  gt_isolate* first;
  gt_isolate* second;
  CHECK_EQ(gt_isolate_new(&config, &first), GT_OK);
  CHECK_EQ(gt_isolate_new(&config, &second), GT_CAPACITY);
  gt_isolate_leave(first);
  host_end();
}
