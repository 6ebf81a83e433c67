/* What the two readers of VTK images share. Each lists the file's arrays. vtk_image.c then chooses
 * one, describes it in the header, and loads it. */
#ifndef MV_FORMAT_VTK_IMAGE_H
#define MV_FORMAT_VTK_IMAGE_H

#include "format/format.h"
#include "format/vtk_array.h"

/* An array of one piece of an image. A legacy file has a single piece. */
typedef struct {
    char *name;
    mv_vtk_array data;
    size_t piece;
    double extent[6]; /* the piece's first and last point along x, along y and along z */
    bool is_cell_data;
    bool is_scalars; /* the file marks it as the array to show */
} mv_vtk_image_array;

typedef struct {
    double origin[3], spacing[3];
    double direction[9]; /* by rows */
    size_t piece_count;
    mv_vtk_image_array *arrays; /* in the order of their pieces */
    size_t array_count, array_capacity;
} mv_vtk_image;

/* An image with VTK's default placement, and no pieces yet. */
mv_vtk_image mv_vtk_empty_image(void);

/* Appends an array, and copies its name. */
bool mv_vtk_image_add(mv_vtk_image *image, mv_vtk_image_array array, mv_error *error);

void mv_vtk_image_release(mv_vtk_image *image);

/* Checks that an extent has whole numbers, and no more points along an axis than a volume may. */
bool mv_vtk_check_extent(const double extent[6], mv_error *error);

/* Fails with a message that says how to turn this kind of data set into an image. */
bool mv_vtk_fail_kind(const char *kind, mv_error *error);

/* Describes the array that the file's options name, or else the usual one. */
bool mv_vtk_image_fill_header(const mv_vtk_image *image, const mv_file_start *file,
                              mv_header *header, mv_error *error);

bool mv_vtk_image_load(const mv_header *header, const char *path, const mv_context *context,
                       mv_voxels *voxels, mv_error *error);

#endif
