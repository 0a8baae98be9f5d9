#include "core/sources.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/lock.h"
#include "core/util/table.h"

static const size_t kCacheSize = 64 * GT_MB;

typedef struct named_source {
  struct named_source* next;
  gt_source* source;
  char name[];
} named_source;

static struct {
  gt_lock lock;
  _Atomic(named_source*) named;  // Only ever grows at the front.
  gt_table by_hash;
  gt_list by_age;  // The least recently used first.
  size_t size;
} sources;

bool gt_sources_init(void) {
  gt_list_init(&sources.by_age);
  return gt_lock_init(&sources.lock, GT_RANK_LEAF);
}

// A collision only costs a miss.
static uint64_t hash_text(gt_bytes text, unsigned kind) {
  uint64_t hash = text.size * 31 + kind;
  for (size_t at = 0; at < text.size; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, text.bytes + at, gt_min(sizeof word, text.size - at));
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 29;
  }
  return hash;
}

static gt_source* new_source(gt_bytes text, unsigned kind) {
  gt_source* source = calloc(1, sizeof *source + text.size);
  if (!source)
    return NULL;
  source->refs = 1;
  source->kind = kind;
  source->text =
      (gt_bytes){text.size, memcpy(source + 1, text.bytes, text.size)};
  gt_list_init(&source->by_age);
  return source;
}

gt_source* gt_source_retain(gt_source* source) {
  source->refs++;
  return source;
}

void gt_source_release(gt_source* source) {
  if (!source || --source->refs != 0)
    return;
  for (int kind = 0; kind < GT_CODE_KINDS; kind++)
    free(source->code[kind]);
  free(source);
}

gt_source* gt_sources_named(const char* name) {
  for (named_source* entry = sources.named; entry; entry = entry->next) {
    if (strcmp(entry->name, name) == 0)
      return entry->source;
  }
  return NULL;
}

bool gt_sources_define(const char* name, gt_bytes text, unsigned kind) {
  if (gt_sources_named(name))
    return true;
  size_t name_size = strlen(name) + 1;
  named_source* entry = malloc(sizeof *entry + name_size);
  if (!entry || !(entry->source = new_source(text, kind))) {
    free(entry);
    return false;
  }
  memcpy(entry->name, name, name_size);
  entry->source->hash =
      hash_text((gt_bytes){name_size, (const uint8_t*)name}, kind);
  entry->next = sources.named;
  while (!atomic_compare_exchange_weak(&sources.named, &entry->next, entry)) {
  }
  return true;
}

// In a pack, the name and the text follow this.
typedef struct {
  size_t name_size, text_size, kind;
} packed_source;

static size_t append(uint8_t* to, size_t at, const void* bytes, size_t size) {
  if (to)
    memcpy(to + at, bytes, size);
  return at + size;
}

// Gives the size, and only measures if `to` is NULL.
static size_t write_pack(const named_source* entry, uint8_t* to) {
  size_t at = 0;
  for (; entry; entry = entry->next) {
    const gt_source* source = entry->source;
    packed_source head = {strlen(entry->name) + 1, source->text.size,
                          source->kind};
    at = append(to, at, &head, sizeof head);
    at = append(to, at, entry->name, head.name_size);
    at = append(to, at, source->text.bytes, head.text_size);
  }
  return at;
}

gt_bytes gt_sources_pack(void) {
  const named_source* first = sources.named;
  size_t size = write_pack(first, NULL);
  uint8_t* bytes = size ? malloc(size) : NULL;
  return (gt_bytes){write_pack(first, bytes), bytes};
}

bool gt_sources_unpack(gt_bytes pack) {
  for (size_t at = 0; at < pack.size;) {
    packed_source head;
    memcpy(&head, pack.bytes + at, sizeof head);
    const uint8_t* name = pack.bytes + at + sizeof head;
    if (!gt_sources_define((const char*)name,
                           (gt_bytes){head.text_size, name + head.name_size},
                           (unsigned)head.kind))
      return false;
    at += sizeof head + head.name_size + head.text_size;
  }
  return true;
}

static size_t size_of(const gt_source* source) {
  size_t size = sizeof *source + source->text.size + source->tag_size;
  for (int kind = 0; kind < GT_CODE_KINDS; kind++) {
    const gt_bytes* code = source->code[kind];
    size += code ? code->size : 0;
  }
  return size;
}

// These two need the lock.

static void evict(gt_source* source) {
  gt_table_take(&sources.by_hash, source->hash);
  gt_list_remove(&source->by_age);
  sources.size -= size_of(source);
  gt_source_release(source);
}

static void grow_by(size_t bytes) {
  sources.size += bytes;
  while (sources.size > kCacheSize)
    evict(GT_CONTAINER_OF(sources.by_age.next, gt_source, by_age));
}

static gt_source* find(uint64_t hash) {
  gt_lock_take(&sources.lock);
  gt_source* source = gt_table_get(&sources.by_hash, hash);
  if (source) {
    source->refs++;
    gt_list_remove(&source->by_age);
    gt_list_append(&sources.by_age, &source->by_age);
  }
  gt_lock_release(&sources.lock);
  return source;
}

gt_source* gt_sources_intern(gt_bytes key, size_t tag_size, unsigned kind) {
  if (!key.size || key.size > GT_LARGEST_CACHED_SOURCE)
    return NULL;
  uint64_t hash = hash_text(key, kind);
  gt_source* source = find(hash);
  if (source) {
    if (source->kind == kind && source->tag_size == tag_size &&
        source->text.size + tag_size == key.size &&
        memcmp(source->text.bytes, key.bytes, key.size) == 0)
      return source;
    gt_source_release(source);
    return NULL;
  }
  source = new_source(key, kind);
  if (!source)
    return NULL;
  source->text.size -= tag_size;
  source->tag_size = tag_size;
  source->hash = hash;
  gt_lock_take(&sources.lock);
  if (!gt_table_get(&sources.by_hash, hash) &&
      gt_table_put(&sources.by_hash, hash, source)) {
    source->refs++;
    gt_list_append(&sources.by_age, &source->by_age);
    grow_by(size_of(source));
  }
  gt_lock_release(&sources.lock);
  return source;
}

void gt_source_set_code(gt_source* source, gt_code_kind kind, gt_bytes code) {
  gt_bytes* copy = malloc(sizeof *copy + code.size);
  if (!copy)
    return;  // It is compiled again next time.
  *copy = (gt_bytes){code.size, memcpy(copy + 1, code.bytes, code.size)};
  gt_lock_take(&sources.lock);
  if (!source->code[kind]) {
    source->code[kind] = copy;
    copy = NULL;
    if (!gt_list_empty(&source->by_age))
      grow_by(code.size);
  }
  gt_lock_release(&sources.lock);
  free(copy);
}
