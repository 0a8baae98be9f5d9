#include "core/memory/total_memory.h"

#include "core/memory/memory.h"
#include "core/util/lock.h"

static const uint64_t kClosed = GT_NEVER;
static const uint64_t kLeastChange = 64 * (uint64_t)1024;
// A helper may report any size, and the sum must not wrap.
static const uint64_t kLargestSize = (uint64_t)1 << 44;

// How long a holder has to collect, after which its garbage counts. It may be
// blocked on its host, or in a built-in that takes no interrupts.
static const uint64_t kPatience = 2000 * GT_MS;
static const uint64_t kPatienceInDanger = 50 * GT_MS;
// How long the small holders of a review are waited for, all together.
static const uint64_t kLongestReview = 5000 * GT_MS;
// Between reviews, so that guests near the limit do more than collect.
static const uint64_t kRest = 50 * GT_MS;
static const uint64_t kStepInterval = 2 * GT_MS;

// Collections under way at once, and guests ended in one step.
enum { BATCH = 16 };

static struct {
  _Atomic(uint64_t) sum;
  _Atomic(uint64_t) limit;
  uint64_t machine;
  void (*ask_to_enforce)(void);

  gt_lock lock;
  gt_list accounts;

  // The watchdog's. A review lasts from passing the limit to being within it.
  uint64_t review;
  uint64_t review_began_at;  // 0 between reviews.
  uint64_t next_step_at;
  uint64_t rests_until;
} total;

// One look at every account.
typedef struct {
  uint64_t sum;      // Without the garbage that has been found.
  uint64_t settled;  // The part of that which no wait will lower.
  gt_account* largest;
  uint64_t largest_size;
  bool is_largest_settled;
  size_t awaited;
  size_t to_ask_count;
  gt_account* to_ask[BATCH];  // The largest first.
} survey;

bool gt_total_memory_init(void (*ask_to_enforce)(void)) {
  total.ask_to_enforce = ask_to_enforce;
  total.machine = uv_get_total_memory();
  uint64_t constrained = uv_get_constrained_memory();
  if (constrained && (constrained < total.machine || !total.machine))
    total.machine = constrained;
  total.limit = total.machine ? total.machine / 4 * 3 : GT_NEVER;
  gt_list_init(&total.accounts);
  return gt_lock_init(&total.lock, GT_RANK_LEAF);
}

void gt_total_memory_set_limit(uint64_t limit) {
  total.limit = limit ? limit : GT_NEVER;
  total.ask_to_enforce();
}

// The sum is below zero for a moment if a size is taken off before it is added.
static uint64_t unwrapped(uint64_t sum) {
  return sum > INT64_MAX ? 0 : sum;
}

uint64_t gt_total_memory_used(void) {
  return unwrapped(total.sum);
}

bool gt_total_memory_can_spare(uint64_t size) {
  return gt_total_memory_used() + size <= total.limit / 2;
}

uint64_t gt_total_memory_of_machine(void) {
  return total.machine;
}

// Half way from the limit to the end of the machine's memory.
static uint64_t danger_line(void) {
  uint64_t limit = total.limit;
  return limit + gt_saturating_sub(total.machine, limit) / 2;
}

uint64_t gt_total_memory_task_ceiling(void) {
  uint64_t limit = gt_max(total.limit, GT_ROOMY_LIMIT);
  if (limit >= total.machine)
    return danger_line();
  return gt_min(gt_memory_resident_ceiling(limit), danger_line());
}

void gt_account_open(gt_account* account, const gt_account_methods* methods) {
  account->methods = methods;
  account->size = 0;
  account->review = 0;
  account->asked_at = 0;
  gt_lock_take(&total.lock);
  gt_list_append(&total.accounts, &account->in_total);
  gt_lock_release(&total.lock);
}

// Under the lock.
static void close_account(gt_account* account) {
  GT_ASSERT(gt_holds(&total.lock));
  uint64_t size = atomic_exchange(&account->size, kClosed);
  if (size == kClosed)
    return;
  total.sum -= size;
  gt_list_remove(&account->in_total);
}

void gt_account_close(gt_account* account) {
  gt_lock_take(&total.lock);
  close_account(account);
  gt_lock_release(&total.lock);
}

bool gt_account_note(gt_account* account, uint64_t size) {
  size = gt_min(size, kLargestSize);
  uint64_t old = atomic_load_explicit(&account->size, memory_order_relaxed);
  do {
    if (old == kClosed || gt_max(old, size) - gt_min(old, size) < kLeastChange)
      return false;
  } while (!atomic_compare_exchange_weak(&account->size, &old, size));
  // Two notes of one account may be added out of order, and the sum be wrong
  // for a moment. So it only starts a review, which reads the accounts.
  uint64_t before = atomic_fetch_add(&total.sum, size - old);
  if (unwrapped(before) <= total.limit &&
      unwrapped(before + (size - old)) > total.limit)
    total.ask_to_enforce();
  return true;
}

