#include "core/process/stream.h"

#include "check.h"
#include "core/os/process.h"

static gt_stream stream;
static atomic_bool is_done;
static atomic_bool saw_backlog;

static void watch(void* unused) {
  (void)unused;
  while (!is_done) {
    if (stream.backlog_bytes)
      saw_backlog = true;
  }
}

// Other threads withhold messages from a helper that has a backlog.
TEST(a_stream_shows_a_backlog_only_while_its_reader_is_behind) {
  int ends[2];
  CHECK(gt_os_socket_pair(ends));
  CHECK(gt_stream_init(&stream, ends[0]));
  const gt_envelope envelope = {.op = GT_WIRE_READY};
  uv_thread_t watcher;
  CHECK_EQ(uv_thread_create(&watcher, watch, NULL), 0);
  for (int i = 0; i < 10000; i++) {
    char bytes[1024];
    gt_stream_send(&stream, &envelope, NULL);
    CHECK(gt_os_receive(ends[1], bytes, sizeof bytes) > 0);
  }
  is_done = true;
  CHECK_EQ(uv_thread_join(&watcher), 0);
  CHECK(!saw_backlog);

  for (int i = 0; i < 100000; i++)
    gt_stream_send(&stream, &envelope, NULL);
  CHECK(stream.backlog_bytes);
  gt_stream_destroy(&stream);
  gt_os_close(ends[1]);
}
