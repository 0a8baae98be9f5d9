// The first part of the life of a template's guest, which brings it to the
// state that the template's source leaves: by restoring an image, or by running
// the source against the recording. Meanwhile the host's mail waits, output is
// dropped, and the guest's own CPU limits are set aside. So the guest cannot
// tell which way it went.
//
// The guests that make a template end with their preludes, and the host hears
// how each went in a GT_FRAME_PRELUDE_OVER.
#ifndef GT_CORE_GUEST_PRELUDE_H_
#define GT_CORE_GUEST_PRELUDE_H_

#include "core/guest/guest.h"
#include "core/guest/template.h"

// Where a guest comes from, and how it starts.
typedef struct {
  gt_template* from;  // NULL for none. GT_ROLE_RECORD needs none in a helper.
  gt_template_role role;
  gt_inspect_mode inspect;
} gt_origin;

// ---- By whoever makes the guest, holding no lock.

// Fills in the image of `config`, which the prelude keeps alive. Gives NULL for
// a guest of no template. GT_TEMPLATE_CLOSED if the template is.
gt_status gt_prelude_new(gt_origin origin,
                         gt_isolate_config* config,
                         gt_prelude** out);
// Before anything else is posted. Takes the prelude, which may be NULL.
void gt_prelude_begin(gt_guest* guest, gt_prelude* prelude);
// In its place, if the guest could not be made. Another may then take its role.
void gt_prelude_withdraw(gt_prelude* prelude);
void gt_prelude_free(gt_prelude* prelude);

// ---- By the isolate's owner, holding no lock, for a guest that has one.

bool gt_prelude_restores(const gt_guest* guest);
// As gt_outlet_methods.send.
gt_status gt_prelude_send(gt_guest* guest, gt_frame* frame, gt_frame** reply);
// For the result of a call that does not block.
void gt_prelude_note_answer(gt_guest* guest);
// After each task. Ends the prelude if its time has come.
void gt_prelude_review(gt_guest* guest);
// Whether it waits for gt_prelude_save().
bool gt_prelude_is_ready_to_save(const gt_guest* guest);
// Outside the engine, which is of no more use. Takes the guest's context, and
// stops the guest.
void gt_prelude_save(gt_guest* guest);

// For any guest that is being torn down, while it still has its context.
void gt_prelude_report_compiled(gt_guest* guest);

// ---- For the engine, in a task of a guest that is to be saved.

// It has done what no image can hold. Stops it, and gives the host the text.
void gt_prelude_refuse(gt_guest* guest, const char* reason);
// The functions to compile along with their scripts. The list is sorted, and
// lasts as long as the task.
gt_function_list gt_prelude_early_functions(const gt_guest* guest);
// In GT_STEP_SEAL, after a full collection: it may be saved.
void gt_prelude_approve(gt_guest* guest);

#endif  // GT_CORE_GUEST_PRELUDE_H_
