#include "core/message/clone_weight.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory/estimate.h"
#include "core/message/expansion.h"
#include "core/message/reading_time.h"
#include "core/util/cursor.h"

enum {
  VERSION_TAG = 0xff,
  OLDEST_VERSION = 15,
  FIRST_WIDE_VERSION = 16,  // Sizes of buffers may pass 32 bits.
  MAX_DEPTH = 10000,        // V8's own stack check comes sooner.
  TRACKS_LENGTH = 1,        // A view's flag: it is as long as its buffer.
};

// How V8 stores elements: in a flat vector up to these bounds, else in a table.
enum {
  SLOT_BYTES = 8,
  MAX_FLAT_LENGTH = 32 * 1024 * 1024,
  MAX_FLAT_GAP = 1024,
  MAX_GAPPED_CAPACITY = 5000,
  FREE_SLOTS = 32,  // About what any object with an element gets.
};

// What a value expands to.
enum {
  OBJECT_BYTES = 16,  // Visiting one costs as much as this much text.
  // JSON.stringify gives up at once on an array this long.
  UNPRINTABLE_LENGTH = 1 << 28,
  // The clone does not say how long a shared buffer is.
  GUESSED_SHARED_BYTES = 64 * 1024,
  // It may exceed the value by so many queues, each of this size at the least.
  EXPANSION_QUEUES = 4,
  LEAST_QUEUE = 64 * 1024 * 1024,
};

// What reading a value may take beyond its ordinary cost, for each LEAST_QUEUE.
static const uint64_t kExtraTime = 50 * GT_MS;

// For the views of a buffer.
typedef struct {
  uint64_t size;  // If it is shared, as far as its views have reached.
  bool is_shared;
} extent;

// A first scan counts. If the counts leave doubt, a second draws the graph.
typedef struct {
  const gt_frame* frame;
  gt_cursor in;
  uint64_t version;
  uint64_t weight;
  unsigned depth;

  uint64_t objects;     // Numbered as V8's reader does.
  uint64_t references;  // To objects met before.
  uint64_t implied;     // Bytes in holes and views, which the clone leaves out.
  uint64_t in_parts;    // Bytes of the objects inside the current one, so far.
  uint64_t held;        // Bytes that the value really has.
  bool met_error;

  // Only in the first scan.
  bool is_timed;
  uint64_t time;  // See reading_time.h.
  gt_keys names;  // Of all properties, since V8 keeps those in one table.

  // Only in the second scan.
  gt_graph* graph;
  extent* extents;              // By node.
  const uint64_t* transferred;  // Sizes of buffers, by their number.
  size_t transferred_count;
} scan;

// The edge that leads to a value, should that be an object.
typedef struct {
  uint32_t holder;
  bool is_hidden;
} place;

static void scan_value(scan* self, place at);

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

static void add_bytes(scan* self, uint32_t node, uint64_t bytes) {
  if (!self->graph)
    return;
  uint64_t* own = &self->graph->nodes[node].bytes;
  *own = gt_saturating_add(*own, bytes);
}

static void add_implied(scan* self, uint32_t node, uint64_t bytes) {
  self->implied = gt_saturating_add(self->implied, bytes);
  add_bytes(self, node, bytes);
}

static uint32_t new_node(scan* self) {
  uint32_t node = (uint32_t)self->objects++;
  add_bytes(self, node, OBJECT_BYTES);
  return node;
}

static void put(scan* self, place at, uint32_t node) {
  if (self->graph && at.holder != GT_NO_NODE)
    gt_graph_link(self->graph, at.holder, node, at.is_hidden);
}

static void add_time(scan* self, uint64_t time) {
  self->time = gt_saturating_add(self->time, time);
}

// `value` is where a scan has passed. Empty unless a string is there.
static gt_clone_text text_at(gt_cursor value) {
  uint8_t tag = gt_cursor_byte(&value);
  if (tag != '"' && tag != 'S' && tag != 'c')
    return (gt_clone_text){0};
  size_t size = gt_cursor_varint(&value);
  return (gt_clone_text){{size, value.at}, tag == 'c'};
}

