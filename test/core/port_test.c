#include "requests.h"

static void pair(party* who, uint64_t first, uint64_t second) {
  perform(who, (request){GT_FRAME_PORT_PAIR, second, .id = first});
}

static void start(party* who, uint64_t port) {
  perform(who, (request){GT_FRAME_PORT_START, port, .detail = 1});
}

static void post_on(party* who, uint64_t port, uint64_t number) {
  perform(who, (request){GT_FRAME_PORT_POST, port, .number = number});
}

static uint64_t receive(party* who) {
  return hear(who, GT_FRAME_PORT_MESSAGE).number;
}

TEST(a_port_keeps_its_messages_until_started_wherever_it_goes) {
  host_begin(2);
  party* host = host_party();
  party* guest = live_guest();
  pair(host, 1, 3);
  post_on(host, 1, 10);
  uint64_t port = hand_over(guest, 3);
  CHECK_EQ(attempt(host, (request){GT_FRAME_PORT_POST, .target = 3}),
           GT_CLOSED);
  post_on(host, 1, 11);
  expect_quiet(guest);
  start(guest, port);
  CHECK_EQ(receive(guest), 10);
  CHECK_EQ(receive(guest), 11);

  start(host, 1);
  post_on(guest, port, 12);
  stop(guest, GT_STOP_TERMINATED);
  CHECK_EQ(receive(host), 12);
  CHECK_EQ(hear(host, GT_FRAME_PORT_CLOSED).target, 1);
  host_end();
}

static atomic_ullong rally_length;

static void hit_back(gt_engine_context* self, const gt_frame* frame) {
  self->listener = hit_back;
  if (frame->header.kind != GT_FRAME_PORT_MESSAGE)
    return;
  CHECK_EQ(number_in(frame), rally_length++);
  script_send(self, number_frame(GT_FRAME_PORT_POST, frame->header.target,
                                 number_in(frame) + 1));
}

TEST(guests_rally_while_the_host_does_not_listen) {
  host_begin(2);
  party* guests[] = {live_guest(), live_guest()};
  pair(host_party(), 1, 3);
  post_on(host_party(), 1, 0);
  for (uint64_t i = 0; i < 2; i++) {
    uint64_t port = hand_over(guests[i], 1 + 2 * i);
    post(guests[i], hit_back, 0);
    start(guests[i], port);
  }
  EVENTUALLY(rally_length > 5000);
  host_end();
}

TEST(a_handle_means_nothing_to_another_party) {
  host_begin(1);
  party* host = host_party();
  party* guest = live_guest();
  pair(host, 1, 3);
  CHECK_EQ(attempt(guest, (request){GT_FRAME_PORT_POST, .target = 1}),
           GT_CLOSED);
  CHECK_EQ(attempt(guest, (request){GT_FRAME_MESSAGE, .attached = 1}),
           GT_BAD_FRAME);
  CHECK_EQ(attempt(host, (request){GT_FRAME_CHANNEL_TAKE, .target = 1}),
           GT_BAD_FRAME);
  CHECK_EQ(attempt(guest, (request){GT_FRAME_PORT_PAIR, 4, .id = 2}),
           GT_BAD_FRAME);
  CHECK_EQ(attempt(guest, (request){.kind = GT_FRAME_EXIT}), GT_BAD_FRAME);
  // A handle that is in use stays with its port.
  CHECK_EQ(attempt(host, (request){GT_FRAME_PORT_PAIR, 5, .id = 1}),
           GT_BAD_FRAME);
  start(host, 3);
  post_on(host, 1, 7);
  CHECK_EQ(receive(host), 7);
  host_end();
}

TEST(unread_messages_count_against_their_sender) {
  host_begin(1);
  party* guest = new_guest((guest_options){.max_queued = 16384});
  pair(guest, 1, 3);
  gt_status status;
  for (int i = 0;
       (status = attempt(guest, (request){GT_FRAME_PORT_POST, .target = 1})) ==
       GT_OK;
       i++)
    CHECK(i < 1000);
  CHECK_EQ(status, GT_QUEUE_FULL);
  perform(guest, (request){GT_FRAME_HANDLE_DROP, .target = 3});
  hear(guest, GT_FRAME_PORT_CLOSED);
  perform(guest, (request){GT_FRAME_HANDLE_DROP, .target = 1});
  EVENTUALLY(usage_of(guest).queued == 0);
  host_end();
}

