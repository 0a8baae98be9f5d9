// The limit on what all guests hold together.
#include "core/memory/total_memory.h"
#include "test_host.h"

static void hold(gt_engine_context* self, const gt_frame* frame) {
  self->engine->live_bytes = frame->header.detail * GT_MB;
  gt_engine_measure(self->engine, false);
  echo(self, frame);
}

static void litter(gt_engine_context* self, const gt_frame* frame) {
  self->engine->garbage = frame->header.detail * GT_MB;
  gt_engine_measure(self->engine, false);
  echo(self, frame);
}

// Lets go of what it holds, with nothing to show that it has.
static void drop(gt_engine_context* self, const gt_frame* frame) {
  self->engine->garbage += self->engine->live_bytes;
  self->engine->live_bytes = 0;
  echo(self, frame);
}

static void hold_and_spin(gt_engine_context* self, const gt_frame* frame) {
  self->engine->live_bytes = frame->header.detail * GT_MB;
  spin(self, NULL);
}

static void run(party* guest, script code, uint64_t mb) {
  post(guest, code, mb);
  CHECK_EQ(expect_number(guest), mb);
}

static party* guest_holding(uint64_t mb) {
  party* guest = live_guest();
  run(guest, hold, mb);
  return guest;
}

static void end_test(void) {
  gt_total_memory_set_limit(0);
  host_end();
  CHECK_EQ(gt_total_memory_used(), 0);
}

TEST(total_memory_ends_the_largest_and_not_the_last_to_grow) {
  host_begin(2);
  gt_total_memory_set_limit(100 * GT_MB);
  party* largest = guest_holding(60);
  party* middle = guest_holding(30);
  party* last = guest_holding(20);
  expect_exit(largest, GT_STOP_TOTAL_MEMORY);
  expect_quiet(middle);
  expect_quiet(last);
  CHECK_EQ(gt_total_memory_used(), 50 * GT_MB);
  end_test();
}

TEST(total_memory_when_lowered_ends_no_more_idle_guests_than_it_must) {
  enum { COUNT = 60, KEPT = 20 };
  host_begin(2);
  party* guests[COUNT];
  for (int i = 0; i < COUNT; i++)
    guests[i] = guest_holding(i + 1);
  gt_total_memory_set_limit(KEPT * (KEPT + 1) / 2 * GT_MB);
  for (int i = KEPT; i < COUNT; i++)
    expect_exit(guests[i], GT_STOP_TOTAL_MEMORY);
  for (int i = 0; i < KEPT; i++)
    expect_quiet(guests[i]);
  end_test();
}

TEST(total_memory_ends_nobody_for_garbage) {
  enum { COUNT = 40 };
  host_begin(2);
  party* largest = guest_holding(90);
  party* others[COUNT];
  for (int i = 0; i < COUNT; i++)
    run(others[i] = live_guest(), litter, 5);
  gt_total_memory_set_limit(90 * GT_MB);
  EVENTUALLY(gt_total_memory_used() == 90 * GT_MB);
  expect_quiet(largest);

  run(largest, drop, 0);
  run(others[0], hold, 80);
  EVENTUALLY(gt_total_memory_used() == 80 * GT_MB);
  expect_quiet(largest);
  for (int i = 0; i < COUNT; i++)
    expect_quiet(others[i]);
  end_test();
}

TEST(total_memory_ends_a_guest_in_the_middle_of_a_task) {
  host_begin(1);
  gt_total_memory_set_limit(100 * GT_MB);
  party* bystander = guest_holding(30);
  party* spinner = live_guest();
  post(spinner, hold_and_spin, 80);
  expect_exit(spinner, GT_STOP_TOTAL_MEMORY);
  expect_quiet(bystander);
  end_test();
}

TEST(total_memory_does_not_wait_for_ever_for_a_collection) {
  host_begin(2);
  party* bystander = guest_holding(30);
  party* blocked = guest_holding(80);
  post(blocked, ask_host, 0);
  expect(blocked, GT_FRAME_CALL);
  gt_total_memory_set_limit(100 * GT_MB);
  expect_exit(blocked, GT_STOP_TOTAL_MEMORY);
  expect_quiet(bystander);
  end_test();
}

