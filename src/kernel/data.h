/* What the marcher reads: plain numbers, laid out alike in C and in CUDA.
 *
 * Units. A ray's parameter t counts the frame's finest step from the near plane. Box coordinates
 * count a volume's voxels from the corner of its box, so voxel i is centred at i + 0.5. A level is
 * a voxel's value after the layer's offset and scale, which bring its transfer function near 0..1.
 */
#ifndef MV_KERNEL_DATA_H
#define MV_KERNEL_DATA_H

#include "kernel/voxel_types.h"

enum {
    MV_RUN = 8,          /* segments that are sampled, mixed and composited together */
    MV_TILE = 32,        /* side of the squares of pixels that share a list of layers */
    MV_SAVED_VALUES = 5, /* what a ray keeps between passes: t, colour and transmittance */
};

#define MV_NEVER 1e30f      /* a t beyond everything */
#define MV_LEVEL_LIMIT 1e12 /* infinities act as this; its square still fits a float */
#define MV_ALIGNED __attribute__((aligned(16)))

/* One channel of one piece of a transfer function. With x = level - start, the channel is
 * value + 2 * half_slope * x, and `integral` is its integral from level 0 to `start`. */
typedef struct MV_ALIGNED {
    float start, integral, value, half_slope;
} mv_piece;

/* One axis of a layer's box. The ray at picture position (x, y) starts at
 * origin + x * origin_x + y * origin_y on it, and heads likewise before it is normalised. */
typedef struct MV_ALIGNED {
    float origin, origin_x, origin_y;
    float size; /* in voxels */
    float direction, direction_x, direction_y;
    int cell_stride; /* in the grid of clearances */
} mv_layer_axis;

enum {
    MV_NEAREST = 1, /* no interpolation */
    MV_GUARDED = 2, /* each voxel becomes a level, in double precision, before interpolation */
    MV_COLORED = 4, /* the table has four channels; else one, and `color` holds throughout */
    MV_SHADED = 8,
    MV_CUTS = 16,     /* its box cuts the segments of all layers, and may shorten their step */
    MV_SKIPS = 32,    /* its clearances may be used */
    MV_FILTERED = 64, /* a GPU's texture unit interpolates it */
    MV_BRICK = 128,   /* it holds only some of the volume's voxels, and draws only some segments */
    MV_ABSENT = 256,  /* it is another pass's to draw, and listed only for its box */
};

/* The flags that a back end's layers can have; the code for the rest drops out. A generated kernel
 * sets it for its scene. */
#ifndef MV_POSSIBLE_FLAGS
#define MV_POSSIBLE_FLAGS (MV_FILTERED - 1)
#endif
#define MV_HAS_PASSES ((MV_POSSIBLE_FLAGS & MV_ABSENT) != 0)
#define MV_HAS(layer, any_of) (((layer)->flags & MV_POSSIBLE_FLAGS & (any_of)) != 0)

/* A visible volume with its look, as one frame's camera sees it. */
typedef struct MV_ALIGNED {
    mv_layer_axis axis[3];

    unsigned flags;
    int grid;         /* which voxels; layers may share them */
    float step;       /* a power of two */
    float extinction; /* optical depth per unit of t where the table says 1 */

    /* level = (value - offset) * scale; or texel * scale - offset, if it is filtered */
    float level_offset, level_scale;
    float cell_size, inverse_cell_size;

    float color[3];
    int search_depth; /* the table has up to 2^depth pieces */

    unsigned first_knot, first_piece; /* in the frame's pools */
    unsigned long long first_cell;

    float ambient, diffuse, specular, shininess;
    float gradient_to_world[3][3]; /* a row for each voxel axis, in voxels per step */
    float gradient_gain;           /* shading is full from a gradient of length 1 / this */
    double guarded_offset, guarded_scale;
    unsigned long long texture; /* a GPU's texture object */
    int type;                   /* an mv_type */

    /* A brick: the part of the box that it answers for, and the index of its first voxel. */
    float own_low[3], own_high[3], first_voxel[3];
} mv_layer;

/* Pixels from the first up to the end: columns, then rows. */
typedef struct MV_ALIGNED {
    int first[2], end[2];
} mv_rect;

/* A region of one picture. */
typedef struct {
    const mv_layer *layers;
    /* Tile i, counted row by row, lists tile_layers[tile_starts[i]] up to the next tile's start,
     * in rising order, so that sums over layers do not depend on the tile. */
    const unsigned *tile_starts, *tile_layers;
    const mv_rect *rects; /* for each layer, the pixels that may need it */
    /* Each table's piece boundaries as a search tree: depth d is the 2^d knots from index 2^d. */
    const float *knots;
    const mv_piece *pieces;
    /* For each cell, how many cells away the nearest one is that may show: 0 if it may itself. */
    const unsigned char *clearances;
    const void *grids; /* the CPU's handles on the voxels */

    int width, height;
    mv_rect region; /* tiles are counted from its corner */
    int tile_columns;
    int supersample;
    int channels, bytes_per_channel;
    float background[4]; /* premultiplied */
    float spread;        /* tangent of the angle of one pixel at the centre; 0 if orthographic */
    float longest_step;
    float opaque_below; /* the transmittance at which a ray ends */
    int has_cuts;

    /* A pass over a slab of depth: it takes the runs that end by `until`, and if that is not
     * MV_NEVER leaves each ray's progress for the next. Only where MV_ABSENT is possible. */
    int resumes;
    float until;
} mv_frame;

#endif
