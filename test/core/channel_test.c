#include "requests.h"

enum { CHANNEL = 1, OTHER_CHANNEL = 3 };

static void open_channel(uint64_t handle, uint64_t capacity) {
  perform(host_party(),
          (request){GT_FRAME_CHANNEL_NEW, .id = handle, .detail = capacity});
}

// The number is the wait's id too.
static void put(party* who, uint64_t channel, uint64_t number) {
  perform(who,
          (request){GT_FRAME_CHANNEL_PUT, channel, number, .number = number});
}

static void take(party* who, uint64_t channel, uint64_t id) {
  perform(who, (request){GT_FRAME_CHANNEL_TAKE, channel, .id = id});
}

static request done(party* who) {
  return hear(who, GT_FRAME_CHANNEL_DONE);
}

TEST(puts_wait_for_room_and_values_keep_their_order) {
  host_begin(2);
  party* host = host_party();
  party* guest = live_guest();
  open_channel(CHANNEL, 2);
  uint64_t channel = hand_over(guest, CHANNEL);
  for (uint64_t number = 1; number <= 4; number++)
    put(guest, channel, number);
  CHECK_EQ(done(guest).id, 1);
  CHECK_EQ(done(guest).id, 2);
  expect_quiet(guest);
  for (uint64_t number = 1; number <= 4; number++) {
    take(host, CHANNEL, 1);
    CHECK_EQ(done(host).number, number);
    if (number <= 2)
      CHECK_EQ(done(guest).id, number + 2);
  }
  host_end();
}

TEST(takers_are_served_first_come_first) {
  host_begin(2);
  open_channel(CHANNEL, 0);
  party* guests[] = {live_guest(), live_guest(), live_guest()};
  for (int i = 0; i < 3; i++)
    take(guests[i], hand_over(guests[i], CHANNEL), 1);
  for (int i = 0; i < 3; i++)
    put(host_party(), CHANNEL, 10 + i);
  for (int i = 0; i < 3; i++)
    CHECK_EQ(done(guests[i]).number, 10 + i);
  host_end();
}

TEST(closing_fails_puts_and_lets_takes_drain) {
  host_begin(1);
  party* host = host_party();
  open_channel(CHANNEL, 1);
  put(host, CHANNEL, 1);
  CHECK_EQ(done(host).flags, 0);
  put(host, CHANNEL, 2);
  perform(host, (request){GT_FRAME_CHANNEL_CLOSE, .target = CHANNEL});
  CHECK_EQ(done(host).flags, GT_FLAG_CLOSED);
  take(host, CHANNEL, 3);
  CHECK_EQ(done(host).number, 1);
  take(host, CHANNEL, 4);
  CHECK_EQ(done(host).flags, GT_FLAG_CLOSED);
  host_end();
}

TEST(a_select_completes_exactly_one_case) {
  host_begin(1);
  party* host = host_party();
  party* guest = live_guest();
  open_channel(CHANNEL, 1);
  open_channel(OTHER_CHANNEL, 1);
  uint64_t first = hand_over(guest, CHANNEL);
  uint64_t second = hand_over(guest, OTHER_CHANNEL);
  perform(guest,
          (request){GT_FRAME_CHANNEL_TAKE, first, 1, .flags = GT_FLAG_MORE});
  take(guest, second, 1);
  put(host, OTHER_CHANNEL, 10);
  put(host, CHANNEL, 11);
  request answer = done(guest);
  CHECK_EQ(answer.detail, 1);
  CHECK_EQ(answer.number, 10);
  take(guest, first, 2);
  CHECK_EQ(done(guest).number, 11);
  host_end();
}

TEST(a_withdrawn_put_leaves_no_value) {
  host_begin(1);
  party* host = host_party();
  open_channel(CHANNEL, 0);
  put(host, CHANNEL, 1);
  put(host, CHANNEL, 2);
  perform(host, (request){GT_FRAME_CHANNEL_WITHDRAW, .id = 1});
  CHECK_EQ(done(host).flags, GT_FLAG_CANCELLED);
  take(host, CHANNEL, 3);
  CHECK_EQ(done(host).number, 2);
  host_end();
}

TEST(values_that_a_dying_guest_never_saw_go_back_in_order) {
  static atomic_ullong rounds;
  host_begin(1);
  party* host = host_party();
  party* guest = live_guest();
  open_channel(CHANNEL, 0);
  uint64_t channel = hand_over(guest, CHANNEL);
  for (uint64_t id = 1; id <= 4; id++)
    take(guest, channel, id);
  post(guest, spin, (uintptr_t)&rounds);
  EVENTUALLY(rounds);
  for (uint64_t number = 1; number <= 3; number++) {
    put(host, CHANNEL, number);
    done(host);
  }
  stop(guest, GT_STOP_TERMINATED);
  expect_exit(guest, GT_STOP_TERMINATED);
  for (uint64_t number = 1; number <= 3; number++) {
    take(host, CHANNEL, 1);
    CHECK_EQ(done(host).number, number);
  }
  host_end();
}

enum { VALUES = 20000, CONSUMERS = 4 };
static atomic_int times_received[VALUES + 1];
static atomic_int total_received;

// Each value carries a channel, which must still be one when it arrives.
static void consume(gt_engine_context* self, const gt_frame* frame) {
  uint64_t handle = frame->attachments[0].handle;
  if (frame->header.kind == GT_FRAME_MESSAGE) {
    self->listener = consume;
    self->counter = handle;
  } else {
    gt_link* link = GT_CONTAINER_OF(self->guest->outlet, gt_link, outlet);
    gt_resource* carried =
        gt_endpoint_find(&link->endpoint, handle, GT_RESOURCE_CHANNEL);
    CHECK(carried || self->guest->atomic.stop);
    gt_resource_release(carried);
    CHECK_EQ(times_received[number_in(frame)]++, 0);
    total_received++;
  }
  script_send(self, number_frame(GT_FRAME_CHANNEL_TAKE, self->counter, 0));
}

static party* new_consumer(void) {
  party* guest;
  EVENTUALLY(try_guest((guest_options){0}, &guest) == GT_OK);
  gt_frame* frame = script_frame(GT_FRAME_MESSAGE, consume, 0);
  CHECK(gt_frame_attach(frame, NULL, CHANNEL));
  send_frame(guest, frame);
  return guest;
}

TEST(nothing_is_lost_or_repeated_while_takers_die) {
  host_begin(2);
  open_channel(CHANNEL, 2);
  open_channel(OTHER_CHANNEL, 0);
  party* consumers[CONSUMERS];
  for (int i = 0; i < CONSUMERS; i++)
    consumers[i] = new_consumer();
  uint64_t random = test_seed();
  for (uint64_t number = 1; number <= VALUES; number++) {
    perform(host_party(),
            (request){GT_FRAME_CHANNEL_PUT, CHANNEL, number, .number = number,
                      .attached = OTHER_CHANNEL});
    uint64_t victim = test_random(&random, (uint64_t)CONSUMERS * 4);
    if (victim < CONSUMERS) {
      stop(consumers[victim], GT_STOP_TERMINATED);
      consumers[victim] = new_consumer();
    }
    CHECK_EQ(done(host_party()).id, number);
  }
  EVENTUALLY(total_received == VALUES);
  host_end();
}
