// The end of a process whose main thread is no host. V8 cannot shut down around
// an abandoned isolate, and only a hook on the main thread comes before it
// tries.
#ifndef GT_ENGINE_MAIN_EXIT_H_
#define GT_ENGINE_MAIN_EXIT_H_

namespace gt {

// On each host's thread, as it starts. A main thread that is a host has a hook
// of its own; otherwise the first Worker puts one there.
void GuardExit(bool is_main_thread);

}  // namespace gt

#endif  // GT_ENGINE_MAIN_EXIT_H_
