#include "web/url.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "core/os/os.h"

static const char* const checked_parts[] = {
    "protocol", "username", "password", "host", "hostname", "port", "pathname"};
static const char* const plain_parts[] = {"search", "hash"};
enum {
  CHECKED_COUNT = sizeof(checked_parts) / sizeof(checked_parts[0]),
  PLAIN_COUNT = sizeof(plain_parts) / sizeof(plain_parts[0]),
};

static struct {
  gt_url* (*parse)(const char*, size_t);
  gt_url* (*parse_with_base)(const char*, size_t, const char*, size_t);
  bool (*is_valid)(gt_url*);
  gt_text (*get_href)(gt_url*);
  void (*free)(gt_url*);
  bool (*set_checked[CHECKED_COUNT])(gt_url*, const char*, size_t);
  void (*set_plain[PLAIN_COUNT])(gt_url*, const char*, size_t);
  bool found;
} ada;

static bool find(void* slot, const char* prefix, const char* name) {
  char symbol[64];
  (void)snprintf(symbol, sizeof(symbol), "ada_%s%s", prefix, name);
  return gt_os_find_symbol(symbol, slot);
}

static void find_ada(void) {
  bool found = find((void*)&ada.parse, "", "parse") &&
               find((void*)&ada.parse_with_base, "", "parse_with_base") &&
               find((void*)&ada.is_valid, "", "is_valid") &&
               find((void*)&ada.get_href, "", "get_href") &&
               find((void*)&ada.free, "", "free");
  for (size_t i = 0; found && i < CHECKED_COUNT; i++)
    found = find((void*)&ada.set_checked[i], "set_", checked_parts[i]);
  for (size_t i = 0; found && i < PLAIN_COUNT; i++)
    found = find((void*)&ada.set_plain[i], "set_", plain_parts[i]);
  ada.found = found;
}

bool gt_url_available(void) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, find_ada);
  return ada.found;
}

gt_url* gt_url_parse(gt_text input, const gt_text* base) {
  gt_url* url =
      base ? ada.parse_with_base(input.data, input.size, base->data, base->size)
           : ada.parse(input.data, input.size);
  if (ada.is_valid(url))
    return url;
  ada.free(url);
  return NULL;
}

bool gt_url_set(gt_url* url, const char* part, gt_text value) {
  for (size_t i = 0; i < CHECKED_COUNT; i++) {
    if (strcmp(part, checked_parts[i]) == 0)
      return ada.set_checked[i](url, value.data, value.size);
  }
  for (size_t i = 0; i < PLAIN_COUNT; i++) {
    if (strcmp(part, plain_parts[i]) == 0)
      ada.set_plain[i](url, value.data, value.size);
  }
  return true;
}

gt_text gt_url_href(gt_url* url) {
  return ada.get_href(url);
}

void gt_url_free(gt_url* url) {
  ada.free(url);
}
