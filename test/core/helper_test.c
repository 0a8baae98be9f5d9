// The transport to helper processes, with both of its ends under the sanitizer.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/host/rest.h"
#include "core/os/process.h"
#include "core/process/remote_transport.h"
#include "protocol_cases.h"
#include "requests.h"
#include "test_helper.h"

enum { CHANNEL = 1, NEAR = 3, FAR = 5, SMALL_QUEUE = 32 * 1024 };

static gt_helper* helper;

static party* begin(void) {
  host_begin(1);
  helper = new_helper();
  return live_guest_in(helper);
}

// Passes over whatever the guest had sent.
static void await_exit(party* guest, gt_stop_reason reason) {
  const gt_frame* frame;
  while ((frame = next_frame(guest))->header.kind != GT_FRAME_EXIT) {
  }
  CHECK_EQ(frame->header.detail, reason);
  CHECK_EQ(gt_quota_used(guest->link->to_guest), 0);
  free_guest(guest);
}

static void terminate(party* guest) {
  stop(guest, GT_STOP_TERMINATED);
  await_exit(guest, GT_STOP_TERMINATED);
}

// The guest answers first, so the helper has not crashed.
static void end(party* guest) {
  expect_quiet(guest);
  terminate(guest);
  free_helper(helper);
  host_end();
}

static void say_and_spin(gt_engine_context* self, const gt_frame* frame) {
  script_say(self, frame->header.detail);
  spin(self, NULL);
}

static void return_bytes(gt_engine_context* self, const gt_frame* frame) {
  gt_frame* result =
      with_bytes(number_frame(GT_FRAME_RESULT, 0, 0), frame->data, frame->size);
  result->header.id = frame->header.id;
  gt_bytes buffer = frame->attachments[0].resource->bytes;
  memcpy(gt_frame_attach_bytes(result, buffer.size), buffer.bytes, buffer.size);
  CHECK_EQ(script_send(self, result), GT_OK);
}

TEST(calls_of_any_size_cross_to_a_helper_whole_and_in_order) {
  enum { CALLS = 40, LARGEST = 1 << 20 };
  static uint8_t noise[LARGEST + CALLS];
  party* guest = begin();
  uint64_t random = test_seed();
  for (size_t i = 0; i < sizeof noise; i++)
    noise[i] = (uint8_t)test_random(&random, 256);
  size_t sizes[CALLS];
  for (size_t i = 0; i < CALLS; i++) {
    // The first is more than the socket takes at once.
    sizes[i] =
        i ? test_random(&random, LARGEST >> test_random(&random, 20)) : LARGEST;
    gt_frame* frame = with_bytes(script_frame(GT_FRAME_CALL, return_bytes, 0),
                                 noise + i, sizes[i]);
    frame->header.id = i + 1;
    memcpy(gt_frame_attach_bytes(frame, sizes[i] / 2), noise, sizes[i] / 2);
    send_frame(guest, frame);
  }
  for (size_t i = 0; i < CALLS; i++) {
    const gt_frame* result = expect(guest, GT_FRAME_RESULT);
    CHECK_EQ(result->header.id, i + 1);
    CHECK_EQ(result->size, sizeof(uint64_t) + sizes[i]);
    CHECK(memcmp(result->data + sizeof(uint64_t), noise + i, sizes[i]) == 0);
    gt_bytes buffer = result->attachments[0].resource->bytes;
    CHECK_EQ(buffer.size, sizes[i] / 2);
    CHECK(memcmp(buffer.bytes, noise, buffer.size) == 0);
  }
  end(guest);
}

TEST(a_guest_in_a_helper_blocks_on_its_host_and_has_calls_cancelled) {
  party* guest = begin();
  post(guest, ask_host, 7);
  CHECK_EQ(number_in(expect(guest, GT_FRAME_CALL)), 7);
  answer_sync_call(guest, 8);
  CHECK_EQ(expect_number(guest), 8);

  uint64_t id = call(guest, say_and_spin, 9, GT_MS);
  CHECK_EQ(expect_number(guest), 9);
  const gt_frame* notice = expect(guest, GT_FRAME_CANCELLED);
  CHECK_EQ(notice->header.id, id);
  CHECK_EQ(notice->header.detail, GT_STOP_CPU_LIMIT);
  CHECK_EQ(hear(guest, GT_FRAME_CANCELLED).id, id);
  end(guest);
}

