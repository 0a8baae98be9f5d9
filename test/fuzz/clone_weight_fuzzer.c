// Weighs each input twice over: as a clone, and as the choices from which a
// valid clone is written, whose expanded size is then known.
#include <inttypes.h>
#include <string.h>

#include "core/message/clone_weight.h"
#include "fuzz.h"

// What a sender with a small queue may add to a value by expanding it.
static const uint64_t kAllowance = 256 * GT_MB;

typedef struct {
  gt_status status;
  size_t weight;
} verdict;

static verdict weigh(gt_bytes clone, size_t max_queued) {
  // A block of the exact size, so that a read past it is seen.
  gt_frame frame = {.header.kind = GT_FRAME_MESSAGE,
                    .data = malloc(clone.size + !clone.size),
                    .size = clone.size};
  REQUIRE(frame.data);
  memcpy(frame.data, clone.bytes, clone.size);
  gt_status status = gt_clone_weigh(&frame, max_queued);
  free(frame.data);
  return (verdict){status, frame.weight};
}

static bool is_too_much(verdict found) {
  return found.status == GT_EXPANDS || found.status == GT_COSTLY;
}

// The limit decides only whether a value is too much, and more is laxer.
static void check_any(gt_bytes clone) {
  verdict tight = weigh(clone, GT_MB);
  verdict loose = weigh(clone, 1024 * GT_MB);
  verdict none = weigh(clone, SIZE_MAX);
  REQUIRE(none.status == GT_OK || none.status == GT_BAD_FRAME);
  REQUIRE(loose.status == none.status ||
          (is_too_much(loose) && none.status == GT_OK));
  REQUIRE(tight.status == loose.status ||
          (is_too_much(tight) &&
           (loose.status == GT_OK || loose.status == GT_EXPANDS)));
  REQUIRE(tight.weight == none.weight && loose.weight == none.weight);
}

enum { MOST_OBJECTS = 48, MOST_PARTS = 4 };

// V8 reads an index in any of these forms, though it writes only the first.
typedef enum { SMALL_INT, UINT32, DOUBLE, LATIN1, UTF8, UTF16, FORMS } form;

typedef struct {
  gt_cursor choices;
  form index_form;
  output out;
  unsigned objects;
  // The least that each expands to; 0 until it is whole, so there is no cycle.
  uint64_t sizes[MOST_OBJECTS + 1];
  uint64_t slots;  // Of arrays that V8 allocates in full.
} writer;

static void write_index(writer* self, uint32_t index) {
  output* out = &self->out;
  write_byte(out, (uint8_t) "IUN\"Sc"[self->index_form]);
  if (self->index_form == DOUBLE) {
    write_bytes(out, &(double){index}, sizeof(double));
  } else if (self->index_form <= UINT32) {
    write_varint(out, self->index_form == SMALL_INT ? index * 2 : index);
  } else {
    char digits[16];
    size_t count = (size_t)snprintf(digits, sizeof digits, "%" PRIu32, index);
    size_t width = self->index_form == UTF16 ? 2 : 1;
    write_varint(out, count * width);
    for (size_t i = 0; i < count; i++)
      write_bytes(out, (char[]){digits[i], 0}, width);
  }
}

static uint64_t write_value(writer* self);

// `tag` is that of an object, a dense array or a sparse one.
static uint64_t write_holder(writer* self, uint8_t tag) {
  output* out = &self->out;
  unsigned parts = choose(&self->choices, MOST_PARTS + 1);
  uint64_t holes = tag == 'a' ? choose_size(&self->choices, 27) : 0;
  uint64_t length = parts + holes;
  uint64_t size = tag == 'a' ? 8 * length : 0;
  self->slots += tag == 'a' && length <= 32 * GT_MB ? length : 0;
  write_byte(out, tag);
  if (tag != 'o')
    write_varint(out, length);
  for (uint32_t i = 0, index = 0; i < parts; i++, index++) {
    index += tag == 'o' ? (uint32_t)choose_size(&self->choices, 11) : 0;
    if (tag != 'A')
      write_index(self, index);
    size = gt_saturating_add(size, write_value(self));
  }
  write_byte(out, tag == 'o' ? '{' : tag == 'A' ? '$' : '@');
  write_varint(out, tag == 'A' ? 0 : parts);
  if (tag != 'o')
    write_varint(out, length);
  return size;
}

// Gives the least that it expands to.
static uint64_t write_value(writer* self) {
  unsigned choice = choose(&self->choices, 8);
  if (choice >= 4 && self->objects) {
    unsigned earlier = choose(&self->choices, self->objects);
    if (self->sizes[earlier]) {
      write_byte(&self->out, '^');
      write_varint(&self->out, earlier);
      return self->sizes[earlier];
    }
  }
  if (!choice || self->objects == MOST_OBJECTS) {
    write_byte(&self->out, 'T');
    return 0;
  }
  unsigned id = self->objects++;
  uint64_t size = write_holder(self, (uint8_t) "oAa"[choice % 3]);
  return self->sizes[id] = gt_saturating_add(size, 1);
}

static uint64_t write_clone(writer* self, gt_bytes choices, form index_form) {
  self->choices = (gt_cursor){choices.bytes, choices.bytes + choices.size, 0};
  self->index_form = index_form;
  self->out.size = self->objects = self->slots = 0;
  memset(self->sizes, 0, sizeof self->sizes);
  write_bytes(&self->out, "\xff\x0f", 2);
  return write_value(self);
}

static void check_valid(gt_bytes choices) {
  static writer self;
  uint64_t size = write_clone(&self, choices, SMALL_INT);
  gt_bytes clone = {self.out.size, self.out.bytes};
  verdict found = weigh(clone, GT_MB);
  REQUIRE(found.status == GT_OK || found.status == GT_EXPANDS);
  REQUIRE(found.weight >= 8 * self.slots);
  // `size` counts 1 for an object, which has fewer than 100 bytes of its own.
  REQUIRE(size < kAllowance + GT_MB || found.status == GT_EXPANDS);
  REQUIRE(size > kAllowance / 100 || found.status == GT_OK);

  gt_bytes cut = {1 + choices.size % (clone.size - 1), clone.bytes};
  REQUIRE(weigh(cut, GT_MB).status == GT_BAD_FRAME);

  write_clone(&self, choices, (form)(1 + choices.size % (FORMS - 1)));
  verdict respelled = weigh((gt_bytes){self.out.size, self.out.bytes}, GT_MB);
  REQUIRE(respelled.weight == found.weight);
  REQUIRE(size < kAllowance + GT_MB || respelled.status == GT_EXPANDS);
}

int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  check_any((gt_bytes){size, bytes});
  check_valid((gt_bytes){size, bytes});
  return 0;
}
