// The order in which a line of slow work is served.
#include "core/sched/line.h"

#include "check.h"

enum { SHORT = 4, MANY = 1000 };

static gt_line line;
static gt_line_place places[MANY + 1];

// Each arrives after the one before.
static void fill(int count) {
  gt_line_init(&line, SHORT);
  for (int i = 0; i < count; i++) {
    gt_line_place_init(&places[i]);
    places[i].arrived_at = 1 + i;
    gt_line_join(&line, &places[i], false);
  }
}

static long next(void) {
  return gt_line_shift(&line) - places;
}

TEST(a_short_line_is_served_in_order) {
  fill(SHORT);
  gt_line_leave(&line, &places[1]);
  gt_line_leave(&line, &places[1]);
  CHECK_EQ(next(), 0);
  gt_line_join(&line, &places[0], true);
  CHECK_EQ(next(), 0);
  CHECK_EQ(next(), 2);
  CHECK_EQ(next(), 3);
  CHECK_EQ(line.length, 0);
}

TEST(a_long_line_serves_its_latest_newcomer_every_other_turn) {
  fill(MANY + 1);
  for (int turn = 0; turn < MANY; turn++) {
    CHECK_EQ(next(), MANY);
    gt_line_join(&line, &places[MANY], true);
    CHECK_EQ(next(), turn);
    gt_line_join(&line, &places[turn], false);
  }
}

TEST(a_long_line_passes_over_one_that_is_no_longer_a_newcomer) {
  fill(MANY + 1);
  CHECK_EQ(next(), MANY);
  places[MANY].arrived_at = 0;
  gt_line_join(&line, &places[MANY], false);
  CHECK_EQ(next(), 0);
  CHECK_EQ(next(), MANY - 1);
}