// `key` is where a scan has passed.
static void add_key(gt_keys* keys, gt_cursor key) {
  gt_clone_text text = text_at(key);
  uint8_t tag = gt_cursor_byte(&key);
  if (text.data.size >= GT_LONG_TEXT) {
    gt_keys_add_text(keys, text);
  } else if (tag == 'I') {
    uint32_t zigzag = (uint32_t)gt_cursor_varint(&key);
    gt_keys_add_number(keys, (int32_t)(zigzag >> 1 ^ -(zigzag & 1)));
  } else if (tag == 'U') {
    gt_keys_add_number(keys, (double)gt_cursor_varint(&key));
  } else if (tag == 'N') {
    double number;
    memcpy(&number, key.at, sizeof number);
    gt_keys_add_number(keys, number);
  } else if (tag == 'Z') {
    size_t size = gt_cursor_varint(&key) >> 1;
    gt_keys_add_bigint(keys, (gt_bytes){size, key.at});
  }
}

static uint64_t index_in_double(const uint8_t* bytes) {
  double number;
  memcpy(&number, bytes, sizeof number);
  bool is_index =
      number >= 0 && number < UINT32_MAX && number == (uint32_t)number;
  return is_index ? (uint32_t)number : GT_NEVER;
}

// `width` is the size of a character.
static uint64_t index_in_text(gt_cursor text, size_t width) {
  size_t length = gt_cursor_varint(&text) / width;
  uint64_t index = 0;
  for (size_t i = 0; i < length; i++, text.at += width) {
    uint16_t code = *text.at;
    if (width == sizeof code)
      memcpy(&code, text.at, sizeof code);
    if (code < '0' || code > '9' || (i && !index) || index >= UINT32_MAX)
      return GT_NEVER;
    index = index * 10 + (code - '0');
  }
  return length && index < UINT32_MAX ? index : GT_NEVER;
}

// Gives the key if it is an index, or else GT_NEVER. V8 writes a small one as
// an integer, but reads any number or string as one.
static uint64_t scan_key(scan* self, uint32_t node) {
  if (take(self, 'I')) {
    uint64_t zigzag = read_uint32(self);
    return zigzag & 1 ? GT_NEVER : zigzag >> 1;
  }
  gt_cursor key = self->in;
  scan_value(self, (place){node, true});
  if (self->in.at - key.at > GT_LONG_TEXT && !self->in.failed && self->is_timed)
    gt_keys_add_text(&self->names, text_at(key));
  uint8_t tag = self->in.failed ? 0 : gt_cursor_byte(&key);
  if (tag == 'U')
    return gt_cursor_varint(&key);
  if (tag == 'N')
    return index_in_double(key.at);
  if (tag == '"' || tag == 'S' || tag == 'c')
    return index_in_text(key, tag == 'c' ? 2 : 1);
  return GT_NEVER;
}

// One index a little past the end makes V8 allocate the whole gap.
static void scan_properties(scan* self,
                            uint32_t node,
                            uint8_t end_tag,
                            uint64_t capacity) {
  bool is_array = end_tag != '{';
  uint64_t paid_for = capacity + FREE_SLOTS;
  while (!self->in.failed && !take(self, end_tag)) {
    uint64_t index = scan_key(self, node);
    if (index >= capacity && index - capacity < MAX_FLAT_GAP) {
      uint64_t grown = index + index / 2 + 17;
      capacity = grown <= MAX_GAPPED_CAPACITY ? grown : capacity;
    }
    paid_for += 2;
    scan_value(self, (place){node, is_array && index == GT_NEVER});
  }
  add_weight(self, gt_saturating_sub(capacity, paid_for) * SLOT_BYTES);
  read_uint32(self);
}

static void scan_sparse_array(scan* self, uint32_t node) {
  uint64_t length = read_uint32(self);
  uint64_t slots = length <= MAX_FLAT_LENGTH ? length : 0;
  add_weight(self, slots * SLOT_BYTES);
  if (length < UNPRINTABLE_LENGTH)
    add_implied(self, node, length * SLOT_BYTES);
  scan_properties(self, node, '@', slots);
  read_uint32(self);
}

static void scan_dense_array(scan* self, uint32_t node) {
  uint64_t length = read_uint32(self);
  for (uint64_t i = 0; i < length && !self->in.failed; i++) {
    if (!take(self, '-'))
      scan_value(self, (place){node, false});
  }
  scan_properties(self, node, '$', length);
  read_uint32(self);
}

