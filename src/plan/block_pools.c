/* Gives each sampler of a grid with blocks its partition, and a sampler for each block. */
#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "plan/builder.h"

/* Where only the gaps between the blocks need wide sampling, the blocks themselves go without. */
static mv_block describe_block(const mv_sampler *whole, const mv_grid *grid, size_t index) {
    const mv_block_place *place = &grid->layout->places[index];
    mv_block block = {*whole, .rank = (float)place->rank};
    if (whole->tf_coord_scale != 0)
        block.sampler.flags &= ~(mv_flags)MV_WIDE_SAMPLING;
    mv_write_map(place->box_to_block, block.box_to_block);
    for (int a = 0; a < 3; a++) {
        block.sampler.size[a] = (float)grid->blocks[index].size[a];
        block.sampler.crop_first[a] = 0;
        block.sampler.crop_last[a] = block.sampler.size[a] - 1;
        block.low[a] = (float)place->own.low.at[a];
        block.high[a] = (float)place->own.high.at[a];
    }
    return block;
}

/* The CPU finds the blocks' voxels after those of all other grids. */
static bool add_grid(mv_plan *plan, const mv_grid *grid, size_t *capacities, mv_sampler *first,
                     mv_error *error) {
    const mv_block_layout *layout = grid->layout;
    if (!mv_reserve(&plan->nodes, &capacities[0], plan->node_count + layout->node_count,
                    sizeof *plan->nodes, error) ||
        !mv_reserve(&plan->host_grids, &capacities[1], plan->host_grid_count + grid->block_count,
                    sizeof *plan->host_grids, error))
        return false;
    first->partition = (int)plan->node_count;
    memcpy(plan->nodes + plan->node_count, layout->nodes, layout->node_count * sizeof *plan->nodes);
    plan->node_count += layout->node_count;
    first->grid = (int)plan->host_grid_count;
    for (size_t i = 0; i < grid->block_count; i++)
        plan->host_grids[plan->host_grid_count++] = mv_host_grid_of(&grid->blocks[i]);
    return true;
}

static bool add_blocks(mv_plan *plan, mv_sampler *sampler, const mv_sampler *first,
                       size_t *capacity, mv_error *error) {
    const mv_grid *grid = plan->grids[sampler->grid];
    if (plan->block_count + grid->block_count > INT_MAX / 256 || plan->node_count > INT_MAX / 2)
        return mv_fail(error, "the scene's volumes have too many blocks in all");
    if (!mv_reserve(&plan->blocks, capacity, plan->block_count + grid->block_count,
                    sizeof *plan->blocks, error))
        return false;
    sampler->flags |= MV_BLOCKS | MV_PLACED_BLOCKS;
    sampler->partition = first->partition;
    sampler->first_block = (int)plan->block_count;
    for (size_t i = 0; i < grid->block_count; i++) {
        plan->blocks[plan->block_count] = describe_block(sampler, grid, i);
        plan->blocks[plan->block_count++].sampler.grid = first->grid + (int)i;
    }
    return true;
}

bool mv_pool_blocks(const mv_plan_builder *builder, mv_error *error) {
    mv_plan *plan = builder->plan;
    /* For each grid, where its partition and its first block's voxels are. */
    mv_sampler *firsts = mv_alloc(plan->grid_count, sizeof *firsts, error);
    size_t capacities[3] = {0, plan->host_grid_count, 0};
    bool ok = firsts != NULL;
    for (size_t g = 0; ok && g < plan->grid_count; g++)
        ok = !plan->grids[g]->blocks ||
             add_grid(plan, plan->grids[g], capacities, &firsts[g], error);
    for (size_t slot = 0; ok && slot < plan->layer_count + plan->counts.aux_layers; slot++) {
        mv_sampler *sampler = mv_sampler_in(builder, slot);
        ok = sampler->grid < 0 || !plan->grids[sampler->grid]->blocks ||
             add_blocks(plan, sampler, &firsts[sampler->grid], &capacities[2], error);
    }
    free(firsts);
    return ok;
}
