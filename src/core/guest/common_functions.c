#include "core/guest/common_functions.h"

// A function is common if two guests in sixteen have compiled it. Restoring one
// takes about a tenth of the time, and this many are worth a new image.
enum { REPORTS = 16, COMMON_REPORTS = 2, FEWEST_COMMON = 64 };

// Under the lock.
static bool wants_reports(const gt_template* self) {
  return self->state == GT_TEMPLATE_SAVED && !self->second.image;
}

// Takes the list, and gives the template's own once that is complete.
static gt_function_list add_report(gt_template* self,
                                   gt_function_list compiled,
                                   gt_function_list* top_level) {
  gt_function_list all = {0};
  gt_lock_take(&self->lock);
  if (wants_reports(self) &&
      gt_function_list_append(&self->reported, compiled) &&
      ++self->reports >= REPORTS &&
      gt_function_list_append(top_level, self->top_level)) {
    all = gt_function_list_take(&self->reported);
    self->reports = 0;
  }
  gt_lock_release(&self->lock);
  gt_function_list_clear(&compiled);
  return all;
}

// Lists are sorted without the lock, which hosts take to start a guest.
void gt_common_functions_report(gt_template* self, gt_function_list compiled) {
  // Such as a warm guest that was never used.
  if (!compiled.count)
    return;
  gt_function_list early = {0};
  gt_function_list common = add_report(self, compiled, &early);
  gt_function_list_keep_repeated(&common, COMMON_REPORTS);
  // V8 takes a hint for a function only if it has one for those around it.
  if (common.count >= FEWEST_COMMON &&
      gt_function_list_append(&early, common)) {
    gt_function_list_keep_repeated(&early, 1);
    gt_lock_take(&self->lock);
    if (wants_reports(self)) {
      self->early = gt_function_list_take(&early);
      self->state = GT_TEMPLATE_UNSAVED;
      self->wanting_starts = 0;
      self->reports = 0;
      gt_function_list_clear(&self->reported);
    }
    gt_lock_release(&self->lock);
  }
  gt_function_list_clear(&common);
  gt_function_list_clear(&early);
  gt_template_recount(self);
}
