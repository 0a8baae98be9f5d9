#include "core/guest/base_image.h"

#include "test_host.h"

static void say_if_from_image(gt_engine_context* self, const gt_frame* frame) {
  (void)frame;
  script_say(self, self->engine->has_image);
}

static bool starts_from_image(void) {
  party* guest = new_guest((guest_options){0});
  post(guest, say_if_from_image, 0);
  return expect_number(guest);
}

TEST(no_guest_waits_for_the_base_image_which_the_third_one_asks_for) {
  host_begin(1);
  gt_base_image_set_mode(GT_IMAGE_AUTO);
  census.holds_saves = true;
  CHECK(!starts_from_image() && !starts_from_image());
  CHECK_EQ(census.engines, 2);
  CHECK(!starts_from_image() && !starts_from_image());
  EVENTUALLY(census.engines == 5);
  census.holds_saves = false;
  EVENTUALLY(gt_base_image_state() == GT_IMAGE_READY);
  CHECK(starts_from_image());
  CHECK_EQ(census.images, 1);
  host_end();
}

TEST(a_base_image_that_fails_its_check_is_freed_and_never_used) {
  host_begin(1);
  gt_base_image_set_mode(GT_IMAGE_ALWAYS);
  census.spoils_images = true;
  CHECK(!starts_from_image());
  CHECK_EQ(gt_base_image_state(), GT_IMAGE_NONE);
  CHECK_EQ(census.images, 0);
  host_end();
}
