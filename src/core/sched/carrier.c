#include "core/sched/carrier.h"

#include <stdlib.h>

#include "core/guest/guest.h"
#include "core/sched/scheduler.h"

static const uint64_t kAnchorLife = 250 * GT_US;

enum { WORD_BITS = 64 };

// Written under the scheduler's lock.
static gt_carrier* records[GT_MAX_CARRIERS];
static atomic_uint record_count;  // Publishes each record.
static _Atomic(uint64_t) awake[GT_MAX_CARRIERS / WORD_BITS];  // A bit each.
static atomic_uint thread_count;
static gt_list unused = GT_LIST_INIT(unused);

static _Thread_local gt_carrier* current;

gt_carrier* gt_carrier_at(unsigned index) {
  return index < record_count ? records[index] : NULL;
}

gt_carrier* gt_carrier_awake_from(unsigned index) {
  for (unsigned count = record_count; index < count;) {
    uint64_t rest = awake[index / WORD_BITS] >> index % WORD_BITS;
    if (rest & 1)
      return records[index];
    index += rest ? 1 : WORD_BITS - index % WORD_BITS;
  }
  return NULL;
}

unsigned gt_carrier_count(void) {
  return thread_count;
}

gt_carrier* gt_carrier_current(void) {
  return current;
}

void gt_carrier_set_state(gt_carrier* carrier, gt_carrier_state state) {
  _Atomic(uint64_t)* word = &awake[carrier->index / WORD_BITS];
  uint64_t bit = (uint64_t)1 << carrier->index % WORD_BITS;
  if (state == GT_CARRIER_ACTIVE || state == GT_CARRIER_ABANDONED)
    *word |= bit;
  else
    *word &= ~bit;
  carrier->state = state;
  if (state == GT_CARRIER_UNUSED) {
    gt_list_prepend(&unused, &carrier->in_idle);
    thread_count--;
  }
}

static gt_carrier* take_record(void) {
  gt_list* node = gt_list_shift(&unused);
  if (node)
    return GT_CONTAINER_OF(node, gt_carrier, in_idle);
  if (record_count == GT_MAX_CARRIERS)
    return NULL;
  gt_carrier* carrier = calloc(1, sizeof *carrier);
  if (carrier && gt_lock_init(&carrier->lock, GT_RANK_LEAF)) {
    if (uv_cond_init(&carrier->wake) == 0) {
      gt_list_init(&carrier->in_idle);
      gt_line_place_init(&carrier->in_preempted);
      carrier->index = record_count;
      records[carrier->index] = carrier;
      record_count++;
      return carrier;
    }
    gt_lock_destroy(&carrier->lock);
  }
  free(carrier);
  return NULL;
}

static void carrier_main(void* argument) {
  gt_carrier* self = argument;
  gt_os_thread_begin(&self->thread, "gt-carrier");
  gt_os_end_throttle();
  current = self;
  self->anchor_at = 0;
  gt_scheduler_work(self);
  current = NULL;
  gt_os_thread_detach();
}

gt_carrier* gt_carrier_spawn(void) {
  gt_carrier* carrier = take_record();
  if (!carrier)
    return NULL;
  uv_thread_t thread;
  uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE,
                                 GT_CARRIER_STACK_SIZE};
  if (uv_thread_create_ex(&thread, &options, carrier_main, carrier) != 0) {
    gt_list_prepend(&unused, &carrier->in_idle);
    return NULL;
  }
  thread_count++;
  gt_carrier_set_state(carrier, GT_CARRIER_ACTIVE);
  return carrier;
}

uint64_t gt_carrier_exact_cpu(gt_carrier* self, uint64_t now) {
  self->anchor_at = now;
  self->anchor_cpu = gt_os_thread_cpu_time(&self->thread);
  return self->anchor_cpu;
}

uint64_t gt_carrier_cpu(gt_carrier* self, uint64_t now) {
  uint64_t age = now - self->anchor_at;
  return age < kAnchorLife ? self->anchor_cpu + age
                           : gt_carrier_exact_cpu(self, now);
}

uint64_t gt_carrier_read_meter(const gt_carrier* carrier) {
  return gt_metered_cpu(&carrier->task,
                        gt_os_thread_cpu_time(&carrier->thread));
}

uint64_t gt_carrier_read_guest_cpu(const gt_carrier* carrier) {
  return carrier->task.guest->atomic.cpu_used +
         gt_saturating_sub(gt_carrier_read_meter(carrier),
                           carrier->task.started_cpu);
}

void gt_carrier_interrupt(gt_carrier* carrier) {
  uint64_t cpu = gt_max(gt_os_thread_cpu_time(&carrier->thread), 1);
  uint64_t first = carrier->interrupt_sent_cpu;
  // The engine may lose a request, so it is repeated. It may also queue them
  // all while a built-in runs, so each wait is twice the last.
  if (first && cpu < carrier->next_interrupt_cpu)
    return;
  if (!first)
    carrier->interrupt_sent_cpu = first = cpu;
  carrier->next_interrupt_cpu = cpu + gt_max(cpu - first, 2 * GT_MS);
  gt_engine_interrupt(carrier->task.engine);
}

static bool termination_should_wait(const gt_carrier* carrier) {
  const gt_guest* guest = carrier->task.guest;
  return guest && guest->atomic.starts_async_modules &&
         !carrier->task.is_past_waiting && !carrier->abandoned &&
         guest->atomic.stop != GT_STOP_OUT_OF_MEMORY;
}

void gt_carrier_terminate(gt_carrier* carrier) {
  carrier->task.terminated = true;
  if (!termination_should_wait(carrier))
    gt_engine_terminate(carrier->task.engine);
  // An interrupt that asks for another gets it before any code has run.
  else if (carrier != current)
    gt_carrier_interrupt(carrier);
}
