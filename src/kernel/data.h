/* The kernel's input: plain structs that have the same layout in C and in CUDA.
 *
 * Units. A ray's parameter t is the distance from the near plane, in units of the picture's finest
 * step. Box coordinates count a volume's voxels from the corner of its box, so voxel i is centred
 * at i + 0.5. A tf coordinate is a voxel's value after the layer's offset and scale, which bring
 * the varying part of its transfer function near 0..1. */
#ifndef MV_KERNEL_DATA_H
#define MV_KERNEL_DATA_H

#include "kernel/voxel_types.h"

enum {
    /* The number of segments in a run, which are sampled, mixed and composited together. */
    MV_RUN = 8,
    /* The number of segments in a merged segment. */
    MV_HALF_RUN = 4,
    /* The side of a tile, in pixels. The pixels of a tile share one list of layers. */
    MV_TILE = 32,
    /* Tables up to this search depth are also stored by columns, which fit a CPU's registers. */
    MV_COLUMN_DEPTH = 6,
    /* The number of transparent ranges of a transfer function that the kernel knows. */
    MV_CLEAR_RANGES = 4,
    /* The highest peak level that bounds a macrocell (mv_layer). */
    MV_TOP_LEVEL = 254,
    /* The number of floats that a ray keeps between passes: t, transmittance and colour. */
    MV_SAVED_VALUES = 5,
    /* An edge pixel of a fine picture gets up to this many rays along each axis. */
    MV_EDGE_SUPERSAMPLE = 4,
    /* The number of different supersamplings that minified areas can have. */
    MV_MINIFIED_AREAS = 6,
};

/* A t beyond the end of every ray. It stands for "no hit" and for "finished". */
#define MV_T_INFINITY 1e30f
/* Tf coordinates, infinite ones included, are clamped to this magnitude, whose square still fits a
 * float. */
#define MV_TF_COORD_LIMIT 1e12
#define MV_ALIGNED __attribute__((aligned(16)))

typedef struct MV_ALIGNED {
    float at[4];
} mv_float4;

/* The coefficients of a cubic polynomial, starting with the constant term. */
typedef mv_float4 mv_cubic;

/* One channel of one piece of a transfer function: the channel's integral from tf coordinate 0, as
 * a cubic of the distance from the piece's start. So the channel itself is quadratic there.
 *
 * A table of labels has an entry for each label in place of a piece: an amount, which is an
 * extinction for a medium and an alpha otherwise, and then the colour multiplied by it. */
typedef mv_cubic mv_piece;

/* One coordinate of the camera's rays in a layer's box. For the picture position (x, y), in pixels
 * from the centre, the ray's origin has the coordinate origin + x * origin_x + y * origin_y. Its
 * direction follows from the `direction` fields in the same way, and is then normalised. */
typedef struct MV_ALIGNED {
    float origin, origin_x, origin_y;
    float size; /* of the box along this axis, in voxels */
    float direction, direction_x, direction_y;
    int macrocell_stride; /* between neighbouring macrocells in the layer's skip distances */
} mv_layer_axis;

/* The flags of a layer or a sampler. Any beyond bit 30 must be macros, since the constants of an
 * enum are ints. */
typedef unsigned long long mv_flags;

enum {
    /* Nearest-neighbour sampling in place of trilinear interpolation. */
    MV_NEAREST = 1 << 0,
    /* Each voxel is converted to a tf coordinate in double precision before it is interpolated.
     * This is for grids that floats cannot handle, such as those with NaN or huge values. */
    MV_WIDE_SAMPLING = 1 << 1,
    /* The table has four channels. Otherwise it has one, and the layer's `color` is used. */
    MV_COLORED = 1 << 2,
    /* Blinn-Phong shading, with the gradient as the normal. */
    MV_SHADED = 1 << 3,
    /* The faces of the layer's box split the segments of all layers, and inside the box the layer
     * may shorten their step (kernel/lattice.h). */
    MV_SPLITS_RAY = 1 << 4,
    /* The layer's skip distances may be used for empty-space skipping. */
    MV_SKIPS = 1 << 5,

    /* GPU only: the texture unit interpolates the voxels. */
    MV_FILTERED = 1 << 6,
    /* The voxels lie in blocks, each with a sampler of its own (kernel/partition.h). */
    MV_BLOCKS = 1 << 7,
    /* GPU only: another pass draws the layer. It is listed so that its box still splits rays. */
    MV_OTHER_PASS = 1 << 8,
    /* GPU only: the voxels are read from plain memory, not from a texture. */
    MV_UNTEXTURED = 1 << 9,

