// Says what this binary was built for. lib/host/native/binary.js reads it from
// the file, without loading that.
#include <node_api.h>
#include <node_version.h>

#define QUOTE(text) #text
#define VALUE_OF(macro) QUOTE(macro)

#ifdef V8_COMPRESS_POINTERS
#define POINTERS " with compressed pointers"
#else
#define POINTERS ""
#endif

#define VERSION "version " VALUE_OF(GT_VERSION)
#define ABI " for Node ABI " VALUE_OF(NODE_MODULE_VERSION)

// Exported, so that no linker drops it.
NAPI_MODULE_EXPORT const char gt_build_label[] =
    "green-threads built as " VERSION ABI POINTERS;
