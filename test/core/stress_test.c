// Two hosts do everything at random to a few guests each. Every call must be
// settled once, every guest must exit once, and nothing may be left.
#include "core/guest/timer.h"
#include "core/guest/warm_isolates.h"
#include "requests.h"

enum { HOSTS = 2, GUESTS = 6, MAX_CALLS = 64, STEPS = 20000, CHANNEL = 1 };

typedef struct {
  party* guest;
  bool settled[MAX_CALLS + 1];
  bool may_hang[MAX_CALLS + 1];
} tenant;

static void do_nothing(gt_engine_context* self, const gt_frame* frame) {
  (void)self, (void)frame;
}

// Whatever an invocation waited for, it answers when that comes.
static void finish(gt_engine_context* self, const gt_frame* frame) {
  if (frame->header.kind == GT_FRAME_MESSAGE) {
    self->listener = finish;
    self->counter = frame->attachments[0].handle;
  } else if (self->invocation && frame->header.kind != GT_FRAME_CALL) {
    script_return(self, 0);
  }
}

static void sleep_briefly(gt_engine_context* self, const gt_frame* frame) {
  uint64_t id;
  gt_timer_start(self->guest, frame->header.detail, GT_TIMER_ONCE,
                 self->invocation, &id);
  script_post_job(self->engine->isolate, do_nothing,
                  frame->header.detail % 2 * GT_MS);
}

static void use_channel(gt_engine_context* self, const gt_frame* frame) {
  gt_frame_kind kind =
      frame->header.detail % 2 ? GT_FRAME_CHANNEL_PUT : GT_FRAME_CHANNEL_TAKE;
  script_send(self, request_frame((request){kind, self->counter,
                                            .id = self->invocation}));
}

static void ask_then_return(gt_engine_context* self, const gt_frame* frame) {
  ask_host(self, frame);
  if (script_poll(self))
    script_return(self, 0);
}

static void spin_now_or_later(gt_engine_context* self, const gt_frame* frame) {
  if (frame->header.detail % 2)
    self->microtask = spin;
  else
    spin(self, NULL);
}

static void move_in(tenant* self, gt_isolate* shared, uint64_t* random) {
  guest_options options = {.shared = test_random(random, 4) ? NULL : shared,
                           .cpu.task = test_random(random, 4) ? 0 : 2 * GT_MS,
                           .cpu.total = test_random(random, 4) ? 0 : 5 * GT_MS};
  *self = (tenant){0};
  EVENTUALLY(try_guest(options, &self->guest) == GT_OK);
  gt_frame* frame = script_frame(GT_FRAME_MESSAGE, finish, 0);
  CHECK(gt_frame_attach(frame, NULL, CHANNEL));
  send_frame(self->guest, frame);
}

static void read_mail(tenant* self) {
  while (self->guest->received.head) {
    gt_frame_header header = next_frame(self->guest)->header;
    if (header.kind == GT_FRAME_CALL)
      answer_sync_call(self->guest, 0);
    if (header.kind == GT_FRAME_STOPPED)
      CHECK(!(header.flags & GT_FLAG_ABANDONED));
    if (header.kind == GT_FRAME_RESULT)
      CHECK(!self->settled[header.id]);
    if (header.kind == GT_FRAME_RESULT || header.kind == GT_FRAME_CANCELLED)
      self->settled[header.id] = true;
  }
}

static void act(tenant* self, uint64_t* random) {
  static const script kScripts[] = {
      echo,        echo,       work, sleep_briefly, ask_then_return,
      use_channel, use_channel};
  party* guest = self->guest;
  uint64_t dice = test_random(random, 100);
  uint64_t amount = test_random(random, 300 * GT_US);
  if (dice < 2 || guest->last_call == MAX_CALLS) {
    stop(guest, GT_STOP_TERMINATED);
  } else if (dice < 4) {
    call(guest, spin_now_or_later, amount, 1 + amount * 20);
  } else if (dice < 5) {
    gt_warm_isolates_resize(&(gt_isolate_config){0}, amount % 4,
                            pool_request(0));
  } else if (dice < 10) {
    CHECK(usage_of(guest).queued < GT_MB);
  } else if (dice < 20 && guest->last_call) {
    uint64_t id = 1 + amount % guest->last_call;
    cancel(guest, id);
    self->may_hang[id] = true;  // One that has not started gets no notice.
  } else {
    script code = kScripts[dice % (sizeof kScripts / sizeof *kScripts)];
    self->may_hang[call(guest, code, amount, 0)] = code == use_channel;
  }
}

static bool is_settled(const tenant* self) {
  for (uint64_t id = 1; id <= self->guest->last_call; id++) {
    if (!self->settled[id] && !self->may_hang[id])
      return self->guest->exited;
  }
  return true;
}

static void poll_all(tenant* tenants, bool wait) {
  host_poll(wait);
  for (int i = 0; i < GUESTS; i++)
    read_mail(&tenants[i]);
}

static void run_host(void* argument) {
  uint64_t* random = argument;
  host_begin(2);
  perform(host_party(),
          (request){GT_FRAME_CHANNEL_NEW, .id = CHANNEL, .detail = 1});
  gt_isolate* shared = new_shared_isolate(0);
  tenant tenants[GUESTS];
  for (int i = 0; i < GUESTS; i++)
    move_in(&tenants[i], shared, random);

  for (int step = 0; step < STEPS; step++) {
    tenant* chosen = &tenants[test_random(random, GUESTS)];
    if (chosen->guest->exited) {
      free_guest(chosen->guest);
      move_in(chosen, shared, random);
    }
    act(chosen, random);
    poll_all(tenants, false);
    if (test_random(random, 8))
      continue;
    for (uint64_t deadline = test_deadline(); !is_settled(chosen);) {
      CHECK(uv_hrtime() < deadline);
      poll_all(tenants, true);
    }
  }
  gt_isolate_leave(shared);
  CHECK(host_leave(false));
}

TEST(two_hosts_at_random) {
  host_begin(2);
  uv_thread_t threads[HOSTS];
  uint64_t seeds[HOSTS];
  for (int i = 0; i < HOSTS; i++) {
    seeds[i] = test_seed() * HOSTS + i;
    CHECK_EQ(uv_thread_create(&threads[i], run_host, &seeds[i]), 0);
  }
  for (int i = 0; i < HOSTS; i++)
    CHECK_EQ(uv_thread_join(&threads[i]), 0);
  host_end();
}
