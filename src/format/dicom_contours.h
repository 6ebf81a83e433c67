/* DICOM structure sets (RTSTRUCT): their contours, and filling those on another volume's grid. */
#ifndef MV_FORMAT_DICOM_CONTOURS_H
#define MV_FORMAT_DICOM_CONTOURS_H

#include "format/dicom.h"

typedef struct {
    int64_t number;      /* of its structure */
    size_t first, count; /* its points */
    double depth;        /* where it lies along the axis across the slices, in voxels */
    size_t slice;        /* the nearest one */
} mv_dicom_contour;

/* The payload's layout of a structure set. The two arrays follow it in the same allocation. */
typedef struct {
    mv_dicom_kind kind; /* must come first, as in mv_dicom_layout */
    int axis;           /* the grid's axis across the planes of the contours */
    size_t count;
    mv_dicom_contour *contours; /* sorted by slice, structure and depth */
    mv_vec *points;             /* as indices of voxels */
} mv_dicom_contours;

/* Fills the header from the structure set at `path`, with the size and placement of `grid`. */
bool mv_dicom_read_contours(const char *path, const mv_dicom_module *module, const mv_header *grid,
                            mv_header *header, mv_error *error);

bool mv_dicom_fill_contours(const mv_header *header, const mv_context *context, mv_voxels *voxels,
                            mv_error *error);

#endif
