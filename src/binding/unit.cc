// The folder is compiled as this one file, so node-addon-api is read once.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "binding/binding.cc"
#include "binding/environment.cc"
#include "binding/launch.cc"
#include "binding/tiers.cc"
// NOLINTEND(bugprone-suspicious-include)
