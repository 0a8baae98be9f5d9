#include "core/process/spill.h"

#include "core/guest/capacity.h"
#include "core/monitor/stall.h"
#include "core/monitor/watchdog.h"
#include "core/sched/scheduler.h"

// What a process is taken to hold before that can be measured.
static const uint64_t kHelperSize = 16 * GT_MB;
static const uint64_t kIsolateSize = 3 * GT_MB / 2;
// What no guest's limit covers: the code cache and the base image, and how far
// a task may overshoot before it is abandoned.
static const uint64_t kHelperSlack = 64 * GT_MB;
static const uint64_t kIsolateSlack = 32 * GT_MB;
// An empty helper waits this long for another guest, as a start is slow.
static const uint64_t kEmptyLife = 1000 * GT_MS;
// A helper takes over 100 ms of CPU to start, so a crash loop must not get a
// new one for each crash. Each start counts as recent for this long, one after
// another. While many do, a leak of up to this size does not end an empty
// helper.
static const uint64_t kStartInterval = 2000 * GT_MS;
static const uint64_t kSmallLeak = 64 * GT_MB;
// A survey visits every helper, and each may have news hundreds of times a
// second.
static const uint64_t kSurveyInterval = 4 * GT_MS;

static struct {
  gt_lock lock;
  gt_spill_bounds bounds;
  gt_list helpers;  // Oldest first, with a use of each and a reference.
  uint64_t surveyed_at;
  uint64_t starts_recent_until;
} spill;

// One helper at one moment. What it said is held to what the host knows.
typedef struct {
  gt_guest_census census;
  uint64_t guests;
  uint64_t isolates;
  uint64_t abandoned;
  uint64_t leaked;
  uint64_t size;
  uint64_t slots_wanted;  // 0 unless it is at work.
  bool is_over;           // It has ended, or has leaked and has no guest left.
} reading;

gt_spill_bounds gt_spill_bounds_for(uint64_t machine_memory) {
  return (gt_spill_bounds){.many_helpers = 16,
                           .many_starts = 8,
                           .most_helpers = 256,
                           .most_memory = machine_memory / 4 * 3,
                           .leaks_to_separate = machine_memory / 8,
                           .leaks_to_kill = machine_memory / 2};
}

bool gt_spill_init(gt_spill_bounds bounds) {
  spill.bounds = bounds;
  gt_list_init(&spill.helpers);
  return gt_lock_init(&spill.lock, GT_RANK_SPILL);
}

void gt_spill_set_bounds(gt_spill_bounds bounds) {
  gt_lock_take(&spill.lock);
  spill.bounds = bounds;
  gt_lock_release(&spill.lock);
}

static gt_helper* helper_at(gt_list* node) {
  return GT_CONTAINER_OF(node, gt_helper, in_spill.node);
}

static size_t take_up_to(size_t* left, size_t wanted) {
  size_t taken = gt_min(*left, wanted);
  *left -= taken;
  return taken;
}

// ---- Under the lock.

static bool has_many_recent_starts(void) {
  return spill.starts_recent_until >
         uv_hrtime() + spill.bounds.many_starts * kStartInterval;
}

static reading read_helper(gt_helper* helper) {
  GT_ASSERT(gt_holds(&spill.lock));
  gt_lock_take(&helper->lock);
  gt_wire_status status = helper->status;
  reading now = {.guests = helper->guests.count,
                 .census.idle = helper->guests.count,
                 .is_over = helper->ended};
  now.abandoned = gt_min(status.abandoned, helper->spawned);
  now.isolates =
      gt_max(gt_saturating_sub(helper->spawned, status.disposed), now.guests);
  now.census.stopping = take_up_to(&now.census.idle, helper->stopping_count);
  gt_lock_release(&helper->lock);

  now.census.running = take_up_to(&now.census.idle, status.running);
  now.census.parked = take_up_to(&now.census.idle, status.parked);
  now.census.ready = take_up_to(&now.census.idle, status.ready);
  now.size = gt_max(helper->size, kHelperSize + now.guests * kIsolateSize);
  now.leaked = gt_min(status.abandoned_bytes, now.size);
  if (status.is_working)
    now.slots_wanted = gt_max(now.guests - now.census.idle, 1);
  if (now.abandoned && !now.guests)
    now.is_over |= now.abandoned >= GT_MAX_ABANDONED ||
                   now.leaked > kSmallLeak || !has_many_recent_starts();
  return now;
}

static void let_go(gt_helper* helper) {
  GT_ASSERT(gt_holds(&spill.lock));
  gt_list_remove(&helper->in_spill.node);
  gt_helper_leave(helper);
  gt_helper_release(helper);
}

typedef struct {
  size_t helpers;
  uint64_t size;
  uint64_t leaked;
  uint64_t working;
  gt_helper* leakiest;
} totals;