TEST(a_port_takes_its_messages_to_a_helper_and_on_to_another_guest) {
  party* guest = begin();
  party* host = host_party();
  perform(host, (request){GT_FRAME_PORT_PAIR, FAR, .id = NEAR});
  perform(host,
          (request){GT_FRAME_PORT_START, NEAR, .detail = GT_PORT_STARTED});
  for (uint64_t number = 1; number <= 20; number++)
    perform(host, (request){GT_FRAME_PORT_POST, NEAR, .number = number});
  uint64_t port = hand_over(guest, FAR);
  perform(guest,
          (request){GT_FRAME_PORT_START, port, .detail = GT_PORT_STARTED});
  for (uint64_t number = 1; number <= 20; number++)
    CHECK_EQ(hear(guest, GT_FRAME_PORT_MESSAGE).number, number);
  perform(guest, (request){GT_FRAME_PORT_POST, port, .number = 21});
  CHECK_EQ(hear(host, GT_FRAME_PORT_MESSAGE).number, 21);

  perform(guest, (request){GT_FRAME_MESSAGE, .attached = port});
  uint64_t returned = expect(guest, GT_FRAME_MESSAGE)->attachments[0].handle;
  CHECK_EQ(attempt(guest, (request){GT_FRAME_PORT_POST, .target = port}),
           GT_CLOSED);
  party* local = live_guest();
  perform(local, (request){GT_FRAME_PORT_POST, hand_over(local, returned),
                           .number = 22});
  CHECK_EQ(hear(host, GT_FRAME_PORT_MESSAGE).number, 22);
  end(guest);
}

static uint64_t share_channel(party* guest) {
  perform(host_party(), (request){GT_FRAME_CHANNEL_NEW, .id = CHANNEL});
  return hand_over(guest, CHANNEL);
}

TEST(a_channel_carries_values_to_a_helper_and_back) {
  party* guest = begin();
  party* host = host_party();
  uint64_t channel = share_channel(guest);
  uint64_t random = test_seed();
  for (uint64_t id = 1; id <= 50; id++) {
    bool guest_puts = test_random(&random, 2);
    gt_frame_kind kinds[] = {GT_FRAME_CHANNEL_TAKE, GT_FRAME_CHANNEL_PUT};
    perform(guest, (request){kinds[guest_puts], channel, id, .number = id});
    perform(host, (request){kinds[!guest_puts], CHANNEL, id, .number = id});
    CHECK_EQ(hear(guest, GT_FRAME_CHANNEL_DONE).number, guest_puts ? 0 : id);
    CHECK_EQ(hear(host, GT_FRAME_CHANNEL_DONE).number, guest_puts ? id : 0);
  }
  end(guest);
}

// Then reports how many were sent, on the console, which has its own quota.
static void flood(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  uint64_t sent = 0;
  while (script_send(self, number_frame(GT_FRAME_MESSAGE, 0, sent)) == GT_OK)
    sent++;
  script_send(self, number_frame(GT_FRAME_CONSOLE, 0, sent));
}

TEST(a_helper_sends_on_credit_until_the_quota_is_full_and_loses_nothing) {
  party* sibling = begin();
  party* guest =
      new_guest((guest_options){.helper = helper, .max_queued = SMALL_QUEUE});
  for (int round = 0; round < 3; round++) {
    post(guest, flood, 0);
    EVENTUALLY(gt_quota_used(guest->link->output));
    uint64_t count = 0;
    const gt_frame* frame;
    while ((frame = next_frame(guest))->header.kind == GT_FRAME_MESSAGE)
      CHECK_EQ(number_in(frame), count++);
    CHECK_EQ(number_in(frame), count);
    CHECK_EQ(count, SMALL_QUEUE / gt_frame_cost(frame));
  }
  terminate(guest);
  end(sibling);
}