void gt_account_note_collected(gt_account* account, uint64_t size) {
  gt_account_note(account, size);
  gt_lock_take(&total.lock);
  if (account->asked_at)
    account->live = size;
  account->asked_at = 0;
  gt_lock_release(&total.lock);
}

static void rank_to_ask(survey* found, gt_account* account, uint64_t size) {
  size_t at = found->to_ask_count;
  for (; at > 0 && found->to_ask[at - 1]->size < size; at--) {
    if (at < BATCH)
      found->to_ask[at] = found->to_ask[at - 1];
  }
  if (at < BATCH)
    found->to_ask[at] = account;
  found->to_ask_count = gt_min(found->to_ask_count + 1, BATCH);
}

// Under the lock. An account is ignored while it is empty, as those of warm
// isolates are.
static survey take_survey(uint64_t now, uint64_t patience) {
  GT_ASSERT(gt_holds(&total.lock));
  survey found = {0};
  GT_LIST_EACH (node, &total.accounts) {
    gt_account* account = GT_CONTAINER_OF(node, gt_account, in_total);
    uint64_t size = account->size;
    bool was_asked = account->review == total.review;
    bool is_awaited = was_asked && account->asked_at;
    bool is_late = is_awaited && now - account->asked_at >= patience;
    uint64_t live = was_asked && !is_late ? account->live : GT_NEVER;
    bool has_grown = gt_saturating_sub(size, live) > live / 8 + GT_MB;
    if (size && (!was_asked || (has_grown && !is_awaited)))
      rank_to_ask(&found, account, size);
    found.awaited += is_awaited && !is_late;

    bool is_settled = is_late || live != GT_NEVER;
    size = gt_min(size, live);
    found.sum += size;
    found.settled += is_settled ? size : 0;
    if (size > found.largest_size) {
      found.largest = account;
      found.largest_size = size;
      found.is_largest_settled = is_settled;
    }
  }
  return found;
}

// Under the lock. Leaves in the survey those to ask now, each retained.
static void choose_to_ask(survey* found, uint64_t now) {
  GT_ASSERT(gt_holds(&total.lock));
  found->to_ask_count =
      gt_min(found->to_ask_count, gt_saturating_sub(BATCH, found->awaited));
  for (size_t i = 0; i < found->to_ask_count; i++) {
    gt_account* account = found->to_ask[i];
    if (account->review != total.review)
      account->live = GT_NEVER;
    account->review = total.review;
    account->asked_at = now;
    account->methods->retain(account);
  }
}

typedef enum { WITHIN_LIMIT, UNDECIDED, ENDED_ONE } outcome;

static outcome take_step(uint64_t now) {
  uint64_t limit = total.limit;
  bool is_in_danger = gt_total_memory_used() > danger_line();
  bool cannot_wait =
      is_in_danger || now - total.review_began_at >= kLongestReview;

  gt_lock_take(&total.lock);
  survey found = take_survey(now, is_in_danger ? kPatienceInDanger : kPatience);
  outcome result = found.sum > limit ? UNDECIDED : WITHIN_LIMIT;
  if (result == UNDECIDED && found.is_largest_settled &&
      (found.settled > limit || cannot_wait)) {
    result = ENDED_ONE;
    // Its memory is as good as freed, so no other guest ends for it.
    found.largest->methods->retain(found.largest);
    close_account(found.largest);
  }
  if (result == UNDECIDED)
    choose_to_ask(&found, now);
  gt_lock_release(&total.lock);

  if (result == ENDED_ONE) {
    found.largest->methods->end(found.largest);
    found.largest->methods->release(found.largest);
  }
  for (size_t i = 0; result == UNDECIDED && i < found.to_ask_count; i++) {
    found.to_ask[i]->methods->collect(found.to_ask[i]);
    found.to_ask[i]->methods->release(found.to_ask[i]);
  }
  return result;
}

uint64_t gt_total_memory_enforce(uint64_t now) {
  GT_ASSERT(gt_holds_no_lock());
  if (gt_total_memory_used() <= total.limit) {
    if (total.review_began_at)
      total.rests_until = now + kRest;
    total.review_began_at = 0;
    return GT_NEVER;
  }
  if (now < total.next_step_at)
    return total.next_step_at;
  total.next_step_at = now + kStepInterval;
  if (!total.review_began_at) {
    if (now < total.rests_until && gt_total_memory_used() <= danger_line())
      return total.next_step_at;
    total.review++;
    total.review_began_at = now;
  }
  outcome result = ENDED_ONE;
  for (int ended = 0; result == ENDED_ONE && ended < BATCH; ended++)
    result = take_step(now);
  if (result == WITHIN_LIMIT) {
    total.review_began_at = 0;
    total.rests_until = now + kRest;
  }
  return total.next_step_at;
}