// Lets go of the helpers that are over, and adds up the rest.
static totals take_stock(void) {
  totals all = {0};
  uint64_t largest_leak = 0;
  for (gt_list *node = spill.helpers.next, *next; node != &spill.helpers;
       node = next) {
    next = node->next;
    reading each = read_helper(helper_at(node));
    if (each.is_over && !helper_at(node)->in_spill.is_chosen) {
      let_go(helper_at(node));
      continue;
    }
    if (each.leaked > largest_leak)
      all.leakiest = helper_at(node);
    largest_leak = gt_max(largest_leak, each.leaked);
    all.helpers++;
    all.size += each.size;
    all.leaked += each.leaked;
    all.working += each.slots_wanted != 0;
  }
  return all;
}

static void send_settings(gt_helper* helper) {
  GT_ASSERT(gt_holds(&spill.lock));
  gt_stall_policy stall = gt_stall_read_policy();
  gt_envelope envelope = {.op = GT_WIRE_SETTINGS,
                          .settings = {.slots = helper->in_spill.slots,
                                       .stall_timeout = stall.timeout,
                                       .extra_carriers = stall.extra_carriers,
                                       .stall_terminates = stall.terminates}};
  gt_watchdog_read_timeouts(&envelope.settings.grace_period,
                            &envelope.settings.abort_timeout);
  gt_stream_send(&helper->stream, &envelope, NULL);
}

// Each helper at work may have an even share, and what one leaves of its share
// goes to those that want more.
static void share_slots(uint64_t working) {
  gt_scheduler_stats pool;
  gt_scheduler_read(&pool);
  uint64_t even = gt_max(pool.slots / gt_max(working, 1), 1);
  uint64_t left = pool.slots;
  uint64_t wanting = 0;
  GT_LIST_EACH (node, &spill.helpers) {
    uint64_t wanted = read_helper(helper_at(node)).slots_wanted;
    if (wanted > even)
      wanting++;
    else
      left = gt_saturating_sub(left, wanted);
  }
  GT_LIST_EACH (node, &spill.helpers) {
    gt_helper* helper = helper_at(node);
    uint64_t wanted = read_helper(helper).slots_wanted;
    uint64_t slots =
        wanted > even ? gt_max(left / gt_max(wanting, 1), even) : even;
    // A helper with a backlog may never read it, and is told at a later review.
    if (!wanted || slots == helper->in_spill.slots ||
        helper->stream.backlog_bytes)
      continue;
    helper->in_spill.slots = slots;
    send_settings(helper);
  }
}

// Gives when it must be looked at again.
static uint64_t end_if_unwanted(gt_helper* helper, uint64_t now) {
  gt_spill_item* item = &helper->in_spill;
  if (read_helper(helper).guests || item->is_chosen ||
      gt_list_empty(&item->node)) {
    item->empty_since = 0;
    return GT_NEVER;
  }
  if (!item->empty_since)
    item->empty_since = now;
  if (now < item->empty_since + kEmptyLife)
    return item->empty_since + kEmptyLife;
  let_go(helper);
  return GT_NEVER;
}

static void survey(void) {
  spill.surveyed_at = uv_hrtime();
  totals all;
  while ((all = take_stock()).leaked > spill.bounds.leaks_to_kill &&
         all.leakiest) {
    gt_stream_break(&all.leakiest->stream);
    let_go(all.leakiest);
  }
  share_slots(all.working);
}

static gt_helper* find_room(const void* owner, const totals* all) {
  bool must_be_alone = all->leaked > spill.bounds.leaks_to_separate;
  gt_helper* leaky = NULL;
  GT_LIST_EACH (node, &spill.helpers) {
    gt_helper* helper = helper_at(node);
    reading each = read_helper(helper);
    if (helper->in_spill.owner != owner || each.is_over ||
        each.isolates >= helper->in_spill.room ||
        (must_be_alone && (each.guests || each.abandoned)))
      continue;
    if (!each.abandoned)
      return helper;
    // The newest, so that the older ones can empty.
    if (each.abandoned < GT_MAX_ABANDONED)
      leaky = helper;
  }
  return all->helpers >= spill.bounds.many_helpers || has_many_recent_starts()
             ? leaky
             : NULL;
}

static uint64_t review(gt_helper* helper, uint64_t now);

static gt_status add_helper(const void* owner,
                            const gt_helper_command* command,
                            gt_helper** out) {
  // Half, since it cannot count its mappings again as its guests' heaps grow.
  uint64_t room = gt_capacity_of_new_process() / 2;
  gt_status status = room ? gt_helper_start(command, NULL, out) : GT_CAPACITY;
  if (status != GT_OK)
    return status;
  gt_helper* helper = *out;
  helper->in_spill = (gt_spill_item){.owner = owner, .room = room, .slots = 1};
  gt_list_append(&spill.helpers, &helper->in_spill.node);
  // Capped, so that a burst is forgotten soon after it has ended.
  uint64_t now = uv_hrtime();
  spill.starts_recent_until =
      gt_min(gt_max(spill.starts_recent_until, now),
             now + spill.bounds.many_starts * kStartInterval) +
      kStartInterval;
  helper->review = review;
  send_settings(helper);
  return GT_OK;
}

