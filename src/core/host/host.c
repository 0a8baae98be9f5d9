#include "core/host/host.h"

#include <stdlib.h>

#include "core/host/backlog.h"
#include "core/host/deadline.h"

// The event loop gets its turn at least this often.
static const uint64_t kBatchTime = GT_MS;
// How often a blocked host checks whether its guest can still answer.
static const uint64_t kStuckCheckInterval = 5 * GT_MS;
// What a host may have queued on channels and ports.
static const size_t kOwnQuota = 1024 * GT_MB;

bool gt_host_is_current(const gt_host* host) {
  uv_thread_t self = uv_thread_self();
  return uv_thread_equal(&host->thread, &self);
}

gt_host* gt_host_retain(gt_host* host) {
  host->refs++;
  return host;
}

void gt_host_release(gt_host* host) {
  if (--host->refs != 0)
    return;
  uv_cond_destroy(&host->arrived);
  gt_lock_destroy(&host->lock);
  free(host);
}

// ---- Under the lock.

static void put_first(gt_link* link, gt_frame* frame) {
  // A blocked host reads only the inbox; the event loop reads `held` first.
  gt_frame_queue_unshift(
      frame->header.flags & GT_FLAG_SYNC ? &link->inbox : &link->held, frame);
}

static void add_to_inbox(gt_link* link, gt_frame* frame) {
  GT_ASSERT(gt_holds(&link->host->lock));
  gt_frame* timeout = gt_frame_ends_call(frame)
                          ? gt_deadline_note_result(link, frame->header.id)
                          : NULL;
  if (timeout)
    put_first(link, timeout);
  gt_frame_queue_push(&link->inbox, frame);
}

void gt_host_shut_handoff(gt_link* link) {
  GT_ASSERT(gt_holds(&link->host->lock));
  gt_frame* frame = gt_handoff_shut(&link->handoff);
  if (frame)
    add_to_inbox(link, frame);
}

// Nobody else makes a link ready for a result that took its handoff.
static void collect_handoff(gt_link* link) {
  gt_host_shut_handoff(link);
  if (link->inbox.head && gt_list_empty(&link->in_ready))
    gt_list_append(&link->host->ready, &link->in_ready);
}

static void enqueue(gt_link* link, gt_frame* frame) {
  gt_host* host = link->host;
  // Another guest's result that came first is delivered first.
  if (host->expected && gt_handoff_has_news(&host->expected->handoff))
    collect_handoff(host->expected);
  gt_host_shut_handoff(link);
  add_to_inbox(link, frame);
  if (gt_list_empty(&link->in_ready))
    gt_list_append(&host->ready, &link->in_ready);
}

// Wakes the host after unlocking, or it would wake only to wait for the lock.
static void unlock_and_wake(gt_link* link) {
  GT_ASSERT(gt_holds(&link->host->lock));
  gt_host* host = link->host;
  bool is_blocked = host->blocked_on == link;
  bool is_asleep = !host->awake;
  host->awake = true;
  if (is_asleep)
    host->wakers++;
  atomic_store_explicit(&host->has_ready, true, memory_order_relaxed);
  gt_lock_release(&host->lock);
  if (is_asleep) {
    uv_async_send(&host->wake);
    host->wakers--;
  }
  if (is_blocked)
    uv_cond_signal(&host->arrived);
}

static void update_readiness(gt_link* link) {
  GT_ASSERT(gt_holds(&link->host->lock));
  gt_host* host = link->host;
  gt_list_remove(&link->in_ready);
  if (link->held.head || link->inbox.head)
    gt_list_append(&host->ready, &link->in_ready);
  atomic_store_explicit(&host->has_ready, !gt_list_empty(&host->ready),
                        memory_order_relaxed);
}

// ---- Taking it.

bool gt_host_post(gt_link* link, gt_frame* frame) {
  if (frame->header.kind == GT_FRAME_RESULT &&
      gt_handoff_put(&link->handoff, frame))
    return true;
  gt_host* host = link->host;
  gt_lock_take(&host->lock);
  bool is_open = !host->closed && !link->exited;
  if (is_open) {
    enqueue(link, frame);
    unlock_and_wake(link);
  } else {
    gt_lock_release(&host->lock);
  }
  return is_open;
}

void gt_host_post_first_and_unlock(gt_link* link, gt_frame* frame) {
  GT_ASSERT(gt_holds(&link->host->lock));
  gt_host* host = link->host;
  if (!frame || host->closed || link->exited) {
    gt_lock_release(&host->lock);
    gt_frame_free(frame);
    return;
  }
  gt_host_shut_handoff(link);
  put_first(link, frame);
  update_readiness(link);
  unlock_and_wake(link);
}

