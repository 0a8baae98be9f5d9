#include "core/process/helper.h"
#include "core/memory/total_memory.h"

#include <stdlib.h>
#include <string.h>

#include "core/message/clone_weight.h"
#include "core/process/launch.h"
#include "core/process/remote_transport.h"
#include "core/sched/watchdog_sleep.h"

static const uint64_t kStartTimeout = 60000 * GT_MS;
static const uint64_t kStartWatch = 10 * GT_MS;
// Its size is read often while a helper works or grows, and seldom otherwise.
static const uint64_t kCloseWatch = 5 * GT_MS;
static const uint64_t kIdleWatch = 100 * GT_MS;
static const uint64_t kCloseWatchTime = 1000 * GT_MS;
// Threads that a helper may have besides one for each CPU and two for each
// isolate: those on their way out, and any that Node starts late.
static const uint64_t kSpareThreads = 64;
// Unsent bytes past which a helper is killed, whatever its guests' quotas.
static const size_t kMaxBacklog = 2048 * GT_MB;

gt_helper* gt_helper_retain(gt_helper* helper) {
  helper->refs++;
  return helper;
}

static void free_parts(gt_helper* helper) {
  free(helper->command);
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
  if (!helper->watching_closely)
    gt_stream_wake(&helper->stream);
}

static void report_start(gt_helper* helper, bool is_up) {
  if (helper->on_started)
    helper->on_started(helper, is_up);
}

static void spawn(gt_helper* helper) {
  // Isolates are smaller without Node's snapshot.
  static char no_snapshot[] = "--no-node-snapshot";
  const gt_helper_command* command = helper->command;
  char* arguments[] = {command->node, no_snapshot, command->script,
                       command->argument, NULL};
  helper->process =
      gt_launch(arguments, helper->far_socket, &helper->ties, helper->failure);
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
  gt_os_process_size size = gt_os_read_process_size(helper->process);
  helper->ready_size = gt_max(size.bytes, 1);
  helper->most_own_threads =
      size.threads + uv_available_parallelism() + kSpareThreads;
  helper->active_at = uv_hrtime();
  helper->ready_at = gt_running_time();
  gt_os_close(helper->far_socket);
  gt_os_close_log(&helper->ties);
  report_start(helper, true);
  return true;
}

void gt_helper_note_probe(gt_helper* helper, uint64_t service) {
  // A debugger has a profiler too, and messages that wait to be read.
  if (service == GT_PROBE_START_PROFILE || service == GT_PROBE_INSPECT)
    helper->is_profiled = true;
  if (service == GT_PROBE_HEAP_SNAPSHOT)
    helper->snapshot_at = uv_hrtime();
}

// After a snapshot, its text waits to be read, and V8 keeps each object's id
// for the next.
static uint64_t room_for_probes(const gt_helper* helper, uint64_t now) {
  static const uint64_t kSnapshotTime = 600000 * GT_MS;
  uint64_t snapshot_at = helper->snapshot_at;
  uint64_t room = helper->is_profiled || snapshot_at ? 256 * GT_MB : 0;
  if (snapshot_at)
    room += 8 * (uint64_t)helper->memory_limit;
  if (snapshot_at && now < snapshot_at + kSnapshotTime)
    room = gt_max(room, gt_total_memory_of_machine() / 2);
  return room;
}

// Gives the reason to kill it, if it has outgrown its bounds. *due is when its
// size is next read.
static gt_stop_reason watch_size(gt_helper* helper,
                                 uint64_t now,
                                 uint64_t* due) {
  bool has_woken =
      !helper->watching_closely && now < helper->active_at + kCloseWatchTime;
  if (now < *due && *due != GT_NEVER && !has_woken)
    return GT_STOP_NONE;
  gt_lock_take(&helper->lock);
  bool has_had_guest = helper->spawned != 0;
  gt_lock_release(&helper->lock);
  if (!has_had_guest || !helper->ready_size)
    return GT_STOP_NONE;
  gt_os_process_size size = gt_os_read_process_size(helper->process);
  if (size.bytes > helper->size + GT_MB)
    helper->active_at = now;
  helper->size = size.bytes;
  helper->watching_closely = now < helper->active_at + kCloseWatchTime;
  *due = now + (helper->watching_closely ? kCloseWatch : kIdleWatch);
  // After the reading, so that every isolate with a thread in it is counted.
  gt_lock_take(&helper->lock);
  uint64_t most_threads = helper->most_own_threads + 2 * helper->most_isolates;
  gt_lock_release(&helper->lock);
  if (size.threads > most_threads)
    return GT_STOP_CRASHED;

  size_t limit = helper->memory_limit;
  // Frames are copied on their way out, and on their way in.
  size_t copies = limit / 2 + 3 * helper->mail_peak;
  if (!helper->watching_closely)
    helper->mail_peak = 0;
  return limit && gt_saturating_sub(size.bytes, helper->ready_size) >
                      gt_memory_resident_ceiling(limit) + copies +
                          room_for_probes(helper, now)
             ? GT_STOP_OUT_OF_MEMORY
             : GT_STOP_NONE;
}

