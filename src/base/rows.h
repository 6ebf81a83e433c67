/* Copying rows of pixels, on several threads if there are many. */
#ifndef MV_BASE_ROWS_H
#define MV_BASE_ROWS_H

#include <stddef.h>
#include <stdint.h>

#include "base/context.h"

/* Copies `count` consecutive rows to places that are `stride` bytes apart. */
void mv_copy_rows(const mv_context *context, uint8_t *to, size_t stride, const uint8_t *from,
                  size_t row_bytes, size_t count);

#endif
