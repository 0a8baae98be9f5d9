// What to charge for memory that V8 allocates and does not count. Any thread.
#ifndef GT_CORE_MEMORY_ESTIMATE_H_
#define GT_CORE_MEMORY_ESTIMATE_H_

#include "core/util/base.h"

// For address space that a buffer may grow into. It uses no memory, but the
// process has only so much of it, and only so many mappings.
uint64_t gt_estimate_reservation(uint64_t bytes);
uint64_t gt_estimate_wasm_reservation(void);

// For compiling a source of this many characters, while that lasts.
uint64_t gt_estimate_compilation(uint64_t length);

uint64_t gt_estimate_wasm_module(uint64_t size);
// For the memories that each instance of a valid module makes for itself.
// Those that it exports can be measured later, whatever the engine counts.
uint64_t gt_estimate_wasm_instance(gt_bytes module,
                                   uint64_t imported_memories,
                                   bool engine_counts_memories);

#endif  // GT_CORE_MEMORY_ESTIMATE_H_
