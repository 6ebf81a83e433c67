/* A NRRD header's fields as text, between nrrd.c, which finds them, and nrrd_space.c. */
#ifndef MV_VOLUME_NRRD_H
#define MV_VOLUME_NRRD_H

#include "volume/field.h"

typedef enum {
    NRRD_DIMENSION,
    NRRD_TYPE,
    NRRD_SIZES,
    NRRD_ENCODING,
    NRRD_ENDIAN,
    NRRD_DATA_FILE,
    NRRD_LINE_SKIP,
    NRRD_BYTE_SKIP,
    NRRD_SPACE,
    NRRD_SPACE_DIRECTIONS,
    NRRD_SPACE_ORIGIN,
    NRRD_SPACE_UNITS,
    NRRD_SPACINGS,
    NRRD_AXIS_MINS,
    NRRD_AXIS_MAXS,
    NRRD_CENTERS,
    NRRD_KINDS,
    NRRD_UNITS,
    NRRD_FIELD_COUNT,
} mv_nrrd_field_id;

/* Gives the header its axes, with their roles, and its placement. */
bool mv_nrrd_read_space(const mv_field fields[NRRD_FIELD_COUNT], const long *sizes, int count,
                        mv_header *header, mv_error *error);

#endif