    /* The layer has clip planes, which include the faces of a crop. */
    MV_CLIPPED = 1 << 10,
    /* Some of those planes form a wedge, so a ray may leave the layer and enter it again. */
    MV_WEDGED = 1 << 11,
    /* Another volume decides where the layer shows. */
    MV_MASKED = 1 << 12,
    /* The layer takes its colours from another volume. */
    MV_COLOR_BY = 1 << 13,
    /* The opacity is scaled by a function of the gradient's magnitude. */
    MV_GRADIENT_OPACITY = 1 << 14,
    /* The scene's lights, shadows and ambient occlusion apply, not just the default headlight. */
    MV_LIT = 1 << 15,

    /* A label volume: its tf coordinates are indices into a table with an entry for each label. */
    MV_LABELS = 1 << 16,
    /* An rgb volume: its own voxels are red, and auxiliary layers hold green and blue. */
    MV_RGB = 1 << 17,
    /* An isosurface, which lies at tf coordinate 0. */
    MV_ISOSURFACE = 1 << 18,
    /* A plane through the volume, coloured by the transfer function. */
    MV_SLICE = 1 << 19,
    /* A maximum, minimum or average intensity projection. */
    MV_PROJECTED = 1 << 20,
    /* The projection is composited with the "over" operator. Otherwise projections are added. */
    MV_BLEND_OVER = 1 << 21,
    /* The projection has a value on every ray that meets its unclipped part. A ray that skips all
     * of it gets the floor: the colour of the lowest value in a MIP, or the highest in a MinIP. */
    MV_HAS_FLOOR = 1 << 22,
    /* The kernel needs the values of single voxels, so a texture unit must not interpolate them. */
    MV_NEEDS_RAW_VOXELS = 1 << 23,

    /* A medium that is not a label volume has exactly one of the next two flags. */

    /* Unshaded and of one colour, with a gentle cubic as its extinction (kernel/fast_ramp.h). */
    MV_RAMP = 1 << 24,
    /* Any other, whose extinction and colour come from its table. */
    MV_TABLE = 1 << 25,

    /* With MV_WIDE_SAMPLING: the voxels are floats or doubles of moderate size, and none is
     * infinite. Away from NaN, it gives the same bits to scale them after interpolation. */
    MV_MODERATE = 1 << 26,

    /* A ramp so thin that the order of compositing within half a run cannot be seen, so each half
     * is merged into one segment. */
    MV_MERGED = 1 << 27,
    /* Any medium without MV_MERGED. */
    MV_UNMERGED = 1 << 28,

    /* A shaded medium that is visible at the faces of its box, which are shaded as flat faces. */
    MV_LIT_BOX_FACES = 1 << 29,
    /* One of many see-through isosurfaces, whose next crossing each ray caches. */
    MV_CACHES_CROSSINGS = 1 << 30,

    MV_SURFACE = MV_ISOSURFACE | MV_SLICE,
    /* The features that change a segment's colour or opacity after the table has been applied. */
    MV_POST_CLASSIFY = MV_MASKED | MV_COLOR_BY | MV_GRADIENT_OPACITY | MV_RGB,
};

/* The MIP seeks the value that is farthest from 0, on either side. */
#define MV_SIGNED (1ULL << 31)
/* The MIP's values fade with their depth along the ray. */
#define MV_ATTENUATED (1ULL << 32)
/* The projection raises each colour component of the added projections to at least its own. */
#define MV_BLEND_MAX (1ULL << 33)
/* The isosurface stays open at its clip planes. */
#define MV_UNCAPPED (1ULL << 34)
/* The color_by volume is read at its peak under the layer's surface (kernel/color_depth.h). */
#define MV_COLOR_DEPTH (1ULL << 35)
/* The grid has NaN, and its transfer function has a colour for it. */
#define MV_NAN_COLOR (1ULL << 36)
/* The picture has "quality": "fine", and its pixels are anti-aliased (kernel/antialias.h). */
#define MV_FINE (1ULL << 37)
/* A medium whose segments are subdivided where they absorb much (kernel/subdivide.h). */
#define MV_SUBDIVIDED (1ULL << 38)
/* The cubic B-spline of the voxels in place of trilinear interpolation. */
#define MV_CUBIC (1ULL << 39)
/* A smoothed label volume. Each tf coordinate is a label's index plus a fraction, the margin by
 * which that label leads the others at the voxel (volume/smooth.c). */
