#include "core/memory/growth.h"

// The system's count of resident pages lags by less than this.
static const uint64_t kLeastHugeGrowth = GT_MB;

uint64_t gt_growth_note(gt_growth_meter* meter,
                        const gt_os_footprint* reading) {
  if (!meter->first_resident) {
    meter->first_resident = reading->resident;
    meter->last = *reading;
  } else if (meter->skips) {
    meter->first_resident +=
        gt_saturating_sub(reading->resident, meter->last.resident);
    meter->last = *reading;
  }
  meter->skips = false;
  uint64_t own = reading->thread_touched - meter->last.thread_touched;
  uint64_t all = reading->process_touched - meter->last.process_touched;
  // Growth that the faults do not explain came in huge pages. It is the
  // thread's as far as the faults of others cannot have brought it.
  uint64_t huge =
      gt_saturating_sub(reading->resident, meter->last.resident + all);
  if (huge >= kLeastHugeGrowth) {
    uint64_t ratio = gt_os_huge_page_ratio();
    uint64_t others_at_most = gt_saturating_sub(all, own) * ratio;
    own += gt_min(gt_saturating_sub(huge, others_at_most), own * ratio);
    all += huge;
  }
  meter->own += own;
  meter->all += all;
  meter->last = *reading;
  uint64_t others = gt_saturating_sub(meter->all, meter->own);
  return gt_min(meter->own, gt_saturating_sub(reading->resident,
                                              meter->first_resident + others));
}