// Node.js resets the signal mask and actions that it inherits, so a signal sent
// to the whole service can end a helper before our code runs in it. That helper
// has read nothing from its socket, so a new process takes its place. False if
// it has ended for any other reason.
static bool keep_starting(gt_helper* helper) {
  gt_os_process_state state = gt_os_read_process(helper->process);
  if (state != GT_PROCESS_ENDED_WITH_SERVICE)
    return state == GT_PROCESS_RUNNING;
  gt_os_end_process(helper->process, &helper->ties);
  spawn(helper);
  return helper->process != 0;
}

static void watch_for_pauses(gt_helper* helper, bool watches) {
  if (helper->watches_for_pauses != watches)
    gt_watch_for_pauses(watches);
  helper->watches_for_pauses = watches;
}

// Returns when the helper must end, with the reason for the guest at fault.
static gt_stop_reason serve(gt_helper* helper) {
  uint64_t start_due = gt_running_time() + kStartTimeout;
  uint64_t watch_due = GT_NEVER;
  while (helper->users) {
    uint64_t now = uv_hrtime();
    gt_stop_reason excess = watch_size(helper, now, &watch_due);
    if (excess)
      return excess;
    uint64_t kill_due =
        helper->ready_size ? gt_remote_stop_deadline(helper) : start_due;
    watch_for_pauses(helper, kill_due != GT_NEVER);
    uint64_t left = kill_due == GT_NEVER
                        ? GT_NEVER
                        : gt_saturating_sub(kill_due, gt_running_time());
    if (!left)
      break;
    uint64_t due = gt_min(watch_due, gt_saturating_add(now, left));
    gt_helper_review review = helper->review;
    if (review)
      due = gt_min(due, review(helper, now));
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

// A helper can fail before the guest that it was started for has connected.
// That guest is to hear why, and not only that there was no helper.
static void await_first_guest(gt_helper* helper) {
  for (int tries = 0; tries < 1000 && helper->users; tries++) {
    gt_lock_take(&helper->lock);
    bool has_guest = helper->guests.count != 0;
    gt_lock_release(&helper->lock);
    if (has_guest)
      return;
    uv_sleep(1);
  }
}

static void note_failure(gt_helper* helper) {
  gt_os_close(helper->far_socket);
  if (helper->process)
    gt_os_explain_failure(helper->process, &helper->ties, helper->failure);
  if (!helper->on_started)
    await_first_guest(helper);
}

static void helper_main(void* argument) {
  gt_helper* helper = argument;
  gt_os_thread self;
  gt_os_thread_begin(&self, "gt-helper-link");
  gt_os_thread_prefer_latency();
  spawn(helper);
  gt_stop_reason reason = helper->process ? serve(helper) : GT_STOP_CRASHED;
  watch_for_pauses(helper, false);
  if (!helper->ready_size)
    note_failure(helper);

  gt_lock_take(&helper->lock);
  helper->ended = true;
  gt_lock_release(&helper->lock);
  gt_stream_close(&helper->stream);
  gt_os_end_process(helper->process, &helper->ties);
  if (!helper->ready_size)
    report_start(helper, false);
  gt_remote_end_all(helper, reason);
  gt_helper_release(helper);
  gt_os_thread_detach();
}

gt_helper_command* gt_helper_command_new(const char* node,
                                         const char* script,
                                         const char* argument) {
  size_t sizes[] = {strlen(node) + 1, strlen(script) + 1, strlen(argument) + 1};
  gt_helper_command* command =
      malloc(sizeof *command + sizes[0] + sizes[1] + sizes[2]);
  if (!command)
    return NULL;
  command->node = memcpy(command + 1, node, sizes[0]);
  command->script = memcpy(command->node + sizes[0], script, sizes[1]);
  command->argument = memcpy(command->script + sizes[1], argument, sizes[2]);
  return command;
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

gt_status gt_helper_start(const gt_helper_command* command,
                          gt_helper_on_started on_started,
                          gt_helper** out) {
  gt_helper* helper = calloc(1, sizeof *helper);
  if (!helper)
    return GT_NO_MEMORY;
  helper->refs = 2;  // The caller's and the thread's.
  helper->users = 1;
  helper->max_message = GT_MB;
  helper->command =
      gt_helper_command_new(command->node, command->script, command->argument);
  helper->on_started = on_started;
  gt_list_init(&helper->stopping);
  if (!helper->command || !open_stream(helper)) {
    free_parts(helper);
    return GT_CAPACITY;
  }
  if (!gt_os_thread_start(GT_CLONE_STACK_SIZE, helper_main, helper)) {
    gt_os_close(helper->far_socket);
    helper->refs = 1;
    gt_helper_release(helper);
    return GT_CAPACITY;
  }
  *out = helper;
  return GT_OK;
}
