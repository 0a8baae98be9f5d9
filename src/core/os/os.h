// What libuv does not offer. Where a system lacks something, the function says
// so by its result and the core does without.
#ifndef GT_CORE_OS_OS_H_
#define GT_CORE_OS_OS_H_

#include "core/util/cpu_set.h"

// How other threads refer to one of ours. Valid while that thread lives.
typedef struct {
  uv_thread_t handle;
  int64_t cpu_clock;
  int64_t id;
} gt_os_thread;

// ---- thread.c

// False if the system refuses. The stack's pages are taken as they are used.
bool gt_os_thread_start(size_t stack_size, uv_thread_cb run, void* argument);
// The first thing that each of our threads does.
void gt_os_thread_begin(gt_os_thread* self, const char* name);
// The last thing, for a thread that nobody joins.
void gt_os_thread_detach(void);
// Falls back to the wall clock.
uint64_t gt_os_thread_cpu_time(const gt_os_thread* thread);
// Asks that this thread run promptly when it wakes, on busy CPUs too.
void gt_os_thread_prefer_latency(void);
void gt_os_thread_demote(const gt_os_thread* thread);
// False if the time ran out first.
bool gt_os_wait_for(uv_cond_t* condition, uv_mutex_t* mutex, uint64_t time);
void gt_os_yield(void);
void gt_os_pause(void);

// ---- affinity.c

// False where threads cannot be pinned.
bool gt_os_main_thread_cpus(gt_cpu_set* out);
// Pins the main thread now, unless `main_cpus` is NULL, and each thread of ours
// as it begins. If the system refuses, nothing is pinned.
bool gt_os_pin(const gt_cpu_set* own_cpus, const gt_cpu_set* main_cpus);
// Part of gt_os_thread_begin().
void gt_os_thread_take_place(void);
// Gives the threads that inherited the main thread's pin the CPUs it had
// before.
void gt_os_unpin_heirs(void);

// ---- cgroup.c

// How many CPUs' worth of time the process may use; 0 for no limit. `root` is
// put before /proc and /sys.
double gt_os_cpu_quota(const char* root);
// The tightest limit on the number of threads, which other processes may count
// against too. GT_NEVER for none.
uint64_t gt_os_thread_limit(const char* root);

// ---- environment.c

typedef enum { GT_UNCHANGED, GT_CHANGED, GT_CANNOT_TELL } gt_os_change;

// Whether a variable has been set or unset since the last call. For one thread:
// the one that sets them.
gt_os_change gt_os_watch_environment(void);

// ---- main_thread.c

// Gives what `ask` returns in a signal handler on the main thread, or NULL
// where that cannot be done. For one thread at a time.
void* gt_os_ask_main_thread(void* (*ask)(void));

// ---- footprint.c

// A reading of how memory has been touched, in bytes. Each fault counts as one
// small page, though it may have brought in a huge one.
typedef struct {
  uint64_t resident;         // The process's own pages now.
  uint64_t process_touched;  // Pages faulted in so far, by all threads.
  uint64_t thread_touched;   // And by the one thread.
} gt_os_footprint;

bool gt_os_read_footprint(const gt_os_thread* thread, gt_os_footprint* out);
// The same for a thread of another process.
bool gt_os_read_footprint_in(int process, int64_t thread, gt_os_footprint* out);
// How many small pages a huge one holds.
uint64_t gt_os_huge_page_ratio(void);

typedef struct {
  uint64_t bytes;  // Pages that no file backs, swapped or not, and page tables.
  uint64_t threads;
} gt_os_process_size;

// Zeros if it cannot be read.
gt_os_process_size gt_os_read_process_size(int process);

// How many more mappings, and bytes of address space, the process may have.
// GT_NEVER where there is no limit to be found.
uint64_t gt_os_spare_mappings(uint64_t* limit);
uint64_t gt_os_spare_address_space(void);
// And how many it may have in all, as may its children.
uint64_t gt_os_mapping_limit(void);
uint64_t gt_os_address_space_limit(void);

// ---- heap.c

// Gives the system the pages that free() has kept, where it keeps any.
void gt_os_return_free_memory(void);

// ---- symbols.c

// Stores in the pointer at `slot` the address of something the process exports.
bool gt_os_find_symbol(const char* name, void* slot);

// ---- traps.c

// Calls `on_trap` on a thread that hits a deliberate trap, as V8 does when it
// gives up. If that returns, the signal goes to the host's handler. Faults that
// may mean corrupt memory are left alone.
void gt_os_catch_traps(void (*on_trap)(void));
// Has a segmentation fault of this thread count as a trap, while it does work
// that only reads a guest's heap. Each call with true is followed by one with
// false.
void gt_os_trap_bad_reads(bool is_on);
// Node.js keeps no chain of handlers: a listener for a signal replaces ours,
// and its removal restores the default. This puts ours in front again. From any
// thread.
void gt_os_reclaim_traps(void);
// Part of gt_os_thread_begin(). A thread inherits its creator's mask, and a
// trap whose signal is blocked ends the process.
void gt_os_unblock_traps(void);

// ---- throttle.c

// Makes a thread that cannot be stopped sleep nearly all the time. False where
// that cannot be done. It never sleeps with a lock of the core's held. The
// thread itself ends it with gt_os_end_throttle().
bool gt_os_start_throttle(const gt_os_thread* thread);
void gt_os_end_throttle(void);
// Around work of the calling thread's that others may have to wait for. It does
// not sleep in between, but may as it ends. Not counted: one false ends it.
void gt_os_hold_off_throttle(bool holds_off);

#endif  // GT_CORE_OS_OS_H_
