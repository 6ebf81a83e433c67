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
    MV_HALF_RUN = 4,     /* those that are never parted: not by lumps, nor by bricks */
    MV_TILE = 32,        /* side of the squares of pixels that share a list of layers */
    MV_COLUMN_DEPTH = 5, /* of the tables that a CPU can hold in registers */
    MV_SAVED_VALUES = 5, /* what a ray keeps between passes: t, colour and transmittance */
};

#define MV_NEVER 1e30f         /* a t beyond everything */
#define MV_TF_COORD_LIMIT 1e12 /* infinities act as this; its square still fits a float */
#define MV_ALIGNED __attribute__((aligned(16)))

/* One channel of one piece of a transfer function. With x = level - start, the channel is
 * value + 2 * half_slope * x, and `integral` is its integral from level 0 to `start`. */
typedef struct MV_ALIGNED {
    float start, integral, value, half_slope;
} mv_piece;

/* One label's entry in a table, where it takes the place of a piece. The amount is an extinction
 * for a medium, and else an alpha. The colour is multiplied by it. */
typedef struct MV_ALIGNED {
    float amount, color[3];
} mv_label_entry;

typedef struct MV_ALIGNED {
    float at[4]; /* coefficients, from the constant up */
} mv_cubic;

/* One axis of a layer's box. The ray at picture position (x, y) starts at
 * origin + x * origin_x + y * origin_y on it, and heads likewise before it is normalised. */
typedef struct MV_ALIGNED {
    float origin, origin_x, origin_y;
    float size; /* in voxels */
    float direction, direction_x, direction_y;
    int cell_stride; /* in the grid of clearances */
} mv_layer_axis;

/* Flags beyond bit 30 must be macros, since the constants of an enum are ints. */
typedef unsigned long long mv_flags;

enum {
    MV_NEAREST = 1 << 0, /* no interpolation */
    MV_WIDE_SAMPLING =
        1 << 1,          /* each voxel becomes a level, in double precision, before interpolation */
    MV_COLORED = 1 << 2, /* the table has four channels; else one, and `color` holds throughout */
    MV_SHADED = 1 << 3,
    MV_SPLITS_RAY =
        1 << 4,        /* its box cuts the segments of all layers, and may shorten their step */
    MV_SKIPS = 1 << 5, /* its clearances may be used */

    MV_FILTERED = 1 << 6,   /* a GPU's texture unit interpolates it */
    MV_BRICK = 1 << 7,      /* it holds only some of the volume's voxels, and draws some segments */
    MV_ABSENT = 1 << 8,     /* it is another pass's to draw, and listed only for its box */
    MV_UNTEXTURED = 1 << 9, /* a GPU reads it from plain memory */

    MV_CLIPPED = 1 << 10, /* by planes, those of a crop included */
    MV_WEDGED = 1 << 11,  /* so that a ray may leave it and come back */
    MV_MASKED = 1 << 12,
    MV_COLOR_BY = 1 << 13,         /* in another volume's colours */
    MV_GRADIENT_OPACITY = 1 << 14, /* its opacity depends on its gradient */
    MV_LIT = 1 << 15,              /* by the frame's lamps */

    MV_LABELS = 1 << 16,     /* levels are indices into a table with a row for each */
    MV_RGB = 1 << 17,        /* its voxels are red; its partners' are green and blue */
    MV_ISOSURFACE = 1 << 18, /* at level 0 */
    MV_SLICE = 1 << 19,
    MV_PROJECTED = 1 << 20,
    MV_BLEND_OVER = 1 << 21,
    MV_HAS_FLOOR = 1 << 22,  /* a projection that has a value wherever it is kept */
    MV_UNFILTERED = 1 << 23, /* its voxels are only read one by one */

    /* A medium that is not of labels is one of these three. */
    MV_RAMP = 1 << 24, /* unshaded, of one colour, with an extinction that is a gentle cubic */
    MV_PLAIN_TABLE = 1 << 25, /* unshaded and of one colour, from a table */
    MV_GENERAL_TABLE = 1 << 26,
    MV_MERGED = 1 << 27,   /* a ramp so thin that the order within half a run cannot be seen */
    MV_UNMERGED = 1 << 28, /* any other medium */

    MV_LIT_BOX_FACES = 1 << 29, /* a shaded medium that has matter at the faces of its box */
    MV_CACHES_CROSSINGS =
        1 << 30, /* one of many see-through isosurfaces: rays note its next crossing */

    MV_SURFACE = MV_ISOSURFACE | MV_SLICE,
    MV_POST_CLASSIFY =
        MV_MASKED | MV_COLOR_BY | MV_GRADIENT_OPACITY | MV_RGB, /* more than its table says */
};

