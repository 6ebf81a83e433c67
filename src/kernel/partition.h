/* Finding the block that owns a point, in a grid that is stored as blocks.
 *
 * A partition is a tree that divides the grid's box into cells (kernel/data.h). The packet walks it
 * for one ray at a time, and all other rays that lie in the same cell share the result. So a packet
 * reads one block at a time, and the block of a point depends on that point alone. */
#ifndef MV_KERNEL_PARTITION_H
#define MV_KERNEL_PARTITION_H

#include "kernel/backend.h"
#include "kernel/maths.h"

/* Declares a function that samples through blocks. A back end may decide whether it is inlined. */
#ifndef MV_BLOCK_FUNCTION
#define MV_BLOCK_FUNCTION MV_NOINLINE
#endif

MV_INLINE mv_point mv_transform_point(const float map[3][4], mv_point point) {
    mv_point mapped;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        mapped.at[a] = mv_dot_with(map[a], point.at) + map[a][3];
    return mapped;
}

/* The value of x, y or z. An array that a variable indexes would be slow on a GPU. */
MV_INLINE float mv_along(const float at[3], int axis) {
    return axis == 0 ? at[0] : axis == 1 ? at[1] : at[2];
}

/* The index, among a node's children, of the one that holds a coordinate along its axis. */
MV_INLINE int mv_child_at(const mv_partition_node *node, float coordinate) {
    if (node->count == 2)
        return coordinate >= node->plane;
    float voxel = (float)(int)(coordinate > 0.0f ? coordinate < 2e6f ? coordinate : 2e6f : 0.0f);
    int child = (int)((voxel - node->plane) * node->inverse_width);
    return child < 0 ? 0 : child < node->count ? child : node->count - 1;
}

/* The leaf that holds the point of one lane. With `stops_at_level`, it is the first node on the way
 * there whose blocks have one resolution. */
MV_INLINE const mv_partition_node *mv_node_at(const mv_kernel_params *params,
                                              const mv_sampler *sampler, mv_point point, int lane,
                                              bool stops_at_level) {
    const mv_partition_node *nodes = params->partitions + sampler->partition, *node = nodes;
    const float at[3] = {lane_extract(point.at[0], lane), lane_extract(point.at[1], lane),
                         lane_extract(point.at[2], lane)};
    while (stops_at_level ? node->voxel_side == 0.0f : node->axis != MV_LEAF)
        node = nodes + node->first + mv_child_at(node, mv_along(at, node->axis));
    return node;
}

MV_INLINE lane_mask mv_is_in_cell(const mv_partition_node *node, mv_point point) {
    return (point.at[0] >= node->low[0]) & (point.at[0] < node->high[0]) &
           (point.at[1] >= node->low[1]) & (point.at[1] < node->high[1]) &
           (point.at[2] >= node->low[2]) & (point.at[2] < node->high[2]);
}

/* A sampler's block with this index. NULL for MV_NO_BLOCK, or if the current pass lacks it. */
MV_INLINE const mv_block *mv_block_of(const mv_kernel_params *params, const mv_sampler *sampler,
                                      int index) {
    const mv_block *block = params->blocks + sampler->first_block + (index < 0 ? 0 : index);
    return index < 0 || (MV_HAS_PASSES && block->sampler.grid < 0) ? 0 : block;
}

/* Takes a point from the grid's box coordinates to those of a block's sampler. */
MV_INLINE mv_point mv_point_in_block(const mv_sampler *sampler, const mv_block *block,
                                     mv_point point) {
    return MV_HAS(sampler, MV_PLACED_BLOCKS) ? mv_transform_point(block->box_to_block, point)
                                             : point;
}

/* The index of the block that owns each point, among a leaf's candidates, or MV_NO_BLOCK. That is
 * the finest, and among equals the one in which the point lies deepest. */
