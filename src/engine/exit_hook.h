// A hook for the end of a Node.js environment.
#ifndef GT_ENGINE_EXIT_HOOK_H_
#define GT_ENGINE_EXIT_HOOK_H_

#include <node.h>

namespace gt {

// As node::AtExit(), but not for a signal that the process sends to itself.
// Node runs its hooks for that too, and forgets them, though the signal may be
// harmless; and one that is not must be left to end the process.
void AddExitHook(node::Environment* env,
                 void (*callback)(void*),
                 void* argument);

}  // namespace gt

#endif  // GT_ENGINE_EXIT_HOOK_H_
