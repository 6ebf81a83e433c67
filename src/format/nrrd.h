/* A NRRD header's fields as text, between nrrd.c, which finds them, and the files that read them.
 */
#ifndef MV_FORMAT_NRRD_H
#define MV_FORMAT_NRRD_H

#include "format/field.h"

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
    NRRD_LABELS,
    NRRD_SPACE_DIMENSION,
    NRRD_SEQUENCE, /* the key of the pair with which 3D Slicer marks an axis of frames */
    NRRD_FIELD_COUNT,
} mv_nrrd_field_id;

/* Gives the header its axes, with their roles, and its placement. */
bool mv_nrrd_read_space(const mv_field fields[NRRD_FIELD_COUNT], const long *sizes, int count,
                        mv_header *header, mv_error *error);

enum {
    SEGMENT_ID,
    SEGMENT_NAME,
    SEGMENT_COLOR,
    SEGMENT_OLD_COLOR,
    SEGMENT_LAYER,
    SEGMENT_LABEL,
    SEGMENT_FIELD_COUNT,
};

typedef struct {
    bool is_given;
    mv_field fields[SEGMENT_FIELD_COUNT];
} mv_segment_fields;

/* What the header's `key:=value` pairs say of a segmentation. */
typedef struct {
    bool is_described, is_fractional, has_old_layout;
    mv_segment_fields *segments; /* for free() */
    size_t count, capacity;
} mv_segmentation;

/* Keeps the pair, without a copy, if it belongs to a segmentation. */
bool mv_nrrd_take_pair(mv_segmentation *pairs, const char *key, char *value, int line,
                       mv_error *error);

/* Gives a header that has its axes what belongs to a segmentation, if it is one. */
bool mv_nrrd_read_segments(const mv_segmentation *pairs, const char *path, mv_header *header,
                           mv_error *error);

#endif