TEST(total_memory_counts_a_shared_isolate_once) {
  host_begin(2);
  gt_total_memory_set_limit(100 * GT_MB);
  guest_options options = {.shared = new_shared_isolate(0)};
  party* first = new_guest(options);
  party* second = new_guest(options);
  run(first, hold, 70);
  expect_quiet(second);
  CHECK_EQ(gt_total_memory_used(), 70 * GT_MB);
  party* outsider = guest_holding(40);
  expect_exit(first, GT_STOP_TOTAL_MEMORY);
  expect_exit(second, GT_STOP_TOTAL_MEMORY);
  expect_quiet(outsider);
  gt_isolate_leave(options.shared);
  end_test();
}

static void be_asked_to_collect(gt_engine_context* self,
                                const gt_frame* frame) {
  gt_engine* engine = self->engine;
  engine->garbage = GT_MB;
  engine->collection_cpu = frame->header.detail;
  gt_isolate_account_ask(engine->isolate);
  gt_engine_interrupt(engine);
  CHECK(script_poll(self));
  CHECK_EQ(engine->garbage, 0);
  engine->collection_cpu = 0;
  echo(self, frame);
}

TEST(total_memory_charges_no_task_for_a_collection_that_it_asks_for) {
  const uint64_t limit = 50 * GT_MS;
  host_begin(1);
  party* guest = new_guest((guest_options){.cpu.total = limit});
  run(guest, be_asked_to_collect, 2 * limit);
  expect_quiet(guest);
  CHECK(usage_of(guest).cpu_time < limit);
  end_test();
}

// It says what size it likes and keeps it when ended, as a helper may.
typedef struct {
  gt_account account;
  uint64_t size;
  atomic_int times_ended;
} holder;

static void do_nothing(gt_account* account) {
  (void)account;
}

static void report_size(gt_account* account) {
  gt_account_note_collected(account,
                            GT_CONTAINER_OF(account, holder, account)->size);
}

static void count_end(gt_account* account) {
  GT_CONTAINER_OF(account, holder, account)->times_ended++;
}

enum { HOLDERS = 3 };

// The first two must end, and the last fits.
static void expect_two_to_end(holder holders[HOLDERS], uint64_t limit) {
  static const gt_account_methods kMethods = {do_nothing, do_nothing,
                                              report_size, count_end};
  host_begin(1);
  gt_total_memory_set_limit(0);
  for (int i = 0; i < HOLDERS; i++) {
    gt_account_open(&holders[i].account, &kMethods);
    gt_account_note(&holders[i].account, holders[i].size);
  }
  gt_total_memory_set_limit(limit);
  EVENTUALLY(holders[0].times_ended && holders[1].times_ended);
  CHECK_EQ(gt_total_memory_used(), holders[2].size);
  for (int i = 0; i < HOLDERS; i++) {
    CHECK_EQ(holders[i].times_ended, i < 2);
    gt_account_close(&holders[i].account);
  }
  end_test();
}

TEST(total_memory_does_not_wait_for_an_ended_holder_to_go) {
  static holder holders[] = {
      {.size = 70 * GT_MB}, {.size = 60 * GT_MB}, {.size = 50 * GT_MB}};
  expect_two_to_end(holders, 100 * GT_MB);
}

TEST(total_memory_is_not_fooled_by_sizes_whose_sum_wraps) {
  static holder holders[] = {{.size = (uint64_t)1 << 63},
                             {.size = (uint64_t)1 << 63},
                             {.size = 50 * GT_MB}};
  expect_two_to_end(holders, 100 * GT_MB);
}

static int wakes;

static void count_wake(void) {
  wakes++;
}

TEST(passing_the_limit_wakes_the_watchdog_while_the_sum_is_below_zero) {
  static gt_account late, large;
  CHECK(gt_total_memory_init(count_wake));
  gt_total_memory_set_limit(10 * GT_MB);
  gt_account_open(&late, NULL);
  gt_account_open(&large, NULL);
  // A note has stored this size, and has yet to add it to the sum.
  late.size = GT_MB;
  gt_account_close(&late);
  CHECK_EQ(gt_total_memory_used(), 0);
  wakes = 0;
  gt_account_note(&large, 20 * GT_MB);
  CHECK_EQ(wakes, 1);
}