/* The flags that a back end's layers can have; the code for the rest drops out. A generated kernel
 * sets it for its scene. */
#ifndef MV_POSSIBLE_FLAGS
#define MV_POSSIBLE_FLAGS (~(MV_FILTERED | MV_BRICK | MV_ABSENT | MV_UNTEXTURED))
#endif
#define MV_HAS_PASSES ((MV_POSSIBLE_FLAGS & MV_ABSENT) != 0)
/* Of a layer; or of a frame, which has the flags of all its layers. */
#define MV_HAS(layer, any_of) (((layer)->flags & MV_POSSIBLE_FLAGS & (any_of)) != 0)

/* Where a layer takes its painters' colours from, near its edge. */
enum {
    MV_COLOR_ANYWHERE,
    MV_COLOR_IN_LABEL, /* the voxels of the label that is drawn */
    MV_COLOR_IN_HIGH,  /* of a grid with two values, the voxels above `divide`... */
    MV_COLOR_IN_LOW,   /* ...or below it */
    MV_COLOR_IN_MASK,  /* the mask's voxels that let it show */
};

/* How many floats of scratch memory a packet needs for each entry of its list. */
#define MV_SCRATCH_PER_ENTRY(flags, lanes) (((flags)&MV_CACHES_CROSSINGS) != 0 ? 3 + (lanes) : 2)

/* A part of one of the frame's pools. */
typedef struct {
    int first, count;
} mv_index_range;

/* In box coordinates: removes the points whose product with the unit `normal` exceeds `offset`. */
typedef struct {
    float normal[3], offset;
    int joins_next; /* only where the next one removes them too */
} mv_clip_plane;

/* How to read one grid of voxels as tf coordinates. */
typedef struct MV_ALIGNED {
    mv_flags flags;
    int grid; /* the index of its voxels in the plan, which samplers may share; -1 for none */
    int type; /* an mv_type */
    /* tf coordinate = (stored value - tf_coord_offset) * tf_coord_scale */
    float tf_coord_offset, tf_coord_scale;
    /* The same for what a GPU's texture unit returns: texel * texel_scale - texel_offset. */
    float texel_scale, texel_offset;
    float size[3]; /* in voxels */
    /* 0 if the grid has no NaN. Else MV_NEVER if NaN counts as inside an isosurface, and its
     * negative if not. */
    float nan_tf_coord;
    double wide_offset, wide_scale; /* the first pair again, for MV_WIDE_SAMPLING */
    unsigned long long texture;     /* a GPU's texture object, or its plain memory */
    /* With MV_RGB: the auxiliary layer with green, after which comes that with blue; and the one
     * with alpha, or 0. */
    int first_channel_aux, alpha_aux;
    float first_kept[3], last_kept[3]; /* the indices of the outermost voxels within the crop */
    /* With MV_BRICK: the part of the box that the brick draws, and the index of its first voxel. */
    float own_low[3], own_high[3], first_voxel[3];
} mv_sampler;

/* A transfer function: where its table is in the pools, and what goes with it. */
typedef struct MV_ALIGNED {
    unsigned first_knot, first_piece;
    int search_depth;  /* the table has up to 2^depth pieces */
    float clear_below; /* no lower tf coordinate has any opacity */
    float low, high;   /* the tf coordinates between which a projection's or an rgb volume's colour
                          changes */
} mv_tf;

/* The parameters of Blinn-Phong shading. */
typedef struct MV_ALIGNED {
    float ambient, diffuse, specular, shininess;
    float gradient_gain;     /* shading is at full strength from a gradient of length 1 / this */
    int gloss_power;         /* half the shininess, if that is a small whole number; else 0 */
    float min_specular_cos2; /* the squared cosine below which the highlight is too dim to matter */
} mv_material;

/* The part of a layer that depends on the camera. */
typedef struct MV_ALIGNED {
    mv_layer_axis axis[3];
    float step;                    /* in units of t; a power of two */
    float extinction;              /* the optical depth per unit of t where the table says 1 */
    float gradient_to_world[3][3]; /* a row for each voxel axis, in voxels per step */
    mv_layer_axis plane;           /* of a slice: the height above it */
} mv_layer_view;

