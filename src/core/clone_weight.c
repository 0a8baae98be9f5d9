#include "core/clone_weight.h"

#include <string.h>

#include "core/cursor.h"
#include "core/estimate.h"

enum {
  VERSION_TAG = 0xff,
  OLDEST_VERSION = 15,
  FIRST_WIDE_VERSION = 16,  // Sizes of buffers may pass 32 bits.
  MAX_DEPTH = 10000,        // V8's own stack check comes sooner.
};

// How V8 stores elements: in a flat vector up to these bounds, else in a table.
enum {
  SLOT_BYTES = 8,
  MAX_FLAT_LENGTH = 32 * 1024 * 1024,
  MAX_FLAT_GAP = 1024,
  MAX_GAPPED_CAPACITY = 5000,
  FREE_SLOTS = 32,  // About what any object with an element gets.
};

typedef struct {
  gt_cursor in;
  uint64_t version;
  uint64_t weight;
  unsigned depth;
} scan;

static void scan_value(scan* self);

// V8 cuts longer ones short, and would then read other tags than we do.
static uint64_t read_uint32(scan* self) {
  const uint8_t* start = self->in.at;
  uint64_t value = gt_cursor_varint(&self->in);
  if (value > UINT32_MAX || self->in.at - start > 5)
    gt_cursor_fail(&self->in);
  return value;
}

static uint64_t read_size(scan* self) {
  return self->version < FIRST_WIDE_VERSION ? read_uint32(self)
                                            : gt_cursor_varint(&self->in);
}

// The next tag, past any padding; 0 at the end.
static uint8_t peek(scan* self) {
  while (self->in.at < self->in.end && *self->in.at == 0)
    self->in.at++;
  return self->in.at < self->in.end ? *self->in.at : 0;
}

static bool take(scan* self, uint8_t tag) {
  bool found = peek(self) == tag;
  self->in.at += found;
  return found;
}

static void add_weight(scan* self, uint64_t bytes) {
  self->weight = gt_saturating_add(self->weight, bytes);
}

// Gives the key if it is a small index, or else GT_NEVER.
static uint64_t scan_key(scan* self) {
  if (!take(self, 'I')) {
    scan_value(self);
    return GT_NEVER;
  }
  uint64_t zigzag = read_uint32(self);
  return zigzag & 1 ? GT_NEVER : zigzag >> 1;
}

// One index a little past the end makes V8 allocate the whole gap.
static void scan_properties(scan* self, uint8_t end_tag, uint64_t capacity) {
  uint64_t paid_for = capacity + FREE_SLOTS;
  while (!self->in.failed && !take(self, end_tag)) {
    uint64_t index = scan_key(self);
    if (index >= capacity && index - capacity < MAX_FLAT_GAP) {
      uint64_t grown = index + index / 2 + 17;
      capacity = grown <= MAX_GAPPED_CAPACITY ? grown : capacity;
    }
    paid_for += 2;
    scan_value(self);
  }
  add_weight(self, gt_saturating_sub(capacity, paid_for) * SLOT_BYTES);
  read_uint32(self);
}

static void scan_sparse_array(scan* self) {
  uint64_t length = read_uint32(self);
  uint64_t slots = length <= MAX_FLAT_LENGTH ? length : 0;
  add_weight(self, slots * SLOT_BYTES);
  scan_properties(self, '@', slots);
  read_uint32(self);
}

static void scan_dense_array(scan* self) {
  uint64_t length = read_uint32(self);
  for (uint64_t i = 0; i < length && !self->in.failed; i++) {
    if (!take(self, '-'))
      scan_value(self);
  }
  scan_properties(self, '$', length);
  read_uint32(self);
}

static void scan_collection(scan* self, uint8_t end_tag) {
  while (!self->in.failed && !take(self, end_tag))
    scan_value(self);
  read_uint32(self);
}

static void scan_error(scan* self) {
  for (uint8_t part; (part = gt_cursor_byte(&self->in)) != '.';) {
    if (part == 'm' || part == 's' || part == 'c') {
      scan_value(self);
    } else if (!part || !strchr("ERFSTU", part)) {
      gt_cursor_fail(&self->in);
      return;
    }
  }
}