void gt_host_post_exit(gt_link* link) {
  gt_host* host = link->host;
  gt_lock_take(&host->lock);
  link->exited = true;
  if (host->closed) {
    gt_lock_release(&host->lock);
    return;
  }
  enqueue(link, link->stopped);
  enqueue(link, link->exit);
  link->stopped = link->exit = NULL;
  unlock_and_wake(link);
}

static void set_needed(gt_host* host, bool is_needed) {
  if (host->on_need && is_needed != host->is_needed)
    host->on_need(host->context, is_needed);
  host->is_needed = is_needed;
}

void gt_host_add_link(gt_link* link) {
  GT_ASSERT(gt_host_is_current(link->host));
  gt_lock_take(&link->host->lock);
  gt_list_append(&link->host->links, &gt_link_retain(link)->in_host);
  gt_lock_release(&link->host->lock);
  set_needed(link->host, true);
}

void gt_host_remove_link(gt_link* link) {
  GT_ASSERT(gt_host_is_current(link->host));
  gt_deadlines_clear(link);
  gt_lock_take(&link->host->lock);
  bool was_listed = !gt_list_empty(&link->in_host);
  gt_list_remove(&link->in_host);
  gt_lock_release(&link->host->lock);
  if (was_listed)
    gt_link_release(link);
}

// The id of the call that the frame ends, or 0, which has no deadline.
static uint64_t call_ended_by(const gt_frame* frame) {
  return gt_frame_ends_call(frame) ? frame->header.id : 0;
}

static gt_frame* accept_frame(gt_link* link, gt_frame* frame) {
  gt_frame_kind kind = frame->header.kind;
  if (kind == GT_FRAME_CONSOLE || kind == GT_FRAME_STOPPED)
    frame->header.id = atomic_exchange(&link->dropped_output, 0);
  if (gt_frame_ends_call(frame))
    frame->header.target = frame->cpu_used;
  frame =
      gt_endpoint_accept(&link->host->own_link->endpoint, frame, link->handles);
  gt_backlog_note_read(link);
  return frame;
}

// False if there was none, or the environment is ending.
static bool deliver_next(gt_host* host) {
  GT_ASSERT(gt_host_is_current(host) && gt_holds_no_lock());
  gt_lock_take(&host->lock);
  if (gt_list_empty(&host->ready)) {
    gt_lock_release(&host->lock);
    return false;
  }
  gt_link* link = GT_CONTAINER_OF(host->ready.next, gt_link, in_ready);
  gt_frame* frame =
      gt_frame_queue_shift(link->held.head ? &link->held : &link->inbox);
  update_readiness(link);
  gt_lock_release(&host->lock);

  gt_backlog_take_back_room(link);
  uint64_t ended = call_ended_by(frame);
  frame = accept_frame(link, frame);
  bool goes_on = !frame || host->deliver(host->context, link, frame);
  // Only now, so that a call which follows from this one has not waited for it.
  // The deadline is met or has passed, so it does nothing meanwhile.
  if (ended)
    gt_deadline_clear(link, ended);
  if (frame && frame->header.kind == GT_FRAME_EXIT)
    gt_host_remove_link(link);
  gt_frame_free(frame);
  return goes_on;
}

static bool host_has_ready(void* host) {
  return atomic_load_explicit(&((gt_host*)host)->has_ready,
                              memory_order_relaxed);
}

void gt_host_expect_result(gt_link* link) {
  gt_host* host = link->host;
  GT_ASSERT(gt_host_is_current(host));
  if (!host->is_draining || host->expected || host_has_ready(host))
    return;
  gt_lock_take(&host->lock);
  if (!link->inbox.head && !link->exited && !gt_list_empty(&link->in_host)) {
    gt_handoff_open(&link->handoff);
    host->expected = link;
  }
  gt_lock_release(&host->lock);
}

static void stop_expecting(gt_host* host) {
  if (!host->expected)
    return;
  gt_lock_take(&host->lock);
  collect_handoff(host->expected);
  host->expected = NULL;
  gt_lock_release(&host->lock);
}

static bool has_answer(void* argument) {
  gt_host* host = argument;
  return (host->expected && gt_handoff_has_news(&host->expected->handoff)) ||
         host_has_ready(host);
}

// Whether another frame may have come.
static bool spin_for_answer(gt_host* host) {
  bool has_news = has_answer(host);
  if (!has_news && host->answer_is_due) {
    host->answer_is_due = false;
    has_news = gt_spin_until(&host->spin, has_answer, host);
  }
  stop_expecting(host);
  return has_news;
}

static void hold_loop(gt_host* host, bool hold) {
  (hold ? uv_ref : uv_unref)((uv_handle_t*)&host->wake);
}

static bool has_own_mail(gt_host* host) {
  gt_lock_take(&host->lock);
  bool has_mail = !gt_list_empty(&host->own_link->in_ready);
  gt_lock_release(&host->lock);
  return has_mail;
}

