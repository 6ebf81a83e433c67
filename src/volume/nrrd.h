/* A NRRD header's fields as text, between nrrd.c, which finds them, and nrrd_space.c. */
#ifndef MV_VOLUME_NRRD_H
#define MV_VOLUME_NRRD_H

#include "volume/header.h"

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

typedef struct {
    char *text; /* NULL when absent */
    const char *name;
    int line;
} mv_nrrd_field;

/* Puts the field's line and name before the error's message. */
#define mv_nrrd_context(field, error) mv_context(error, "line %d: %s", (field)->line, (field)->name)
#define mv_nrrd_fail(field, error, ...)                                                            \
    (mv_error_set(error, MV_BAD_INPUT, __VA_ARGS__), mv_nrrd_context(field, error))

/* Gives the header its axes, with their roles, and its placement. */
bool mv_nrrd_read_space(const mv_nrrd_field fields[NRRD_FIELD_COUNT], const long *sizes, int count,
                        mv_header *header, mv_error *error);

#endif
