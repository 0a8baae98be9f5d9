// Which helpers have been sent which templates. A helper keeps its copy, and
// any image that it makes, until the template is closed. Both count toward the
// template's size. From any thread that holds no lock.
#ifndef GT_CORE_PROCESS_TEMPLATE_COPIES_H_
#define GT_CORE_PROCESS_TEMPLATE_COPIES_H_

#include "core/guest/template.h"
#include "core/process/helper.h"

bool gt_template_copies_init(void);

// From the host's thread. Sends the recording, unless the helper has it.
gt_status gt_template_copies_ensure(gt_helper* helper, gt_template* original);
// The helper says that it has an image of this size.
void gt_template_copies_note_image(gt_helper* helper, uint64_t id, size_t size);
// Once `helper->ended` is set.
void gt_template_copies_forget(gt_helper* helper);

#endif  // GT_CORE_PROCESS_TEMPLATE_COPIES_H_
