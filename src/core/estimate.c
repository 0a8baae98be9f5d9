#include "core/estimate.h"

#include "core/cursor.h"

static const uint64_t kBytesPerMapping = 16 * (uint64_t)1024;
static const uint64_t kReservedPerByte = 32 * (uint64_t)1024;
// Guard regions, whatever the memory's size.
static const uint64_t kWasmReservation = 8192 * (uint64_t)GT_MB;
static const uint64_t kWasmPage = 65536;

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

static uint64_t weigh_memories(gt_cursor* section) {
  enum { HAS_MAXIMUM = 1, SHARED = 2, HAS_PAGE_SIZE = 8 };
  uint64_t total = 0;
  for (uint64_t left = gt_cursor_varint(section); left && !section->failed;
       left--) {
    uint8_t flags = gt_cursor_byte(section);
    uint64_t pages = gt_cursor_varint(section);
    if (flags & HAS_MAXIMUM)
      pages = gt_cursor_varint(section);
    if (flags & HAS_PAGE_SIZE)
      gt_cursor_varint(section);
    total = gt_saturating_add(total, gt_estimate_wasm_reservation());
    // V8 counts the others. This one may grow where nobody can see it.
    if (flags & SHARED)
      total = gt_saturating_add(total, gt_min(pages, UINT32_MAX) * kWasmPage);
  }
  return total;
}

uint64_t gt_estimate_wasm_instance(const uint8_t* module, size_t size) {
  enum { HEADER_SIZE = 8, MEMORY_SECTION = 5 };
  gt_cursor cursor = {module, module + size, false};
  gt_cursor_skip(&cursor, HEADER_SIZE);
  while (cursor.at < cursor.end) {
    uint8_t section = gt_cursor_byte(&cursor);
    uint64_t length = gt_cursor_varint(&cursor);
    if (section == MEMORY_SECTION)
      return weigh_memories(&cursor);
    gt_cursor_skip(&cursor, length);
  }
  return 0;
}
