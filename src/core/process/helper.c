#include "core/process/helper.h"

#include <stdlib.h>
#include <string.h>

#include "core/os/process.h"
#include "core/process/remote_transport.h"

static const uint64_t kStartTimeout = 60000 * GT_MS;
static const uint64_t kStartWatch = 10 * GT_MS;
// Memory is read often while a helper works or grows, and seldom otherwise.
static const uint64_t kCloseWatch = 5 * GT_MS;
static const uint64_t kIdleWatch = 100 * GT_MS;
static const uint64_t kCloseWatchTime = 1000 * GT_MS;
// A helper that asks for answers and does not read them.
static const size_t kMaxBacklog = 2048 * GT_MB;

gt_helper* gt_helper_retain(gt_helper* helper) {
  helper->refs++;
  return helper;
}

static void free_parts(gt_helper* helper) {
  free(helper->arguments[0]);
  free(helper->arguments[2]);
  free(helper->arguments[3]);
  gt_frame_free(helper->ready_notice);
  gt_link_release(helper->requester);
  free(helper);
}

void gt_helper_release(gt_helper* helper) {
  if (--helper->refs != 0)
    return;
  gt_stream_destroy(&helper->stream);
  gt_lock_destroy(&helper->lock);
  free_parts(helper);
}

void gt_helper_leave(gt_helper* helper) {
  if (--helper->users == 0)
    gt_stream_wake(&helper->stream);
}

void gt_helper_note_activity(gt_helper* helper) {
  helper->active_at = uv_hrtime();
  if (helper->memory_limit && !helper->watching_closely)
    gt_stream_wake(&helper->stream);
}

static void tell_requester(gt_helper* helper, gt_status status) {
  if (!helper->ready_notice)
    return;
  helper->ready_notice->header.detail = status;
  gt_link_post_to_host(helper->requester, helper->ready_notice);
  helper->ready_notice = NULL;
}

static bool handle(void* context,
                   const gt_envelope* envelope,
                   gt_frame* frame) {
  gt_helper* helper = context;
  bool is_up = helper->ready_size != 0;
  if (is_up && helper->stream.backlog_bytes <= kMaxBacklog)
    return gt_remote_handle(helper, envelope, frame);
  gt_frame_free(frame);
  if (is_up || envelope->op != GT_WIRE_READY)
    return false;
  helper->ready_size = gt_max(gt_os_resident_size(helper->process), 1);
  helper->active_at = uv_hrtime();
  helper->ready_at = helper->active_at;
  gt_os_close(helper->far_socket);
  tell_requester(helper, GT_OK);
  return true;
}

typedef struct {
  uint64_t due;
  uint64_t size;
} memory_watch;

static bool is_within_memory(gt_helper* helper,
                             memory_watch* watch,
                             uint64_t now) {
  size_t limit = helper->memory_limit;
  if (!limit || !helper->ready_size) {
    watch->due = GT_NEVER;
    return true;
  }
  if (helper->watching_closely && now < watch->due && watch->due != GT_NEVER)
    return true;
  uint64_t size = gt_os_resident_size(helper->process);
  if (size > watch->size + GT_MB)
    helper->active_at = now;
  watch->size = size;
  helper->watching_closely = now < helper->active_at + kCloseWatchTime;
  watch->due = now + (helper->watching_closely ? kCloseWatch : kIdleWatch);
  // Frames are copied on their way out, and on their way in.
  size_t copies = limit / 2 + 3 * helper->mail_peak;
  if (!helper->watching_closely)
    helper->mail_peak = 0;
  return gt_saturating_sub(size, helper->ready_size) <=
         gt_memory_resident_ceiling(limit) + copies;
}

// Node.js undoes the signal mask and actions that it inherits, so a helper can
// be ended with its service until our code runs in it. It has read nothing by
// then, and the far socket is kept open, so another can take its place. False
// if it has failed for any other reason.
static bool keep_starting(gt_helper* helper) {
  gt_os_process_state state = gt_os_read_process(helper->process);
  if (state != GT_PROCESS_ENDED_WITH_SERVICE)
    return state == GT_PROCESS_RUNNING;
  gt_os_end_process(helper->process);
  helper->process = gt_os_spawn(helper->arguments, helper->far_socket);
  return helper->process != 0;
}

