/* How a plan's voxels are laid out in textures. Each grid is one, at its own size, unless it is too
 * long for the device or too large for the budget; then it is cut into overlapping bricks.
 *
 * Only a plain medium can be drawn brick by brick. Any other grid must be at hand as a whole, so
 * where it cannot be one texture it is read from plain memory: the device's, or else the host's. */
#ifndef MV_HOST_TEXTURES_H
#define MV_HOST_TEXTURES_H

#include "view/backend.h"

/* Up to this many parts, the kernel has its layers in constant memory, whose cache holds no more;
 * and up to the second, its lists in shared memory. */
enum { MV_MOST_CONSTANT_PARTS = 4, MV_MOST_SHARED_PARTS = 1024 };

enum { MV_MOST_REFERENCES = 256 }; /* in one kernel, on every GPU so far */

typedef enum { MV_IN_ARRAY, MV_ON_DEVICE, MV_ON_HOST } mv_texture_memory;

typedef struct {
    const mv_grid *grid;
    mv_texture_memory memory;
    bool is_pinned;           /* it is the whole grid, and there for every pass */
    size_t first[3], size[3]; /* the voxels that it holds */
    mv_bounds own;            /* the part of the box that it answers for; endless at the faces */
    bool is_filtered;         /* by the hardware; else the kernel reads single texels */
    bool is_shaded;
    /* If filtered, an integer of 8 or 16 bits is stored unsigned, as (value - lowest) * gain, and a
     * wider one as a float. */
    int lowest, gain;
    double per_texel; /* the stored value that a filtered 1 stands for, above `lowest` */
} mv_texture;

typedef struct {
    mv_texture *textures;
    size_t count, capacity;
    size_t *grid_starts;        /* grid g has the textures from grid_starts[g] up to the next's */
    size_t bytes, pinned_bytes; /* on the device */
    size_t part_count;          /* each layer counts once for each of its textures */
    mv_flags flags;             /* all that its layers can have */
    bool is_exact;
    bool uses_references;
} mv_texture_layout;

typedef struct {
    size_t longest_side[3];
    size_t bytes; /* for all textures at a time */
    bool has_references;
    bool forbids_bricks; /* because not even a few fit */
} mv_texture_limits;

/* Release the layout whether or not this worked. */
bool mv_layout_build(mv_texture_layout *layout, const mv_plan *plan,
                     const mv_texture_limits *limits, mv_binding binding, mv_error *error);
void mv_layout_release(mv_texture_layout *layout);

static inline size_t mv_texture_bytes(const mv_texture *texture) {
    return texture->size[0] * texture->size[1] * texture->size[2] *
           mv_types[texture->grid->type].bytes;
}

/* Turns a shot's layer into the one that reads texture `index`. */
void mv_layout_adapt(const mv_texture_layout *layout, size_t index, mv_sampler *sampler);

#endif
