/* The header of NumPy's .npy files, which hold volumes, and values for the vertices of a mesh. */
#ifndef MV_FORMAT_NPY_H
#define MV_FORMAT_NPY_H

#include "format/format.h"

typedef struct {
    int64_t shape[MV_MAX_AXES];
    int axis_count;
    mv_type type;
    size_t value_bytes; /* as stored; a half float has fewer than its `type` */
    bool big_endian, is_fortran_order;
    size_t offset; /* of the first value */
} mv_npy_array;

/* The shape is read first, so it may be known although this fails. */
bool mv_read_npy_header(const mv_file_start *file, mv_npy_array *array, mv_error *error);

#endif
