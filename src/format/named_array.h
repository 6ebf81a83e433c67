/* Volumes in the caller's memory (base/array_table.h). An array means what a .npy file of it would.
 * A scan means what a NIfTI file would: its last three axes are z, y and x. */
#ifndef MV_FORMAT_NAMED_ARRAY_H
#define MV_FORMAT_NAMED_ARRAY_H

#include "format/format.h"

/* Fills the header of the context's array `name`, and returns the reader that loads it, or NULL.
 * Loading copies the voxels only if they are not packed, or if no slack can follow them. */
const mv_format_reader *mv_named_array_header(const mv_context *context, const char *name,
                                              mv_header *header, mv_error *error);

#endif
