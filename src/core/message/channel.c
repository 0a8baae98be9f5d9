#include "core/message/channel.h"

#include <stdlib.h>

#include "core/message/cycles.h"
#include "core/util/lock.h"

// An endpoint whose operations never have to wait would never leave its task,
// so now and then an answer goes through its mailbox.
enum { MAX_IMMEDIATE_REPLIES = 128 };

static const size_t kChannelCharge = 256;

typedef struct {
  gt_resource resource;
  gt_quota* quota;
  uint64_t capacity;
  gt_lock lock;
  gt_frame_queue values;
  size_t count;
  gt_list putters;
  gt_list takers;
  bool closed;
} channel;

typedef struct waiter waiter;

typedef struct wait_case {
  gt_list in_channel;
  struct wait_case* next;
  waiter* owner;
  channel* channel;
  gt_frame* frame;  // The request. A put's holds the value.
  uint64_t index;
  bool puts;
} wait_case;

struct waiter {
  gt_endpoint* endpoint;
  uint64_t id;
  uint64_t invocation;
  gt_list of_invocation;  // A ring with no head, under the endpoint's lock.
  wait_case* cases;
  wait_case** last_case;
  size_t case_count;
  atomic_bool claimed;
  gt_frame* answer;  // Made in advance, so that answering cannot fail.
  waiter* next_claimed;
};

static channel* as_channel(gt_resource* resource) {
  return resource ? GT_CONTAINER_OF(resource, channel, resource) : NULL;
}

static void empty(gt_resource* resource) {
  channel* self = as_channel(resource);
  gt_frame_queue untaken = {0};
  gt_lock_take(&self->lock);
  gt_cycles_leave_all(&self->values, &untaken);
  self->count = 0;
  gt_lock_release(&self->lock);
  gt_frame_queue_free(&untaken);
}

static void destroy(gt_resource* resource) {
  channel* self = as_channel(resource);
  empty(resource);
  gt_quota_refund(self->quota, kChannelCharge);
  gt_lock_destroy(&self->lock);
  free(self);
}

gt_status gt_channel_new(gt_endpoint* endpoint,
                         uint64_t handle,
                         uint64_t capacity) {
  if (!gt_quota_charge(endpoint->quota, kChannelCharge, false))
    return GT_QUEUE_FULL;
  channel* self = calloc(1, sizeof *self);
  if (!self || !gt_lock_init(&self->lock, GT_RANK_CHANNEL)) {
    free(self);
    gt_quota_refund(endpoint->quota, kChannelCharge);
    return GT_NO_MEMORY;
  }
  gt_resource_init(&self->resource, GT_RESOURCE_CHANNEL, destroy);
  self->resource.empty = empty;
  self->quota = endpoint->quota;
  self->capacity = capacity;
  gt_list_init(&self->putters);
  gt_list_init(&self->takers);
  return gt_endpoint_add(endpoint, handle, &self->resource);
}

// ---- Under a channel's lock.

static bool claim(waiter* self, waiter** claimed) {
  if (atomic_exchange(&self->claimed, true))
    return false;
  self->next_claimed = *claimed;
  *claimed = self;
  return true;
}

static wait_case* claim_first(gt_list* queue, waiter** claimed) {
  for (gt_list* node; (node = gt_list_shift(queue));) {
    wait_case* first = GT_CONTAINER_OF(node, wait_case, in_channel);
    if (!first->owner->endpoint->deaf && claim(first->owner, claimed)) {
      first->owner->answer->header.detail = first->index;
      return first;
    }
  }
  return NULL;
}

static gt_frame* take_value(wait_case* putter) {
  gt_frame* value = putter->frame;
  putter->frame = NULL;
  return value;
}

static void store_value(channel* to, wait_case* putter) {
  GT_ASSERT(gt_holds(&to->lock));
  gt_frame_queue_push(&to->values,
                      gt_cycles_enter(&to->resource, take_value(putter)));
  to->count++;
}

