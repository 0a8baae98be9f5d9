#include "core/sched/scheduler.h"

#include "core/sched/run_queue.h"
#include "core/sched/watchdog_sleep.h"
#include "core/util/lock.h"

// A turn is safe from quick work for this long, so that ordinary tasks need no
// second thread. Long tasks rotate among themselves more slowly.
static const uint64_t kFirstSlice = 3 * GT_MS;
static const uint64_t kLongSlice = 10 * GT_MS;
static const uint64_t kStarvation = 8 * GT_MS;
static const uint64_t kSpareCarrierLife = 250 * GT_MS;

// With this many tasks preempted, those in the quick lane are likely to be long
// too, and may be thousands. So each is preempted on the watchdog's first
// round.
static const unsigned kCrowded = GT_SPARE_CARRIERS;
static const uint64_t kFirstSliceWhenCrowded = 750 * GT_US;

// See line.h. A line is short with up to this many entries for each slot.
static const unsigned kShortLine = 8;
// A task is a newcomer until it has used this much, and an isolate until it has
// had this many heavy turns in a row.
static const uint64_t kNewcomerTime = 250 * GT_MS;
static const unsigned kNewcomerTurns = 16;

// How many carriers may be running beyond the slots before one that has been
// blocked must queue. Thousands may be answered at once.
static const unsigned kMostWithoutSlot = 16;

typedef enum { LANE_NONE, LANE_QUICK, LANE_HEAVY, LANE_PREEMPTED } lane;

static struct {
  gt_lock lock;
  const gt_carrier_methods* methods;
  unsigned slots;
  unsigned most_carriers;  // That the system's limit on threads leaves to us.

  // Written under the lock.
  atomic_uint free_slots;
  atomic_uint withheld_slots;  // So many must stay free.
  atomic_uint slow_waiting;    // Entries of `heavy` and `preempted`.
  atomic_bool has_backlog;
  atomic_bool at_cap;  // No more carriers may be put to work.
  _Atomic(uint64_t) first_slice;
  gt_line backlog;  // Of the quick lane.
  gt_line heavy;
  gt_line preempted;
  gt_list idle;  // The most recent first, so that the others can retire.
  unsigned carriers;
  unsigned idle_carriers;
  unsigned extra_carriers;
  bool bounds_spares;
  bool was_refused;  // The system gave no thread when one was last needed.
  unsigned blocked;
  bool hurrying;
  bool heavy_is_next;
  bool quick_is_next;
  uint64_t slow_served_at;
  uint64_t taken_from_lines;
  gt_carrier* waking;

  gt_cache_gap before_searchers;
  atomic_uint searchers;
  gt_cache_gap after_searchers;
  gt_run_queue quick;
} pool;

// A quarter is left to the host: libuv aborts if it cannot start a thread.
static unsigned most_carriers(unsigned slots) {
  uint64_t limit = gt_os_thread_limit("");
  return (unsigned)gt_min(gt_max(limit - limit / 4, slots + 1),
                          GT_MAX_CARRIERS);
}

bool gt_scheduler_init(unsigned slots, const gt_carrier_methods* methods) {
  pool.slots = slots;
  pool.methods = methods;
  pool.free_slots = slots;
  pool.most_carriers = most_carriers(slots);
  pool.first_slice = kFirstSlice;
  gt_line_init(&pool.backlog, kShortLine * slots);
  gt_line_init(&pool.heavy, kShortLine * slots);
  gt_line_init(&pool.preempted, kShortLine * slots);
  gt_list_init(&pool.idle);
  return gt_lock_init(&pool.lock, GT_RANK_SCHEDULER);
}

static bool has_quick_work(void) {
  return gt_run_queue_ready(&pool.quick) || pool.has_backlog;
}

bool gt_scheduler_has_waiting_work(void) {
  return pool.slow_waiting || has_quick_work();
}

bool gt_scheduler_is_busy(void) {
  return pool.free_slots != pool.slots || gt_scheduler_has_waiting_work();
}

unsigned gt_scheduler_free_slots(void) {
  return (unsigned)gt_saturating_sub(pool.free_slots, pool.withheld_slots);
}

static bool holds_withheld_slot(const gt_carrier* carrier) {
  return carrier->has_slot && pool.free_slots < pool.withheld_slots;
}

