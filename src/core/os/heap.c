#include "core/os/os.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

void gt_os_return_free_memory(void) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}