TEST(frames_count_against_the_quota_until_the_helper_has_read_them) {
  party* sibling = begin();
  party* guest =
      new_guest((guest_options){.helper = helper, .max_queued = SMALL_QUEUE});
  post(guest, ask_host, 0);
  expect(guest, GT_FRAME_CALL);
  uint64_t sent = 0;
  while (try_send(guest, script_frame(GT_FRAME_MESSAGE, echo, 0)) == GT_OK)
    CHECK(++sent < SMALL_QUEUE / sizeof(gt_frame));
  CHECK(sent > SMALL_QUEUE / sizeof(gt_frame) / 2);
  gt_frame* answer = number_frame(GT_FRAME_RESULT, 0, 0);
  answer->header.flags = GT_FLAG_SYNC | GT_FLAG_FORCED;
  send_frame(guest, answer);
  EVENTUALLY((usage_of(guest), !gt_quota_used(guest->link->to_guest)));
  terminate(guest);
  end(sibling);
}

TEST(a_helper_that_dies_ends_its_guests_and_gives_back_their_values) {
  party* guest = begin();
  party* sibling = live_guest_in(helper);
  party* host = host_party();
  uint64_t channel = share_channel(guest);
  for (uint64_t id = 1; id <= 3; id++)
    perform(guest, (request){GT_FRAME_CHANNEL_TAKE, channel, .id = id});
  post(guest, say_and_spin, 0);
  expect_number(guest);
  for (uint64_t id = 1; id <= 3; id++) {
    perform(host, (request){GT_FRAME_CHANNEL_PUT, CHANNEL, id, .number = id});
    hear(host, GT_FRAME_CHANNEL_DONE);
  }
  post(guest, echo, 0);
  CHECK_EQ(kill(helper->process, SIGKILL), 0);
  await_exit(guest, GT_STOP_CRASHED);
  await_exit(sibling, GT_STOP_CRASHED);
  for (uint64_t id = 1; id <= 3; id++) {
    perform(host, (request){GT_FRAME_CHANNEL_TAKE, CHANNEL, .id = id});
    CHECK_EQ(hear(host, GT_FRAME_CHANNEL_DONE).number, id);
  }
  CHECK_EQ(try_guest((guest_options){.helper = helper}, &guest), GT_CLOSED);
  free_helper(helper);
  host_end();
}

// What a guest that had broken out of its isolate could do.
static void write_to_socket(gt_engine_context* self, const gt_frame* frame) {
  (void)self;
  CHECK_EQ(gt_os_send(GT_HELPER_SOCKET, frame->data, frame->size), frame->size);
}

// Takes the frame.
static void add_message(gt_frame* order,
                        gt_envelope envelope,
                        gt_frame* frame) {
  uint8_t bytes[512];
  CHECK(gt_wire_size(frame) <= sizeof bytes);
  gt_wire_write(&envelope, frame, bytes);
  with_bytes(order, bytes, gt_wire_size(frame));
  gt_frame_free(frame);
}

// Has a new helper write the message between two good ones, all at once. So if
// only the first arrives, this message is why. Takes the frame.
static bool survives(gt_envelope envelope, gt_frame* frame) {
  helper = new_helper();
  party* guest = live_guest_in(helper);
  gt_envelope good = {.op = GT_WIRE_FRAME, .guest = guest->link->id};
  envelope.guest += good.guest;
  gt_frame* order = script_frame(GT_FRAME_MESSAGE, write_to_socket, 0);
  add_message(order, good, number_frame(GT_FRAME_MESSAGE, 0, 1));
  add_message(order, envelope, frame);
  add_message(order, good, number_frame(GT_FRAME_MESSAGE, 0, 2));
  send_frame(guest, order);
  CHECK_EQ(expect_number(guest), 1);
  bool lives = next_frame(guest)->header.kind != GT_FRAME_STOPPED;
  if (lives)
    terminate(guest);
  else
    await_exit(guest, GT_STOP_CRASHED);
  free_helper(helper);
  return lives;
}