#define MV_SMOOTHED (1ULL << 40)
/* A medium with MV_TABLE whose segments each depend on their two ends alone, since it has neither
 * MV_NEAREST nor MV_SUBDIVIDED. */
#define MV_UNDIVIDED (1ULL << 41)
/* A medium with MV_UNDIVIDED that has neither MV_SHADED nor any of MV_POST_CLASSIFY. */
#define MV_PLAIN_TABLE (1ULL << 42)
/* The voxels of an auxiliary layer are only ever read one by one, as those of a mask are. */
#define MV_NEVER_INTERPOLATED (1ULL << 43)
/* With MV_BLOCKS: each block has box coordinates of its own. Otherwise the blocks are bricks, which
 * a GPU has cut from one grid, and which keep its coordinates. */
#define MV_PLACED_BLOCKS (1ULL << 44)
/* The layer's blocks differ in resolution, and its step follows them. */
#define MV_REFINED (1ULL << 45)

/* A layer of geometry has one of these three (kernel/geometry.h). Its grid holds its shape. */
#define MV_TRIANGLES (1ULL << 46)
#define MV_SPHERES (1ULL << 47)
#define MV_TUBES (1ULL << 48)
#define MV_GEOMETRY (MV_TRIANGLES | MV_SPHERES | MV_TUBES)
/* Each vertex has four bytes: RGBA, whose alpha is its opacity; a tf coordinate; or the RGBA of its
 * label. The last two cover the layer's own colour as far as their alpha says. */
#define MV_VERTEX_COLORS (1ULL << 49)
#define MV_VERTEX_SCALARS (1ULL << 50)
#define MV_VERTEX_LABELS (1ULL << 51)
#define MV_VERTEX_WORDS (MV_VERTEX_COLORS | MV_VERTEX_SCALARS | MV_VERTEX_LABELS)
/* A tube's red, green and blue are the sizes of its direction along the world's x, y and z. */
#define MV_DIRECTION_COLORS (1ULL << 52)
/* The tubes are not opaque. */
#define MV_SEE_THROUGH (1ULL << 53)

/* The flags that a back end's layers can have. The compiler removes the code for all others. A
 * generated GPU kernel defines this for its scene; the default is for the CPU. */
#ifndef MV_POSSIBLE_FLAGS
#define MV_POSSIBLE_FLAGS (~(MV_FILTERED | MV_OTHER_PASS | MV_UNTEXTURED))
#endif
/* An upper bound on the number of layers, or 0 if none is known. A generated GPU kernel defines it,
 * and is simpler if it is 1. */
#ifndef MV_MAX_LAYERS
#define MV_MAX_LAYERS 0
#endif
/* Whether media are classified through a texture. A generated GPU kernel may define it as 1. */
#ifndef MV_HAS_TABLE_TEXTURE
#define MV_HAS_TABLE_TEXTURE 0
#endif
/* Whether a picture may be drawn in several passes, each over a slab of depth. */
#define MV_HAS_PASSES ((MV_POSSIBLE_FLAGS & MV_OTHER_PASS) != 0)
/* The flags that a layer or a sampler has for certain. A generated GPU kernel knows some. */
#ifndef MV_CERTAIN_FLAGS_OF
#define MV_CERTAIN_FLAGS_OF(layer) 0
#endif
/* Whether a layer or a sampler has any of the flags. It also takes the kernel parameters, which
 * have the flags of all their layers. */
#define MV_HAS(layer, any_of)                                                                      \
    ((((layer)->flags | MV_CERTAIN_FLAGS_OF(layer)) & MV_POSSIBLE_FLAGS & (any_of)) != 0)

/* The values of `color_by_region`: the voxels at which a color_by volume may be read, near the edge
 * of the layer that it colours (kernel/color_by.h). */
enum {
    MV_COLOR_ANYWHERE, /* no restriction */
    MV_COLOR_IN_LABEL, /* the voxels of the label that is drawn */
    MV_COLOR_IN_HIGH,  /* in a grid with two values, the voxels above `binary_threshold` */
    MV_COLOR_IN_LOW,   /* in a grid with two values, the voxels below `binary_threshold` */
    MV_COLOR_IN_MASK,  /* the voxels of the mask in which the layer shows */
};

