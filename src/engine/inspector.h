// V8's inspector, for a guest that has the option `inspect` and so has its
// isolate to itself. core/guest/debugger.h decides about pauses.
#ifndef GT_ENGINE_INSPECTOR_H_
#define GT_ENGINE_INSPECTOR_H_

#include "engine/values.h"

namespace gt {

class Inspector {
 public:
  // Whether this Node has an inspector whose layout is known. From any thread.
  static bool IsSupported();
  // Before any code is compiled. V8 neither reports an older script nor steps
  // over it.
  static std::unique_ptr<Inspector> New(gt_engine_context* context);
  virtual ~Inspector() = default;

  // A probe's id names a session, which its first command opens. A probe with
  // no command closes it.
  virtual void Serve(const gt_frame* probe) = 0;
  // Only while none of V8's code is on the stack, as that may be using one.
  virtual void FreeClosedSessions() = 0;
};

// The native that shows a console line to debuggers, if the guest has any.
void ShowToDebuggers(const Arguments& args);

}  // namespace gt

#endif  // GT_ENGINE_INSPECTOR_H_