// ---- Under the lock.

// A carrier is started only for an isolate that has none, so the limit on
// isolates bounds them too.
static bool is_at_cap(void) {
  unsigned working = pool.carriers - pool.idle_carriers;
  return working >= pool.most_carriers ||
         (pool.bounds_spares &&
          working >= pool.slots + GT_SPARE_CARRIERS + pool.extra_carriers);
}

// Updates what is read without the lock.
static void publish(void) {
  GT_ASSERT(gt_holds(&pool.lock));
  bool at_cap = is_at_cap();
  if (pool.at_cap != at_cap)
    pool.at_cap = at_cap;
  uint64_t first_slice =
      pool.preempted.length < kCrowded ? kFirstSlice : kFirstSliceWhenCrowded;
  if (pool.first_slice != first_slice)
    pool.first_slice = first_slice;
}

// Signals after unlocking, or the carrier would wake only to wait for the lock.
static void unlock(void) {
  gt_carrier* waking = pool.waking;
  pool.waking = NULL;
  publish();
  gt_lock_release(&pool.lock);
  if (waking)
    uv_cond_signal(&waking->wake);
}

static void wake_at_unlock(gt_carrier* carrier) {
  if (pool.waking)
    uv_cond_signal(&pool.waking->wake);
  pool.waking = carrier;
}

// False if the time ran out.
static bool sleep_for(gt_carrier* self, uint64_t time) {
  publish();
  wake_at_unlock(NULL);
  if (time != GT_NEVER)
    return gt_os_wait_for(&self->wake, &pool.lock.mutex, time);
  uv_cond_wait(&self->wake, &pool.lock.mutex);
  return true;
}

static bool slow_work_is_starving(void) {
  return pool.slow_waiting && uv_hrtime() - pool.slow_served_at > kStarvation;
}

// Slow work passes quick work only once in a row. Where slices end late, as
// with a coarse clock, it is starving again by the end of each.
static lane choose_lane(void) {
  GT_ASSERT(gt_holds(&pool.lock));
  if (has_quick_work() && (pool.quick_is_next || !slow_work_is_starving()))
    return LANE_QUICK;
  bool has_preempted = pool.preempted.length != 0;
  if (pool.heavy.length && (pool.heavy_is_next || !has_preempted))
    return LANE_HEAVY;
  return has_preempted ? LANE_PREEMPTED : LANE_NONE;
}

static void count_slow_entry(void) {
  if (pool.slow_waiting++ == 0)
    pool.slow_served_at = uv_hrtime();
}

static gt_line_place* shift_slow_entry(gt_line* line) {
  pool.slow_waiting--;
  pool.slow_served_at = uv_hrtime();
  pool.heavy_is_next = line != &pool.heavy;
  pool.quick_is_next = has_quick_work();
  return gt_line_shift(line);
}

static void leave_preempted(gt_carrier* carrier) {
  gt_line_leave(&pool.preempted, &carrier->in_preempted);
}

static void leave_idle(gt_carrier* carrier) {
  gt_list_remove(&carrier->in_idle);
  pool.idle_carriers--;
}

static void give_slot(gt_carrier* carrier) {
  GT_ASSERT(gt_holds(&pool.lock));
  GT_ASSERT(pool.free_slots && !carrier->has_slot);
  pool.free_slots--;
  carrier->has_slot = true;
  gt_carrier_set_state(carrier, GT_CARRIER_ACTIVE);
  wake_at_unlock(carrier);
  gt_watchdog_begin_rounds();
}

static void take_slot(gt_carrier* carrier) {
  GT_ASSERT(gt_holds(&pool.lock));
  if (!carrier->has_slot)
    return;
  carrier->has_slot = false;
  pool.free_slots++;
}

// While many tasks are turning out to be long, the quick lane moves slowly. Its
// entries then go from the ring to a line, where the latest can pass them.
static gt_runnable* shift_quick_work(void) {
  if (!gt_line_is_long(&pool.preempted) && !pool.has_backlog)
    return gt_run_queue_shift(&pool.quick);
  // First, so that work on its way from the ring is never out of sight.
  pool.has_backlog = true;
  gt_runnable* runnable;
  while ((runnable = gt_run_queue_shift(&pool.quick)))
    gt_line_join(&pool.backlog, &runnable->in_line, false);
  if (pool.backlog.length) {
    pool.taken_from_lines++;
    runnable =
        GT_CONTAINER_OF(gt_line_shift(&pool.backlog), gt_runnable, in_line);
  }
  pool.has_backlog = pool.backlog.length != 0;
  return runnable;
}