/* How many floats of scratch memory a packet needs for each entry of its list. */
#define MV_SCRATCH_PER_ENTRY(flags, lanes) (((flags)&MV_CACHES_CROSSINGS) != 0 ? 3 + (lanes) : 2)

/* A range of items in one of the pools (mv_pools). */
typedef struct {
    int first, count;
} mv_index_range;

/* A clip plane in box coordinates. It removes the points whose dot product with the unit `normal`
 * exceeds `offset`. */
typedef struct {
    float normal[3], offset;
    /* Set if this plane and the next belong to one wedge, which removes only the points that all
     * its planes remove. */
    int joins_next;
} mv_clip_plane;

/* How to read one grid of voxels as tf coordinates. */
typedef struct MV_ALIGNED {
    mv_flags flags;
    /* The index of the grid in the plan, or -1 for none. Several samplers may share a grid. */
    int grid;
    int type; /* an mv_type */
    /* tf coordinate = (stored value - tf_coord_offset) * tf_coord_scale */
    float tf_coord_offset, tf_coord_scale;
    /* For a value from a GPU's texture unit: tf coordinate = texel * texel_scale - texel_offset. */
    float texel_scale, texel_offset;
    float size[3]; /* in voxels */
    /* The signed value that NaN takes in the search for an isosurface: MV_T_INFINITY if it counts
     * as inside, and -MV_T_INFINITY if not. 0 if the grid has no NaN. */
    float nan_tf_coord;
    /* tf_coord_offset and tf_coord_scale in double precision, for mv_wide_tf_coord. */
    double wide_offset, wide_scale;
    unsigned long long texture; /* on a GPU: a texture object, or the address of plain memory */
    /* With MV_RGB: the index of the auxiliary layer with green, which the one with blue follows;
     * and the index of the one with alpha, or 0 if there is none. */
    int first_channel_aux, alpha_aux;
    float crop_first[3], crop_last[3]; /* the indices of the outermost voxels within the crop */
    float first_voxel[3];              /* of a brick: the index of its texture's first voxel */
    /* With MV_BLOCKS: the index of its partition's root, and that of its first block. */
    int partition, first_block;
} mv_sampler;

/* A block of a sampler with MV_BLOCKS. Its voxels reach beyond the part that it owns, so that it
 * can interpolate and take gradients there without its neighbours. */
typedef struct MV_ALIGNED {
    mv_sampler sampler;
    /* The rest is for MV_PLACED_BLOCKS. `low` and `high` bound the part that it may own, in its own
     * box coordinates. Blocks of one resolution have the same `rank`. */
    float box_to_block[3][4], low[3], high[3], rank;
} mv_block;

/* A point that is this many voxels outside a block still lies in it, so that rounding opens no gap.
 */
#define MV_BLOCK_EPSILON (1.0f / 32)
/* A point's depth in a block is the least of its depths along the three axes, plus this much of
 * their sum. The sum decides between blocks that share the nearest face. */
#define MV_DEPTH_TIE_WEIGHT (1.0f / 1024)

enum { MV_LEAF = -1, MV_NO_BLOCK = -1 };

/* A node of a partition, which is a k-d tree over a grid's box. Indices count from the root. */
typedef struct MV_ALIGNED {
    int axis; /* along which the children follow each other; or MV_LEAF */
    /* The range of the children among the nodes. A leaf in which blocks overlap has candidates
     * instead, the finest first, which are nodes with only a `block`. */
    int first, count;
    /* Two children meet at this coordinate. More than two meet at faces of voxels, and voxel i then
     * lies in child (i - plane) * inverse_width. */
    float plane, inverse_width;
    int block; /* that owns a leaf without candidates; or MV_NO_BLOCK */
    /* The node's cell, which has no end beyond the faces of the box. The leaf of a brick reaches a
     * little into its neighbours, where the brick has the same voxels. */
    float low[3], high[3];
    /* The side of the blocks' voxels in those of the box, rounded down to a power of two; or 0 if
     * that differs between the children. */
    float voxel_side;
} mv_partition_node;

