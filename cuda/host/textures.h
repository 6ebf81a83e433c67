/* How a plan's voxels are laid out in textures. Each grid is one texture of its own size, unless a
 * side exceeds the device's limit or the grids exceed the budget. Then a grid is cut into bricks,
 * which overlap by a margin of ghost voxels.
 *
 * Only a plain medium can be drawn brick by brick. Any other grid must be resident as a whole. If
 * such a grid cannot be one texture, the kernel reads it from plain memory: device memory if there
 * is room, and otherwise page-locked host memory. */
#ifndef MV_HOST_TEXTURES_H
#define MV_HOST_TEXTURES_H

#include "host/fast_table.h"
#include "view/backend.h"

/* With up to MV_MAX_CONSTANT_ITEMS pass items (passes.h), the kernel has its layers in constant
 * memory, whose cache holds no more. With up to MV_MAX_SHARED_ITEMS, it has its layer lists in
 * shared memory. */
enum { MV_MAX_CONSTANT_ITEMS = 4, MV_MAX_SHARED_ITEMS = 1024 };

enum { MV_MAX_REFERENCES = 256 }; /* texture references in a kernel, on every GPU so far */

/* Where a texture's voxels are: in a cudaArray, in plain device memory, or in page-locked host
 * memory. */
typedef enum { MV_IN_ARRAY, MV_ON_DEVICE, MV_ON_HOST } mv_texture_memory;

/* A whole grid, or one brick of a grid. */
typedef struct {
    const mv_grid *grid;
    mv_texture_memory memory;
    bool is_resident;         /* it is the whole grid, and stays loaded for every pass */
    size_t first[3], size[3]; /* the voxels that it holds, including ghost voxels */
    /* The region that is drawn from this texture, in box coordinates. It is unbounded on the sides
     * where it reaches a face of the grid. */
    mv_bounds own;
    bool is_filtered; /* the hardware interpolates; else the kernel reads texels */
    bool is_shaded;   /* some layer takes gradients from it */
    /* In a filtered texture, an integer of 8 or 16 bits is stored unsigned, as
     * (value - lowest) * gain. A wider type is stored as a float. */
    int lowest, gain;
    double per_texel; /* a filtered fetch of x means the voxel value lowest + x * per_texel */
} mv_texture;

/* All the textures of a plan. */
typedef struct {
    mv_texture *textures;
    size_t count, capacity;
    /* Grid g has the textures from grid_starts[g] up to, but not including, grid_starts[g + 1]. */
    size_t *grid_starts;
    size_t bytes, resident_bytes; /* device memory for all textures, and for the resident ones */
    size_t item_count;            /* pass items: a layer counts once for each of its textures */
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
    bool forbids_bricks;    /* keep every grid whole, because no pass over bricks has fitted */
} mv_texture_limits;

/* Release the layout whether or not this worked. */
bool mv_layout_build(mv_texture_layout *layout, const mv_plan *plan,
                     const mv_texture_limits *limits, mv_binding binding, mv_error *error);
void mv_layout_release(mv_texture_layout *layout);

/* A filtered texture holds doubles as floats. */
static inline size_t mv_texel_bytes(const mv_texture *texture) {
    mv_type type = texture->grid->type;
    return mv_types[texture->is_filtered && type == MV_FLOAT64 ? MV_FLOAT32 : type].bytes;
}

static inline size_t mv_texture_bytes(const mv_texture *texture) {
    return texture->size[0] * texture->size[1] * texture->size[2] * mv_texel_bytes(texture);
}

/* Changes the sampler of a layer or an auxiliary layer to read texture `index` in place of its
 * grid. The sampler gets the brick's bounds, and the mapping from filtered texels to tf
 * coordinates. */
void mv_layout_adapt(const mv_texture_layout *layout, size_t index, mv_sampler *sampler);

#endif