// Its own ports and channels may have mail when no guest holds the loop.
static void update_hold(gt_host* host) {
  bool holds = host->keeps_loop_alive || has_own_mail(host);
  hold_loop(host, holds);
  set_needed(host, holds || !gt_list_empty(&host->links));
}

static void drain(uv_async_t* handle) {
  gt_host* host = GT_CONTAINER_OF(handle, gt_host, wake);
  uint64_t deadline = uv_hrtime() + kBatchTime;
  host->answer_is_due = false;
  host->is_draining = true;
  while (deliver_next(host) && uv_hrtime() < deadline &&
         spin_for_answer(host)) {
  }
  host->is_draining = false;
  stop_expecting(host);
  gt_lock_take(&host->lock);
  host->awake = !gt_list_empty(&host->ready);
  if (host->awake)
    uv_async_send(&host->wake);
  gt_lock_release(&host->lock);
  update_hold(host);
}

void gt_host_keep_loop_alive(gt_host* host, bool alive) {
  GT_ASSERT(gt_host_is_current(host) && gt_holds_no_lock());
  host->keeps_loop_alive = alive;
  update_hold(host);
}

gt_host* gt_host_new(uv_loop_t* loop, gt_host_deliver deliver, void* context) {
  gt_host* host = calloc(1, sizeof *host);
  if (!host)
    return NULL;
  bool has_lock = gt_lock_init(&host->lock, GT_RANK_LEAF);
  if (!has_lock || uv_cond_init(&host->arrived) != 0) {
    if (has_lock)
      gt_lock_destroy(&host->lock);
    free(host);
    return NULL;
  }
  host->refs = 1;
  host->thread = uv_thread_self();
  host->deliver = deliver;
  host->context = context;
  gt_list_init(&host->links);
  gt_list_init(&host->ready);
  host->own_link = gt_link_new(host, 0, kOwnQuota);
  if (!host->own_link || uv_async_init(loop, &host->wake, drain) != 0) {
    gt_link_release(host->own_link);
    gt_host_release(host);
    return NULL;
  }
  host->own_link->endpoint.broadcasts = NULL;
  hold_loop(host, false);
  return host;
}

static void drop_frames(gt_link* link) {
  gt_frame_queue frames = {0};
  gt_lock_take(&link->host->lock);
  gt_frame_queue_move(&frames, &link->held);
  gt_frame_queue_move(&frames, &link->inbox);
  update_readiness(link);
  gt_lock_release(&link->host->lock);
  for (gt_frame* frame; (frame = gt_frame_queue_shift(&frames));)
    gt_link_discard(link, frame);
}

void gt_host_stop(gt_host* host) {
  GT_ASSERT(gt_host_is_current(host) && gt_holds_no_lock());
  gt_lock_take(&host->lock);
  host->closed = true;
  gt_lock_release(&host->lock);
  while (host->wakers)
    gt_os_yield();
  stop_expecting(host);
  // Only this thread changes the list.
  while (!gt_list_empty(&host->links)) {
    gt_link* link = GT_CONTAINER_OF(host->links.next, gt_link, in_host);
    link->transport->stop(link->guest, GT_STOP_TERMINATED);
    drop_frames(link);
    gt_host_remove_link(link);
  }
  gt_endpoint_close(&host->own_link->endpoint);
  drop_frames(host->own_link);
}

static void finish_closing(uv_handle_t* handle) {
  gt_host* host = GT_CONTAINER_OF(handle, gt_host, wake);
  host->on_closed(host->context);
  gt_link_release(host->own_link);
  gt_host_release(host);
}

void gt_host_close(gt_host* host, void (*on_closed)(void* context)) {
  gt_host_stop(host);
  host->on_closed = on_closed;
  uv_close((uv_handle_t*)&host->wake, finish_closing);
}

static bool cannot_wait(const gt_frame* frame) {
  const gt_frame_header* header = &frame->header;
  return (header->flags & GT_FLAG_SYNC) || header->kind == GT_FRAME_CALL ||
         header->kind == GT_FRAME_CONSOLE ||
         header->kind == GT_FRAME_WORK_LEFT || gt_frame_is_last_words(frame) ||
         header->kind == GT_FRAME_STOPPED;
}

// A host that calls in a loop would fill its tables if these waited for its
// event loop. But none may pass a frame that could name what it frees.
static bool frees_a_reference(const gt_link* link,
                              const gt_frame_header* header) {
  return !link->has_held_references && (header->kind == GT_FRAME_RELEASE ||
                                        (header->kind == GT_FRAME_ABORT &&
                                         (header->flags & GT_FLAG_CANCELLED)));
}

