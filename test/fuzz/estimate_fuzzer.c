// Estimates each input twice over: as a Wasm module, and as the choices from
// which a module is written, whose memories are then known.
#include "core/memory/estimate.h"
#include "fuzz.h"

enum { PAGE = 65536, MOST_MEMORIES = 5 };
enum { CUSTOM = 0, MEMORIES = 5, EXPORTS = 7, CODE = 10 };
enum { HAS_MAXIMUM = 1, SHARED = 2, IS_64_BIT = 4 };

static const char kHeader[8] = "\0asm\1\0\0";

static void write_section(output* module, uint8_t id, gt_bytes contents) {
  write_byte(module, id);
  write_varint(module, contents.size);
  write_bytes(module, contents.bytes, contents.size);
}

static gt_bytes bytes_of(const output* out) {
  return (gt_bytes){out->size, out->bytes};
}

static void check_any(gt_bytes module) {
  uint64_t cost = gt_estimate_wasm_instance(module, 0, false);
  REQUIRE(gt_estimate_wasm_instance(module, 0, true) <= cost);
  if (module.size < sizeof kHeader)
    return;

  // A custom section changes nothing, whatever it looks like.
  static output longer;
  gt_bytes rest = {module.size - sizeof kHeader, module.bytes + sizeof kHeader};
  longer.size = 0;
  write_bytes(&longer, kHeader, sizeof kHeader);
  write_section(&longer, CUSTOM, rest);
  write_bytes(&longer, rest.bytes, rest.size);
  REQUIRE(gt_estimate_wasm_instance(bytes_of(&longer), 0, false) == cost);
}

// The format lets a number have more bytes than it needs.
static void write_number(output* out, uint64_t value, gt_cursor* choices) {
  write_varint(out, value);
  if (value >= 1 << 21 || !choose(choices, 2))
    return;
  out->bytes[out->size - 1] |= 0x80;
  write_byte(out, 0);
}

static void check_valid(gt_cursor* choices) {
  static output memories, exports, code, module;
  memories.size = exports.size = code.size = module.size = 0;
  unsigned imported = choose(choices, 2) ? choose(choices, 200) : 0;
  unsigned count = choose(choices, MOST_MEMORIES + 1);
  write_number(&memories, count, choices);
  write_number(&exports, count, choices);

  uint64_t shared = 0;  // In pages, as are the next two.
  uint64_t unseen = 0;  // What the others can reach with no export to show it.
  uint64_t most = 0;
  for (unsigned index = imported; index < imported + count; index++) {
    uint8_t flags = (uint8_t)choose(choices, 8);
    flags |= flags & SHARED ? HAS_MAXIMUM : 0;
    uint64_t initial = choose_size(choices, 15);
    uint64_t maximum = flags & IS_64_BIT ? UINT32_MAX : 65536;
    write_byte(&memories, flags);
    write_number(&memories, initial, choices);
    if (flags & HAS_MAXIMUM) {
      maximum = initial + choose_size(choices, 15);
      write_number(&memories, maximum, choices);
    }

    // Either this memory, or something else with its index.
    uint8_t kind = (uint8_t)choose(choices, 5);
    write_bytes(&exports, (uint8_t[]){2, 2, (uint8_t)count, kind}, 4);
    write_number(&exports, index, choices);
    bool grows = choose(choices, 2);
    if (grows) {
      write_byte(&code, 0x40);
      write_number(&code, index, choices);
    }
    write_byte(&code, 0x0b);

    most += maximum;
    if (flags & SHARED)
      shared += maximum;
    else if (kind != 2)
      unseen += grows ? maximum : initial;
  }

  write_bytes(&module, kHeader, sizeof kHeader);
  write_section(&module, MEMORIES, bytes_of(&memories));
  write_section(&module, EXPORTS, bytes_of(&exports));
  write_section(&module, CODE, bytes_of(&code));
  uint64_t reserved = count * gt_estimate_wasm_reservation();
  REQUIRE(gt_estimate_wasm_instance(bytes_of(&module), imported, true) ==
          reserved + shared * PAGE);
  uint64_t cost = gt_estimate_wasm_instance(bytes_of(&module), imported, false);
  uint64_t least = reserved + (shared + unseen) * PAGE;
  REQUIRE(cost >= least && cost <= reserved + most * PAGE);
  REQUIRE(cost == least || imported + count > 64);
}

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  check_any((gt_bytes){size, bytes});
  check_valid(&(gt_cursor){bytes, bytes + size, false});
  return 0;
}
