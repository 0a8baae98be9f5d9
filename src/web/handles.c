#include "web/handles.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// V8 does not see this memory, so it would not collect for its sake.
static const size_t kGrowthPerCollection = 64 * GT_MB;

// Two words, so that what follows it is aligned as malloc() aligns.
typedef struct {
  size_t charge;
  size_t unused;
} block_header;

typedef struct {
  gt_handles* handles;
  const gt_handle_kind* kind;
} handle_header;

static bool try_charge(gt_handles* handles, size_t size) {
  size_t due = 2 * handles->bytes_after_collection + kGrowthPerCollection;
  if (handles->bytes > due || !gt_memory_try_charge(handles->memory, size)) {
    handles->collect(handles->owner);
    handles->bytes_after_collection = handles->bytes;
    if (!gt_memory_try_charge(handles->memory, size))
      return false;
  }
  handles->bytes += size;
  return true;
}

static void refund(gt_handles* handles, size_t size) {
  gt_memory_refund(handles->memory, size);
  handles->bytes -= size;
}

static void* allocate(gt_handles* handles, size_t size, size_t hidden_size) {
  size_t charge = sizeof(block_header) + size + hidden_size;
  if (size > SIZE_MAX / 2 || !try_charge(handles, charge))
    return NULL;
  block_header* header = malloc(sizeof(block_header) + size);
  if (!header) {
    refund(handles, charge);
    return NULL;
  }
  header->charge = charge;
  return header + 1;
}

void* gt_handles_allocate(gt_handles* handles, size_t size) {
  return allocate(handles, size, 0);
}

void gt_handles_free(gt_handles* handles, void* block) {
  if (!block)
    return;
  block_header* header = (block_header*)block - 1;
  refund(handles, header->charge);
  free(header);
}

void* gt_handles_open(gt_handles* handles,
                      const gt_handle_kind* kind,
                      int* id) {
  handle_header* handle =
      allocate(handles, sizeof(handle_header) + kind->size, kind->hidden_size);
  if (!handle)
    return NULL;
  do {
    handles->last_id = handles->last_id % (INT_MAX - 1) + 1;
  } while (gt_table_get(&handles->table, (uint64_t)handles->last_id));
  *id = handles->last_id;
  if (!gt_table_put(&handles->table, (uint64_t)*id, handle)) {
    gt_handles_free(handles, handle);
    return NULL;
  }
  *handle = (handle_header){handles, kind};
  return memset(handle + 1, 0, kind->size);
}

void* gt_handles_find(gt_handles* handles,
                      const gt_handle_kind* kind,
                      uint32_t id) {
  handle_header* handle = gt_table_get(&handles->table, id);
  if (!handle || handle->kind != kind)
    return NULL;
  handles->in_use = id;
  return handle + 1;
}

void gt_handles_end_use(gt_handles* handles) {
  uint32_t id = handles->in_use;
  handles->in_use = 0;
  if (handles->closes_after_use)
    gt_handles_close(handles, id);
  handles->closes_after_use = false;
}

static void release(void* entry) {
  handle_header* handle = entry;
  handle->kind->release(handle + 1);
  gt_handles_free(handle->handles, handle);
}

void gt_handles_close(gt_handles* handles, uint32_t id) {
  if (id != 0 && id == handles->in_use) {
    handles->closes_after_use = true;
    return;
  }
  void* entry = gt_table_take(&handles->table, id);
  if (entry)
    release(entry);
}

void gt_handles_close_all(gt_handles* handles) {
  gt_table_clear(&handles->table, release);
}
