// The pool alone, with items that start when the test says so.
#include "core/guest/warm_pool.h"

#include "check.h"

enum { MAX_ITEMS = 16, UNANSWERED = -1 };

static gt_warm_item items[MAX_ITEMS];
static bool is_discarded[MAX_ITEMS];
static size_t made;
static gt_status make_status;
static gt_warm_pool pool;

static gt_status make(gt_warm_pool* owner, gt_warm_item** out) {
  CHECK(owner == &pool && made < MAX_ITEMS);
  if (make_status == GT_OK)
    *out = &items[made++];
  return make_status;
}

static void discard(gt_warm_item* item) {
  CHECK(!is_discarded[item - items]);
  is_discarded[item - items] = true;
}

static const gt_warm_kind kUsableWhenReady = {make, discard, false};
static const gt_warm_kind kUsableEarly = {make, discard, true};

typedef struct {
  gt_warm_request request;
  int status;
} waiter;

static void answer(gt_warm_request* request, gt_status status) {
  waiter* self = GT_CONTAINER_OF(request, waiter, request);
  CHECK(self->status == UNANSWERED);
  self->status = (int)status;
}

static void resize(size_t size, waiter* self) {
  *self = (waiter){{.answer = answer}, UNANSWERED};
  gt_warm_pool_resize(&pool, size, &self->request);
  gt_warm_pool_fill(&pool, SIZE_MAX);
}

static void started(size_t index, gt_status status) {
  gt_warm_pool_note_started(&items[index], status);
  gt_warm_pool_fill(&pool, SIZE_MAX);
}

static gt_warm_item* take(void) {
  gt_warm_item* item = gt_warm_pool_take(&pool);
  gt_warm_pool_fill(&pool, SIZE_MAX);
  return item;
}

TEST(a_pool_gives_only_ready_items_and_answers_once_it_is_full) {
  gt_warm_pool_init(&pool, &kUsableWhenReady);
  waiter first;
  resize(2, &first);
  CHECK(!take());
  started(1, GT_OK);
  CHECK(take() == &items[1]);
  started(0, GT_OK);
  CHECK(first.status == UNANSWERED);
  started(2, GT_OK);
  CHECK_EQ(first.status, GT_OK);
  CHECK_EQ(made, 3);
}

TEST(a_pool_makes_no_more_at_once_than_it_is_allowed) {
  gt_warm_pool_init(&pool, &kUsableWhenReady);
  waiter first = {{.answer = answer}, UNANSWERED};
  gt_warm_pool_resize(&pool, 3, &first.request);
  CHECK_EQ(gt_warm_pool_fill(&pool, 2), 2);
  CHECK_EQ(gt_warm_pool_fill(&pool, 2), 1);
}

TEST(a_pool_whose_items_are_all_taken_early_still_answers) {
  gt_warm_pool_init(&pool, &kUsableEarly);
  waiter first;
  resize(2, &first);
  for (size_t i = 0; i < 3; i++)
    CHECK(take() == &items[i]);
  started(0, GT_CAPACITY);
  CHECK(first.status == UNANSWERED);
  started(1, GT_OK);
  CHECK_EQ(first.status, GT_OK);
  gt_warm_pool_empty(&pool);
  CHECK(!items[2].pool);
  for (size_t i = 0; i < made; i++)
    CHECK_EQ(is_discarded[i], i >= 3);
}

TEST(a_pool_that_shrinks_keeps_what_is_ready) {
  gt_warm_pool_init(&pool, &kUsableEarly);
  waiter first;
  waiter second;
  resize(3, &first);
  started(1, GT_OK);
  resize(1, &second);
  CHECK(first.status == GT_OK && second.status == GT_OK);
  CHECK(is_discarded[0] && !is_discarded[1] && is_discarded[2]);
  started(0, GT_CAPACITY);
  started(2, GT_OK);
  CHECK_EQ(pool.ready_count, 1);
}

TEST(failed_starts_are_tried_again_only_as_items_are_asked_for) {
  gt_warm_pool_init(&pool, &kUsableEarly);
  waiter first;
  resize(3, &first);
  for (size_t i = 0; i < 3; i++)
    started(i, GT_NO_MEMORY);
  CHECK_EQ(first.status, GT_NO_MEMORY);
  CHECK(made == 3 && is_discarded[2]);
  CHECK(!take());
  CHECK_EQ(made, 4);
  for (size_t i = 0; i < 3; i++)
    CHECK(take());
  CHECK_EQ(pool.starting_count, 3);

  make_status = GT_CAPACITY;
  resize(4, &first);
  CHECK_EQ(first.status, GT_CAPACITY);
}
