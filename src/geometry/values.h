/* What the readers of overlays share, and overlays that are stored as text or as volumes. */
#ifndef MV_GEOMETRY_VALUES_H
#define MV_GEOMETRY_VALUES_H

#include "geometry/file.h"
#include "geometry/geometry.h"

/* Fails, naming both numbers, unless they are equal or `vertex_count` is 0. */
bool mv_check_value_count(size_t count, size_t vertex_count, mv_error *error);

/* Gives the overlay `count` values, all NaN. */
bool mv_vertex_values_create(mv_vertex_values *values, size_t count, mv_error *error);

/* Sorts the labels by number, and drops those whose number another has. */
void mv_vertex_values_sort_labels(mv_vertex_values *values);

/* Warns, if `count` is above 1, that only the first of a vertex's values is used. */
void mv_warn_of_further_values(const mv_context *context, const char *path, size_t count);

/* Reads a column of numbers, as a format's `read_values` does. */
bool mv_read_value_table(const mv_geometry_file *file, size_t vertex_count,
                         mv_vertex_values *values, mv_error *error);

/* Reads the voxels of an MGH, NIfTI or NumPy file, in their order, as values. */
bool mv_read_volume_values(const mv_context *context, const char *path, size_t vertex_count,
                           mv_vertex_values *values, mv_error *error);

#endif