static void scan_collection(scan* self, place inside, uint8_t end_tag) {
  gt_keys keys = {0};
  bool is_map = end_tag == ':';
  for (size_t i = 0; !self->in.failed && !take(self, end_tag); i++) {
    gt_cursor item = self->in;
    scan_value(self, inside);
    if (!(is_map && i % 2) && !self->in.failed && self->is_timed)
      add_key(&keys, item);
  }
  add_time(self, gt_keys_finish(&keys));
  read_uint32(self);
}

static void scan_regexp(scan* self, place inside) {
  peek(self);
  gt_cursor source = self->in;
  scan_value(self, inside);
  uint64_t flags = read_uint32(self);
  if (!self->in.failed && self->is_timed)
    add_time(self, gt_regexp_reading_time(text_at(source), flags));
}

static void scan_error(scan* self, place inside) {
  self->met_error = true;
  for (uint8_t part; (part = gt_cursor_byte(&self->in)) != '.';) {
    if (part == 'm' || part == 's' || part == 'c') {
      scan_value(self, inside);
    } else if (!part || !strchr("ERFSTU", part)) {
      gt_cursor_fail(&self->in);
      return;
    }
  }
}

// Its maximum size, in later versions a flag, then its buffer.
static void scan_wasm_memory(scan* self, place inside) {
  gt_cursor_varint(&self->in);
  take(self, 1);
  scan_value(self, inside);
}

static void set_extent(scan* self, uint32_t node, extent value) {
  if (self->graph)
    self->extents[node] = value;
}

// A Wasm memory's may be marked: as of fixed length, as resizable, or as
// resizable and followed by that memory.
static void scan_shared_buffer(scan* self, uint32_t node) {
  uint64_t id = read_uint32(self);
  const gt_resource* buffer = id < self->frame->attachment_count
                                  ? self->frame->attachments[id].resource
                                  : NULL;
  if (!buffer || !buffer->is_marked)
    return;
  uint8_t mark = gt_cursor_byte(&self->in);
  if (mark == 'w')
    scan_value(self, (place){node, true});
  else if (mark != 'f' && mark != 'r')
    gt_cursor_fail(&self->in);
}

// False for a tag that is not a buffer's.
static bool scan_buffer(scan* self, uint8_t tag, uint32_t node) {
  extent found = {0};
  if (tag == 'B' || tag == 'C' || tag == '~') {  // Plain, immutable, resizable.
    found.size = read_size(self);
    if (tag == '~')
      add_weight(self, gt_estimate_reservation(read_size(self)));
    gt_cursor_skip(&self->in, found.size);
  } else if (tag == 't') {
    uint64_t number = read_uint32(self);
    if (number < self->transferred_count)
      found.size = self->transferred[number];
  } else if (tag == 'u') {
    scan_shared_buffer(self, node);
    found.is_shared = true;
  } else {
    return false;
  }
  set_extent(self, node, found);
  return true;
}

// The first scan knows no buffer's size, and gives a bound for it.
static uint64_t whole_length(const scan* self, uint32_t buffer) {
  if (!self->graph)
    return gt_max(self->held, GUESSED_SHARED_BYTES);
  extent known = self->extents[buffer];
  return known.is_shared ? GUESSED_SHARED_BYTES : known.size;
}

// A view comes right after its buffer, and takes its place. Gives the node of
// whichever is the value.
static uint32_t scan_view_if_any(scan* self, uint32_t buffer) {
  if (!take(self, 'V'))
    return buffer;
  read_uint32(self);
  uint64_t offset = read_size(self);
  uint64_t length = read_size(self);
  if (read_uint32(self) & TRACKS_LENGTH)
    length = whole_length(self, buffer);
  uint32_t view = new_node(self);
  add_implied(self, view, length);
  if (self->graph && self->extents[buffer].is_shared) {
    uint64_t* reached = &self->extents[buffer].size;
    uint64_t more =
        gt_saturating_sub(gt_saturating_add(offset, length), *reached);
    *reached += more;
    self->held = gt_saturating_add(self->held, more);
  }
  return view;
}

// False for a tag that is no primitive's.
static bool scan_primitive(scan* self, uint8_t tag) {
  switch (tag) {
    case '_':  // undefined, null and booleans.
    case '0':
    case 'T':
    case 'F':
      return true;
    case 'I':
    case 'U':
      read_uint32(self);
      return true;
    case 'N':
      gt_cursor_skip(&self->in, sizeof(double));
      return true;
    case 'Z':  // A BigInt. The lowest bit is its sign.
      gt_cursor_skip(&self->in, read_uint32(self) >> 1);
      return true;
    case '"':  // Strings.
    case 'c':
    case 'S':
      gt_cursor_skip(&self->in, read_uint32(self));
      return true;
    default:
      return false;
  }
}

