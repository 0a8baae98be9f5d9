#include "core/guest/probe.h"

#include <stdlib.h>
#include <string.h>

#include "core/guest/probe_stream.h"
#include "core/monitor/watchdog.h"
#include "test_helper.h"

enum { QUIET = GT_PROBE_HEAP_SNAPSHOT, LOUD = GT_PROBE_INSPECT };

static void probe(party* guest,
                  uint64_t id,
                  uint64_t service,
                  script code,
                  uint64_t argument) {
  gt_frame* frame = script_frame(GT_FRAME_PROBE, code, argument);
  frame->header.id = id;
  frame->header.detail = service;
  send_frame(guest, frame);
}

static void acknowledge(party* guest, gt_frame_header chunk, uint32_t flags) {
  gt_frame* frame = gt_frame_new(GT_FRAME_PROBE_READ, chunk.id);
  CHECK(frame);
  frame->header.target = chunk.target;
  frame->header.flags = flags;
  send_frame(guest, frame);
}

// Gives its size. It must be made of whole characters.
static size_t read_message(party* guest, uint64_t id) {
  for (size_t size = 0;;) {
    const gt_frame* chunk = expect(guest, GT_FRAME_PROBE_CHUNK);
    CHECK_EQ(chunk->header.id, id);
    CHECK_EQ(chunk->size % 3, 0);
    size += chunk->size;
    acknowledge(guest, chunk->header, 0);
    if (!(chunk->header.flags & GT_FLAG_MORE))
      return size;
  }
}

static gt_status write_euros(gt_guest* guest, uint64_t id, size_t count) {
  uint8_t* text = malloc(count * 3 + 1);
  CHECK(text);
  for (size_t i = 0; i < count; i++)
    memcpy(text + i * 3, (uint8_t[]){0xE2, 0x82, 0xAC}, 3);
  gt_status status = gt_probe_write(guest, id, (gt_bytes){count * 3, text}, 0);
  free(text);
  return status;
}

static void answer(gt_engine_context* self, const gt_frame* frame) {
  write_euros(self->guest, frame->header.id, frame->header.detail);
}

static void check_answers(party* guest) {
  probe(guest, 1, QUIET, answer, 0);
  CHECK_EQ(read_message(guest, 1), 0);
  probe(guest, 2, LOUD, answer, 400000);
  CHECK_EQ(read_message(guest, 2), 1200000);
}

static void say_and_spin(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  script_say(self, 0);
  spin(self, NULL);
}

static void check_idle_and_spinning(party* guest) {
  check_answers(guest);
  post(guest, say_and_spin, 0);
  expect_number(guest);
  check_answers(guest);
  stop(guest, GT_STOP_TERMINATED);
  expect_exit(guest, GT_STOP_TERMINATED);
  free_guest(guest);
}

TEST(probes_are_served_whether_a_guest_is_idle_or_spins) {
  host_begin(1);
  check_idle_and_spinning(new_guest((guest_options){.max_queued = 4096}));
  gt_helper* helper = new_helper();
  check_idle_and_spinning(live_guest_in(helper));
  free_helper(helper);
  host_end();
}

TEST(a_quiet_probe_is_served_while_a_guest_waits_for_its_host) {
  host_begin(1);
  party* guest = live_guest();
  post(guest, ask_host, 0);
  expect(guest, GT_FRAME_CALL);
  probe(guest, 1, LOUD, answer, 1);
  probe(guest, 2, QUIET, answer, 2);
  CHECK_EQ(read_message(guest, 2), 6);
  answer_sync_call(guest, 7);
  host_end();
}

TEST(a_quiet_probe_is_served_while_a_neighbour_spins) {
  host_begin(1);
  gt_isolate* shared = new_shared_isolate(0);
  party* busy = new_guest((guest_options){.shared = shared});
  post(busy, say_and_spin, 0);
  expect_number(busy);
  party* guest = new_guest((guest_options){.shared = shared});
  probe(guest, 1, LOUD, answer, 1);
  probe(guest, 2, QUIET, answer, 2);
  CHECK_EQ(read_message(guest, 2), 6);
  stop(busy, GT_STOP_TERMINATED);
  CHECK_EQ(read_message(guest, 1), 3);
  gt_isolate_leave(shared);
  host_end();
}

TEST(an_unread_probe_stream_fills_its_window_and_holds_up_nothing_else) {
  host_begin(1);
  party* guest = live_guest();
  probe(guest, 1, QUIET, answer, 1000000);
  gt_frame_header unread[4];
  for (size_t i = 0; i < 4; i++)
    unread[i] = expect(guest, GT_FRAME_PROBE_CHUNK)->header;
  expect_quiet(guest);
  probe(guest, 2, QUIET, answer, 1);
  CHECK_EQ(read_message(guest, 2), 3);
  acknowledge(guest, unread[0], 0);
  unread[0] = expect(guest, GT_FRAME_PROBE_CHUNK)->header;
  for (size_t i = 0; i < 4; i++)
    acknowledge(guest, unread[i], GT_FLAG_CANCELLED);
  expect_quiet(guest);
  CHECK_EQ(guest->link->unread_chunks, 0);
  host_end();
}

static void flood(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  static const uint8_t kText[GT_MB];
  uint64_t count = 0;
  while (gt_probe_write(self->guest, 1, (gt_bytes){GT_MB, kText}, 0) == GT_OK)
    count++;
  script_say(self, count);
}

