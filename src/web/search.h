// Finds bytes in bytes, for a guest's Buffer. Any thread. The bytes may be
// shared memory that changes meanwhile.
#ifndef GT_WEB_SEARCH_H_
#define GT_WEB_SEARCH_H_

#include "core/util/base.h"

// Gives the nearest offset of `word` at or past `from`, or -1 if there is none.
// The work can be the product of the two sizes, so a call does only so much:
// then it gives -2 less the offset to go on from.
ptrdiff_t gt_search(gt_bytes text, gt_bytes word, size_t from, bool backward);

#endif  // GT_WEB_SEARCH_H_