static void scan_contents(scan* self, uint8_t tag, uint32_t node) {
  place inside = {node, true};
  switch (tag) {
    case 'o':
      scan_properties(self, node, '{', 0);
      break;
    case 'A':
      scan_dense_array(self, node);
      break;
    case 'a':
      scan_sparse_array(self, node);
      break;
    case ';':  // A Map.
      scan_collection(self, inside, ':');
      break;
    case '\'':  // A Set.
      scan_collection(self, inside, ',');
      break;
    case 'r':
      scan_error(self, inside);
      break;
    case 'y':  // Boxed booleans.
    case 'x':
      break;
    case 'w':  // A Wasm module, and one of our own references.
    case '\\':
      read_uint32(self);
      break;
    case 'n':  // A boxed number, and a date.
    case 'D':
      scan_primitive(self, 'N');
      break;
    case 'z':
      scan_primitive(self, 'Z');
      break;
    case 's':  // A boxed string.
      scan_value(self, inside);
      break;
    case 'R':
      scan_regexp(self, inside);
      break;
    case 'm':
      scan_wasm_memory(self, inside);
      break;
    default:
      gt_cursor_fail(&self->in);
  }
}

static void scan_object(scan* self, uint8_t tag, place at) {
  const uint8_t* start = self->in.at;
  uint64_t in_earlier_parts = self->in_parts;
  self->in_parts = 0;
  uint32_t node = new_node(self);
  bool is_buffer = scan_buffer(self, tag, node);
  if (!is_buffer)
    scan_contents(self, tag, node);
  uint64_t size = (uint64_t)(self->in.at - start);
  add_bytes(self, node, size - self->in_parts);
  self->in_parts = in_earlier_parts + size;
  if (self->graph)
    self->graph->nodes[node].is_opaque =
        is_buffer || tag == ';' || tag == '\'' || tag == 'r' || tag == 'R';
  put(self, at, is_buffer ? scan_view_if_any(self, node) : node);
}

static void scan_reference(scan* self, place at) {
  uint64_t node = read_uint32(self);
  self->references++;
  if (node >= self->objects)
    gt_cursor_fail(&self->in);
  else
    put(self, at, scan_view_if_any(self, (uint32_t)node));
}

static void scan_value(scan* self, place at) {
  peek(self);
  uint8_t tag = gt_cursor_byte(&self->in);
  if (scan_primitive(self, tag))
    return;
  if (++self->depth > MAX_DEPTH)
    gt_cursor_fail(&self->in);
  else if (tag == '^')
    scan_reference(self, at);
  else
    scan_object(self, tag, at);
  self->depth--;
}

// Sums the sizes of the buffers beside the clone, and lists them if asked to.
static uint64_t measure_transferred(const gt_frame* frame,
                                    uint64_t* sizes,
                                    size_t* count) {
  uint64_t sum = 0;
  for (size_t i = 0; i < frame->attachment_count; i++) {
    const gt_resource* resource = frame->attachments[i].resource;
    if (!resource || !gt_resource_is_buffer(resource))
      continue;
    sum += resource->bytes.size;
    if (sizes)
      sizes[(*count)++] = resource->bytes.size;
  }
  return sum;
}

static void scan_clone(scan* self, gt_bytes clone, uint64_t transferred) {
  self->in = (gt_cursor){clone.bytes + 1, clone.bytes + clone.size, false};
  self->held = clone.size + transferred;
  self->version = read_uint32(self);
  scan_value(self, (place){GT_NO_NODE, false});
  self->held = gt_saturating_add(self->held, self->objects * OBJECT_BYTES);
}

// Each reference at most doubles a value.
static bool surely_fits(const scan* counted, uint64_t allowance) {
  if (!counted->references)
    return counted->implied <= allowance;
  return counted->references < 64 &&
         gt_saturating_add(counted->held, counted->implied) <= allowance >>
             counted->references;
}

