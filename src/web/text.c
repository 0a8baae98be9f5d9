// Legacy text encodings, through the ICU that Node carries. Node ships no
// header for it, and its symbols end in its version, so they are looked up.
#include <stdio.h>
#include <uv.h>

#include "core/os/os.h"
#include "web/service.h"

enum { OLDEST_ICU = 70, NEWEST_ICU = 127 };

typedef struct converter converter;
typedef int icu_status;  // Above zero is a failure.

static struct {
  converter* (*open)(const char* name, icu_status* status);
  void (*close)(converter*);
  void (*set_on_error)(converter*,
                       void* action,
                       const void* context,
                       void* old_action,
                       void* old_context,
                       icu_status* status);
  void* stop;
  void (*to_unicode)(converter*,
                     uint16_t** target,
                     const uint16_t* target_end,
                     const uint8_t** source,
                     const uint8_t* source_end,
                     int32_t* offsets,
                     int8_t flush,
                     icu_status* status);
  int32_t (*count_pending)(const converter*, icu_status* status);
  bool found;
} icu;

static bool find(void* slot, const char* name, const char* suffix) {
  char symbol[64];
  (void)snprintf(symbol, sizeof(symbol), "%s%s", name, suffix);
  return gt_os_find_symbol(symbol, slot);
}

static bool find_all(const char* suffix) {
  return find((void*)&icu.open, "ucnv_open", suffix) &&
         find((void*)&icu.close, "ucnv_close", suffix) &&
         find((void*)&icu.set_on_error, "ucnv_setToUCallBack", suffix) &&
         find((void*)&icu.stop, "UCNV_TO_U_CALLBACK_STOP", suffix) &&
         find((void*)&icu.to_unicode, "ucnv_toUnicode", suffix) &&
         find((void*)&icu.count_pending, "ucnv_toUCountPending", suffix);
}

static void find_icu(void) {
  icu.found = find_all("");
  for (int version = OLDEST_ICU; !icu.found && version <= NEWEST_ICU;
       version++) {
    char suffix[16];
    (void)snprintf(suffix, sizeof(suffix), "_%d", version);
    icu.found = find_all(suffix);
  }
}

int gt_web_decode_text(const gt_service_call* call) {
  static uv_once_t once = UV_ONCE_INIT;
  uv_once(&once, find_icu);
  const gt_service_argument* arguments = call->arguments;
  gt_span in = arguments[1].bytes;
  gt_span unfinished = arguments[4].bytes;
  gt_span out = arguments[5].bytes;
  if (!icu.found || in.size > GT_SERVICE_SLICE || unfinished.size < 1 ||
      (uintptr_t)out.data % sizeof(uint16_t) != 0)
    return GT_SERVICE_FAILED;
  // ICU would try any other name as the path of a file.
  for (const char* c = arguments[0].name; *c; c++) {
    if (*c == '/' || *c == '\\' || *c == '.')
      return GT_SERVICE_FAILED;
  }

  icu_status status = 0;
  converter* decoder = icu.open(arguments[0].name, &status);
  if (!decoder)
    return GT_SERVICE_FAILED;
  if (arguments[3].number)
    icu.set_on_error(decoder, icu.stop, NULL, NULL, NULL, &status);
  uint16_t* start = (uint16_t*)(void*)out.data;
  uint16_t* target = start;
  const uint8_t* source = in.data;
  icu.to_unicode(decoder, &target, start + out.size / sizeof(uint16_t), &source,
                 in.data + in.size, NULL, (int8_t)(arguments[2].number != 0),
                 &status);
  unfinished.data[0] = (uint8_t)icu.count_pending(decoder, &status);
  icu.close(decoder);
  return status > 0 ? GT_SERVICE_FAILED : (int)(target - start);
}
