#include "core/sched/line.h"

// An entry that so many have arrived after is no newcomer. That also bounds
// the time that joining takes.
enum { MAX_LATER_ARRIVALS = 64 };

void gt_line_init(gt_line* line, unsigned short_length) {
  *line = (gt_line){.short_length = short_length};
  gt_list_init(&line->order);
  gt_list_init(&line->newcomers);
}

void gt_line_place_init(gt_line_place* place) {
  gt_list_init(&place->in_order);
  gt_list_init(&place->in_newcomers);
}

bool gt_line_is_long(const gt_line* line) {
  return line->length > line->short_length;
}

static gt_line_place* newcomer_at(gt_list* node) {
  return GT_CONTAINER_OF(node, gt_line_place, in_newcomers);
}

static bool join_newcomers(gt_line* line, gt_line_place* place) {
  gt_list* next = line->newcomers.next;
  for (int passed = 0; next != &line->newcomers &&
                       newcomer_at(next)->arrived_at > place->arrived_at;
       next = next->next) {
    if (++passed > MAX_LATER_ARRIVALS)
      return false;
  }
  gt_list_prepend(next->prev, &place->in_newcomers);
  return true;
}

void gt_line_join(gt_line* line, gt_line_place* place, bool at_front) {
  line->length++;
  bool is_newcomer = place->arrived_at && join_newcomers(line, place);
  // Newcomers have turns of their own, and must not take the others' too.
  if (at_front && !(is_newcomer && gt_line_is_long(line)))
    gt_list_prepend(&line->order, &place->in_order);
  else
    gt_list_append(&line->order, &place->in_order);
}

void gt_line_leave(gt_line* line, gt_line_place* place) {
  line->length -= !gt_list_empty(&place->in_order);
  gt_list_remove(&place->in_order);
  gt_list_remove(&place->in_newcomers);
}

gt_line_place* gt_line_shift(gt_line* line) {
  line->newcomer_went_last = !line->newcomer_went_last &&
                             gt_line_is_long(line) &&
                             !gt_list_empty(&line->newcomers);
  gt_line_place* place =
      line->newcomer_went_last
          ? newcomer_at(line->newcomers.next)
          : GT_CONTAINER_OF(line->order.next, gt_line_place, in_order);
  gt_line_leave(line, place);
  return place;
}
