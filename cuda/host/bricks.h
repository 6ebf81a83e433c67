/* Cutting a grid into bricks, which are blocks (kernel/partition.h) that exist only on the GPU. A
 * brick keeps the grid's coordinates, and holds a margin of ghost voxels around its cell. */
#ifndef MV_HOST_BRICKS_H
#define MV_HOST_BRICKS_H

#include "volume/grid.h"

typedef struct {
    const size_t *longest_side; /* of a brick along x, y and z, with its ghost voxels */
    size_t most_voxels;         /* in a brick, unless that would make it tiny */
    size_t ghost;               /* ghost voxels on each side */
} mv_brick_limits;

/* The voxels that a brick holds, including ghost voxels. */
typedef struct {
    size_t first[3], size[3];
} mv_brick;

/* The brick for a leaf of a partition of the grid. */
mv_brick mv_brick_at(const mv_grid *grid, const mv_partition_node *leaf, size_t ghost);

/* Divides the grid into bricks within the limits, or leaves it as one. With `follows_blocks`, a
 * grid that was joined from blocks gets a brick for each, unless one is too long for a texture, or
 * they are so thin that ghost voxels would make up nearly all of them. Release `bricks` even if
 * this fails. */
bool mv_cut_into_bricks(mv_block_layout *bricks, const mv_grid *grid, const mv_brick_limits *limits,
                        bool follows_blocks, mv_error *error);

#endif
