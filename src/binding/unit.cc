// The folder is compiled as this one file, so node-addon-api is read once.

// In a Worker that is being terminated most of N-API fails, and no error can be
// thrown. Without this, node-addon-api would abort the process.
#define NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS

// NOLINTBEGIN(bugprone-suspicious-include)
#include "binding/binding.cc"
#include "binding/environment.cc"
#include "binding/launch.cc"
#include "binding/tiers.cc"
// NOLINTEND(bugprone-suspicious-include)