// Gives the reason for the guest that is at fault, if one is.
static gt_stop_reason serve(gt_helper* helper) {
  uint64_t start_due = uv_hrtime() + kStartTimeout;
  memory_watch watch = {0};
  while (helper->users) {
    uint64_t now = uv_hrtime();
    if (!is_within_memory(helper, &watch, now))
      return GT_STOP_OUT_OF_MEMORY;
    uint64_t kill_due =
        helper->ready_size ? gt_remote_stop_deadline(helper) : start_due;
    if (now >= kill_due)
      break;
    uint64_t due = gt_min(watch.due, kill_due);
    if (!helper->ready_size) {
      if (!keep_starting(helper))
        break;
      due = now + kStartWatch;
    }
    if (!gt_stream_pump(&helper->stream,
                        due == GT_NEVER ? due : gt_saturating_sub(due, now),
                        &helper->max_message, handle, helper))
      break;
  }
  return GT_STOP_CRASHED;
}

static void helper_main(void* argument) {
  gt_helper* helper = argument;
  gt_os_thread self;
  gt_os_thread_begin(&self, "gt-helper-link");
  gt_os_thread_prefer_latency();
  helper->process = gt_os_spawn(helper->arguments, helper->far_socket);
  gt_stop_reason reason = helper->process ? serve(helper) : GT_STOP_CRASHED;
  if (!helper->ready_size)
    gt_os_close(helper->far_socket);

  gt_lock_take(&helper->lock);
  helper->ended = true;
  gt_lock_release(&helper->lock);
  if (helper->process)
    gt_os_end_process(helper->process);
  gt_stream_close(&helper->stream);
  tell_requester(helper, GT_CAPACITY);
  gt_remote_end_all(helper, reason);
  gt_helper_release(helper);
  gt_os_thread_detach();
}

static char* copy_text(const char* text) {
  size_t size = strlen(text) + 1;
  char* copy = malloc(size);
  return copy ? memcpy(copy, text, size) : NULL;
}

static bool open_stream(gt_helper* helper) {
  int sockets[2];
  if (!gt_os_socket_pair(sockets))
    return false;
  helper->far_socket = sockets[1];
  if (gt_lock_init(&helper->lock, GT_RANK_LEAF)) {
    if (gt_stream_init(&helper->stream, sockets[0]))
      return true;
    gt_lock_destroy(&helper->lock);
  }
  gt_os_close(sockets[0]);
  gt_os_close(sockets[1]);
  return false;
}

gt_status gt_helper_start(const char* node,
                          const char* script,
                          const char* argument,
                          gt_link* requester,
                          uint64_t id,
                          gt_helper** out) {
  static char no_snapshot[] =
      "--no-node-snapshot";  // For the smaller isolates.
  gt_helper* helper = calloc(1, sizeof *helper);
  if (!helper)
    return GT_NO_MEMORY;
  helper->refs = 2;  // The caller's and the thread's.
  helper->users = 1;
  helper->max_message = GT_MB;
  helper->arguments[0] = copy_text(node);
  helper->arguments[1] = no_snapshot;
  helper->arguments[2] = copy_text(script);
  helper->arguments[3] = copy_text(argument);
  helper->requester = gt_link_retain(requester);
  helper->ready_notice = gt_frame_new(GT_FRAME_POOL_READY, id);
  gt_list_init(&helper->stopping);
  if (!helper->arguments[0] || !helper->arguments[2] || !helper->arguments[3] ||
      !helper->ready_notice || !open_stream(helper)) {
    free_parts(helper);
    return GT_CAPACITY;
  }
  uv_thread_t thread;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, 2 * GT_MB};
  if (uv_thread_create_ex(&thread, &options, helper_main, helper) != 0) {
    gt_os_close(helper->far_socket);
    helper->refs = 1;
    gt_helper_release(helper);
    return GT_CAPACITY;
  }
  *out = helper;
  return GT_OK;
}