// A helper is killed at about twice its limit (helper.c). That never falls,
// since a process keeps much of what it has freed. A template's copy and image
// outlive the guests that bring them, whose room they have until the next
// comes.
static void allow_for_guest(gt_helper* helper, uint64_t guest_size) {
  gt_spill_item* item = &helper->in_spill;
  item->most_isolates =
      gt_max(item->most_isolates, read_helper(helper).isolates + 1);
  item->largest_guest = gt_max(item->largest_guest, guest_size);
  item->most_in_templates =
      gt_max(item->most_in_templates, helper->template_size);
  uint64_t slack = kHelperSlack + item->most_in_templates;
  uint64_t most = spill.bounds.most_memory / 2;
  uint64_t each = gt_saturating_add(item->largest_guest, kIsolateSlack);
  helper->memory_limit = each > most / item->most_isolates
                             ? most
                             : gt_min(slack + each * item->most_isolates, most);
}

// ---- Taking it.

static uint64_t review(gt_helper* helper, uint64_t now) {
  if (!helper->has_news && now < helper->review_due)
    return helper->review_due;
  gt_spill_item* item = &helper->in_spill;
  gt_lock_take(&spill.lock);
  if (atomic_exchange(&helper->has_news, false))
    item->news_at = now;
  uint64_t survey_due = spill.surveyed_at + kSurveyInterval;
  if (spill.surveyed_at < item->news_at && now >= survey_due)
    survey();
  helper->review_due = spill.surveyed_at < item->news_at
                           ? survey_due
                           : end_if_unwanted(helper, now);
  gt_lock_release(&spill.lock);
  return helper->review_due;
}

static uint64_t own_size(void) {
  gt_registry_stats registry;
  gt_registry_read(&registry, NULL);
  return gt_max(gt_os_read_process_size(uv_os_getpid()).bytes,
                registry.isolates * kIsolateSize);
}

gt_status gt_spill_choose(const void* owner,
                          const gt_helper_command* command,
                          uint64_t guest_size,
                          gt_helper** out) {
  uint64_t size = own_size();
  gt_lock_take(&spill.lock);
  totals all = take_stock();
  gt_status status = GT_CAPACITY;
  if (size + all.size < spill.bounds.most_memory) {
    if ((*out = find_room(owner, &all)))
      status = GT_OK;
    else if (all.helpers < spill.bounds.most_helpers)
      status = add_helper(owner, command, out);
  }
  if (status == GT_OK) {
    gt_helper_retain(*out)->in_spill.is_chosen = true;
    (*out)->in_spill.empty_since = 0;
    allow_for_guest(*out, guest_size);
  }
  gt_lock_release(&spill.lock);
  return status;
}

void gt_spill_settle(gt_helper* helper) {
  gt_lock_take(&spill.lock);
  helper->in_spill.is_chosen = false;
  bool is_empty = !read_helper(helper).guests;
  gt_lock_release(&spill.lock);
  // The guest may have failed to connect, or have ended already.
  if (is_empty) {
    helper->has_news = true;
    gt_stream_wake(&helper->stream);
  }
  gt_helper_release(helper);
}

void gt_spill_forget(const void* owner) {
  gt_lock_take(&spill.lock);
  for (gt_list *node = spill.helpers.next, *next; node != &spill.helpers;
       node = next) {
    next = node->next;
    if (helper_at(node)->in_spill.owner == owner)
      let_go(helper_at(node));
  }
  gt_lock_release(&spill.lock);
}

void gt_spill_send_settings(void) {
  gt_lock_take(&spill.lock);
  GT_LIST_EACH (node, &spill.helpers) {
    send_settings(helper_at(node));
  }
  gt_lock_release(&spill.lock);
}

size_t gt_spill_add_stats(gt_registry_stats* stats, gt_guest_census* guests) {
  size_t count = 0;
  gt_lock_take(&spill.lock);
  GT_LIST_EACH (node, &spill.helpers) {
    reading each = read_helper(helper_at(node));
    if (each.is_over)
      continue;
    count += each.guests;
    stats->isolates += each.isolates;
    stats->abandoned += each.abandoned;
    stats->abandoned_bytes += each.leaked;
    guests->idle += each.census.idle;
    guests->ready += each.census.ready;
    guests->running += each.census.running;
    guests->parked += each.census.parked;
    guests->stopping += each.census.stopping;
  }
  gt_lock_release(&spill.lock);
  return count;
}
