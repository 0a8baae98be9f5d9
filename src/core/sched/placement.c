#include "core/sched/placement.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/os.h"

static const char kOwnVariable[] = "GREEN_THREADS_AFFINITY";
static const char kMainVariable[] = "NODE_MAIN_THREAD_AFFINITY";

static uv_once_t apply_once = UV_ONCE_INIT;
static gt_placement applied;
static atomic_bool problem_told;
static unsigned process_cpus;

static bool refuse(gt_placement* plan, const char* format, ...) {
  *plan = (gt_placement){.problem = ""};
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(plan->problem, sizeof plan->problem, format, arguments);
  va_end(arguments);
  return false;
}

static bool read_list(const gt_placement_request* request,
                      const char* variable,
                      const char* list,
                      gt_cpu_set* cpus,
                      gt_placement* plan) {
  if (!list || !list[strspn(list, " \t")])
    return true;
  if (!request->available)
    return refuse(plan, "%s is not supported on this system", variable);
  if (!gt_cpu_set_parse(list, cpus))
    return refuse(plan,
                  "%s must be a list of CPUs such as 0,2-5, not \"%.80s\"",
                  variable, list);

  gt_cpu_set missing = gt_cpu_set_without(cpus, request->available);
  int cpu = gt_cpu_set_first_shared(cpus, &missing);
  if (cpu >= 0)
    return refuse(plan, "%s names CPU %d, which this process may not use",
                  variable, cpu);
  unsigned count = gt_cpu_set_count(cpus);
  if (count == gt_cpu_set_count(request->available))
    return refuse(plan,
                  "%s leaves no headroom: it names every CPU that this process "
                  "may use",
                  variable);
  // A spent quota stops every thread, wherever it is pinned.
  if (request->quota > 0 && count >= request->quota)
    return refuse(plan,
                  "%s leaves no headroom: it names %u of the CPUs, and the "
                  "cgroup's quota is %g",
                  variable, count, request->quota);
  return true;
}

void gt_placement_plan(const gt_placement_request* request, gt_placement* out) {
  *out = (gt_placement){.problem = ""};
  if (!read_list(request, kOwnVariable, request->own_list, &out->own, out) ||
      !read_list(request, kMainVariable, request->main_list, &out->main, out))
    return;
  int shared = gt_cpu_set_first_shared(&out->own, &out->main);
  if (shared >= 0)
    refuse(out, "%s and %s overlap: both name CPU %d", kOwnVariable,
           kMainVariable, shared);
  else if (gt_cpu_set_count(&out->main) && !gt_cpu_set_count(&out->own))
    out->own = gt_cpu_set_without(request->available, &out->main);
}

static void apply(void) {
  process_cpus = uv_available_parallelism();
  gt_placement_request request = {.own_list = getenv(kOwnVariable),
                                  .main_list = getenv(kMainVariable)};
  if (!request.own_list && !request.main_list)
    return;
  gt_cpu_set available;
  if (gt_os_main_thread_cpus(&available))
    request.available = &available;
  request.quota = gt_os_cpu_quota("");
  gt_placement_plan(&request, &applied);
  if (gt_cpu_set_count(&applied.own) &&
      !gt_os_pin(&applied.own,
                 gt_cpu_set_count(&applied.main) ? &applied.main : NULL))
    refuse(&applied, "The system refused to pin a thread");
}

const char* gt_placement_apply(void) {
  uv_once(&apply_once, apply);
  bool tells = applied.problem[0] && !atomic_exchange(&problem_told, true);
  return tells ? applied.problem : NULL;
}

unsigned gt_placement_process_cpus(void) {
  return process_cpus;
}

unsigned gt_placement_own_cpus(void) {
  unsigned count = gt_cpu_set_count(&applied.own);
  return count && count < process_cpus ? count : process_cpus;
}