static gt_status check_expansion(const gt_frame* frame,
                                 gt_bytes clone,
                                 const scan* counted,
                                 uint64_t allowance) {
  gt_graph graph;
  bool has_graph = gt_graph_init(&graph, counted->objects,
                                 counted->objects + counted->references);
  uint64_t* sizes = calloc(frame->attachment_count + 1, sizeof *sizes);
  scan self = {.frame = frame,
               .graph = &graph,
               .extents = calloc(counted->objects + 1, sizeof(extent)),
               .transferred = sizes};
  gt_status status = GT_NO_MEMORY;
  if (has_graph && sizes && self.extents) {
    scan_clone(&self, clone,
               measure_transferred(frame, sizes, &self.transferred_count));
    status = gt_graph_check_expansion(&graph,
                                      gt_saturating_add(self.held, allowance));
  }
  free(self.extents);
  free(sizes);
  gt_graph_free(&graph);
  return status;
}

static gt_status weigh(gt_frame* frame,
                       gt_bytes clone,
                       uint64_t allowance,
                       uint64_t max_time) {
  // V8 reads nothing that lacks the tag, such as our own short form.
  if (!clone.size || *clone.bytes != VERSION_TAG)
    return GT_OK;
  scan self = {.frame = frame, .is_timed = true};
  scan_clone(&self, clone, measure_transferred(frame, NULL, NULL));
  add_time(&self, gt_keys_finish(&self.names));
  // Room is left for the sums that others make.
  frame->weight += gt_min(self.weight, SIZE_MAX / 8);
  if (self.in.failed || self.version < OLDEST_VERSION)
    return GT_BAD_FRAME;
  if (self.time > max_time)
    return GT_COSTLY;
  if (allowance == GT_NEVER || surely_fits(&self, allowance))
    return GT_OK;
  return check_expansion(frame, clone, &self, allowance);
}

gt_status gt_clone_weigh(gt_frame* frame, size_t max_queued) {
  if (frame->header.flags & GT_FLAG_TEXT)
    return frame->attachment_count ? GT_BAD_FRAME : GT_OK;
  // The host cuts console output down by itself, and shows what it can.
  bool may_expand = max_queued > SIZE_MAX / EXPANSION_QUEUES ||
                    frame->header.kind == GT_FRAME_CONSOLE;
  uint64_t allowance = may_expand
                           ? GT_NEVER
                           : EXPANSION_QUEUES * gt_max(max_queued, LEAST_QUEUE);
  uint64_t max_time = max_queued > SIZE_MAX / EXPANSION_QUEUES
                          ? GT_NEVER
                          : kExtraTime * gt_max(max_queued / LEAST_QUEUE, 1);
  size_t value_size = frame->size - frame->refs_size;
  gt_status status =
      weigh(frame, (gt_bytes){value_size, frame->data}, allowance, max_time);
  if (status != GT_OK)
    return status;
  return weigh(frame, (gt_bytes){frame->refs_size, frame->data + value_size},
               allowance, max_time);
}

// Whether what follows an 'r' could be the start of an error's parts.
static bool could_start_error(const uint8_t* at, const uint8_t* end) {
  if (at < end && *at && strchr("ERFSTU", *at))
    at++;
  if (at == end)
    return false;
  if (*at != 'm' && *at != 's')
    return *at == 'c' || *at == '.';
  return at + 1 < end && (at[1] == '"' || at[1] == 'c' || at[1] == 0);
}

// Much faster than a scan, but for long text, which a scan skips.
static bool may_hold_error(const gt_frame* frame) {
  enum { MAX_CANDIDATES = 4096 };
  const uint8_t* at = frame->data;
  const uint8_t* end = at + frame->size;
  for (int i = 0; i < MAX_CANDIDATES; i++) {
    at = memchr(at, 'r', (size_t)(end - at));
    if (!at || could_start_error(++at, end))
      return at != NULL;
  }
  return true;
}

bool gt_clone_holds_error(const gt_frame* frame) {
  if (!may_hold_error(frame))
    return false;
  scan self = {.frame = frame};
  scan_clone(&self, (gt_bytes){frame->size, frame->data}, 0);
  return self.met_error;
}

gt_status gt_clone_weigh_echo(gt_frame* frame, size_t limit) {
  frame->weight = 0;  // Transferred buffers are the sender's already.
  return gt_clone_weigh(frame, SIZE_MAX) == GT_OK && frame->weight <= limit
             ? GT_OK
             : GT_QUEUE_FULL;
}