enum {
    MV_PRIMITIVE_BITS = 25,
    MV_MAX_PRIMITIVES = 1 << MV_PRIMITIVE_BITS, /* in one layer */
    MV_LEAF_SIZE = 4,                           /* the most primitives in a leaf of a hierarchy */
    MV_BVH_DEPTH = 64,                          /* the most nodes above a leaf */
    MV_DIRECTION_BITS = 15, /* for each of the two coordinates of a packed direction */
    /* In a packed tangent: no segment is joined on at this vertex. */
    MV_LINE_END = 1 << (2 * MV_DIRECTION_BITS),
};

/* The segments of a see-through tube overlap by this many box units, so that rounding opens no gap.
 */
#define MV_JOINT_OVERLAP (1.0f / 4096)

/* A point in box coordinates with a number: the index of a vertex, or a reference to a child. */
typedef struct MV_ALIGNED {
    float at[3];
    int index;
} mv_indexed_point;

/* A node of a bounding-volume hierarchy has the low and the high corner of each child's box. The
 * low one refers to the child: by a node's index, or by the negative number of a leaf. */
typedef struct {
    mv_indexed_point corners[2][2];
} mv_bvh_node;

#define MV_LEAF_OF(first, count) (~((first)*MV_LEAF_SIZE + (count)-1))
#define MV_LEAF_FIRST(leaf) (~(leaf) / MV_LEAF_SIZE)
#define MV_LEAF_END(leaf) (MV_LEAF_FIRST(leaf) + ~(leaf) % MV_LEAF_SIZE + 1)

/* The packed normals at a triangle's corners, or the tangents at the ends of a tube's segment. */
typedef struct MV_ALIGNED {
    int at[4];
} mv_directions;

/* A shape is an array of rows of 16 bytes: the nodes of its hierarchy, the vertices of each
 * primitive in turn, and but for spheres the directions of each. */
typedef struct MV_ALIGNED {
    unsigned first_vertex, first_directions; /* in rows */
    float radius;                            /* of spheres and tubes, in box units */
    int vertex_aux; /* the auxiliary layer whose grid has four bytes for each vertex */
} mv_layer_geometry;

#define MV_VERTICES_OF(layer) (MV_HAS(layer, MV_TRIANGLES) ? 3U : MV_HAS(layer, MV_TUBES) ? 2U : 1U)

/* A transfer function: where its table lies in the pools, and the range in which it varies. */
typedef struct MV_ALIGNED {
    unsigned first_knot, first_piece; /* indices into the pools `knots` and `pieces` */
    int search_depth;                 /* the table has up to 2^search_depth pieces */
    float transparent_below;          /* tf coordinates up to this are fully transparent */
    /* The tf coordinates between which the colour of a projection or an rgb volume changes. With
     * MV_SIGNED, the same for the distances from `base`. */
    float low, high;
    /* The tf coordinate of the value 0; but in a MIP without MV_SIGNED, of the range's low end. */
    float base;
    int clear_count;
    float clear[MV_CLEAR_RANGES][2]; /* the ends of further ranges that are transparent */
    float nan_color[4];              /* with MV_NAN_COLOR: RGBA, not premultiplied */
} mv_tf;

/* With MV_HAS_TABLE_TEXTURE: how to read a medium's two-dimensional pre-integration table. */
typedef struct MV_ALIGNED {
    float below[4], above[4]; /* the channels' constant values outside the range */
    float low, high;          /* the tf coordinates that the table covers */
    float gain;               /* nodes per unit of tf coordinate */
    float per_texel;          /* takes a texel to a channel's value */
    float peak;               /* the highest extinction */
    int slice;                /* the table's index in the layered texture */
} mv_table_range;

/* The parameters of Blinn-Phong shading. */
typedef struct MV_ALIGNED {
    float ambient, diffuse, specular, shininess;
    /* Shading fades in with the gradient's magnitude, and is at full strength from 1 / this. */
    float gradient_gain;
    int specular_power; /* half the shininess, if that is a small whole number; else 0 */
    /* The squared cosine of a highlight is raised to at least this, where the highlight is too dim
     * to see. That avoids slow denormal numbers. */
    float min_specular_cos2;
} mv_material;

