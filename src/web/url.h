// URL parsing by Ada, the parser inside Node, whose C interface Node exports.
// Any thread may call. lib/guest/web/url-parser.js bounds the input.
#ifndef GT_WEB_URL_H_
#define GT_WEB_URL_H_

#include <stdbool.h>
#include <stddef.h>

// UTF-8. Laid out as Ada's own.
typedef struct {
  const char* data;
  size_t size;
} gt_text;

typedef struct gt_url gt_url;

// The others may be called only if this gives true.
bool gt_url_available(void);

// NULL if `input` is no URL. `base` may be NULL.
gt_url* gt_url_parse(gt_text input, const gt_text* base);
// Runs the setter named `part`, which may refuse the value. The URL is then
// left half changed.
bool gt_url_set(gt_url* url, const char* part, gt_text value);
// Valid until the URL is changed or freed.
gt_text gt_url_href(gt_url* url);
void gt_url_free(gt_url* url);

#endif  // GT_WEB_URL_H_