TEST(a_helper_that_lies_is_killed) {
  host_begin(1);
  gt_envelope plain = {.op = GT_WIRE_FRAME};
  CHECK(survives(plain, number_frame(GT_FRAME_MESSAGE, 0, 0)));
  CHECK(survives((gt_envelope){.op = GT_WIRE_REPORT, .up.consumed = UINT64_MAX},
                 NULL));

  CHECK(!survives(plain, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_REPORT, .guest = 1}, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_OP_COUNT}, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_SPAWN}, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_READY}, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_STALL}, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_FOOTPRINT}, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_FETCH, .up.subject = 1}, NULL));
  CHECK(!survives((gt_envelope){.op = GT_WIRE_EXITED}, NULL));
  CHECK(!survives(
      (gt_envelope){.op = GT_WIRE_EXITED, .up.subject = GT_STOP_REASON_COUNT},
      NULL));
  CHECK(!survives(plain,
                  request_frame((request){GT_FRAME_MESSAGE, .attached = 1})));
  host_end();
}

TEST(a_helper_that_sends_a_forbidden_frame_is_killed) {
  host_begin(1);
  uint64_t random = test_seed();
  for (int lies = 0; lies < 10;) {
    gt_frame* frame =
        forbidden_frame(GT_FROM_HELPER, test_random(&random, FORBIDDEN_CASES));
    if (frame)
      CHECK(!survives(
          (gt_envelope){.op = lies++ % 2 ? GT_WIRE_FRAME : GT_WIRE_REQUEST},
          frame));
  }
  host_end();
}

// Plays the helper's part, as if it wrote to its socket and never read.
static bool hear_from_helper(party* guest,
                             gt_envelope envelope,
                             gt_frame* frame) {
  envelope.guest = guest->link->id;
  return gt_remote_handle(helper, &envelope, frame);
}

TEST(a_helper_gains_nothing_by_claiming_what_it_has_not_read) {
  enum { SIZE = 64 * 1024, QUEUE = 16 * SIZE };
  static const uint8_t kZeros[SIZE];
  party* sibling = begin();
  party* guest =
      new_guest((guest_options){.helper = helper, .max_queued = QUEUE});
  expect_quiet(guest);
  CHECK_EQ(kill(helper->process, SIGSTOP), 0);
  siginfo_t unused;
  CHECK_EQ(waitid(P_PID, helper->process, &unused, WSTOPPED), 0);
  gt_envelope claim = {.op = GT_WIRE_REPORT, .up.consumed = UINT64_MAX};
  while (try_send(guest, with_bytes(script_frame(GT_FRAME_MESSAGE, echo, 0),
                                    kZeros, SIZE)) == GT_OK) {
    CHECK(hear_from_helper(guest, claim, NULL));
    CHECK(helper->stream.backlog_bytes < (size_t)2 * QUEUE);
  }
  gt_envelope question = {.op = GT_WIRE_REQUEST};
  CHECK(
      hear_from_helper(guest, question, number_frame(GT_FRAME_MESSAGE, 0, 0)));
  CHECK(
      !hear_from_helper(guest, question, number_frame(GT_FRAME_MESSAGE, 0, 0)));
  CHECK_EQ(kill(helper->process, SIGKILL), 0);
  await_exit(guest, GT_STOP_CRASHED);
  await_exit(sibling, GT_STOP_CRASHED);
  free_helper(helper);
  host_end();
}

static void sleep_for_ever(void* unused) {
  (void)unused;
  for (;;)
    uv_sleep(1000);
}

static void start_threads(gt_engine_context* self, const gt_frame* frame) {
  (void)self;
  uv_thread_t thread;
  for (uint64_t i = 0; i < frame->header.detail; i++)
    CHECK_EQ(uv_thread_create(&thread, sleep_for_ever, NULL), 0);
}

TEST(a_helper_with_more_threads_than_its_guests_explain_is_killed) {
  party* guest = begin();
  post(guest, start_threads, 80 + uv_available_parallelism());
  await_exit(guest, GT_STOP_CRASHED);
  free_helper(helper);
  host_end();
}

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): see test_helper.c.
bool __real_gt_os_lock_down(void);

static bool can_map(int sharing) {
  return syscall(SYS_mmap, NULL, 4096, PROT_READ, sharing | MAP_ANONYMOUS, -1,
                 0) != -1;
}

static bool locks_down(void) {
  return can_map(MAP_SHARED) && __real_gt_os_lock_down() &&
         can_map(MAP_PRIVATE) && !can_map(MAP_SHARED);
}

// As a container's filter does.
static bool refuse_call(uint32_t call) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
                 &(struct sock_fprog){4, rules}) == 0;
}