/* The part of a layer that depends on the camera. */
typedef struct MV_ALIGNED {
    mv_layer_axis axis[3];
    float step;       /* the layer's own step, in units of t; a power of two */
    float extinction; /* the optical depth per unit of t where the table's value is 1 */
    float t_to_world; /* the length of a unit of t, in world units */
    /* Takes a gradient from the box's axes to the world's. It has a row for each axis of the box,
     * in voxels per step. */
    float gradient_to_world[3][3];
    /* For a slice: the signed distance from its plane, in units of t. */
    mv_layer_axis plane;
} mv_layer_view;

/* A visible volume, a slice, or an item of geometry. */
typedef struct MV_ALIGNED {
    union { /* the layer and its sampler have one set of flags */
        mv_flags flags;
        mv_sampler sampler;
    };
    mv_tf tf;
    mv_table_range table_range;
    mv_material material;
    mv_layer_view view;
    mv_layer_geometry geometry;

    float color[3]; /* of a surface, or of a medium without MV_COLORED */
    float opacity;  /* of a surface */
    mv_cubic ramp;  /* with MV_RAMP: the extinction over tf coordinates from 0 to 1 */

    unsigned long long first_skip_distance; /* where its skip distances start in their pool */
    float macrocell_size,
        inverse_macrocell_size; /* the side of a macrocell, in voxels, and 1 / that */

    /* For a MIP or a MinIP, each macrocell also has a peak level: an upper bound on its values,
     * from 0 at the floor to MV_TOP_LEVEL where the colour stops changing. These follow the skip
     * distances at this offset. The gain takes a tf coordinate to levels, and is 0 if there are
     * none. */
    int peak_level_offset;
    float peak_level_gain;

    mv_index_range clip_planes;
    /* The auxiliary layers of the mask and of the color_by volume. A segmentation that is stored as
     * several grids has one for each. */
    mv_index_range masks, color_by;
    int is_mask_inverted; /* the layer shows outside the mask's selected voxels */
    int normals_aux;      /* the auxiliary layer with a label volume's smoothed normals */
    /* The auxiliary layer whose table maps the gradient's magnitude to a factor on the opacity. */
    int gradient_opacity_aux;
    int color_by_region; /* one of the MV_COLOR_ANYWHERE and MV_COLOR_IN_* constants */
    /* The tf coordinate half way between the values of a grid that has only two. */
    float binary_threshold;
    /* For an isosurface: the sign of the tf coordinates inside it. For a projection: 1 if it seeks
     * the highest tf coordinate, -1 if the lowest, and 0 for an average. */
    float sign;
    int rank;          /* of a slice: where several coincide, the highest lies on top */
    float attenuation; /* with MV_ATTENUATED: the values halve this many times per world unit */
    /* With MV_COLOR_DEPTH: the depth of the search in world units, and its number of steps. */
    float color_depth;
    int color_depth_steps;
    /* The largest `voxel_side` of its blocks, or 1; and the most that this multiplies the step. */
    float coarsest, most_steps;
} mv_layer;

/* An auxiliary layer: a further grid or table that a layer consults, such as its mask. The table of
 * a color_by volume, like that of a slice or a projection, holds premultiplied RGBA colours with
 * the alpha first. */
typedef struct MV_ALIGNED {
    mv_sampler sampler;
    mv_tf tf;
    /* The affine map from the box coordinates of the consulting layer to those of this grid. For
     * gradient opacity, the first three columns instead take a gradient to the world's axes, and
     * [0][3] is the offset to subtract from its magnitude to get a tf coordinate. */
    float box_to_aux[3][4];
    float aux_to_box[3][4]; /* the inverse map, which is used for masks */
} mv_aux_layer;

/* A directional light. */
typedef struct MV_ALIGNED {
    float from[3];  /* the unit vector towards the light, in the world */
    int shadow;     /* the auxiliary layer with the fraction of the light that arrives, or -1 */
    float color[3]; /* multiplied by the light's strength */
} mv_distant_light;

/* The scene's lighting. The auxiliary layers of shadows and ambient occlusion all lie on one grid
 * of cubes along the world's axes, the light grid. */
typedef struct MV_ALIGNED {
    mv_layer_axis axis[3]; /* the camera's rays in the light grid */
    int light_count;
    int occlusion; /* the auxiliary layer with the fraction of ambient light that arrives, or -1 */
    float headlight; /* the strength of the light at the camera */
    /* 1 / the total strength of all lights, so that what is neither shaded nor in shadow keeps its
     * colour. */
    float unshaded_gain;
} mv_lighting;