static bool resume_preempted(void) {
  if (!pool.preempted.length)
    return false;
  bool was_starving = slow_work_is_starving();
  gt_carrier* carrier = GT_CONTAINER_OF(shift_slow_entry(&pool.preempted),
                                        gt_carrier, in_preempted);
  carrier->protection = was_starving ? GT_QUICK_TURN : 0;
  carrier->slice_started_at = pool.slow_served_at;
  give_slot(carrier);
  return true;
}

static gt_carrier* find_carrier(void) {
  if (is_at_cap())
    return NULL;
  gt_carrier* carrier;
  if (pool.idle_carriers) {
    carrier = GT_CONTAINER_OF(pool.idle.next, gt_carrier, in_idle);
    leave_idle(carrier);
  } else {
    carrier = gt_carrier_spawn(pool.methods);
    pool.carriers += carrier != NULL;
  }
  pool.was_refused = !carrier;
  return carrier;
}

static bool start_searcher(void) {
  gt_carrier* carrier = find_carrier();
  if (!carrier) {
    gt_watchdog_begin_rounds();
    return false;
  }
  carrier->searching = true;
  pool.searchers++;
  give_slot(carrier);
  return true;
}

// One searcher is enough: when it finds work it calls this again.
static void fill_slots(void) {
  GT_ASSERT(gt_holds(&pool.lock));
  while (gt_scheduler_free_slots() && !pool.searchers) {
    lane next = choose_lane();
    if (next == LANE_NONE)
      return;
    if (next != LANE_PREEMPTED && start_searcher())
      return;
    if (!resume_preempted())
      return;
  }
}

// Queues a carrier that is in a task, and returns once it may go on.
static void wait_for_slot(gt_carrier* self, bool first_in_line) {
  GT_ASSERT(gt_holds(&pool.lock));
  take_slot(self);
  gt_carrier_set_state(self, GT_CARRIER_PREEMPTED);
  bool is_newcomer = gt_saturating_sub(self->anchor_cpu,
                                       self->task_started_cpu) < kNewcomerTime;
  self->in_preempted.arrived_at = is_newcomer ? self->arrived_at : 0;
  gt_line_join(&pool.preempted, &self->in_preempted, first_in_line);
  count_slow_entry();
  fill_slots();
  while (!self->has_slot && !self->wake_requested)
    sleep_for(self, GT_NEVER);
  if (!self->has_slot) {
    leave_preempted(self);
    pool.slow_waiting--;
    if (self->state == GT_CARRIER_PREEMPTED)
      gt_carrier_set_state(self, GT_CARRIER_ACTIVE);
  }
  self->wake_requested = false;
}

// False if the carrier is one too many, and should end.
static bool sleep_until_needed(gt_carrier* self) {
  GT_ASSERT(gt_holds(&pool.lock));
  take_slot(self);
  gt_carrier_set_state(self, GT_CARRIER_IDLE);
  gt_list_prepend(&pool.idle, &self->in_idle);
  pool.idle_carriers++;
  pool.was_refused = false;
  publish();
  fill_slots();
  while (!self->has_slot) {
    if (!sleep_for(self,
                   pool.carriers > pool.slots ? kSpareCarrierLife : GT_NEVER) &&
        !self->has_slot && pool.carriers > pool.slots) {
      leave_idle(self);
      pool.carriers--;
      return false;
    }
  }
  return true;
}

// ---- Taking the lock.

void gt_scheduler_fill_slots(void) {
  if (pool.searchers || !gt_scheduler_free_slots() ||
      !gt_scheduler_has_waiting_work())
    return;
  gt_lock_take(&pool.lock);
  fill_slots();
  unlock();
}

