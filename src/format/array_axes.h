/* Which axes of an array are x, y, z, channels and time, going by their names and their sizes. */
#ifndef MV_FORMAT_ARRAY_AXES_H
#define MV_FORMAT_ARRAY_AXES_H

#include "format/chunks.h"

/* The header has x, y and z first, even those that the array lacks, and then the other axes. */
typedef struct {
    char letters[MV_MAX_AXES];    /* for each axis of the array: x, y, z, c, t, or 0 if unknown */
    int header_axes[MV_MAX_AXES]; /* for each axis of the array, its index in the header */
} mv_array_axes;

/* The letter for an axis of this name, which may be NULL. */
char mv_axis_letter(const char *name);

/* Fills in the unknown letters and `header_axes`, and gives the header its axes and its type. */
bool mv_header_describe_array(mv_header *header, const mv_chunked_array *array, mv_array_axes *axes,
                              mv_error *error);

/* As mv_header_describe_array, for an array that stands alone. It is the only level, placed as the
 * header says, and three or four bytes side by side mark a colour volume. */
bool mv_header_describe_plain_array(mv_header *header, const mv_chunked_array *array,
                                    mv_array_axes *axes, mv_error *error);

/* Gives a level the size and the chunks of an array whose axis i is the header's header_axes[i]. */
void mv_measure_level(const mv_chunked_array *array, const int *header_axes, mv_level *level);

#endif
