/* Where the blocks of a grid lie in its box, and which of them owns each point. Where blocks
 * overlap, that is the finest, and among equals the one in which the point lies deepest. */
#ifndef MV_BASE_BLOCK_LAYOUT_H
#define MV_BASE_BLOCK_LAYOUT_H

#include "base/bounds.h"
#include "base/error.h"
#include "kernel/data.h"

/* Faces that are closer together than this many voxels lie in one plane. Files round their origins.
 */
#define MV_FACE_TOLERANCE 0.02

typedef struct {
    mv_affine box_to_block; /* from the grid's box coordinates to the block's */
    mv_bounds own;          /* the part that the block may own, in its box coordinates */

    /* mv_block_layout_build fills in the rest. */
    mv_bounds bounds;  /* around that part, in the grid's box coordinates */
    bool fills_bounds; /* its axes run along those of the grid */
    int rank;          /* 0 for the finest blocks, and one more for each coarser resolution */
    float voxel_side;  /* as in mv_partition_node */
} mv_block_place;

typedef struct {
    mv_vec size; /* of the grid's box */
    mv_block_place *places;
    size_t count;
    /* All blocks have the same values where they overlap, and they leave no gap. Then no leaf needs
     * candidates. */
    bool is_seamless;

    /* mv_block_layout_build fills in the rest. */
    mv_partition_node *nodes; /* the partition, with its root first */
    size_t node_count, node_capacity;
    bool has_gaps;  /* some part of the box may lie in no block */
    float coarsest; /* the largest `voxel_side` */
} mv_block_layout;

/* Builds the partition of a layout whose first four fields are set. */
bool mv_block_layout_build(mv_block_layout *layout, mv_error *error);

/* Frees the places and the nodes. */
void mv_block_layout_release(mv_block_layout *layout);

const mv_partition_node *mv_leaf_at(const mv_block_layout *layout, mv_vec point);

/* The index of the block that owns a point of this leaf, or MV_NO_BLOCK. */
int mv_owner_at(const mv_block_layout *layout, const mv_partition_node *leaf, mv_vec point);

#endif