TEST(a_long_chain_of_ports_is_freed_without_recursion) {
  enum { LINKS = 100000 };
  host_begin(1);
  party* host = host_party();
  pair(host, 1, 3);
  for (uint64_t sender = 5; sender < (uint64_t)4 * LINKS; sender += 4) {
    pair(host, sender, sender + 2);
    perform(host,
            (request){GT_FRAME_PORT_POST, sender, .attached = sender - 2});
    perform(host, (request){GT_FRAME_HANDLE_DROP, .target = sender});
  }
  host_end();
}

TEST(a_topic_reaches_every_member_but_the_sender) {
  host_begin(2);
  perform(host_party(), (request){GT_FRAME_TOPIC_NEW, .id = 1});
  party* members[] = {live_guest(), live_guest(), host_party()};
  for (int i = 0; i < 3; i++) {
    uint64_t topic = i < 2 ? hand_over(members[i], 1) : 1;
    perform(members[i], (request){GT_FRAME_TOPIC_JOIN, topic, .id = 3});
  }
  post_on(members[0], 3, 10);
  CHECK_EQ(receive(members[1]), 10);
  CHECK_EQ(receive(members[2]), 10);
  stop(members[1], GT_STOP_TERMINATED);
  post_on(members[2], 3, 11);
  CHECK_EQ(receive(members[0]), 11);
  host_end();
}

static void broadcast(gt_engine_context* self, const gt_frame* frame) {
  CHECK(self->invocation);
  script_send(self, number_frame(GT_FRAME_PORT_POST, frame->header.detail, 0));
}

// Each receiver would charge the message to a call of its own with that number.
TEST(a_topic_does_not_pass_on_the_invocation_of_its_sender) {
  host_begin(1);
  party* host = host_party();
  perform(host, (request){GT_FRAME_TOPIC_NEW, .id = 1});
  perform(host, (request){GT_FRAME_TOPIC_JOIN, 1, .id = 3});
  party* guest = live_guest();
  perform(guest, (request){GT_FRAME_TOPIC_JOIN, hand_over(guest, 1), .id = 3});
  call(guest, broadcast, 3, 0);
  CHECK_EQ(expect(host, GT_FRAME_PORT_MESSAGE)->header.invocation, 0);
  host_end();
}

static void send_handle_often(gt_engine_context* self, const gt_frame* frame) {
  gt_frame* message = gt_frame_new(GT_FRAME_MESSAGE, 0);
  for (int i = 0; i < GT_MAX_HANDLES + 1; i++)
    CHECK(gt_frame_attach(message, NULL, frame->header.detail));
  CHECK_EQ(script_send(self, message), GT_OK);
}

TEST(a_guests_handles_take_none_of_the_room_of_its_host_or_of_others) {
  host_begin(1);
  party* guests[] = {live_guest(), live_guest()};
  for (uint64_t i = 0; i < 2; i++) {
    perform(guests[i], (request){GT_FRAME_CHANNEL_NEW, .id = 1});
    post(guests[i], send_handle_often, 1);
    const gt_attachment* all = expect(guests[i], GT_FRAME_MESSAGE)->attachments;
    CHECK(!all[GT_MAX_HANDLES - 1].resource && all[GT_MAX_HANDLES].resource);
    perform(host_party(), (request){GT_FRAME_TOPIC_NEW, .id = 1 + 2 * i});
  }
  host_end();
}

TEST(an_endpoint_holds_only_so_many_handles) {
  host_begin(1);
  party* host = host_party();
  request one_more = {GT_FRAME_TOPIC_NEW, .id = 1};
  for (int i = 0; i < GT_MAX_HANDLES; i++, one_more.id += 2)
    perform(host, one_more);
  CHECK_EQ(attempt(host, one_more), GT_TOO_MANY);
  perform(host, (request){GT_FRAME_HANDLE_DROP, .target = 1});
  perform(host, one_more);
  host_end();
}