static void scan_resizable_buffer(scan* self) {
  uint64_t size = read_size(self);
  add_weight(self, gt_estimate_reservation(read_size(self)));
  gt_cursor_skip(&self->in, size);
}

// Its maximum size, in later versions a flag, then its buffer.
static void scan_wasm_memory(scan* self) {
  gt_cursor_varint(&self->in);
  take(self, 1);
  scan_value(self);
}

// A view comes right after its buffer.
static void scan_view_if_any(scan* self) {
  if (!take(self, 'V'))
    return;
  read_uint32(self);
  read_size(self);
  read_size(self);
  read_uint32(self);
}

// False for a tag that is none of these.
static bool scan_leaf(scan* self, uint8_t tag) {
  switch (tag) {
    case '_':  // undefined, null, and booleans, bare or boxed.
    case '0':
    case 'T':
    case 'F':
    case 'y':
    case 'x':
      return true;
    case 'I':  // Integers, a Wasm module, and one of our own references.
    case 'U':
    case 'w':
    case '\\':
      read_uint32(self);
      return true;
    case 'N':  // A number, bare or boxed, and a date.
    case 'n':
    case 'D':
      gt_cursor_skip(&self->in, sizeof(double));
      return true;
    case 'Z':  // A BigInt, bare or boxed. The lowest bit is its sign.
    case 'z':
      gt_cursor_skip(&self->in, read_uint32(self) >> 1);
      return true;
    case '"':  // Strings.
    case 'c':
    case 'S':
      gt_cursor_skip(&self->in, read_uint32(self));
      return true;
    case 'B':  // A buffer, plain or immutable.
    case 'C':
      gt_cursor_skip(&self->in, read_size(self));
      break;
    case '~':
      scan_resizable_buffer(self);
      break;
    case '^':  // An object met before, or a transferred buffer.
    case 't':
      read_uint32(self);
      break;
    case 'u':  // A shared buffer. Later versions mark a Wasm memory's.
      read_uint32(self);
      take(self, 'f');
      break;
    default:
      return false;
  }
  scan_view_if_any(self);
  return true;
}

static void scan_container(scan* self, uint8_t tag) {
  switch (tag) {
    case 'o':
      scan_properties(self, '{', 0);
      break;
    case 'A':
      scan_dense_array(self);
      break;
    case 'a':
      scan_sparse_array(self);
      break;
    case ';':  // A Map.
      scan_collection(self, ':');
      break;
    case '\'':  // A Set.
      scan_collection(self, ',');
      break;
    case 'r':
      scan_error(self);
      break;
    case 's':  // A boxed string.
      scan_value(self);
      break;
    case 'R':  // A RegExp: its source and flags.
      scan_value(self);
      read_uint32(self);
      break;
    case 'm':
      scan_wasm_memory(self);
      break;
    default:
      gt_cursor_fail(&self->in);
  }
}

static void scan_value(scan* self) {
  peek(self);
  uint8_t tag = gt_cursor_byte(&self->in);
  if (scan_leaf(self, tag))
    return;
  if (++self->depth > MAX_DEPTH)
    gt_cursor_fail(&self->in);
  else
    scan_container(self, tag);
  self->depth--;
}

static bool weigh(gt_frame* frame, size_t offset, size_t size) {
  const uint8_t* data = frame->data + offset;
  // V8 reads nothing that lacks the tag, such as our own short form.
  if (!size || *data != VERSION_TAG)
    return true;
  scan self = {.in = {data + 1, data + size, false}};
  self.version = read_uint32(&self);
  scan_value(&self);
  // Room is left for the sums that others make.
  frame->weight += gt_min(self.weight, SIZE_MAX / 8);
  return !self.in.failed && self.version >= OLDEST_VERSION;
}

bool gt_clone_weigh(gt_frame* frame) {
  if (frame->header.flags & GT_FLAG_TEXT)
    return true;
  size_t value_size = frame->size - frame->refs_size;
  return weigh(frame, 0, value_size) &&
         weigh(frame, value_size, frame->refs_size);
}