static bool locks_down_without_prctl(void) {
  return refuse_call(SYS_prctl) && locks_down();
}

static bool gives_up_without_seccomp(void) {
  return refuse_call(SYS_seccomp) && close(STDERR_FILENO) == 0 &&
         !__real_gt_os_lock_down();
}

static bool holds_in_child(bool (*claim)(void)) {
  pid_t child = fork();
  // A plain system call, as a sanitizer's own would be refused.
  if (child == 0)
    syscall(SYS_exit_group, !claim());
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(a_helper_can_map_no_shared_memory) {
  CHECK(holds_in_child(locks_down));
}

TEST(a_helper_needs_seccomp_of_its_container_but_not_prctl) {
  CHECK(holds_in_child(locks_down_without_prctl));
  CHECK(holds_in_child(gives_up_without_seccomp));
}

TEST(the_host_is_at_rest_when_its_helpers_are) {
  party* guest = begin();
  EVENTUALLY(gt_is_at_rest());
  party* spinner = live_guest_in(helper);
  post(spinner, say_and_spin, 0);
  CHECK(!gt_is_at_rest());
  expect_number(spinner);
  for (int i = 0; i < 20; i++, uv_sleep(1))
    CHECK(!gt_is_at_rest());
  CHECK(!guest->link->transport->is_stuck(guest->link->guest, true));
  terminate(spinner);
  EVENTUALLY(guest->link->transport->is_stuck(guest->link->guest, true));
  end(guest);
}

// Each take waits for the host twice: for its status, and for its value.
static void take_for_ever(gt_engine_context* self, const gt_frame* frame) {
  if (frame->header.kind == GT_FRAME_MESSAGE) {
    self->listener = take_for_ever;
    self->counter = frame->attachments[0].handle;
  }
  script_send(self, number_frame(GT_FRAME_CHANNEL_TAKE, self->counter, 0));
}

static party* busy_guest(uint64_t* random) {
  static const script kScripts[] = {echo, say_and_spin, ask_host, flood,
                                    take_for_ever};
  party* guest =
      new_guest((guest_options){.helper = helper, .max_queued = SMALL_QUEUE});
  gt_frame* frame = script_frame(
      GT_FRAME_MESSAGE,
      kScripts[test_random(random, sizeof kScripts / sizeof *kScripts)], 0);
  CHECK(gt_frame_attach(frame, NULL, CHANNEL));
  send_frame(guest, frame);
  for (uint64_t count = test_random(random, 4); count--;) {
    call(guest, echo, 0, 0);
    perform(host_party(), (request){GT_FRAME_CHANNEL_PUT, CHANNEL, .id = 1});
    hear(host_party(), GT_FRAME_CHANNEL_DONE);
  }
  if (test_random(random, 2))
    uv_sleep(1);
  return guest;
}

static void open_roomy_channel(void) {
  perform(host_party(),
          (request){GT_FRAME_CHANNEL_NEW, .id = CHANNEL, .detail = 1000});
}

TEST(guests_of_a_helper_are_terminated_at_any_moment_and_it_lives) {
  party* sibling = begin();
  open_roomy_channel();
  uint64_t random = test_seed();
  for (int round = 0; round < 50; round++) {
    party* guests[] = {busy_guest(&random), busy_guest(&random)};
    stop(guests[1], GT_STOP_TERMINATED);
    post(guests[1], echo, 0);
    terminate(guests[0]);
    await_exit(guests[1], GT_STOP_TERMINATED);
  }
  end(sibling);
}

TEST(a_terminated_guest_keeps_its_reason_if_its_helper_dies_meanwhile) {
  host_begin(1);
  open_roomy_channel();
  uint64_t random = test_seed();
  for (int round = 0; round < 8; round++) {
    helper = new_helper();
    party* guests[] = {busy_guest(&random), busy_guest(&random)};
    stop(guests[0], GT_STOP_TERMINATED);
    CHECK_EQ(kill(helper->process, SIGKILL), 0);
    post(guests[1], echo, 0);
    await_exit(guests[0], GT_STOP_TERMINATED);
    await_exit(guests[1], GT_STOP_CRASHED);
    free_helper(helper);
  }
  host_end();
}
