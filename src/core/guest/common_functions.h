// Finds the functions that a template's guests commonly compile, and has the
// template ask for an image that holds them (template.h). From any thread that
// holds no lock.
#ifndef GT_CORE_GUEST_COMMON_FUNCTIONS_H_
#define GT_CORE_GUEST_COMMON_FUNCTIONS_H_

#include "core/guest/template.h"

// Takes the list of what a guest that started from an image has compiled.
void gt_common_functions_report(gt_template* self, gt_function_list compiled);

#endif  // GT_CORE_GUEST_COMMON_FUNCTIONS_H_
