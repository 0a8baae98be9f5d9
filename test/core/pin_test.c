#include "core/guest/pin.h"

#include <sys/mman.h>

#include "core/host/rest.h"
#include "test_host.h"

static void pin(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  gt_status status = gt_pin_take(self->engine->isolate);
  if (status == GT_OK)
    self->engine->pinned_by = gt_guest_retain(self->guest);
  script_say(self, status);
}

static void say_carrier(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  script_say(self, gt_carrier_current()->index);
}

static uint64_t carrier_of(party* guest) {
  post(guest, say_carrier, 0);
  return expect_number(guest);
}

static party* pinned_guest(guest_options options) {
  party* guest = new_guest(options);
  post(guest, pin, 0);
  CHECK_EQ(expect_number(guest), GT_OK);
  return guest;
}

TEST(a_pinned_isolate_keeps_its_carrier_beside_busy_guests) {
  static atomic_ullong rounds;
  host_begin(1);
  party* guest = pinned_guest((guest_options){0});
  uint64_t carrier = carrier_of(guest);
  spinning_guest(&rounds);
  party* other = live_guest();
  for (int i = 0; i < 30; i++) {
    CHECK(carrier_of(other) != carrier);
    CHECK_EQ(carrier_of(guest), carrier);
  }
  host_end();
}

TEST(a_pinned_isolate_with_no_work_has_no_slot_and_is_at_rest) {
  host_begin(1);
  party* guest = pinned_guest((guest_options){0});
  bool blocked;
  EVENTUALLY(gt_guest_is_waiting(guest->link->guest, &blocked));
  CHECK(!blocked);
  EVENTUALLY(gt_guests_are_at_rest() && !pool_stats().busy_slots);
  host_end();
}

TEST(a_pinned_isolate_with_endless_short_tasks_lets_others_run) {
  host_begin(1);
  party* guest = pinned_guest((guest_options){0});
  party* other = live_guest();
  for (int i = 0; i < 20000; i++)
    post(guest, work, 100 * GT_US);
  expect_number(guest);
  expect_quiet(other);
  CHECK(usage_of(guest).tasks < 20000);
  host_end();
}

TEST(a_shared_isolate_is_unpinned_when_that_guest_ends) {
  host_begin(1);
  gt_isolate* shared = new_shared_isolate(0);
  party* guest = pinned_guest((guest_options){.shared = shared});
  stop(guest, GT_STOP_TERMINATED);
  for (bool is_idle = false; !is_idle; uv_sleep(1)) {
    gt_lock_take(&shared->lock);
    is_idle = shared->state == GT_ISOLATE_IDLE;
    gt_lock_release(&shared->lock);
  }
  expect_quiet(pinned_guest((guest_options){.shared = shared}));
  gt_isolate_leave(shared);
  host_end();
}

TEST(only_so_many_isolates_are_pinned) {
  host_begin(2);
  for (int i = 0; i < GT_MAX_PINNED; i++)
    pinned_guest((guest_options){0});
  party* guest = live_guest();
  post(guest, pin, 0);
  CHECK_EQ(expect_number(guest), GT_TOO_MANY);
  host_end();
}

static void trace_and_spin(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  CHECK(gt_pin_trace_task(self->guest));
  while (census.traces < 5 && script_poll(self)) {
  }
  script_say(self, census.traces);
}

static uint64_t next_measurement(void) {
  gt_runner* runner = gt_runner_current();
  gt_lock_take(&runner->lock);
  uint64_t due = runner->task.footprint_due;
  gt_lock_release(&runner->lock);
  return due;
}

// Takes memory of which the engine keeps no count, as a compiler does.
static void trace_and_grow(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  enum { SIZE = 256 << 20, PAGE = 4096 };
  CHECK(gt_pin_trace_task(self->guest));
  // Not from malloc, for which a sanitizer touches much memory at once.
  volatile char* memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED);
  size_t at = 0;
  for (; at < SIZE && script_poll(self); at += PAGE) {
    memory[at] = 1;
    // A task that outruns the watchdog is abandoned, so it keeps in step.
    if (at % GT_MB == 0) {
      for (uint64_t due = next_measurement(); due == next_measurement();)
        uv_sleep(1);
    }
  }
  munmap((void*)memory, SIZE);
  if (at == SIZE)
    script_say(self, 0);
}

TEST(a_task_that_is_traced_is_still_stopped_for_its_growth) {
  host_begin(1);
  party* guest = pinned_guest((guest_options){.memory = 8 * GT_MB});
  post(guest, trace_and_grow, 0);
  expect_exit(guest, GT_STOP_OUT_OF_MEMORY);
  host_end();
}

TEST(a_pinned_isolate_is_traced_until_that_task_ends) {
  host_begin(1);
  party* guest = pinned_guest((guest_options){0});
  post(guest, trace_and_spin, 0);
  CHECK_EQ(expect_number(guest), 5);
  post(guest, work, 20 * GT_MS);
  expect_number(guest);
  CHECK_EQ(census.traces, 5);
  host_end();
}
