#include "core/os/faults.h"

#include "core/os/libraries.h"

// Other versions of the addon read these, so a change needs a new name below.
typedef struct listener {
  gt_fault_handler handler;
  struct listener* next;
} listener;
typedef _Atomic(listener*) listeners;

// Every copy uses those of the copy that was loaded first. None is unloaded.
#if defined(__linux__)
__attribute__((visibility("default")))
#elif defined(_WIN32)
__declspec(dllexport)
#endif
listeners green_threads_fault_listeners_1[GT_FAULT_KINDS];

static listener own[GT_FAULT_KINDS];
static _Atomic(listeners*) lists;

void gt_faults_listen(gt_fault kind, gt_fault_handler handler) {
  listeners* first = gt_os_find_in_libraries("green_threads_fault_listeners_1");
  lists = first ? first : green_threads_fault_listeners_1;
  listeners* list = &lists[kind];
  own[kind] = (listener){handler, *list};
  while (!atomic_compare_exchange_weak(list, &own[kind].next, &own[kind])) {
  }
}

void gt_faults_report(gt_fault kind, const char* message) {
  for (listener* each = lists[kind]; each; each = each->next)
    each->handler(message);
}
