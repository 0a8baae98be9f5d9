// The core's data structures, each against a plain model of it.
#include <stdlib.h>

#include "check.h"
#include "core/os/os.h"
#include "core/sched/run_queue.h"
#include "core/util/table.h"

TEST(table_agrees_with_an_array) {
  enum { KEYS = 300 };
  static char values[2];
  void* model[KEYS] = {0};
  size_t count = 0;
  uint64_t random = test_seed();
  gt_table table = {0};
  gt_table_seed(random);
  for (int step = 0; step < 200000; step++) {
    uint64_t index = test_random(&random, KEYS);
    uint64_t key = index << 40;
    CHECK(gt_table_get(&table, key) == model[index]);
    count -= model[index] != NULL;
    // By turns it mostly fills and mostly empties.
    if (test_random(&random, 10) < (step / 5000 % 2 ? 9U : 1U)) {
      CHECK(gt_table_take(&table, key) == model[index]);
      model[index] = NULL;
    } else {
      model[index] = &values[step % 2];
      CHECK(gt_table_put(&table, key, model[index]));
      count++;
    }
    CHECK_EQ(table.count, count);
  }
  gt_table_clear(&table, NULL);
  CHECK_EQ(table.count, 0);
}

static gt_run_queue queue;
static char tokens[GT_MAX_ISOLATES / 2];
// Not atomic: only the queue orders one holder's visit after another's.
static uint64_t visits[sizeof tokens];

enum { RING_THREADS = 4, LAPS_EACH = 50000 };

static gt_runnable* token(size_t index) {
  return (gt_runnable*)(void*)&tokens[index];
}

TEST(run_queue_keeps_order_as_it_wraps) {
  for (int lap = 0; lap < 5; lap++) {
    CHECK(!gt_run_queue_ready(&queue) && !gt_run_queue_shift(&queue));
    for (size_t i = 0; i < sizeof tokens; i++)
      gt_run_queue_push(&queue, token(i));
    for (size_t i = 0; i < sizeof tokens; i++)
      CHECK(gt_run_queue_shift(&queue) == token(i));
  }
  CHECK_EQ(gt_run_queue_taken(&queue), 5 * sizeof tokens);
}

static void pass_tokens(void* unused) {
  (void)unused;
  for (int i = 0; i < LAPS_EACH; i++) {
    gt_runnable* held;
    while (!(held = gt_run_queue_shift(&queue)))
      gt_os_yield();
    visits[(char*)held - tokens]++;
    gt_run_queue_push(&queue, held);
  }
}

TEST(run_queue_loses_and_repeats_nothing) {
  for (size_t i = 0; i < sizeof tokens; i++)
    gt_run_queue_push(&queue, token(i));
  uv_thread_t threads[RING_THREADS];
  for (int i = 0; i < RING_THREADS; i++)
    CHECK_EQ(uv_thread_create(&threads[i], pass_tokens, NULL), 0);
  for (int i = 0; i < RING_THREADS; i++)
    CHECK_EQ(uv_thread_join(&threads[i]), 0);

  uint64_t total = 0;
  for (size_t i = 0; i < sizeof tokens; i++) {
    char* held = (char*)gt_run_queue_shift(&queue);
    CHECK(held && (*held)++ == 0);
    total += visits[i];
  }
  CHECK(!gt_run_queue_ready(&queue));
  CHECK_EQ(total, RING_THREADS * LAPS_EACH);
}
