/* What the formats of plain arrays share: the meaning of unnamed axes, and loading voxels that are
 * stored in another order or as 16-bit floats. */
#ifndef MV_FORMAT_ARRAY_H
#define MV_FORMAT_ARRAY_H

#include "format/payload.h"

/* Adds the axes of an array whose shape is given slowest first, as NumPy gives it. The last three
 * are z, y and x, unless a further one of up to four channels follows them. Set the type first. */
bool mv_header_add_array_axes(mv_header *header, const int64_t *shape, int count, mv_error *error);

/* As mv_payload_load, and also undoes the payload's `is_half` and `is_transposed`. */
bool mv_array_load(const mv_header *header, const char *path, const mv_context *context,
                   mv_voxels *voxels, mv_error *error);

#endif