// The value becomes the answer.
static void give_value(wait_case* taker, gt_frame* value) {
  GT_ASSERT(gt_holds(&taker->channel->lock));
  waiter* self = taker->owner;
  value->header = self->answer->header;
  value->origin = gt_resource_retain(&taker->channel->resource);
  gt_frame_free(self->answer);  // It holds nothing.
  self->answer = value;
}

static bool try_put(wait_case* putter, waiter** claimed) {
  channel* to = putter->channel;
  wait_case* taker = claim_first(&to->takers, claimed);
  if (taker) {
    give_value(taker, take_value(putter));
  } else if (to->count < to->capacity) {
    store_value(to, putter);
  }
  return !putter->frame;
}

static bool try_take(wait_case* taker, waiter** claimed) {
  channel* from = taker->channel;
  // Values that were given back may have overfilled it.
  wait_case* putter = from->count <= from->capacity
                          ? claim_first(&from->putters, claimed)
                          : NULL;
  if (putter)
    store_value(from, putter);
  if (!from->count)
    return false;
  from->count--;
  give_value(taker, gt_cycles_leave(gt_frame_queue_shift(&from->values)));
  return true;
}

static bool try_case(wait_case* self, waiter** claimed) {
  GT_ASSERT(gt_holds(&self->channel->lock));
  self->owner->answer->header.detail = self->index;
  bool closed = self->channel->closed;
  if (self->puts ? !closed && try_put(self, claimed) : try_take(self, claimed))
    return true;
  if (closed)
    self->owner->answer->header.flags |= GT_FLAG_CLOSED;
  return closed;
}

// ---- Under the endpoint's lock.

static waiter* find_or_add_wait(gt_endpoint* endpoint,
                                const gt_frame* request) {
  GT_ASSERT(gt_holds(&endpoint->lock));
  waiter* self = gt_table_get(&endpoint->waits, request->header.id);
  if (self)
    return self;
  self = calloc(1, sizeof *self);
  if (!self)
    return NULL;
  self->endpoint = endpoint;
  self->id = request->header.id;
  self->invocation = request->header.invocation;
  self->last_case = &self->cases;
  gt_list_init(&self->of_invocation);
  self->answer = gt_frame_new(GT_FRAME_CHANNEL_DONE, self->id);

  gt_table* firsts = &endpoint->waits_by_invocation;
  waiter* first = gt_table_get(firsts, self->invocation);
  if (!self->answer || !gt_table_put(&endpoint->waits, self->id, self) ||
      (!first && !gt_table_put(firsts, self->invocation, self))) {
    gt_table_take(&endpoint->waits, self->id);
    gt_frame_free(self->answer);
    free(self);
    return NULL;
  }
  if (first)
    gt_list_append(&first->of_invocation, &self->of_invocation);
  self->answer->header.invocation = self->invocation;
  endpoint->methods->retain(endpoint);
  return self;
}

static void forget(waiter* self) {
  GT_ASSERT(gt_holds(&self->endpoint->lock));
  gt_endpoint* endpoint = self->endpoint;
  gt_table* firsts = &endpoint->waits_by_invocation;
  gt_table_take(&endpoint->waits, self->id);
  if (gt_list_empty(&self->of_invocation))
    gt_table_take(firsts, self->invocation);
  else
    (void)gt_table_put(
        firsts, self->invocation,
        GT_CONTAINER_OF(self->of_invocation.next, waiter, of_invocation));
  gt_list_remove(&self->of_invocation);
}

static int compare_addresses(const void* a, const void* b) {
  uintptr_t first = (uintptr_t)(*(channel* const*)a);
  uintptr_t second = (uintptr_t)(*(channel* const*)b);
  return (first > second) - (first < second);
}

