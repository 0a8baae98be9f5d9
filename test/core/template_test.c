// The guests that make a template, and closing one while they are at work.
#include "core/guest/template.h"

#include "core/guest/base_image.h"
#include "core/guest/prelude.h"
#include "test_host.h"

static _Thread_local bool lags_after_waking;

void real_submit(gt_runnable*, bool) __asm__("__real_gt_scheduler_submit");
void lagging_submit(gt_runnable*, bool) __asm__("__wrap_gt_scheduler_submit");
// As if the kernel had given this thread's CPU to the carrier that it woke.
void lagging_submit(gt_runnable* runnable, bool heavy) {
  real_submit(runnable, heavy);
  if (lags_after_waking)
    uv_sleep(100);
}

static void begin(void) {
  host_begin(2);
  gt_base_image_set_mode(GT_IMAGE_ALWAYS);
}

static party* guest_of(gt_template* from, gt_template_role role) {
  return new_guest((guest_options){.origin = {.from = from, .role = role}});
}

// Waits for the end of its prelude, and frees it.
static gt_prelude_outcome outcome_of(party* guest) {
  gt_prelude_outcome outcome =
      (gt_prelude_outcome)expect(guest, GT_FRAME_PRELUDE_OVER)->header.detail;
  stop(guest, GT_STOP_TERMINATED);
  while (next_frame(guest)->header.kind != GT_FRAME_EXIT) {
  }
  free_guest(guest);
  return outcome;
}

static void make_image(gt_template* made) {
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_SAVE)), GT_OUTCOME_IDLE);
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_TRY)), GT_OUTCOME_RESTORED);
}

static void end(gt_template* made) {
  gt_template_close(made);
  gt_template_release(made);
  host_end();
  // The base image is never freed.
  CHECK_EQ(census.images, 1);
}

TEST(a_template_is_saved_though_its_host_lags_behind_the_guest) {
  begin();
  // So that the base image is there.
  live_guest();
  gt_template* made = new_template(0);
  lags_after_waking = true;
  party* saver = guest_of(made, GT_ROLE_SAVE);
  lags_after_waking = false;
  CHECK_EQ(outcome_of(saver), GT_OUTCOME_IDLE);
  end(made);
}

TEST(a_template_whose_image_was_never_tried_asks_for_another) {
  begin();
  gt_template* made = new_template(0);
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_SAVE)), GT_OUTCOME_IDLE);
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_WARM)), GT_OUTCOME_IDLE);
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_WARM)), GT_OUTCOME_WANTS_IMAGE);
  make_image(made);
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_WARM)), GT_OUTCOME_RESTORED);
  end(made);
}

static void say_if_trim_is_due(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  script_say(self, self->engine->isolate->trim.is_posted);
}

TEST(a_guest_is_not_collected_for_what_its_template_left) {
  begin();
  gt_template* made = new_template(0);
  make_image(made);
  party* guest = guest_of(made, GT_ROLE_RUN);
  post(guest, say_if_trim_is_due, 0);
  CHECK_EQ(expect_number(guest), false);
  end(made);
}

static void compile_hundred(gt_engine_context* self, const gt_frame* frame) {
  self->first_compiled = frame->header.detail;
  self->compiled_count = 100;
  script_say(self, 0);
}

// Each guest compiles functions from a key on, which moves by `step`.
static void use(gt_template* made, int guests, uint64_t key, uint64_t step) {
  for (int i = 0; i < guests; i++, key += step) {
    party* guest = guest_of(made, GT_ROLE_RUN);
    post(guest, compile_hundred, key);
    while (next_frame(guest)->header.kind != GT_FRAME_MESSAGE) {
    }
    stop(guest, GT_STOP_TERMINATED);
    while (next_frame(guest)->header.kind != GT_FRAME_EXIT) {
    }
    free_guest(guest);
  }
  // A guest reports as it is torn down, which may be after its exit.
  EVENTUALLY(census.contexts == 0);
}

// Of the next two warm guests, the second would ask.
static bool asks_for_image(gt_template* made) {
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_WARM)), GT_OUTCOME_RESTORED);
  return outcome_of(guest_of(made, GT_ROLE_WARM)) == GT_OUTCOME_WANTS_IMAGE;
}

static gt_template* template_in_use(void) {
  census.saved_size = 2 * GT_MB;
  gt_template* made = new_template(0);
  make_image(made);
  EVENTUALLY(census.contexts == 0);
  return made;
}

