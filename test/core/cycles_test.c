#include "core/message/cycles.h"

#include "requests.h"

static void open_channel(party* who, uint64_t handle) {
  perform(who, (request){GT_FRAME_CHANNEL_NEW, .id = handle, .detail = 8});
}

static void put_into(party* who, uint64_t channel, uint64_t attached) {
  perform(who, (request){GT_FRAME_CHANNEL_PUT, channel, .attached = attached});
  hear(who, GT_FRAME_CHANNEL_DONE);
}

static uint64_t take_from(party* who, uint64_t channel) {
  perform(who, (request){GT_FRAME_CHANNEL_TAKE, .target = channel});
  return hear(who, GT_FRAME_CHANNEL_DONE).attached;
}

static void drop(party* who, uint64_t handle) {
  perform(who, (request){GT_FRAME_HANDLE_DROP, .target = handle});
}

TEST(cycles_that_a_guest_leaves_behind_are_freed) {
  host_begin(1);
  party* guest = live_guest();
  open_channel(guest, 1);
  put_into(guest, 1, 1);

  perform(guest, (request){GT_FRAME_PORT_PAIR, 5, .id = 3});
  perform(guest, (request){GT_FRAME_PORT_PAIR, 9, .id = 7});
  perform(guest, (request){GT_FRAME_PORT_POST, 3, .attached = 9});
  perform(guest, (request){GT_FRAME_PORT_POST, 7, .attached = 5});

  open_channel(guest, 11);
  perform(guest, (request){GT_FRAME_PORT_PAIR, 15, .id = 13});
  perform(guest, (request){GT_FRAME_PORT_POST, 13, .attached = 11});
  put_into(guest, 11, 15);

  stop(guest, GT_STOP_TERMINATED);
  expect_exit(guest, GT_STOP_TERMINATED);
  EVENTUALLY(usage_of(guest).queued == 0);
  host_end();
}

TEST(a_cycle_that_can_be_reached_is_kept) {
  host_begin(1);
  party* host = host_party();
  for (uint64_t handle = 1; handle <= 7; handle += 2)
    open_channel(host, handle);
  // 1 -> 3 -> 5 -> 7 -> 5, made so that each is met before what leads to it.
  put_into(host, 7, 5);
  for (uint64_t handle = 7; handle > 1; handle -= 2) {
    put_into(host, handle - 2, handle);
    drop(host, handle);
  }
  gt_cycles_collect();
  uint64_t channel = 1;
  for (int i = 0; i < 4; i++)
    CHECK(channel = take_from(host, channel));
  host_end();
}

static atomic_bool collecting = true;

static void collect_constantly(void* unused) {
  (void)unused;
  while (collecting) {
    gt_cycles_collect();
    gt_os_yield();
  }
}

TEST(a_collection_spares_a_ring_that_is_being_walked) {
  host_begin(1);
  party* host = host_party();
  open_channel(host, 1);
  open_channel(host, 3);
  put_into(host, 1, 3);
  put_into(host, 3, 1);
  drop(host, 3);
  uv_thread_t thread;
  CHECK_EQ(uv_thread_create(&thread, collect_constantly, NULL), 0);
  for (uint64_t step = 0, here = 1; step < 10000; step++) {
    uint64_t next = take_from(host, here);
    put_into(host, here, next);
    drop(host, here);
    here = next;
  }
  collecting = false;
  CHECK_EQ(uv_thread_join(&thread), 0);
  host_end();
}