// Completes the wait, or queues its cases. Nobody can free it meanwhile, as
// that needs the endpoint's lock.
static bool begin_wait(waiter* self, waiter** claimed) {
  GT_ASSERT(gt_holds(&self->endpoint->lock));
  channel* channels[GT_MAX_SELECT_CASES];
  size_t count = 0;
  for (wait_case* each = self->cases; each; each = each->next)
    channels[count++] = each->channel;
  if (count > 1)
    qsort(channels, count, sizeof(channel*), compare_addresses);
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || channels[i] != channels[i - 1])
      gt_lock_take(&channels[i]->lock);
  }
  bool done = false;
  for (wait_case* each = self->cases; each && !done; each = each->next)
    done = try_case(each, claimed);
  for (wait_case* each = self->cases; each && !done; each = each->next)
    gt_list_append(
        each->puts ? &each->channel->putters : &each->channel->takers,
        &each->in_channel);
  if (done)
    self->claimed = true;
  self->last_case = NULL;
  for (size_t i = 0; i < count; i++) {
    if (i == 0 || channels[i] != channels[i - 1])
      gt_lock_release(&channels[i]->lock);
  }
  return done;
}

static void claim_to_withdraw(waiter* self, waiter** claimed) {
  if (self && claim(self, claimed))
    self->answer->header.flags |= GT_FLAG_CANCELLED;
}

// ---- Holding no lock.

// Frees a claimed wait, and gives its answer. The caller releases its endpoint.
static gt_frame* dismantle(waiter* self) {
  GT_ASSERT(self->claimed);
  gt_lock_take(&self->endpoint->lock);
  forget(self);
  gt_lock_release(&self->endpoint->lock);
  for (wait_case *each = self->cases, *next; each; each = next) {
    next = each->next;
    gt_lock_take(&each->channel->lock);
    gt_list_remove(&each->in_channel);
    gt_lock_release(&each->channel->lock);
    gt_frame_free(each->frame);
    gt_resource_release(&each->channel->resource);
    free(each);
  }
  gt_frame* answer = self->answer;
  free(self);
  return answer;
}

static void answer_all(waiter* claimed) {
  GT_ASSERT(gt_holds_no_inner_lock());
  waiter* in_order = NULL;
  for (waiter* next; claimed; claimed = next) {
    next = claimed->next_claimed;
    claimed->next_claimed = in_order;
    in_order = claimed;
  }
  for (waiter* next; in_order; in_order = next) {
    next = in_order->next_claimed;
    gt_endpoint* endpoint = in_order->endpoint;
    endpoint->answers_under_way++;
    endpoint->methods->post(endpoint, dismantle(in_order));
    endpoint->answers_under_way--;
    endpoint->methods->release(endpoint);
  }
}

// Takes the case and its frame if it succeeds.
static gt_status add_case(gt_endpoint* endpoint,
                          wait_case* added,
                          gt_frame** reply) {
  bool is_last = !(added->frame->header.flags & GT_FLAG_MORE);
  waiter* claimed = NULL;
  gt_lock_take(&endpoint->lock);
  waiter* self =
      endpoint->closed ? NULL : find_or_add_wait(endpoint, added->frame);
  if (!self || !self->last_case || self->claimed ||
      self->case_count == GT_MAX_SELECT_CASES) {
    gt_lock_release(&endpoint->lock);
    return self ? GT_CLOSED : GT_NO_MEMORY;
  }
  added->owner = self;
  added->index = self->case_count++;
  *self->last_case = added;
  self->last_case = &added->next;
  bool done = is_last && begin_wait(self, &claimed);
  bool is_immediate =
      done && !endpoint->methods->is_remote(endpoint) &&
      ++endpoint->immediate_replies % MAX_IMMEDIATE_REPLIES != 0;
  gt_lock_release(&endpoint->lock);

  answer_all(claimed);
  if (is_immediate) {
    *reply = dismantle(self);
    endpoint->methods->release(endpoint);
  } else if (done) {
    answer_all(self);
  }
  return GT_OK;
}

static bool is_closed(channel* self) {
  gt_lock_take(&self->lock);
  bool closed = self->closed;
  gt_lock_release(&self->lock);
  return closed;
}