TEST(what_no_probe_asked_for_is_bounded) {
  host_begin(1);
  party* guest = live_guest();
  post(guest, flood, 0);
  const gt_frame* frame;
  while ((frame = next_frame(guest))->header.kind == GT_FRAME_PROBE_CHUNK) {
  }
  CHECK_EQ(number_in(frame), GT_PROBE_BACKLOG / GT_MB);
  host_end();
}

static void answer_at_length(gt_engine_context* self, const gt_frame* frame) {
  self->engine->live_bytes = GT_MB;
  gt_engine_measure(self->engine, false);
  static const uint8_t kText[GT_MB];
  for (size_t i = 0; i < GT_PROBE_BACKLOG / GT_MB + 2; i++)
    CHECK_EQ(gt_probe_write(self->guest, frame->header.id,
                            (gt_bytes){GT_MB, kText}, GT_FLAG_MORE),
             GT_OK);
}

TEST(an_unread_answer_to_a_quiet_probe_leaves_room_for_a_debugger_s_events) {
  host_begin(1);
  party* guest = live_guest();
  probe(guest, 2, QUIET, answer_at_length, 0);
  expect(guest, GT_FRAME_PROBE_CHUNK);
  post(guest, flood, 0);
  const gt_frame* frame;
  while ((frame = next_frame(guest))->header.kind == GT_FRAME_PROBE_CHUNK) {
  }
  CHECK_EQ(number_in(frame), GT_PROBE_BACKLOG / GT_MB);
  host_end();
}

static void burn(gt_engine_context* self, const gt_frame* frame) {
  const gt_os_thread* thread = &gt_carrier_current()->thread;
  uint64_t until = gt_os_thread_cpu_time(thread) + frame->header.detail;
  while (gt_os_thread_cpu_time(thread) < until)
    gt_os_pause();
  write_euros(self->guest, frame->header.id, 0);
}

static void pause_until_stopped(gt_engine_context* self,
                                const gt_frame* frame) {
  write_euros(self->guest, frame->header.detail, 1);
  while (gt_probe_await(self->guest) == GT_OK) {
  }
}

TEST(a_paused_guest_serves_probes_with_no_slot_and_is_not_charged) {
  host_begin(1);
  party* guest = new_guest((guest_options){.cpu.total = 40 * GT_MS});
  post(guest, pause_until_stopped, 9);
  CHECK_EQ(read_message(guest, 9), 3);
  EVENTUALLY(pool_stats().busy_slots == 0);
  probe(guest, 1, LOUD, burn, 50 * GT_MS);
  read_message(guest, 1);
  probe(guest, 2, QUIET, burn, 50 * GT_MS);
  read_message(guest, 2);
  CHECK(usage_of(guest).cpu_time < 40 * GT_MS);
  stop(guest, GT_STOP_TERMINATED);
  expect_exit(guest, GT_STOP_TERMINATED);
  host_end();
}

TEST(a_guest_that_is_stopped_in_a_quiet_probe_exits_and_is_not_abandoned) {
  static atomic_int state;
  host_begin(1);
  gt_watchdog_set_timeouts(GT_MS, GT_NEVER);
  party* guest = live_guest();
  post(guest, say_and_spin, 0);
  expect_number(guest);
  probe(guest, 1, QUIET, ignore_everything, (uintptr_t)&state);
  probe(guest, 2, QUIET, answer, 1);
  EVENTUALLY(state == 1);
  // The probe has given up its slot.
  expect_quiet(live_guest());
  stop(guest, GT_STOP_TERMINATED);
  CHECK(!(expect_exit(guest, GT_STOP_TERMINATED)->header.flags &
          GT_FLAG_ABANDONED));
  gt_watchdog_set_timeouts(1000 * GT_MS, GT_NEVER);
  state = 2;
  host_end();
}

static void ignore_the_window(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  while (script_poll(self)) {
    gt_frame* chunk = gt_frame_new(GT_FRAME_PROBE_CHUNK, 1);
    CHECK(chunk && gt_frame_reserve(chunk, GT_PROBE_CHUNK_SIZE, 0));
    memset(chunk->data, ' ', chunk->size = GT_PROBE_CHUNK_SIZE);
    chunk->header.flags = GT_FLAG_TEXT;
    gt_guest_notify_host(self->guest, chunk);
  }
}

TEST(a_helper_that_ignores_a_probe_window_is_killed) {
  host_begin(1);
  gt_helper* helper = new_helper();
  party* guest = live_guest_in(helper);
  post(guest, ignore_the_window, 0);
  const gt_frame* frame;
  while ((frame = next_frame(guest))->header.kind == GT_FRAME_PROBE_CHUNK) {
  }
  CHECK_EQ(frame->header.detail, GT_STOP_CRASHED);
  expect(guest, GT_FRAME_EXIT);
  free_guest(guest);
  free_helper(helper);
  host_end();
}

TEST(probes_race_exits_and_leave_nothing) {
  host_begin(2);
  for (int round = 0; round < 100; round++) {
    party* guest = new_guest((guest_options){0});
    if (round % 2)
      post(guest, spin, 0);
    for (uint64_t id = 1; id <= 4; id++)
      probe(guest, id, id % 2 ? QUIET : LOUD, answer, 100000);
    if (round % 3)
      acknowledge(guest, expect(guest, GT_FRAME_PROBE_CHUNK)->header, 0);
    stop(guest, GT_STOP_TERMINATED);
    while (next_frame(guest)->header.kind != GT_FRAME_EXIT) {
    }
    free_guest(guest);
  }
  host_end();
}
