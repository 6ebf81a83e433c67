#include "volume/blocks.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/parallel.h"

bool mv_grid_create_blocks(mv_grid *grid, const mv_block_layout *layout, mv_error *error) {
    for (int a = 0; a < 3; a++)
        grid->size[a] = (size_t)layout->size.at[a];
    grid->layout = layout;
    grid->blocks = mv_alloc(layout->count, sizeof *grid->blocks, error);
    grid->block_count = grid->blocks ? layout->count : 0;
    return grid->blocks != NULL;
}

/* Few blocks divide the threads between them. */
static int threads_for_block(const mv_grid *grid, const mv_context *context) {
    return (int)mv_divide_up((size_t)context->threads, grid->block_count);
}

typedef struct {
    mv_grid *grid;
    const mv_context *context; /* for one block */
    const mv_grid *from;
    mv_grid_map *map;
    const void *user;
} blocks_job;

static bool map_block(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const blocks_job *job = user;
    return job->map(&job->grid->blocks[index], &job->from->blocks[index], job->user, job->context,
                    error);
}

bool mv_grid_map_blocks(mv_grid *made, const mv_grid *from, mv_grid_map *map, const void *user,
                        const mv_context *context, mv_error *error) {
    if (!from->blocks)
        return map(made, from, user, context, error);
    blocks_job job = {made, MV_WITH_THREADS(context, threads_for_block(from, context)), from, map,
                      user};
    if (!mv_grid_create_blocks(made, from->layout, error) ||
        !mv_parallel_for(context, from->block_count, map_block, &job, error))
        return false;
    made->type = made->blocks->type;
    made->slope = made->blocks->slope;
    made->finite = made->blocks->finite;
    return true;
}

static bool scan_block(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const blocks_job *job = user;
    mv_grid *block = &job->grid->blocks[index];
    return block->macrocells.value_ranges || mv_grid_scan(block, 1, job->context, error);
}

/* A range of macrocells along one axis. */
typedef struct {
    size_t first, end;
} cell_range;

static cell_range cells_between(const mv_macrocells *cells, int axis, double low, double high) {
    double side = (double)cells->side, last = (double)cells->count[axis] - 1;
    return (cell_range){(size_t)mv_clamp(low / side, 0, last),
                        (size_t)mv_clamp(high / side, 0, last) + 1};
}

/* Widens a range by some macrocells of a block. */
static void include_cells(const mv_grid *block, const cell_range along[3], mv_value_range *span) {
    const size_t *count = block->macrocells.count;
    for (size_t z = along[2].first; z < along[2].end; z++) {
        for (size_t y = along[1].first; y < along[1].end; y++) {
            for (size_t x = along[0].first; x < along[0].end; x++) {
                mv_value_range own = mv_macrocell_range(block, (z * count[1] + y) * count[0] + x);
                *span = (mv_value_range){mv_min(own.low, span->low), mv_max(own.high, span->high)};
            }
        }
    }
}

/* Widens the ranges of the grid's macrocells at `z` by what a block may give a sample within half a
 * voxel of them. A block's macrocell allows for half of its own voxel, which is enough where that
 * is the grid's. A coarser block gets more, since cubic interpolation reaches further there. */
static void include_block(const mv_grid *grid, size_t index, size_t z, mv_value_range *spans) {
    const mv_block_place *place = &grid->layout->places[index];
    const mv_grid *block = &grid->blocks[index];
    cell_range along[3];
    for (int a = 0; a < 3; a++)
        along[a] = cells_between(&grid->macrocells, a, place->bounds.low.at[a] - 0.5,
                                 place->bounds.high.at[a] + 0.5);
    if (z < along[2].first || z >= along[2].end)
        return;
    double side = (double)grid->macrocells.side;
    mv_bounds first =
        mv_map_bounds(&place->box_to_block,
                      (mv_bounds){{{-0.5, -0.5, (double)z * side - 0.5}},
                                  {{side + 0.5, side + 0.5, (double)(z + 1) * side + 0.5}}});
    double spare = place->rank ? 0.5 : -0.5;
    const mv_vec *axes = place->box_to_block.axis;
    for (size_t y = along[1].first; y < along[1].end; y++) {
        for (size_t x = along[0].first; x < along[0].end; x++) {
            cell_range own[3];
            for (int a = 0; a < 3; a++) {
                double shift = ((double)x * axes[0].at[a] + (double)y * axes[1].at[a]) * side;
                own[a] = cells_between(&block->macrocells, a, first.low.at[a] + shift - spare,
                                       first.high.at[a] + shift + spare - 1e-6);
            }
            include_cells(block, own, &spans[y * grid->macrocells.count[0] + x]);
        }
    }
}

/* Fills the grid's macrocells at one z. A range without values has its ends the wrong way round. */
static bool gather_slab(void *user, size_t z, int worker, mv_error *error) {
    (void)worker;
    mv_grid *grid = user;
    size_t count = grid->macrocells.count[0] * grid->macrocells.count[1];
    mv_value_range *spans = mv_alloc(count, sizeof *spans, error);
    if (!spans)
        return false;
    for (size_t i = 0; i < count; i++)
        spans[i] = (mv_value_range){INFINITY, -INFINITY};
    for (size_t b = 0; b < grid->block_count; b++)
        include_block(grid, b, z, spans);
    /* The largest 64-bit integers round to doubles that are beyond their type. */
    double most = grid->type == MV_INT64    ? 0x1p63 - 1024
                  : grid->type == MV_UINT64 ? 0x1p64 - 2048
                                            : INFINITY;
    for (size_t i = 0; i < count; i++) {
        mv_value_range span = spans[i].low <= spans[i].high ? spans[i] : (mv_value_range){1, 0};
        size_t cell = z * count + i;
        mv_set_voxel(grid->macrocells.value_ranges, grid->type, 2 * cell, fmin(span.low, most));
        mv_set_voxel(grid->macrocells.value_ranges, grid->type, 2 * cell + 1,
                     fmin(span.high, most));
    }
    free(spans);
    return true;
}

bool mv_grid_scan_blocks(mv_grid *grid, const mv_context *context, mv_error *error) {
    blocks_job job = {grid, .context = MV_WITH_THREADS(context, threads_for_block(grid, context))};
    if (!mv_parallel_for(context, grid->block_count, scan_block, &job, error))
        return false;
    grid->type = grid->blocks->type;
    grid->slope = grid->blocks->slope;
    grid->intercept = grid->blocks->intercept;
    grid->finite = grid->blocks->finite;
    for (const mv_grid *block = grid->blocks; block < grid->blocks + grid->block_count; block++) {
        grid->finite = (mv_value_range){fmin(grid->finite.low, block->finite.low),
                                        fmax(grid->finite.high, block->finite.high)};
        grid->has_nan_voxels |= block->has_nan;
        grid->has_infinity |= block->has_infinity;
    }
    grid->faces = grid->finite;
    grid->has_nan = grid->has_nan_voxels || (grid->layout->has_gaps && !grid->labels);
    return mv_grid_create_macrocells(grid, error) &&
           mv_parallel_for(context, grid->macrocells.count[2], gather_slab, grid, error);
}
