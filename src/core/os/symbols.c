#include <string.h>

#include "core/os/os.h"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

bool gt_os_find_symbol(const char* name, void* slot) {
#ifdef _WIN32
  FARPROC address = GetProcAddress(GetModuleHandleW(NULL), name);
#else
  void* address = dlsym(RTLD_DEFAULT, name);
#endif
  memcpy(slot, (const void*)&address, sizeof(address));
  return address != NULL;
}
