/* How a plan's voxels are laid out in textures. A grid is one texture of its own size, and a grid
 * with blocks has one for each block. A grid is cut into bricks (bricks.h) where it was joined from
 * blocks, where a side exceeds the device's limit, or where the grids exceed the budget.
 *
 * Only a plain medium can be drawn with some of its textures at a time. Any other grid must be
 * resident as a whole. If there is no room for it, the kernel reads it from page-locked host
 * memory. */
#ifndef MV_HOST_TEXTURES_H
#define MV_HOST_TEXTURES_H

#include "host/bricks.h"
#include "host/fast_table.h"
#include "view/backend.h"

/* With up to MV_MAX_CONSTANT_LAYERS layers, the kernel has them in constant memory, whose cache
 * holds no more. With up to MV_MAX_SHARED_LAYERS, it has its layer lists in shared memory. */
enum { MV_MAX_CONSTANT_LAYERS = 4, MV_MAX_SHARED_LAYERS = 1024 };

enum { MV_MAX_REFERENCES = 256 }; /* texture references in a kernel, on every GPU so far */

/* A whole grid, a block, or a brick. */
typedef struct {
    const mv_grid *grid; /* that holds the voxels */
    size_t name[2];      /* tells that grid from all others; the first is 0 if it is not cached */
    mv_brick voxels;
    mv_bounds own;    /* around the region that is drawn from it, in its layers' box coordinates */
    bool is_linear;   /* it is plain memory, and no cudaArray, as geometry is */
    bool is_on_host;  /* that memory is page-locked host memory */
    bool is_resident; /* it stays loaded for every pass */
    bool is_filtered; /* the hardware interpolates; else the kernel reads texels */
    bool is_shaded;   /* some layer takes gradients from it */
    /* In a filtered texture, an integer of 8 or 16 bits is stored unsigned, as
     * (value - lowest) * gain. A wider type is stored as a float. */
    int lowest, gain;
    double per_texel; /* a filtered fetch of x means the voxel value lowest + x * per_texel */
} mv_texture;

/* The textures of one of the plan's grids. */
typedef struct {
    size_t first, count;
    int partition; /* the root of its bricks' partition among the layout's nodes; or -1 */
} mv_grid_textures;

/* All the textures of a plan. */
typedef struct {
    mv_texture *textures;
    size_t count, capacity;
    mv_grid_textures *grids;
    /* The plan's partitions and blocks, and then those of the bricks. A block's `grid` is the index
     * of its texture. */
    mv_partition_node *nodes;
    mv_block *blocks;
    size_t node_count, node_capacity, block_count, block_capacity;
    /* The sampler of each layer, then of each auxiliary layer. Its `grid` is the index of its first
     * texture. */
    mv_sampler *samplers;
    const mv_plan *plan;
    size_t bytes, resident_bytes; /* device memory for all textures, and for the resident ones */
    /* Every flag that a layer may have when it is drawn. MV_OTHER_PASS is among them if the
     * textures do not all fit at once, so that the plan is drawn in passes. */
    mv_flags flags;
    /* The flags that every layer has, and those that every auxiliary layer has too. */
    mv_flags layer_flags, sampler_flags;
    mv_sampled_tables tables; /* those of the table texture, whose bytes count in `bytes` */
    bool interpolates_texels; /* some grid that is not filtered is interpolated by the kernel */
    bool is_exact;
    bool uses_references; /* texture references, and not texture objects */
} mv_texture_layout;

typedef struct {
    size_t longest_side[3]; /* of a 3D texture on the device, in texels */
    size_t bytes;           /* device memory for all the textures that are loaded at once */
    bool has_references;    /* the driver supports texture references */
    bool forbids_passes;    /* keep every grid resident, because no pass has fitted */
} mv_texture_limits;

/* Release the layout whether or not this worked. */
bool mv_layout_build(mv_texture_layout *layout, const mv_plan *plan,
                     const mv_texture_limits *limits, mv_binding binding, mv_error *error);
void mv_layout_release(mv_texture_layout *layout);

/* The most that a layer's coarser blocks multiply its step by. */
static inline float mv_longest_step_factor(const mv_layer *layer) {
    return layer->flags & MV_REFINED ? fminf(layer->coarsest, layer->most_steps) : 1;
}

/* A filtered texture holds doubles as floats. */
static inline size_t mv_texel_bytes(const mv_texture *texture) {
    mv_type type = texture->grid->type;
    return mv_types[texture->is_filtered && type == MV_FLOAT64 ? MV_FLOAT32 : type].bytes;
}

static inline size_t mv_texture_bytes(const mv_texture *texture) {
    const size_t *size = texture->voxels.size;
    return size[0] * size[1] * size[2] * mv_texel_bytes(texture);
}

#endif
