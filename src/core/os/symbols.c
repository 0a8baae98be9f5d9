#include <string.h>

#include "core/os/os.h"

#ifndef _WIN32
#include <dlfcn.h>
#endif

bool gt_os_find_symbol(const char* name, void* slot) {
#ifdef _WIN32
  (void)name;
  void* address = NULL;
#else
  void* address = dlsym(RTLD_DEFAULT, name);
#endif
  memcpy(slot, (const void*)&address, sizeof(address));
  return address != NULL;
}