/* Voxels as the CPU reads them. */
typedef struct {
    const unsigned char *voxels;
    unsigned long long row, slice; /* strides, in voxels */
    int is_large;                  /* its byte offsets do not fit a 32-bit lane */
} mv_host_grid;

/* A rectangle of pixels, from `first` up to but not including `end`. Index 0 is the column. */
typedef struct MV_ALIGNED {
    int first[2], end[2];
} mv_rect;

/* A part of a fine picture in which a pixel covers several voxels of some layer, so that it needs
 * `supersample` rays along each axis. */
typedef struct {
    mv_rect rect;
    int supersample;
} mv_minified_area;

/* The arrays that layers refer to by index. A plan fills them, and a back end may copy them
 * elsewhere. Each row has an item's type and the array's name. */
#define MV_POOLS(ROW)                                                                              \
    /* For each table, the boundaries of its pieces as an implicit binary search tree: depth d is  \
     * the 2^d knots from index 2^d, and knot 0 is the first piece's start. If the search depth is \
     * at most MV_COLUMN_DEPTH, a copy of the pieces follows, with a column of 2^depth floats for  \
     * each channel and coefficient. */                                                            \
    ROW(float, knots)                                                                              \
    ROW(mv_piece, pieces)                                                                          \
    /* For each macrocell, the Chebyshev distance in macrocells to the nearest that may show. */   \
    ROW(unsigned char, skip_distances)                                                             \
    ROW(mv_clip_plane, clip_planes)                                                                \
    ROW(mv_distant_light, lights)                                                                  \
    ROW(mv_aux_layer, aux_layers)

#define MV_POOL_POINTER(type, name) type *name; // NOLINT(bugprone-macro-parentheses)
typedef struct {
    MV_POOLS(MV_POOL_POINTER)
} mv_pools;

/* The kernel parameters: all that is needed to draw one region of a picture. */
typedef struct {
    const mv_layer *layers;
    /* Tile i, counted row by row, lists the layers from tile_layers[tile_starts[i]] up to the next
     * tile's start. Their indices rise, so that sums over layers do not depend on the tile. */
    const unsigned *tile_starts, *tile_layers;
    const mv_rect *rects; /* for each layer, the pixels that may need it */
    mv_pools pools;
    const mv_host_grid *grids; /* on the CPU, indexed by a sampler's `grid` */
    const mv_partition_node *partitions;
    const mv_block *blocks;

    int width, height; /* of the whole picture or panel, in pixels */
    mv_rect region;    /* the pixels to draw; tiles are counted from its corner */
    int tile_columns;
    int supersample; /* rays per pixel along each axis */
    int channels, bytes_per_channel;
    float background[4];    /* premultiplied */
    float pixel_tangent;    /* tangent of the angle of one pixel at the centre; 0 if orthographic */
    float longest_step;     /* the step outside all boxes that shorten it, in units of t */
    float geometry_epsilon; /* hits of geometry that are closer together in t count as one */
    float min_transmittance;          /* a ray ends once its transmittance is below this */
    mv_flags flags;                   /* of all its layers together */
    unsigned long long table_texture; /* with MV_HAS_TABLE_TEXTURE: its texture object */
    mv_lighting lighting;

    /* A picture with MV_FINE is drawn in two sweeps. The first writes each pixel's transmittance
     * and colour to `preview`, which has whole rows and is valid within `preview_rect`. The second,
     * with `antialiases`, reads them and writes the final pixels. */
    int antialiases;
    mv_float4 *preview;
    mv_rect preview_rect;
    mv_minified_area minified[MV_MINIFIED_AREAS];

    /* For a pass over a slab of depth; used only if MV_HAS_PASSES. With `resumes`, rays start from
     * the progress that the last pass saved. The pass draws the runs that end by t = `pass_end_t`,
     * and unless that is MV_T_INFINITY it saves each ray's progress for the next pass. */
    int resumes;
    float pass_end_t;
} mv_kernel_params;

/* A row of evenly spaced points at which to find a layer's opacity (kernel/opacity_query.h). Each
 * point stands for a small box around it, its footprint. */
typedef struct {
    float first[3];    /* the first point, in box coordinates */
    float sides[3][3]; /* the edges of a footprint; the first also leads to the next point */
    int count;
} mv_opacity_query;

#endif
