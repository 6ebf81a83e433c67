/* Copying rows of pixels, on several threads if there are many. */
#ifndef MV_BASE_ROWS_H
#define MV_BASE_ROWS_H

#include <stddef.h>
#include <stdint.h>

#include "base/context.h"

/* Copies `count` rows. A stride is the distance between their starts, in bytes. */
void mv_copy_rows(const mv_context *context, uint8_t *to, size_t to_stride, const uint8_t *from,
                  size_t from_stride, size_t row_bytes, size_t count);

#endif
