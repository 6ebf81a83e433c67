/* What the formats of plain arrays share: the meaning of unnamed axes, and loading voxels that are
 * stored in another order or as 16-bit floats. */
#ifndef MV_FORMAT_ARRAY_H
#define MV_FORMAT_ARRAY_H

#include "format/payload.h"

enum { MV_MAX_INTERLEAVED_CHANNELS = 4 };

/* Finds the type into which NumPy's numbers of this kind (b, u, i or f) and size are loaded. */
bool mv_find_numpy_type(char kind, size_t bytes, mv_type *type);

/* Fails unless an array of this many axes can be a volume. */
bool mv_check_axis_count(int count, mv_error *error);

/* Adds the axes of an array whose shape is given slowest first, as NumPy gives it. The last three
 * are z, y and x, unless a further one of up to four channels follows them. Set the type first. */
bool mv_header_add_array_axes(mv_header *header, const int64_t *shape, int count, mv_error *error);

/* As mv_payload_load, and also undoes the payload's `is_half` and `is_transposed`. */
bool mv_array_load(const mv_header *header, const char *path, const mv_context *context,
                   mv_voxels *voxels, mv_error *error);

#endif
