#include "core/process/template_copies.h"

#include <stdlib.h>

typedef struct {
  gt_list node;
  gt_helper* helper;  // These two hold references.
  gt_template* original;
  size_t recording_size;
  size_t image_size;
} copy;

static struct {
  gt_lock lock;  // A leaf.
  gt_list all;
} copies;

bool gt_template_copies_init(void) {
  gt_list_init(&copies.all);
  return gt_lock_init(&copies.lock, GT_RANK_LEAF);
}

static copy* copy_at(gt_list* node) {
  return GT_CONTAINER_OF(node, copy, node);
}

static copy* find(const gt_helper* helper, uint64_t id) {
  GT_ASSERT(gt_holds(&copies.lock));
  GT_LIST_EACH (node, &copies.all) {
    if (copy_at(node)->helper == helper && copy_at(node)->original->id == id)
      return copy_at(node);
  }
  return NULL;
}

static void send_op(const copy* each, gt_wire_op op, uint64_t cpu_time) {
  gt_envelope envelope = {.op = op, .copy = {each->original->id, cpu_time}};
  gt_stream_send(&each->helper->stream, &envelope, NULL);
}

// A fall wraps around.
static void count(const copy* each, size_t change) {
  each->original->size_in_helpers += change;
  each->helper->template_size += change;
}

// Drops the copies of one helper, or those of one template.
static void drop(const gt_helper* helper, const gt_template* original) {
  gt_list dropped = GT_LIST_INIT(dropped);
  gt_lock_take(&copies.lock);
  for (gt_list *node = copies.all.next, *next; node != &copies.all;
       node = next) {
    next = node->next;
    if (!(helper && copy_at(node)->helper == helper) &&
        !(original && copy_at(node)->original == original))
      continue;
    gt_list_remove(node);
    gt_list_append(&dropped, node);
  }
  gt_lock_release(&copies.lock);
  for (gt_list* node; (node = gt_list_shift(&dropped));) {
    copy* each = copy_at(node);
    send_op(each, GT_WIRE_CLOSE_TEMPLATE, 0);
    count(each, -(each->recording_size + each->image_size));
    gt_template_recount(each->original);
    gt_template_release(each->original);
    gt_helper_release(each->helper);
    free(each);
  }
}

static void on_close(gt_template* original) {
  drop(NULL, original);
}

void gt_template_copies_forget(gt_helper* helper) {
  drop(helper, NULL);
}

static void send_recording(const copy* each, const gt_recording* recording) {
  gt_helper* helper = each->helper;
  helper->mail_peak = gt_max(helper->mail_peak, recording->size);
  gt_envelope envelope = {.op = GT_WIRE_RECORD, .copy.id = each->original->id};
  for (gt_frame* frame = recording->frames.head; frame; frame = frame->next)
    gt_stream_send(&helper->stream, &envelope, frame);
  send_op(each, GT_WIRE_SEAL_TEMPLATE, recording->cpu_time);
}

// Either may have gone before the copy was listed.
static void drop_if_late(gt_helper* helper, gt_template* original) {
  gt_lock_take(&helper->lock);
  bool has_ended = helper->ended;
  gt_lock_release(&helper->lock);
  gt_recording* recording = gt_template_recording(original);
  if (has_ended || !recording)
    drop(has_ended ? helper : NULL, recording ? NULL : original);
  gt_recording_release(recording);
}

gt_status gt_template_copies_ensure(gt_helper* helper, gt_template* original) {
  gt_lock_take(&copies.lock);
  bool is_there = find(helper, original->id) != NULL;
  gt_lock_release(&copies.lock);
  if (is_there)
    return GT_OK;
  gt_recording* recording = gt_template_recording(original);
  if (!recording)
    return GT_TEMPLATE_CLOSED;
  copy* made = malloc(sizeof *made);
  if (made) {
    *made = (copy){.helper = gt_helper_retain(helper),
                   .original = gt_template_retain(original),
                   .recording_size = recording->size};
    send_recording(made, recording);
    count(made, recording->size);
    original->on_close = on_close;
    gt_lock_take(&copies.lock);
    gt_list_append(&copies.all, &made->node);
    gt_lock_release(&copies.lock);
    gt_template_recount(original);
    drop_if_late(helper, original);
  }
  gt_recording_release(recording);
  return made ? GT_OK : GT_NO_MEMORY;
}

void gt_template_copies_note_image(gt_helper* helper,
                                   uint64_t id,
                                   size_t size) {
  // A lie must not get the template closed for the others that use it.
  size = gt_min(size, 2 * GT_LARGEST_SAVED);
  gt_template* original = NULL;
  gt_lock_take(&copies.lock);
  copy* found = find(helper, id);
  if (found) {
    original = gt_template_retain(found->original);
    count(found, size - found->image_size);
    found->image_size = size;
  }
  gt_lock_release(&copies.lock);
  if (original)
    gt_template_recount(original);
  gt_template_release(original);
}
