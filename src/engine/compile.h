// Compiling, through the process-wide code cache (core/sources.h).
#ifndef GT_ENGINE_COMPILE_H_
#define GT_ENGINE_COMPILE_H_

#include "engine/values.h"

namespace gt {

// How the names of the runtime's files start.
constexpr char kRuntimePrefix[] = "green-threads:";

// Added to the positions in stacks. The column's is for the first line only.
struct Offsets {
  int line;
  int column;
};

// From the arguments at `first` and after it, which may be absent.
Offsets ReadOffsets(const Arguments& args, int first);

// A file of the runtime, as a function of `exports`, `require` and `module`.
MaybeLocal<v8::Function> CompileRuntimeFile(v8::Isolate* isolate,
                                            const char* name);

// A syntax error's stack is given the place that it names.
MaybeLocal<v8::Script> CompileScript(v8::Isolate* isolate,
                                     Local<v8::String> source,
                                     Local<v8::String> filename,
                                     Offsets offsets);
// The first line is the wrapper's, and does not count. If it `may_be_module`
// and has a module's syntax, the result is empty though nothing is thrown.
MaybeLocal<v8::Script> CompileCommonJs(v8::Isolate* isolate,
                                       Local<v8::String> source,
                                       Local<v8::String> url,
                                       bool may_be_module,
                                       Offsets offsets);
MaybeLocal<v8::Module> CompileModule(v8::Isolate* isolate,
                                     Local<v8::String> source,
                                     Local<v8::String> url,
                                     Offsets offsets);
// For a syntax error from anywhere else. Throws it on.
void RethrowWithLocation(v8::Isolate* isolate, v8::TryCatch* caught);

}  // namespace gt

#endif  // GT_ENGINE_COMPILE_H_
