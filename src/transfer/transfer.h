/* A transfer function as a scene, a preset or a file states it, with the settings that may come
 * with it. */
#ifndef MV_TRANSFER_TRANSFER_H
#define MV_TRANSFER_TRANSFER_H

#include "transfer/curve.h"

typedef struct {
    bool is_given;
    double low, high;
    bool is_percentile[2]; /* low, high: then it runs from 0 to 100 */
} mv_range;

/* What a transfer function's `distance` counts. */
typedef enum {
    MV_IN_VOXELS,   /* the cube root of a voxel's volume */
    MV_IN_UNITS,    /* the scene's */
    MV_IN_MM,       /* for presets and files made for real bodies */
    MV_IN_SIDES,    /* the cube root of the box's volume, for presets that suit any size */
    MV_IN_DIAGONALS /* the box's diagonal over the cube root of its number of cells: ParaView's */
} mv_distance_unit;

typedef struct {
    bool is_given;
    mv_curve color, opacity; /* without stops where the mode's default applies */
    mv_range range;
    double distance; /* 0: one voxel */
    mv_distance_unit measure;
    bool is_log;
    mv_curve gradient_opacity;  /* the factor is the alpha; without stops if there is none */
    bool is_gradient_per_voxel; /* its values are per mean voxel spacing, not per unit */
    /* What it started from, if anything; its values are already in the fields above. */
    const char *preset; /* static */
    char *file, *name_in_file;
} mv_transfer;

/* The span of the opacity's points, else of the colour's; not given if neither has one. */
mv_range mv_range_of_points(const mv_transfer *transfer);

void mv_transfer_release(mv_transfer *transfer);

typedef struct {
    bool is_given, is_on;
    double ambient, diffuse, specular, shininess;
} mv_shading;

typedef enum { MV_INTERPOLATE_LINEAR, MV_INTERPOLATE_NEAREST } mv_interpolation;

/* What a transfer function is for, which decides how much of a preset or a file applies. */
typedef enum {
    MV_FOR_MEDIUM,
    MV_FOR_SURFACE,
    MV_FOR_IMAGE, /* a projection or a slice */
} mv_transfer_use;

#endif