MV_NOINLINE lane_f mv_choose_block(const mv_kernel_params *params, const mv_sampler *sampler,
                                   const mv_partition_node *leaf, mv_point point) {
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        point.at[a] = lane_clamp(point.at[a], lane_of(0.0f), lane_of(sampler->size[a]));
    lane_f chosen = lane_of((float)MV_NO_BLOCK), best_depth = chosen, best_rank = chosen;
    MV_NO_UNROLL
    for (int i = 0; i < leaf->count; i++) {
        int index = params->partitions[sampler->partition + leaf->first + i].block;
        const mv_block *block = params->blocks + sampler->first_block + index;
        mv_point local = mv_transform_point(block->box_to_block, point);
        lane_f least = lane_of(MV_T_INFINITY), sum = lane_of(0.0f);
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            lane_f depth = lane_min(local.at[a] - block->low[a], block->high[a] - local.at[a]);
            least = lane_min(least, depth);
            sum = sum + depth;
        }
        lane_f depth = least + MV_DEPTH_TIE_WEIGHT * sum;
        lane_mask wins = (least >= -MV_BLOCK_EPSILON) &
                         ((chosen < 0.0f) | ((best_rank == block->rank) & (depth > best_depth)));
        chosen = lane_select(wins, lane_of((float)index), chosen);
        best_depth = lane_select(wins, depth, best_depth);
        best_rank = lane_select(wins, lane_of(block->rank), best_rank);
    }
    return chosen;
}

/* A walk over the blocks that own a packet's points. */
typedef struct {
    lane_mask pending; /* the lanes whose block is still to come */
    lane_mask owned;   /* the lanes whose point lies in `block` */
    const mv_block *block;
} mv_block_walk;

/* Moves on to the next block, and is false after the last. Points that no block owns are left
 * out. */
MV_INLINE bool mv_next_block(const mv_kernel_params *params, const mv_sampler *sampler,
                             mv_point point, mv_block_walk *walk) {
    for (unsigned waiting; (waiting = lane_ballot(walk->pending));) {
        int lane = lane_lowest_bit(waiting);
        const mv_partition_node *leaf = mv_node_at(params, sampler, point, lane, false);
        int index = leaf->block;
        lane_mask owned = walk->pending & mv_is_in_cell(leaf, point);
        if (MV_HAS(sampler, MV_PLACED_BLOCKS) && leaf->count) {
            lane_f chosen = mv_choose_block(params, sampler, leaf, point);
            index = (int)lane_extract(chosen, lane);
            owned = owned & (chosen == (float)index);
        }
        walk->block = mv_block_of(params, sampler, index);
        /* The cell of a brick reaches into its neighbours, which a pass may have without it. */
        if (MV_HAS_PASSES && !walk->block && index >= 0)
            owned = lane_index() == lane;
        walk->owned = owned | (lane_index() == lane);
        walk->pending = walk->pending & lane_not(walk->owned);
        if (walk->block)
            return true;
    }
    return false;
}

/* Runs the statement that follows for each block that owns the point of an `active` lane. */
#define MV_FOR_EACH_BLOCK(walk, params, sampler, point, active)                                    \
    for (mv_block_walk walk = {active, active, 0}; mv_next_block(params, sampler, point, &(walk));)

/* The tf coordinate where no block lies. */
MV_INLINE lane_f mv_gap_tf_coord(const mv_sampler *sampler) {
    return MV_HAS(sampler, MV_WIDE_SAMPLING) && sampler->nan_tf_coord != 0.0f
               ? lane_from_bits(lane_of_int(0x7fc00000))
               : lane_of(0.0f);
}

/* Takes a gradient from a block's axes to those of the grid's box, in the lanes that it owns. */
MV_INLINE void mv_take_block_gradient(const mv_sampler *sampler, const mv_block_walk *walk,
                                      const lane_f own[3], lane_f gradient[3]) {
    const float(*map)[4] = walk->block->box_to_block;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = lane_select(walk->owned,
                                  MV_HAS(sampler, MV_PLACED_BLOCKS)
                                      ? own[0] * map[0][a] + own[1] * map[1][a] + own[2] * map[2][a]
                                      : own[a],
                                  gradient[a]);
}