void gt_scheduler_submit(gt_runnable* runnable, bool heavy) {
  if (heavy) {
    gt_lock_take(&pool.lock);
    if (runnable->heavy_turns == 0)
      runnable->in_line.arrived_at = uv_hrtime();
    if (runnable->heavy_turns < kNewcomerTurns)
      runnable->heavy_turns++;
    else
      runnable->in_line.arrived_at = 0;
    gt_line_join(&pool.heavy, &runnable->in_line, false);
    count_slow_entry();
    fill_slots();
    unlock();
  } else {
    runnable->heavy_turns = 0;
    runnable->in_line.arrived_at = uv_hrtime();
    gt_run_queue_push(&pool.quick, runnable);
    gt_scheduler_fill_slots();
  }
}

static bool quick_work_lacks_slot(void) {
  return !gt_scheduler_free_slots() && !pool.at_cap && has_quick_work() &&
         !pool.searchers;
}

void gt_scheduler_nudge(void) {
  GT_ASSERT(gt_holds_no_inner_lock());
  if (!quick_work_lacks_slot())
    return;
  GT_EACH_AWAKE_CARRIER (carrier) {
    if (carrier->has_slot && !carrier->protection &&
        pool.methods->interrupt(carrier))
      return;
  }
}

bool gt_scheduler_hurry(gt_runnable* runnable) {
  gt_lock_take(&pool.lock);
  gt_carrier* carrier =
      pool.at_cap && !pool.hurrying ? gt_carrier_spawn(pool.methods) : NULL;
  if (carrier) {
    carrier->assigned = runnable;
    carrier->protection = kFirstSlice;
    pool.hurrying = true;
    gt_watchdog_begin_rounds();
  }
  unlock();
  return carrier != NULL;
}

static void set_searching(gt_carrier* self, bool searching) {
  if (self->searching == searching)
    return;
  self->searching = searching;
  if (searching)
    pool.searchers++;
  else
    pool.searchers--;
}

// Sets `*give_way` if a preempted carrier is next in line.
static gt_runnable* take_work(bool* give_way) {
  if (!pool.slow_waiting && !pool.has_backlog)
    return gt_run_queue_shift(&pool.quick);
  gt_runnable* runnable = NULL;
  gt_lock_take(&pool.lock);
  lane next = choose_lane();
  if (next == LANE_QUICK) {
    pool.quick_is_next = false;
    runnable = shift_quick_work();
  }
  if (next == LANE_HEAVY) {
    pool.taken_from_lines++;
    runnable =
        GT_CONTAINER_OF(shift_slow_entry(&pool.heavy), gt_runnable, in_line);
  }
  unlock();
  *give_way = next == LANE_PREEMPTED;
  return runnable;
}

static bool work_appeared(void* unused) {
  (void)unused;
  return gt_scheduler_has_waiting_work();
}

static bool may_search(const gt_carrier* self) {
  return pool.searchers - self->searching < gt_max(pool.slots / 2, 1);
}

typedef struct {
  gt_carrier* carrier;
  gt_handoff* handoff;
} spinner;

static bool has_call(const spinner* self) {
  return gt_handoff_has_news(self->handoff) ||
         atomic_load_explicit(&self->carrier->called, memory_order_relaxed);
}

static bool is_called_or_needed(void* self) {
  return has_call(self) || gt_scheduler_has_waiting_work();
}

bool gt_scheduler_spin_in_turn(gt_carrier* self, gt_handoff* handoff) {
  GT_ASSERT(self == gt_carrier_current() && gt_holds_no_lock());
  spinner waiting = {self, handoff};
  if (may_search(self)) {
    set_searching(self, true);
    // If this spin fails, the search after the turn must not spin again.
    if (!gt_spin_until(&self->spin, is_called_or_needed, &waiting))
      self->spin.skips++;
    set_searching(self, false);
  }
  if (!has_call(&waiting))
    return false;
  atomic_store_explicit(&self->protection, kFirstSlice, memory_order_relaxed);
  gt_scheduler_fill_slots();
  return true;
}

// NULL if the carrier should sleep.
static gt_runnable* search(gt_carrier* self) {
  gt_runnable* runnable = NULL;
  for (bool give_way = false; self->has_slot && !holds_withheld_slot(self);) {
    runnable = take_work(&give_way);
    if (runnable || give_way || !may_search(self))
      break;
    set_searching(self, true);
    if (!gt_spin_until(&self->spin, work_appeared, NULL))
      break;
  }
  set_searching(self, false);
  // A submitter that saw this carrier searching woke no other, and its work may
  // still be waiting.
  if (runnable)
    gt_scheduler_fill_slots();
  return runnable;
}