TEST(a_template_asks_once_for_an_image_with_the_common_functions) {
  begin();
  gt_template* made = template_in_use();
  CHECK_EQ(census.early_functions, 0);
  use(made, 16, 1000, 100);
  CHECK(!asks_for_image(made));
  // Each key but the first and last 50 is in two guests' lists.
  use(made, 15, 1000, 50);
  CHECK(!asks_for_image(made));
  use(made, 1, 1750, 0);
  CHECK(asks_for_image(made));
  make_image(made);
  CHECK_EQ(census.early_functions, 1 + 15 * 50);
  use(made, 16, 5000, 0);
  CHECK(!asks_for_image(made));
  end(made);
}

static party* guest_within(gt_template* from,
                           gt_template_role role,
                           size_t mb) {
  return new_guest((guest_options){.origin = {.from = from, .role = role},
                                   .memory = mb * GT_MB});
}

// Only a guest of the first image reports what it compiles.
static void say_if_from_first(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  script_say(self, self->guest->own.reports_to != NULL);
}

static bool starts_from_first(gt_template* made, size_t mb) {
  party* guest = guest_within(made, GT_ROLE_RUN, mb);
  post(guest, say_if_from_first, 0);
  return expect_number(guest);
}

TEST(a_second_image_serves_only_guests_that_will_not_miss_the_memory) {
  begin();
  gt_template* made = template_in_use();
  use(made, 16, 1000, 0);
  census.saved_size += 4 * GT_MB;
  make_image(made);
  CHECK(starts_from_first(made, 127));
  CHECK(!starts_from_first(made, 128));
  CHECK(!starts_from_first(made, 0));
  end(made);
}

TEST(a_second_image_is_dropped_if_the_templates_own_limit_rules_it_out) {
  begin();
  gt_template* made = template_in_use();
  use(made, 16, 1000, 0);
  census.saved_size += 4 * GT_MB;
  CHECK_EQ(outcome_of(guest_within(made, GT_ROLE_SAVE, 127)), GT_OUTCOME_IDLE);
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_TRY)), GT_OUTCOME_IDLE);
  use(made, 16, 1000, 0);
  CHECK(!asks_for_image(made));
  end(made);
}

TEST(a_template_asks_for_a_second_image_only_while_memory_is_plentiful) {
  begin();
  gt_template* made = template_in_use();
  use(made, 16, 1000, 0);
  gt_total_memory_set_limit(15 * GT_MB);
  CHECK(!asks_for_image(made));
  gt_total_memory_set_limit(0);
  CHECK(asks_for_image(made));
  end(made);
}

TEST(a_template_serves_from_its_first_image_while_it_makes_the_second) {
  begin();
  gt_template* made = template_in_use();
  use(made, 16, 1000, 0);
  census.holds_saves = true;
  party* saver = guest_of(made, GT_ROLE_SAVE);
  CHECK(!asks_for_image(made));
  census.holds_saves = false;
  CHECK_EQ(outcome_of(saver), GT_OUTCOME_IDLE);
  CHECK_EQ(outcome_of(guest_of(made, GT_ROLE_WARM)), GT_OUTCOME_RESTORED);
  end(made);
}

static void close_template(void* made) {
  gt_template_close(made);
}

// The limit on total memory closes one from the watchdog's thread.
TEST(a_template_may_be_closed_at_any_step_and_leaves_no_image) {
  static const gt_template_role kRoles[] = {GT_ROLE_SAVE, GT_ROLE_TRY,
                                            GT_ROLE_WARM, GT_ROLE_WARM};
  enum { STEPS = sizeof kRoles / sizeof *kRoles };
  begin();
  for (size_t round = 0; round < 10 * (size_t)STEPS; round++) {
    gt_template* made = new_template(0);
    uv_thread_t closer;
    for (size_t step = 0; step <= round % STEPS; step++) {
      bool is_last = step == round % STEPS;
      if (is_last)
        CHECK_EQ(uv_thread_create(&closer, close_template, made), 0);
      party* guest;
      gt_status status = try_guest(
          (guest_options){.origin = {.from = made, .role = kRoles[step]}},
          &guest);
      CHECK(status == GT_OK || (is_last && status == GT_TEMPLATE_CLOSED));
      if (guest)
        outcome_of(guest);
    }
    CHECK_EQ(uv_thread_join(&closer), 0);
    gt_template_release(made);
  }
  end(new_template(0));
}
