// A line of slow work. It is first in, first out while it is short. In a long
// one a lap takes seconds, so every other turn goes to the latest *newcomer*:
// an entry that has had little time so far, and may need only a little more.
//
// Rejected: serving whoever has had least. A task that needs 30 ms would wait
// until each of a thousand spinners had had as much.
//
// The owner of a line supplies the locking.
#ifndef GT_CORE_SCHED_LINE_H_
#define GT_CORE_SCHED_LINE_H_

#include "core/util/list.h"

typedef struct {
  gt_list in_order;
  gt_list in_newcomers;
  uint64_t arrived_at;  // When its work began; 0 if it is no newcomer.
} gt_line_place;

typedef struct {
  gt_list order;
  gt_list newcomers;  // The latest first. Each is in `order` too.
  unsigned length;
  unsigned short_length;
  bool newcomer_went_last;
} gt_line;

void gt_line_init(gt_line* line, unsigned short_length);
void gt_line_place_init(gt_line_place* place);
bool gt_line_is_long(const gt_line* line);

// With `at_front`, it goes on with a turn that was cut short.
void gt_line_join(gt_line* line, gt_line_place* place, bool at_front);
// Harmless for one that is not in the line.
void gt_line_leave(gt_line* line, gt_line_place* place);
// The line must not be empty.
gt_line_place* gt_line_shift(gt_line* line);

#endif  // GT_CORE_SCHED_LINE_H_