/* A visible volume or a slice. */
typedef struct MV_ALIGNED {
    union { /* the layer and its sampler have one set of flags */
        mv_flags flags;
        mv_sampler sampler;
    };
    mv_tf tf;
    mv_material material;
    mv_layer_view view;

    float color[3]; /* of an isosurface, or of a medium without MV_COLORED */
    float opacity;  /* of an isosurface or a slice */
    mv_cubic ramp;  /* with MV_RAMP: the extinction over tf coordinates from 0 to 1 */

    unsigned long long first_cell;      /* of its skip distances in their pool */
    float cell_size, inverse_cell_size; /* of a macrocell, in voxels */

    mv_index_range clip_planes;
    mv_index_range masks, color_by; /* auxiliary layers, one for each layer of a segmentation */
    int is_mask_inverted;
    int normals_aux;          /* with the smoothed normals of labels */
    int gradient_opacity_aux; /* with the table of the opacity's factor over the gradient's length
                               */
    int color_by_region;
    float
        binary_threshold; /* the tf coordinate between the two values of a grid that has only two */
    /* The sign of the tf coordinates inside an isosurface. For a projection: 1 if it seeks the
     * highest, -1 if the lowest, and 0 for an average. */
    float sign;
    int rank; /* of a slice: where several coincide, the highest lies on top */
} mv_layer;

/* An auxiliary layer: a further grid or table that a layer consults, such as its mask. Its table,
 * like that of a slice or a projection, holds colours: alpha, then alpha times red, green and blue.
 */
typedef struct MV_ALIGNED {
    mv_sampler sampler;
    mv_tf tf;
    /* From the box coordinates of the layer that consults it to its own. For gradient opacity, the
     * first three columns take a gradient to the world, and [0][3] is the offset of the table's tf
     * coordinates. */
    float box_to_aux[3][4];
    float aux_to_box[3][4]; /* the inverse, for a mask */
} mv_aux_layer;

/* A directional light. */
typedef struct MV_ALIGNED {
    float from[3];
    int shadow; /* the aide with the share of it that arrives, or -1 */
    float color[3];
} mv_distant_light;

/* The aides of shadows and occlusion share a grid of cubes along the world's axes. */
typedef struct MV_ALIGNED {
    mv_layer_axis axis[3];
    int light_count;
    int occlusion; /* the aide with the share of ambient light that arrives, or -1 */
    float headlight;
    float unshaded_gain; /* with it, what is neither shaded nor in shadow keeps its colour */
} mv_lighting;

/* Voxels as the CPU reads them. */
typedef struct {
    const unsigned char *voxels;
    unsigned long long row, slice; /* strides, in voxels */
    int is_large;                  /* its byte offsets do not fit a lane */
} mv_host_grid;

/* Pixels from the first up to the end: columns, then rows. */
typedef struct MV_ALIGNED {
    int first[2], end[2];
} mv_rect;

/* The arrays that layers refer to by index. A plan fills them, and a back end may copy them
 * elsewhere. Each row has an item's type and the array's name. */
#define MV_POOLS(ROW)                                                                              \
    /* For each table, the boundaries of its pieces as a search tree, in which depth d is the 2^d  \
     * knots from index 2^d. Up to MV_COLUMN_DEPTH, the pieces follow again, as a column of        \
     * 2^depth for each of their numbers in each channel. */                                       \
    ROW(float, knots)                                                                              \
    ROW(mv_piece, pieces)                                                                          \
    /* For each macrocell, how many macrocells away the nearest one is that may show. */           \
    ROW(unsigned char, skip_distances)                                                             \
    ROW(mv_clip_plane, clip_planes)                                                                \
    ROW(mv_distant_light, lights)                                                                  \
    ROW(mv_aux_layer, aux_layers)

#define MV_POOL_POINTER(type, name) type *name; // NOLINT(bugprone-macro-parentheses)
typedef struct {
    MV_POOLS(MV_POOL_POINTER)
} mv_pools;

/* A region of one picture. */
typedef struct {
    const mv_layer *layers;
    /* Tile i, counted row by row, lists tile_layers[tile_starts[i]] up to the next tile's start,
     * in rising order, so that sums over layers do not depend on the tile. */
    const unsigned *tile_starts, *tile_layers;
    const mv_rect *rects; /* for each layer, the pixels that may need it */
    mv_pools pools;
    const mv_host_grid *grids;

    int width, height;
    mv_rect region; /* tiles are counted from its corner */
    int tile_columns;
    int supersample;
    int channels, bytes_per_channel;
    float background[4]; /* premultiplied */
    float spread;        /* tangent of the angle of one pixel at the centre; 0 if orthographic */
    float longest_step;
    float opaque_below; /* the transmittance at which a ray ends */
    mv_flags flags;     /* of all its layers together */
    mv_lighting lighting;

    /* A pass over a slab of depth: it takes the runs that end by `until`, and if that is not
     * MV_NEVER leaves each ray's progress for the next. Only where MV_ABSENT is possible. */
    int resumes;
    float until;
} mv_kernel_params;

/* Evenly spaced points in a layer's box, each standing for a small box of its own. */
typedef struct {
    float first[3];
    float sides[3][3]; /* of those boxes; the first is also the way to the next point */
    int count;
} mv_opacity_query;

#endif
