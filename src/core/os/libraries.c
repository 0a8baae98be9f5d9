#include "core/os/libraries.h"

#if defined(_WIN32)
#define PSAPI_VERSION 2
#include <windows.h>

#include <psapi.h>
#include <string.h>
#elif !defined(__linux__)
#include <dlfcn.h>
#endif

#if defined(__linux__)

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

// The linker's `-z nodelete` has seen to it.
bool gt_os_keep_own_binary(void) {
  return true;
}

int gt_os_open_own_binary(void) {
  static const char kInside = 0;
  Dl_info own;
  return dladdr(&kInside, &own) ? open(own.dli_fname, O_RDONLY | O_CLOEXEC)
                                : -1;
}

typedef struct {
  size_t to_skip;
  char path[PATH_MAX];
} search;

static int visit(struct dl_phdr_info* library, size_t size, void* data) {
  (void)size;
  search* wanted = data;
  if (wanted->to_skip-- != 0)
    return 0;
  (void)snprintf(wanted->path, sizeof wanted->path, "%s", library->dlpi_name);
  return 1;
}

// One at a time, since dlopen() must not run under dl_iterate_phdr()'s lock.
static bool find_library(size_t index, search* library) {
  library->to_skip = index;
  return dl_iterate_phdr(visit, library) != 0;
}

bool gt_os_has_library_from(const char* prefix) {
  search library;
  for (size_t i = 0; find_library(i, &library); i++) {
    if (strncmp(library.path, prefix, strlen(prefix)) == 0)
      return true;
  }
  return false;
}

void* gt_os_find_in_libraries(const char* name) {
  void* found = NULL;
  search library;
  for (size_t i = 0; !found && find_library(i, &library); i++) {
    void* handle = dlopen(library.path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
      found = dlsym(handle, name);
      dlclose(handle);
    }
  }
  return found;
}

#else

int gt_os_open_own_binary(void) {
  return -1;
}

bool gt_os_has_library_from(const char* prefix) {
  (void)prefix;
  return false;
}

#if defined(_WIN32)

bool gt_os_keep_own_binary(void) {
  static const wchar_t kInside = 0;
  HMODULE own;
  return GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
      &kInside, &own);
}

void* gt_os_find_in_libraries(const char* name) {
  HMODULE libraries[1024];
  DWORD size = 0;
  if (!K32EnumProcessModules(GetCurrentProcess(), libraries, sizeof libraries,
                             &size))
    return NULL;
  FARPROC address = NULL;
  for (size_t i = 0;
       !address && i < gt_min(size, sizeof libraries) / sizeof *libraries; i++)
    address = GetProcAddress(libraries[i], name);
  void* found;
  memcpy((void*)&found, (const void*)&address, sizeof found);
  return found;
}

#else

bool gt_os_keep_own_binary(void) {
  static const char kInside = 0;
  Dl_info own;
  return dladdr(&kInside, &own) &&
         dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void* gt_os_find_in_libraries(const char* name) {
  (void)name;
  return NULL;
}

#endif

#endif
