/* What the files of the NIfTI reader share. */
#ifndef MV_FORMAT_NIFTI_H
#define MV_FORMAT_NIFTI_H

#include <nifti2_io.h>

#include "format/format.h"

/* Gives a header that has its axes its placement. */
bool mv_nifti_read_placement(const nifti_2_header *fields, mv_header *header, mv_error *error);

/* The same for Analyze 7.5, with the scale of its values. `fields` is in the machine's byte order,
 * and is the start of `file`. */
bool mv_analyze_read_placement(const mv_file_start *file, const nifti_1_header *fields,
                               mv_header *header, mv_error *error);

/* Reads the names of labels from what lies between the header, of `size` bytes, and `end`. */
bool mv_nifti_read_labels(const mv_file_start *file, size_t size, size_t end, mv_header *header,
                          mv_error *error);

#endif