MV_NOINLINE lane_f mv_refined_voxel_side(const mv_kernel_params *params, const mv_sampler *sampler,
                                         mv_point point, lane_mask pending) {
    lane_f side = lane_of(1.0f);
    for (unsigned waiting; (waiting = lane_ballot(pending));) {
        int lane = lane_lowest_bit(waiting);
        const mv_partition_node *node = mv_node_at(params, sampler, point, lane, true);
        lane_mask is_inside = pending & (mv_is_in_cell(node, point) | (lane_index() == lane));
        side = lane_select(is_inside, lane_of(node->voxel_side), side);
        pending = pending & lane_not(is_inside);
    }
    return side;
}

/* The side of the voxels at the `active` points, in those of the layer's box. */
MV_INLINE lane_f mv_voxel_side_at(const mv_kernel_params *params, const mv_layer *layer,
                                  mv_point point, lane_mask active) {
    return MV_HAS(layer, MV_REFINED) ? mv_refined_voxel_side(params, &layer->sampler, point, active)
                                     : lane_of(1.0f);
}

/* A part of a ray through a layer with MV_REFINED, in which the voxels have one size. */
typedef struct {
    lane_f enter, leave, step;
} mv_level_interval;

/* The first node with one resolution that a lane's ray is in at `t`. The planes are compared by
 * their t, so that the nodes divide the ray into intervals without gaps, however it is rounded. */
MV_INLINE const mv_partition_node *mv_level_node_on(const mv_partition_node *nodes,
                                                    const mv_box_ray *box_ray, lane_f lanes_t,
                                                    int lane) {
    float t = lane_extract(lanes_t, lane), origins[3], inverses[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        origins[a] = lane_extract(box_ray->origin[a], lane);
        inverses[a] = lane_extract(box_ray->inverse[a], lane);
    }
    const mv_partition_node *node = nodes;
    while (node->voxel_side == 0.0f) {
        int axis = node->axis, first = 0, last = node->count - 1;
        float origin = mv_along(origins, axis), inverse = mv_along(inverses, axis);
        while (first < last) {
            int middle = (first + last + 1) / 2;
            bool has_passed = t >= (nodes[node->first + middle].low[axis] - origin) * inverse;
            if (has_passed == (inverse > 0.0f))
                first = middle;
            else
                last = middle - 1;
        }
        node = nodes + node->first + first;
    }
    return node;
}

/* The interval that contains `t`, in the lanes that are `pending`. Others get the whole ray. */
MV_NOINLINE mv_level_interval mv_level_interval_at(const mv_kernel_params *params,
                                                   const mv_layer *layer, const mv_box_ray *box_ray,
                                                   lane_f t, lane_mask pending) {
    mv_level_interval found = {lane_of(0.0f), lane_of(MV_T_INFINITY), lane_of(layer->view.step)};
    for (unsigned waiting; (waiting = lane_ballot(pending));) {
        int lane = lane_lowest_bit(waiting);
        const mv_partition_node *node =
            mv_level_node_on(params->partitions + layer->sampler.partition, box_ray, t, lane);
        lane_f enter = lane_of(0.0f), leave = lane_of(MV_T_INFINITY);
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            lane_f at_low = (node->low[a] - box_ray->origin[a]) * box_ray->inverse[a];
            lane_f at_high = (node->high[a] - box_ray->origin[a]) * box_ray->inverse[a];
            enter = lane_max(enter, lane_min(at_low, at_high));
            leave = lane_min(leave, lane_max(at_low, at_high));
        }
        lane_mask is_inside = pending & (t >= enter) & (t < leave);
        float side = node->voxel_side < layer->most_steps ? node->voxel_side : layer->most_steps;
        found.enter = lane_select(is_inside, enter, found.enter);
        found.leave = lane_select(is_inside, leave, found.leave);
        found.step = lane_select(is_inside, lane_of(layer->view.step * side), found.step);
        pending = pending & lane_not(is_inside | (lane_index() == lane));
    }
    return found;
}

#endif