void gt_scheduler_work(gt_carrier* self) {
  GT_ASSERT(self == gt_carrier_current() && gt_holds_no_lock());
  gt_lock_take(&pool.lock);
  gt_runnable* assigned = self->assigned;
  if (assigned) {
    unlock();
    pool.methods->run(self, assigned, false);
    gt_lock_take(&pool.lock);
  }
  for (bool needed = !assigned; needed;) {
    unlock();
    for (gt_runnable* runnable; (runnable = search(self));) {
      atomic_store_explicit(&self->protection, pool.first_slice,
                            memory_order_relaxed);
      self->arrived_at = runnable->in_line.arrived_at;
      pool.methods->run(self, runnable, true);
    }
    gt_lock_take(&pool.lock);
    needed = self->state != GT_CARRIER_ABANDONED && sleep_until_needed(self);
  }
  if (self->assigned)
    pool.hurrying = false;
  take_slot(self);
  fill_slots();
  self->assigned = NULL;
  gt_carrier_set_state(self, GT_CARRIER_UNUSED);
  unlock();
}

static void begin_slice(gt_carrier* self) {
  uint64_t now = uv_hrtime();
  self->slice_started_cpu = gt_carrier_exact_cpu(self, now);
  self->slice_started_at = now;
}

void gt_scheduler_yield(gt_carrier* self) {
  GT_ASSERT(self == gt_carrier_current() && gt_holds_no_lock());
  if (self->has_slot && !gt_scheduler_has_waiting_work() &&
      !holds_withheld_slot(self))
    return;
  uint64_t used = gt_saturating_sub(gt_carrier_cpu(self, uv_hrtime()),
                                    self->slice_started_cpu);
  bool slice_is_over = self->slice_used + used >= kLongSlice;
  gt_lock_take(&pool.lock);
  bool yields =
      self->state != GT_CARRIER_ABANDONED &&
      ((!self->has_slot && used >= self->protection) ||
       holds_withheld_slot(self) || (slice_is_over && pool.slow_waiting) ||
       (used >= self->protection && quick_work_lacks_slot()));
  if (yields)
    wait_for_slot(self, !slice_is_over);
  unlock();
  if (!yields)
    return;
  self->slice_used = slice_is_over ? 0 : self->slice_used + used;
  begin_slice(self);
}

// Under the lock.
static bool must_queue_after_block(gt_carrier* self) {
  if (!pool.methods->may_queue(self))
    return false;
  unsigned running = 0;
  GT_EACH_AWAKE_CARRIER (carrier) {
    running += carrier->state == GT_CARRIER_ACTIVE;
    if (running > pool.slots + kMostWithoutSlot)
      return true;
  }
  return false;
}

bool gt_scheduler_block(gt_carrier* self, bool (*done)(void*), void* argument) {
  GT_ASSERT(self == gt_carrier_current() && gt_holds_no_lock());
  // The host's answer is often nearer than a hand-off would be.
  if (!gt_scheduler_has_waiting_work() &&
      gt_spin_until(&self->spin, done, argument))
    return true;
  gt_lock_take(&pool.lock);
  bool may_block = !pool.at_cap && self->state != GT_CARRIER_ABANDONED;
  if (may_block) {
    take_slot(self);
    gt_carrier_set_state(self, GT_CARRIER_BLOCKED);
    pool.blocked++;
    fill_slots();
    while (!done(argument))
      sleep_for(self, GT_NEVER);
    pool.blocked--;
    // It goes on at once, with a slot if one is free. If none is, its next
    // interrupt puts it in line at the latest.
    self->wake_requested = false;
    self->protection = GT_QUICK_TURN;
    self->arrived_at = uv_hrtime();
    if (self->state == GT_CARRIER_BLOCKED) {
      gt_carrier_set_state(self, GT_CARRIER_ACTIVE);
      if (gt_scheduler_free_slots())
        give_slot(self);
      else if (must_queue_after_block(self))
        wait_for_slot(self, true);
    }
    gt_watchdog_begin_rounds();
  }
  unlock();
  begin_slice(self);
  return may_block;
}

