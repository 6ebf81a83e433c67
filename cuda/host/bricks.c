#include "host/bricks.h"

#include <string.h>

#include "base/memory.h"

enum {
    SMALLEST_BRICK = 4, /* voxels along a side, without ghost voxels */
    MAX_GROWTH = 8,     /* the most that ghost voxels may multiply the voxels of joined blocks by */
};

mv_brick mv_brick_at(const mv_grid *grid, const mv_partition_node *leaf, size_t ghost) {
    mv_brick brick;
    for (int a = 0; a < 3; a++) {
        double end = fmin(ceil((double)leaf->high[a]) + (double)ghost, (double)grid->size[a]);
        brick.first[a] = (size_t)fmax(floor((double)leaf->low[a]) - (double)ghost, 0);
        brick.size[a] = (size_t)end - brick.first[a];
    }
    return brick;
}

static bool are_within_limits(const mv_block_layout *bricks, const mv_grid *grid,
                              const mv_brick_limits *limits) {
    size_t voxels = 0;
    for (size_t i = 0; i < bricks->node_count; i++) {
        if (bricks->nodes[i].axis != MV_LEAF)
            continue;
        mv_brick brick = mv_brick_at(grid, &bricks->nodes[i], limits->ghost);
        for (int a = 0; a < 3; a++)
            if (brick.size[a] > limits->longest_side[a])
                return false;
        voxels += brick.size[0] * brick.size[1] * brick.size[2];
    }
    return voxels / MAX_GROWTH <= mv_grid_count(grid);
}

/* Finds the sides of a brick without ghost voxels. The longest is halved until the brick has few
 * enough voxels, or would get too small. */
static void find_sides(const mv_grid *grid, const mv_brick_limits *limits, size_t own[3]) {
    size_t ghost = limits->ghost;
    for (int a = 0; a < 3; a++) {
        size_t size = grid->size[a], side = limits->longest_side[a];
        own[a] = size <= side ? size : mv_divide_up(size, mv_divide_up(size, side - 2 * ghost));
    }
    for (;;) {
        size_t voxels = 1;
        int longest = 0;
        for (int a = 0; a < 3; a++) {
            voxels *= own[a] < grid->size[a] ? own[a] + 2 * ghost : own[a];
            longest = own[a] >= own[longest] ? a : longest;
        }
        if (voxels <= limits->most_voxels || own[longest] < 2 * (SMALLEST_BRICK + ghost))
            return;
        own[longest] = mv_divide_up(own[longest], 2);
    }
}

static bool cut_at_blocks(mv_block_layout *bricks, const mv_block_layout *joined, mv_error *error) {
    *bricks =
        (mv_block_layout){joined->size, mv_alloc(joined->count, sizeof *joined->places, error),
                          joined->count, .is_seamless = true};
    if (!bricks->places)
        return false;
    memcpy(bricks->places, joined->places, joined->count * sizeof *joined->places);
    return mv_block_layout_build(bricks, error);
}

static bool cut_evenly(mv_block_layout *bricks, const mv_grid *grid, const mv_brick_limits *limits,
                       mv_error *error) {
    size_t own[3], counts[3];
    find_sides(grid, limits, own);
    *bricks = (mv_block_layout){.count = 1, .is_seamless = true};
    for (int a = 0; a < 3; a++) {
        counts[a] = mv_divide_up(grid->size[a], own[a]);
        bricks->size.at[a] = (double)grid->size[a];
        bricks->count *= counts[a];
    }
    bricks->places = mv_alloc(bricks->count, sizeof *bricks->places, error);
    if (!bricks->places)
        return false;
    for (size_t i = 0; i < bricks->count; i++) {
        mv_block_place *place = &bricks->places[i];
        place->box_to_block = mv_scaling(mv_vec_of(1, 1, 1));
        for (size_t a = 0, rest = i; a < 3; rest /= counts[a++]) {
            size_t low = rest % counts[a] * own[a];
            place->own.low.at[a] = (double)low;
            place->own.high.at[a] = (double)mv_smaller(low + own[a], grid->size[a]);
        }
    }
    return mv_block_layout_build(bricks, error);
}

bool mv_cut_into_bricks(mv_block_layout *bricks, const mv_grid *grid, const mv_brick_limits *limits,
                        bool follows_blocks, mv_error *error) {
    if (follows_blocks && grid->layout) {
        if (!cut_at_blocks(bricks, grid->layout, error))
            return false;
        if (are_within_limits(bricks, grid, limits))
            return true;
        mv_block_layout_release(bricks);
    }
    return cut_evenly(bricks, grid, limits, error);
}
