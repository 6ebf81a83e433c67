/* A NRRD header's fields as text. nrrd.c finds them, and nrrd_space.c and nrrd_segments.c interpret
 * them. */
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

/* The keys of one segment, as in "Segment0_Name:=liver". */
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

/* What the header's `key:=value` pairs say about a 3D Slicer segmentation. */
typedef struct {
    /* In order: some pair belongs to a segmentation; the voxels are fractions instead of labels;
     * the file has an early Slicer's layout, which is not read. */
    bool is_described, is_fractional, has_old_layout;
    mv_segment_fields *segments; /* indexed by the number in the key; the caller frees it */
    size_t count, capacity;
} mv_segmentation;

/* Records the pair if it belongs to a segmentation. The key and the value are not copied. */
bool mv_nrrd_take_pair(mv_segmentation *pairs, const char *key, char *value, int line,
                       mv_error *error);

/* If the file is a segmentation, fills in the header's segments and flags. The header must already
 * have its axes. */
bool mv_nrrd_read_segments(const mv_segmentation *pairs, const char *path, mv_header *header,
                           mv_error *error);

#endif