void gt_scheduler_rest(gt_carrier* self) {
  GT_ASSERT(self == gt_carrier_current() && gt_holds_no_lock());
  gt_lock_take(&pool.lock);
  if (!self->called) {
    take_slot(self);
    gt_carrier_set_state(self, GT_CARRIER_BLOCKED);
    fill_slots();
    while (self->state == GT_CARRIER_BLOCKED)
      sleep_for(self, GT_NEVER);
    // As after a block, it goes on at once.
    self->wake_requested = false;
    self->protection = GT_QUICK_TURN;
    self->arrived_at = uv_hrtime();
    self->slice_used = 0;
  }
  unlock();
  begin_slice(self);
}

// The carrier is active from here on, so that the pool never seems at rest
// while its isolate has work.
void gt_scheduler_end_rest(gt_carrier* carrier) {
  gt_lock_take(&pool.lock);
  carrier->called = true;
  if (carrier->state == GT_CARRIER_BLOCKED) {
    pool.taken_from_lines += !pool.at_cap;
    gt_carrier_set_state(carrier, GT_CARRIER_ACTIVE);
    if (gt_scheduler_free_slots())
      give_slot(carrier);
    else
      wake_at_unlock(carrier);
    gt_watchdog_begin_rounds();
  }
  unlock();
}

void gt_scheduler_wake(gt_carrier* carrier) {
  gt_lock_take(&pool.lock);
  carrier->wake_requested = true;
  if (carrier->state == GT_CARRIER_PREEMPTED ||
      carrier->state == GT_CARRIER_BLOCKED)
    wake_at_unlock(carrier);
  unlock();
}

bool gt_scheduler_slice_expired(gt_carrier* carrier, uint64_t now) {
  uint64_t started_at = carrier->slice_started_at;
  uint64_t age = started_at ? gt_saturating_sub(now, started_at) : 0;
  if (age < carrier->protection)
    return false;
  // The carrier knows how much of a long slice it has really used.
  return !carrier->has_slot || pool.slow_waiting || quick_work_lacks_slot();
}

void gt_scheduler_evict(gt_carrier* carrier) {
  GT_ASSERT(gt_watchdog_is_current());
  gt_lock_take(&pool.lock);
  if (carrier->interrupt_sent_cpu && !pool.at_cap)
    take_slot(carrier);
  fill_slots();
  unlock();
}

void gt_scheduler_write_off(gt_carrier* carrier) {
  GT_ASSERT(carrier->state != GT_CARRIER_UNUSED);
  gt_lock_take(&pool.lock);
  if (carrier->state == GT_CARRIER_PREEMPTED) {
    // It must not be given a slot, so it leaves the line by itself.
    carrier->wake_requested = true;
    uv_cond_signal(&carrier->wake);
    leave_preempted(carrier);
  }
  take_slot(carrier);
  gt_carrier_set_state(carrier, GT_CARRIER_ABANDONED);
  if (carrier->assigned)
    pool.hurrying = false;
  else
    pool.carriers--;
  carrier->assigned = NULL;
  fill_slots();
  unlock();
}

void gt_scheduler_bound_spares(bool bounded) {
  gt_lock_take(&pool.lock);
  pool.bounds_spares = bounded;
  fill_slots();
  unlock();
}

void gt_scheduler_set_extra_carriers(unsigned count) {
  gt_lock_take(&pool.lock);
  pool.extra_carriers = count;
  fill_slots();
  unlock();
}

void gt_scheduler_limit_slots(unsigned count) {
  gt_lock_take(&pool.lock);
  pool.withheld_slots =
      (unsigned)gt_saturating_sub(pool.slots, gt_max(count, 1));
  fill_slots();
  unlock();
}

void gt_scheduler_read(gt_scheduler_stats* stats) {
  gt_lock_take(&pool.lock);
  *stats = (gt_scheduler_stats){
      .slots = pool.slots,
      .busy_slots = pool.slots - pool.free_slots,
      .carriers = pool.carriers,
      .preempted = pool.preempted.length,
      .blocked = pool.blocked,
      .waiting = (unsigned)(pool.heavy.length + pool.backlog.length +
                            gt_run_queue_length(&pool.quick)),
      .starved = (pool.at_cap || pool.was_refused) && !pool.searchers &&
                 (pool.heavy.length || has_quick_work()),
      .progress = pool.taken_from_lines + gt_run_queue_taken(&pool.quick)};
  unlock();
}
