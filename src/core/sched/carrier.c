#include "core/sched/carrier.h"

#include <stdlib.h>

#include "core/sched/scheduler.h"
#include "core/util/assert.h"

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

static gt_carrier* take_record(const gt_carrier_methods* methods) {
  gt_list* node = gt_list_shift(&unused);
  if (node)
    return GT_CONTAINER_OF(node, gt_carrier, in_idle);
  if (record_count == GT_MAX_CARRIERS)
    return NULL;
  gt_carrier* carrier = calloc(1, methods->record_size);
  if (carrier && uv_cond_init(&carrier->wake) == 0) {
    if (methods->init(carrier)) {
      gt_list_init(&carrier->in_idle);
      gt_line_place_init(&carrier->in_preempted);
      carrier->index = record_count;
      records[carrier->index] = carrier;
      record_count++;
      return carrier;
    }
    uv_cond_destroy(&carrier->wake);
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
  self->stack_top = (uintptr_t)&self;
  gt_scheduler_work(self);
  current = NULL;
  gt_os_thread_detach();
}

gt_carrier* gt_carrier_spawn(const gt_carrier_methods* methods) {
  // An abandoned thread may be in a signal handler, or demoted, and a new one
  // would inherit that state. The watchdog's next round starts it instead.
  if (current && current->state == GT_CARRIER_ABANDONED)
    return NULL;
  gt_carrier* carrier = take_record(methods);
  if (!carrier)
    return NULL;
  if (!gt_os_thread_start(GT_CARRIER_STACK_SIZE, carrier_main, carrier)) {
    gt_list_prepend(&unused, &carrier->in_idle);
    return NULL;
  }
  thread_count++;
  gt_carrier_set_state(carrier, GT_CARRIER_ACTIVE);
  return carrier;
}

uint64_t gt_carrier_exact_cpu(gt_carrier* self, uint64_t now) {
  GT_ASSERT(self == current);
  self->anchor_at = now;
  self->anchor_cpu = gt_os_thread_cpu_time(&self->thread);
  return self->anchor_cpu;
}

uint64_t gt_carrier_cpu(gt_carrier* self, uint64_t now) {
  uint64_t age = now - self->anchor_at;
  return age < kAnchorLife ? self->anchor_cpu + age
                           : gt_carrier_exact_cpu(self, now);
}
