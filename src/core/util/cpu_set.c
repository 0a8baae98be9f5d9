#include "core/util/cpu_set.h"

#include <string.h>

static const char* skip_spaces(const char* at) {
  return at + strspn(at, " \t\r\n");
}

// Returns what follows the number, or NULL.
static const char* read_cpu(const char* at, unsigned* cpu) {
  const char* digits = skip_spaces(at);
  *cpu = 0;
  for (at = digits; *at >= '0' && *at <= '9'; at++) {
    *cpu = *cpu * 10 + (unsigned)(*at - '0');
    if (*cpu >= GT_MAX_CPUS)
      return NULL;
  }
  return at == digits ? NULL : skip_spaces(at);
}

bool gt_cpu_set_parse(const char* list, gt_cpu_set* out) {
  *out = (gt_cpu_set){{0}};
  for (const char* at = list;; at++) {
    unsigned first;
    at = read_cpu(at, &first);
    unsigned last = first;
    if (at && *at == '-')
      at = read_cpu(at + 1, &last);
    if (!at || last < first)
      return false;
    for (unsigned cpu = first; cpu <= last; cpu++)
      gt_cpu_set_add(out, cpu);
    if (*at != ',')
      return *at == '\0';
  }
}

void gt_cpu_set_add(gt_cpu_set* set, unsigned cpu) {
  set->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

bool gt_cpu_set_has(const gt_cpu_set* set, unsigned cpu) {
  return (set->words[cpu / 64] >> (cpu % 64)) & 1;
}

unsigned gt_cpu_set_count(const gt_cpu_set* set) {
  unsigned count = 0;
  for (unsigned cpu = 0; cpu < GT_MAX_CPUS; cpu++)
    count += gt_cpu_set_has(set, cpu);
  return count;
}

gt_cpu_set gt_cpu_set_without(const gt_cpu_set* set, const gt_cpu_set* other) {
  gt_cpu_set rest;
  for (size_t i = 0; i < GT_MAX_CPUS / 64; i++)
    rest.words[i] = set->words[i] & ~other->words[i];
  return rest;
}

int gt_cpu_set_first_shared(const gt_cpu_set* set, const gt_cpu_set* other) {
  for (unsigned cpu = 0; cpu < GT_MAX_CPUS; cpu++) {
    if (gt_cpu_set_has(set, cpu) && gt_cpu_set_has(other, cpu))
      return (int)cpu;
  }
  return -1;
}