gt_status gt_channel_select(gt_endpoint* endpoint,
                            gt_frame* frame,
                            gt_frame** reply) {
  channel* target = as_channel(
      gt_endpoint_find(endpoint, frame->header.target, GT_RESOURCE_CHANNEL));
  if (!target)
    return GT_BAD_FRAME;
  if ((frame->header.flags & GT_FLAG_IF_CLOSED) && !is_closed(target)) {
    gt_resource_release(&target->resource);
    return GT_CLOSING;
  }
  wait_case* added = calloc(1, sizeof *added);
  gt_status status = added
                         ? gt_endpoint_export(endpoint, frame, endpoint->quota)
                         : GT_NO_MEMORY;
  if (status == GT_OK) {
    gt_list_init(&added->in_channel);
    added->channel = target;
    added->frame = frame;
    added->puts = frame->header.kind == GT_FRAME_CHANNEL_PUT;
    status = add_case(endpoint, added, reply);
  }
  if (status != GT_OK) {
    free(added);
    gt_resource_release(&target->resource);
  }
  return status;
}

gt_status gt_channel_close(gt_endpoint* endpoint, uint64_t handle) {
  channel* self =
      as_channel(gt_endpoint_find(endpoint, handle, GT_RESOURCE_CHANNEL));
  if (!self)
    return GT_BAD_FRAME;
  waiter* claimed = NULL;
  gt_lock_take(&self->lock);
  self->closed = true;
  while (claim_first(&self->takers, &claimed) ||
         claim_first(&self->putters, &claimed))
    claimed->answer->header.flags |= GT_FLAG_CLOSED;
  gt_lock_release(&self->lock);
  answer_all(claimed);
  gt_resource_release(&self->resource);
  return GT_OK;
}

void gt_channel_withdraw(gt_endpoint* endpoint, uint64_t id) {
  waiter* claimed = NULL;
  gt_lock_take(&endpoint->lock);
  claim_to_withdraw(gt_table_get(&endpoint->waits, id), &claimed);
  gt_lock_release(&endpoint->lock);
  answer_all(claimed);
}

void gt_channel_withdraw_invocation(gt_endpoint* endpoint,
                                    uint64_t invocation) {
  waiter* claimed = NULL;
  gt_lock_take(&endpoint->lock);
  waiter* first = gt_table_get(&endpoint->waits_by_invocation, invocation);
  if (first) {
    claim_to_withdraw(first, &claimed);
    GT_LIST_EACH (node, &first->of_invocation) {
      claim_to_withdraw(GT_CONTAINER_OF(node, waiter, of_invocation), &claimed);
    }
  }
  gt_lock_release(&endpoint->lock);
  answer_all(claimed);
}

void gt_channel_withdraw_all(gt_endpoint* endpoint) {
  waiter* claimed = NULL;
  gt_lock_take(&endpoint->lock);
  for (size_t i = 0; i < endpoint->waits.capacity; i++)
    claim_to_withdraw(endpoint->waits.entries[i].value, &claimed);
  gt_lock_release(&endpoint->lock);
  answer_all(claimed);
}

void gt_channel_give_back(gt_frame* value) {
  channel* self = as_channel(value->origin);
  value->origin = NULL;
  waiter* claimed = NULL;
  gt_lock_take(&self->lock);
  wait_case* taker = claim_first(&self->takers, &claimed);
  if (taker) {
    give_value(taker, value);
  } else {
    gt_frame_queue_unshift(&self->values,
                           gt_cycles_enter(&self->resource, value));
    self->count++;
  }
  gt_lock_release(&self->lock);
  answer_all(claimed);
  gt_resource_release(&self->resource);
}

gt_frame* gt_channel_refuse(gt_frame* value) {
  gt_frame* answer = gt_frame_new(GT_FRAME_CHANNEL_DONE, 0);
  if (answer) {
    answer->header = value->header;
    answer->header.flags = GT_FLAG_CANCELLED;
  }
  gt_channel_give_back(value);
  return answer;
}