// Under the lock. Leaves the news of the guest's end where it is.
static gt_frame* find_urgent(gt_link* link) {
  GT_ASSERT(gt_holds(&link->host->lock));
  if (!link->held.head)
    link->has_held_references = false;
  gt_frame* first;
  while ((first = link->inbox.head) && !cannot_wait(first) &&
         !frees_a_reference(link, &first->header)) {
    link->has_held_references |= first->refs_size != 0;
    gt_frame_queue_push(&link->held, gt_frame_queue_shift(&link->inbox));
  }
  if (first && first->header.kind != GT_FRAME_STOPPED)
    gt_frame_queue_shift(&link->inbox);
  update_readiness(link);
  return first;
}

static bool handoff_has_news(void* handoff) {
  return gt_handoff_has_news(handoff);
}

// Entered and left with the lock held. The inbox may be empty even so.
static void spin_for_mail(gt_link* link) {
  GT_ASSERT(gt_holds(&link->host->lock));
  gt_host* host = link->host;
  if (host->expected == link) {
    collect_handoff(link);
    host->expected = NULL;
  }
  if (link->inbox.head || link->exited)
    return;
  gt_handoff_open(&link->handoff);
  gt_lock_release(&host->lock);
  // A frame that goes to the inbox shuts the handoff, which ends the spin too.
  gt_spin_until(&host->spin, handoff_has_news, &link->handoff);
  gt_lock_take(&host->lock);
  gt_host_shut_handoff(link);
  // Another call's result is for the event loop, which its sender has not
  // woken.
  gt_frame* first = link->inbox.head;
  if (first && !(first->header.flags & GT_FLAG_SYNC) && !host->awake) {
    host->awake = true;
    uv_async_send(&host->wake);
  }
}

static bool is_plain_result(const gt_frame* frame, uint64_t id) {
  return frame->header.kind == GT_FRAME_RESULT && frame->header.id == id &&
         !(frame->header.flags & GT_FLAG_REJECTED) && !frame->refs_size;
}

gt_frame* gt_host_take_result(gt_link* link, uint64_t id) {
  GT_ASSERT(gt_host_is_current(link->host) && gt_holds_no_lock());
  gt_lock_take(&link->host->lock);
  spin_for_mail(link);
  gt_frame* result = link->inbox.head && is_plain_result(link->inbox.head, id)
                         ? gt_frame_queue_shift(&link->inbox)
                         : NULL;
  update_readiness(link);
  gt_lock_release(&link->host->lock);
  return result ? accept_frame(link, result) : NULL;
}

// Whether that woke any guest. Only this thread changes the list.
static bool lend_room_to_all(gt_host* host) {
  bool woke = false;
  GT_LIST_EACH (node, &host->links) {
    woke |= gt_backlog_lend_room(GT_CONTAINER_OF(node, gt_link, in_host));
  }
  return woke;
}

gt_wait_result gt_host_wait(gt_link* link, uint64_t timeout, gt_frame** frame) {
  GT_ASSERT(gt_host_is_current(link->host) && gt_holds_no_lock());
  gt_host* host = link->host;
  uint64_t now = uv_hrtime();
  uint64_t deadline = gt_saturating_add(now, timeout);
  *frame = NULL;
  gt_lock_take(&host->lock);
  spin_for_mail(link);
  gt_lock_release(&host->lock);

  for (bool is_stuck = false;;) {
    uint64_t check_at = gt_min(now + kStuckCheckInterval, deadline);
    gt_lock_take(&host->lock);
    gt_frame* urgent;
    host->blocked_on = link;
    while (!(urgent = find_urgent(link)) && !is_stuck &&
           (now = uv_hrtime()) < check_at)
      (void)gt_os_wait_for(&host->arrived, &host->lock.mutex, check_at - now);
    host->blocked_on = NULL;
    gt_lock_release(&host->lock);

    if (urgent && urgent->header.kind == GT_FRAME_STOPPED) {
      if ((*frame = gt_frame_copy(urgent)))
        (*frame)->header.flags |= GT_FLAG_SYNC;
      return GT_WAIT_EXITED;
    }
    if (urgent) {
      gt_deadline_clear(link, call_ended_by(urgent));
      *frame = accept_frame(link, urgent);
      return GT_WAIT_SERVED;
    }
    if (is_stuck)
      return gt_deadline_is_paused(link) ? GT_WAIT_PAUSED : GT_WAIT_STUCK;
    if (now >= deadline)
      return GT_WAIT_TIMED_OUT;
    // If the guest is stuck, the loop reads the inbox once more, for what the
    // guest sent just before.
    is_stuck = gt_deadline_is_paused(link) ||
               (!lend_room_to_all(host) &&
                link->transport->is_stuck(
                    link->guest, gt_endpoint_is_listening(&link->endpoint)));
  }
}
