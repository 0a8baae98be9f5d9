#include "core/memory/estimate.h"

#include "core/util/cursor.h"

static const uint64_t kBytesPerMapping = 16 * (uint64_t)1024;
static const uint64_t kReservedPerByte = 32 * (uint64_t)1024;
// Guard regions, whatever the memory's size.
static const uint64_t kWasmReservation = 8192 * (uint64_t)GT_MB;
static const uint64_t kWasmPage = 65536;
static const uint64_t kMostWasm32Pages = 65536;

uint64_t gt_estimate_reservation(uint64_t bytes) {
  return 2 * kBytesPerMapping + bytes / kReservedPerByte;
}

uint64_t gt_estimate_wasm_reservation(void) {
  return gt_estimate_reservation(kWasmReservation);
}

// What ordinary code needs. Denser code is left to the watchdog's sampling.
uint64_t gt_estimate_compilation(uint64_t length) {
  return 8 * length;
}

// A copy of the bytes, and machine code for the functions that get called.
uint64_t gt_estimate_wasm_module(uint64_t size) {
  return 2 * kBytesPerMapping + 4 * size;
}

enum { MEMORY_SECTION = 5, EXPORT_SECTION = 7, CODE_SECTION = 10 };

// Empty if the module has none.
static gt_cursor find_section(gt_bytes module, uint8_t wanted) {
  enum { HEADER_SIZE = 8 };
  gt_cursor cursor = {module.bytes, module.bytes + module.size, false};
  gt_cursor_skip(&cursor, HEADER_SIZE);
  while (cursor.at < cursor.end) {
    uint8_t section = gt_cursor_byte(&cursor);
    uint64_t length = gt_cursor_varint(&cursor);
    const uint8_t* start = cursor.at;
    gt_cursor_skip(&cursor, length);
    if (section == wanted)
      return (gt_cursor){start, cursor.at, false};
  }
  return cursor;
}

// Sets of memories have a bit for each of the first 64 indices.
static uint64_t bit_of(uint64_t index) {
  return index < 64 ? UINT64_C(1) << index : 0;
}

static uint64_t exported_memories(gt_cursor section) {
  enum { MEMORY = 2 };
  uint64_t found = 0;
  for (uint64_t left = gt_cursor_varint(&section); left && !section.failed;
       left--) {
    gt_cursor_skip(&section, gt_cursor_varint(&section));
    uint8_t kind = gt_cursor_byte(&section);
    uint64_t index = gt_cursor_varint(&section);
    if (kind == MEMORY)
      found |= bit_of(index);
  }
  return found;
}

// Errs on the safe side: any byte that could be memory.grow counts as one.
static uint64_t fixed_memories(gt_cursor code) {
  enum { MEMORY_GROW = 0x40 };
  uint64_t fixed = UINT64_MAX;
  for (const uint8_t* at = code.at; at + 1 < code.end; at++) {
    if (*at == MEMORY_GROW)
      fixed &= ~bit_of(at[1] & 0x7f);
  }
  return fixed;
}

uint64_t gt_estimate_wasm_instance(gt_bytes module,
                                   uint64_t imported_memories,
                                   bool engine_counts_memories) {
  enum { HAS_MAXIMUM = 1, SHARED = 2, IS_64_BIT = 4, HAS_PAGE_SIZE = 8 };
  gt_cursor section = find_section(module, MEMORY_SECTION);
  uint64_t count = gt_cursor_varint(&section);
  uint64_t exported = exported_memories(find_section(module, EXPORT_SECTION));
  uint64_t fixed = 0;
  bool has_read_code = false;
  uint64_t total = 0;
  for (uint64_t i = 0; i < count && !section.failed; i++) {
    uint64_t bit = bit_of(imported_memories + i);
    uint8_t flags = gt_cursor_byte(&section);
    uint64_t initial = gt_cursor_varint(&section);
    uint64_t maximum = flags & IS_64_BIT ? UINT32_MAX : kMostWasm32Pages;
    if (flags & HAS_MAXIMUM)
      maximum = gt_cursor_varint(&section);
    if (flags & HAS_PAGE_SIZE)
      gt_cursor_varint(&section);

    // What may grow where nobody can see it is charged in full.
    uint64_t pages = 0;
    if (flags & SHARED) {
      pages = maximum;
    } else if (!engine_counts_memories && !(exported & bit)) {
      if (!has_read_code)
        fixed = fixed_memories(find_section(module, CODE_SECTION));
      has_read_code = true;
      pages = fixed & bit ? initial : maximum;
    }
    total = gt_saturating_add(total, gt_estimate_wasm_reservation());
    total = gt_saturating_add(total, gt_min(pages, UINT32_MAX) * kWasmPage);
  }
  return total;
}
