/* Declarations shared by the source files of the NIfTI reader. */
#ifndef MV_FORMAT_NIFTI_H
#define MV_FORMAT_NIFTI_H

#include <nifti2_io.h>

#include "format/format.h"

/* Sets the header's placement. The header must already have its axes. */
bool mv_nifti_read_placement(const nifti_2_header *fields, mv_header *header, mv_error *error);

/* Sets the placement for Analyze 7.5, and also the slope and intercept. `fields` is the start of
 * `file`, in this machine's byte order. */
bool mv_analyze_read_placement(const mv_file_start *file, const nifti_1_header *fields,
                               mv_header *header, mv_error *error);

/* Reads the names of labels from the bytes between the header, which has `size` bytes, and the
 * voxels, which start at `end`. */
bool mv_nifti_read_labels(const mv_file_start *file, size_t size, size_t end, mv_header *header,
                          mv_error *error);

#endif
