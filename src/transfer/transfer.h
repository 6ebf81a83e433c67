/* A transfer function as a scene, a preset or a file states it, with the settings that may come
 * with it. */
#ifndef MV_TRANSFER_TRANSFER_H
#define MV_TRANSFER_TRANSFER_H

#include "transfer/curve.h"

typedef struct {
    bool is_given;
    double low, high;
    bool is_percentile[2]; /* for low and for high: the number is a percentile, from 0 to 100 */
} mv_range;

/* The unit of a transfer function's `distance`. */
typedef enum {
    MV_IN_VOXELS,   /* the cube root of a voxel's volume */
    MV_IN_UNITS,    /* the scene's unit of length */
    MV_IN_MM,       /* millimetres, for presets and files made for real bodies */
    MV_IN_SIDES,    /* the cube root of the box's volume, for presets that suit any size */
    MV_IN_DIAGONALS /* the box's diagonal over the cube root of its number of cells: ParaView's */
} mv_distance_unit;

typedef struct {
    bool is_given;
    mv_curve color, opacity; /* a curve has no stops if the mode's default applies */
    mv_range range;
    double distance;           /* the thickness that absorbs the fraction `opacity`; 0: one voxel */
    mv_distance_unit measure;  /* the unit of `distance` */
    mv_value_scale scale;      /* a `linear_width` of 0 is left to the range */
    double gamma;              /* the power of a value's place in the range; 0 if it is not given */
    double threshold;          /* values nearer to 0 than this are transparent */
    double nan_color[4];       /* RGBA; transparent if it is not given */
    mv_curve gradient_opacity; /* the factor is the alpha; without stops if there is none */
    bool is_gradient_per_voxel; /* gradients are per mean voxel spacing, not per scene unit */
    /* The preset or the file that this started from, if any. Its values are already merged into the
     * fields above. */
    const char *preset; /* a static string */
    char *file, *name_in_file;
} mv_transfer;

/* The range of values that the opacity curve covers, or else the colour curve. A curve counts only
 * if it is not relative and has several points; if neither does, the result is not given. */
mv_range mv_range_of_points(const mv_transfer *transfer);

/* The range that the transfer function gives, by its `range` or else by its points. */
static inline mv_range mv_stated_range(const mv_transfer *transfer) {
    return transfer->range.is_given ? transfer->range : mv_range_of_points(transfer);
}

static inline bool mv_range_needs_data(const mv_transfer *transfer) {
    mv_range range = mv_stated_range(transfer);
    return !range.is_given || range.is_percentile[0] || range.is_percentile[1];
}

void mv_transfer_release(mv_transfer *transfer);

typedef struct {
    bool is_given, is_on;
    double ambient, diffuse, specular, shininess; /* reflectances, and the specular exponent */
} mv_shading;

typedef enum {
    MV_INTERPOLATE_LINEAR,
    MV_INTERPOLATE_NEAREST,
    MV_INTERPOLATE_CUBIC
} mv_interpolation;

/* What a transfer function is for, which decides how much of a preset or a file applies. */
typedef enum {
    MV_FOR_MEDIUM,
    MV_FOR_SURFACE,
    MV_FOR_IMAGE, /* a projection or a slice */
} mv_transfer_use;

#endif
