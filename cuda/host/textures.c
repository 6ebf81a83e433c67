#include "host/textures.h"

#include <stdlib.h>

#include "base/memory.h"

/* Bricks are made small enough for this many to fit the budget, so that a slab of depth fits and
 * each brick is uploaded only once. */
enum { BRICKS_IN_BUDGET = 64 };

/* A brick's leaf reaches half a run into its neighbours, so that a run is read from one texture,
 * but no further than this many voxels. */
#define MAX_LEAF_REACH 4.0

/* A flag beyond the layers' own, which says that an auxiliary layer reads the grid. */
#define IS_AUX (1ULL << 63)
/* A grid with any of these flags must be resident. */
#define STAYS_RESIDENT (MV_LABELS | MV_RGB | MV_SURFACE | MV_PROJECTED | MV_GEOMETRY | IS_AUX)

/* `flags` are those of all the layers that read the grid. */
static mv_texture texture_for(const mv_grid *grid, mv_flags flags, bool is_exact) {
    mv_texture texture = {
        .grid = grid,
        .name = {grid->serial},
        .voxels.size = {grid->size[0], grid->size[1], grid->size[2]},
        .own.high = {{(double)grid->size[0], (double)grid->size[1], (double)grid->size[2]}},
        .is_filtered = !is_exact && !(flags & (MV_NEAREST | MV_NEEDS_RAW_VOXELS)),
        .is_shaded = flags & (MV_SHADED | MV_GRADIENT_OPACITY | MV_COLOR_DEPTH),
        .is_resident = flags & STAYS_RESIDENT,
        .gain = 1,
        .per_texel = 1};
    if (!texture.is_filtered || grid->type >= MV_FLOAT32)
        return texture;
    /* A normalised signed texel cannot tell its lowest value from the next, so signed data is
     * shifted. The hardware also rounds what it interpolates to 16 bits, so data with a narrow
     * range is stretched over all 16. */
    int span = (int)(grid->finite.high - grid->finite.low);
    bool is_byte = mv_types[grid->type].bytes == 1;
    if (!is_byte && span > 0)
        texture.gain = UINT16_MAX / span;
    if (texture.gain > 1 || grid->type == MV_INT8 || grid->type == MV_INT16)
        texture.lowest = (int)grid->finite.low;
    /* The hardware returns integers as fractions of their type's largest value. Erring upwards
     * keeps a voxel that is exactly at a jump of the transfer function on the jump's upper side. */
    texture.per_texel = (is_byte ? UINT8_MAX : UINT16_MAX) / (double)texture.gain * (1 + 0x1p-21);
    return texture;
}

/* The state of one attempt to lay the grids out. */
typedef struct {
    mv_texture_layout *layout;
    const mv_texture_limits *limits;
    const mv_flags *flags; /* for each grid, those of all the samplers that read it */
    size_t budget;         /* SIZE_MAX unless the plan is drawn in passes */
    bool cuts_at_blocks;
    mv_error *error;
} layout_job;

static bool add_texture(const layout_job *job, mv_texture texture) {
    mv_texture_layout *layout = job->layout;
    if (!mv_reserve(&layout->textures, &layout->capacity, layout->count + 1, sizeof texture,
                    job->error))
        return false;
    texture.is_resident |= job->limits->forbids_passes || texture.is_on_host;
    texture.is_linear |= texture.is_on_host;
    texture.is_filtered &= !texture.is_linear;
    layout->textures[layout->count++] = texture;
    size_t bytes = texture.is_on_host ? 0 : mv_texture_bytes(&texture);
    layout->bytes += bytes;
    layout->resident_bytes += texture.is_resident ? bytes : 0;
    return true;
}

/* Resident textures may take half of the budget. */
static bool lacks_room(const layout_job *job, const mv_texture *texture) {
    return (texture->is_resident || job->limits->forbids_passes) &&
           job->layout->resident_bytes + mv_texture_bytes(texture) > job->budget / 2;
}

static bool add_blocks(const layout_job *job, const mv_grid *grid, mv_flags flags) {
    for (size_t i = 0; i < grid->block_count; i++) {
        mv_texture texture = texture_for(&grid->blocks[i], flags, job->layout->is_exact);
        if (!grid->borrows_blocks) {
            texture.name[0] = grid->serial;
            texture.name[1] = i;
        }
        texture.own = grid->layout->places[i].bounds;
        texture.is_on_host = lacks_room(job, &texture);
        for (int a = 0; a < 3; a++)
            texture.is_on_host |= texture.voxels.size[a] > job->limits->longest_side[a];
        if (!add_texture(job, texture))
            return false;
    }
    return true;
}

/* Copies a partition, and gives each of its leaves a brick. */
static bool add_bricks(const layout_job *job, mv_texture brick, const mv_block_layout *cut,
                       size_t ghost, double reach) {
    mv_texture_layout *layout = job->layout;
    if (!mv_reserve(&layout->nodes, &layout->node_capacity, layout->node_count + cut->node_count,
                    sizeof *layout->nodes, job->error))
        return false;
    for (size_t i = 0, first = layout->count; i < cut->node_count; i++) {
        mv_partition_node *node = &layout->nodes[layout->node_count++];
        *node = cut->nodes[i];
        if (node->axis != MV_LEAF)
            continue;
        node->block = (int)(layout->count - first);
        brick.voxels = mv_brick_at(brick.grid, node, ghost);
        for (int a = 0; a < 3; a++) {
            brick.own.low.at[a] = node->low[a];
            brick.own.high.at[a] = node->high[a];
            node->low[a] -= (float)reach;
            node->high[a] += (float)reach;
        }
        if (!add_texture(job, brick))
            return false;
    }
    return true;
}

static bool add_whole_or_bricks(const layout_job *job, const mv_grid *grid, mv_flags flags,
                                int *partition) {
    mv_texture whole = texture_for(grid, flags, job->layout->is_exact);
    whole.is_on_host = lacks_room(job, &whole);
    whole.is_linear = flags & MV_GEOMETRY;
    if (whole.is_on_host || whole.is_linear)
        return add_texture(job, whole);
    /* Gradients and cubic interpolation read two voxels further. */
    double reach = fmin(job->layout->plan->scene->render.step * MV_HALF_RUN, MAX_LEAF_REACH) + 0.25;
    bool is_resident = whole.is_resident || job->limits->forbids_passes;
    mv_brick_limits limits = {job->limits->longest_side,
                              is_resident ? SIZE_MAX
                                          : job->budget / BRICKS_IN_BUDGET / mv_texel_bytes(&whole),
                              (size_t)ceil(reach + 1.625) + ((flags & MV_CUBIC) != 0)};
    mv_block_layout cut;
    bool ok = mv_cut_into_bricks(&cut, grid, &limits, job->cuts_at_blocks, job->error);
    if (cut.node_count > 1)
        *partition = (int)job->layout->node_count;
    ok = ok && (cut.node_count > 1 ? add_bricks(job, whole, &cut, limits.ghost, reach)
                                   : add_texture(job, whole));
    mv_block_layout_release(&cut);
    return ok;
}

static bool lay_out_grids(const layout_job *job) {
    mv_texture_layout *layout = job->layout;
    const mv_plan *plan = layout->plan;
    layout->count = layout->bytes = layout->resident_bytes = 0;
    layout->node_count = plan->node_count;
    for (size_t g = 0; g < plan->grid_count; g++) {
        const mv_grid *grid = plan->grids[g];
        mv_grid_textures *textures = &layout->grids[g];
        *textures = (mv_grid_textures){layout->count, .partition = -1};
        if (grid->blocks ? !add_blocks(job, grid, job->flags[g])
                         : !add_whole_or_bricks(job, grid, job->flags[g], &textures->partition))
            return false;
        textures->count = layout->count - textures->first;
    }
    return true;
}

/* Changes a sampler to read the texture with this index. */
static void adapt(const mv_texture_layout *layout, size_t index, bool has_nan,
                  mv_sampler *sampler) {
    const mv_texture *texture = &layout->textures[index];
    sampler->grid = (int)index;
    sampler->flags |= texture->is_linear && !(sampler->flags & MV_GEOMETRY) ? MV_UNTEXTURED : 0;
    for (int a = 0; a < 3; a++)
        sampler->first_voxel[a] = (float)texture->voxels.first[a];
    if (!texture->is_filtered)
        return;
    sampler->flags |= MV_FILTERED;
    /* Only NaN still needs wide sampling, which then reads the same texture. */
    if (!has_nan)
        sampler->flags &= ~(mv_flags)(MV_WIDE_SAMPLING | MV_MODERATE);
    if (texture->grid->type == MV_FLOAT64)
        sampler->type = MV_FLOAT32;
    sampler->texel_scale = (float)(texture->per_texel * sampler->wide_scale);
    sampler->texel_offset = (float)((sampler->wide_offset - texture->lowest) * sampler->wide_scale);
}

static const mv_sampler *planned_sampler(const mv_plan *plan, size_t slot) {
    return slot < plan->layer_count ? &plan->layers[slot].layer.sampler
                                    : &plan->pools.aux_layers[slot - plan->layer_count].sampler;
}

/* Points a copy of a plan's sampler at its textures, and adds its blocks to the layout. */
static bool add_sampler(mv_texture_layout *layout, mv_sampler *sampler, mv_error *error) {
    const mv_grid *grid = layout->plan->grids[sampler->grid];
    const mv_grid_textures *textures = &layout->grids[sampler->grid];
    if (textures->partition >= 0) {
        sampler->flags |= MV_BLOCKS;
        sampler->partition = textures->partition;
    }
    if (sampler->flags & MV_BLOCKS) {
        if (!mv_reserve(&layout->blocks, &layout->block_capacity,
                        layout->block_count + textures->count, sizeof *layout->blocks, error))
            return false;
        for (size_t i = 0; i < textures->count; i++) {
            mv_block *block = &layout->blocks[layout->block_count + i];
            *block = grid->blocks ? layout->plan->blocks[(size_t)sampler->first_block + i]
                                  : (mv_block){*sampler, .rank = 0};
            adapt(layout, textures->first + i, layout->textures[textures->first + i].grid->has_nan,
                  &block->sampler);
        }
        sampler->first_block = (int)layout->block_count;
        layout->block_count += textures->count;
    }
    if (textures->count)
        adapt(layout, textures->first, grid->has_nan, sampler);
    return true;
}

/* Whether the kernel may interpolate a sampler's voxels in software. Labels and nearest-neighbour
 * samplers are interpolated only for a gradient. */
static bool interpolates_texels(mv_flags flags) {
    if (flags & MV_COLOR_DEPTH) /* its color_by volume is interpolated, whatever that holds */
        return true;
    mv_flags wants_gradient = MV_GRADIENT_OPACITY | (flags & MV_LABELS ? 0 : MV_SHADED);
    return !(flags & (MV_FILTERED | MV_NEVER_INTERPOLATED)) &&
           (!(flags & (MV_LABELS | MV_NEAREST)) || (flags & wants_gradient));
}

/* Geometry is never asked for the flags of media, so those stay certain beside it. */
static mv_flags certain_flags(const mv_sampler *sampler) {
    const mv_flags of_media = MV_FILTERED | MV_COLORED | MV_RAMP | MV_TABLE | MV_MERGED |
                              MV_UNMERGED | MV_UNDIVIDED | MV_PLAIN_TABLE | MV_SUBDIVIDED;
    return sampler->flags | (sampler->flags & MV_GEOMETRY ? of_media : 0);
}

static void gather_flags(mv_texture_layout *layout, const mv_sampler *sampler) {
    layout->flags |= sampler->flags;
    layout->sampler_flags &= certain_flags(sampler);
    layout->interpolates_texels |= sampler->grid >= 0 && !(sampler->flags & MV_GEOMETRY) &&
                                   interpolates_texels(sampler->flags);
}

/* Also finds the flags that are possible and those that are certain. */
static bool add_samplers(mv_texture_layout *layout, mv_error *error) {
    const mv_plan *plan = layout->plan;
    layout->layer_flags = layout->sampler_flags = plan->layer_count ? ~0ULL : 0;
    for (size_t slot = 0; slot < plan->layer_count + plan->counts.aux_layers; slot++) {
        mv_sampler *sampler = &layout->samplers[slot];
        *sampler = *planned_sampler(plan, slot);
        if (sampler->grid >= 0 && !add_sampler(layout, sampler, error))
            return false;
        gather_flags(layout, sampler);
        layout->layer_flags &= slot < plan->layer_count ? certain_flags(sampler) : ~0ULL;
    }
    for (size_t i = 0; i < layout->block_count; i++)
        gather_flags(layout, &layout->blocks[i].sampler);
    /* These depend on the camera, which must not change the kernel. */
    layout->flags |= MV_SKIPS | MV_FILTERED |
                     (plan->layer_count > 1 || (layout->flags & MV_REFINED) ? MV_SPLITS_RAY : 0);
    return true;
}

/* The blocks that are chosen for a camera change with it, and a kernel with references would have
 * to change too. */
static bool choose_binding(mv_texture_layout *layout, bool has_references, mv_binding binding,
                           mv_error *error) {
    layout->uses_references =
        has_references && layout->count <= MV_MAX_REFERENCES &&
        (binding == MV_BIND_REFERENCES || (binding != MV_BIND_OBJECTS && !layout->plan->coarse));
    if (binding != MV_BIND_REFERENCES || layout->uses_references)
        return true;
    if (!has_references)
        return mv_fail_machine(error,
                               "this driver has no texture references; use --binding objects");
    return mv_fail(error,
                   "--binding refs: the scene needs %zu textures, and a kernel can have only %d "
                   "texture references; use --binding objects or auto",
                   layout->count, MV_MAX_REFERENCES);
}

/* Tries with the bricks at the joined blocks, then with the fewest, and then in passes. */
static bool fit_budget(layout_job job) {
    mv_texture_layout *layout = job.layout;
    for (int attempt = 0; attempt < 3; attempt++) {
        job.cuts_at_blocks = attempt == 0;
        job.budget = attempt < 2 ? SIZE_MAX : job.limits->bytes;
        layout->flags = attempt < 2 ? 0 : MV_OTHER_PASS;
        if (!lay_out_grids(&job))
            return false;
        if (layout->bytes <= job.limits->bytes)
            break;
    }
    return true;
}

bool mv_layout_build(mv_texture_layout *layout, const mv_plan *plan,
                     const mv_texture_limits *limits, mv_binding binding, mv_error *error) {
    size_t slots = plan->layer_count + plan->counts.aux_layers;
    *layout = (mv_texture_layout){.grids = mv_alloc(plan->grid_count, sizeof *layout->grids, error),
                                  .nodes = mv_alloc(plan->node_count, sizeof *layout->nodes, error),
                                  .node_capacity = plan->node_count,
                                  .samplers = mv_alloc(slots, sizeof *layout->samplers, error),
                                  .plan = plan,
                                  .is_exact = plan->scene->render.is_exact};
    mv_flags *flags = mv_alloc(plan->grid_count, sizeof *flags, error);
    bool ok = layout->grids && layout->nodes && layout->samplers && flags;
    for (size_t i = 0; ok && i < plan->node_count; i++)
        layout->nodes[i] = plan->nodes[i];
    for (size_t slot = 0; ok && slot < slots; slot++) {
        const mv_sampler *sampler = planned_sampler(plan, slot);
        if (sampler->grid >= 0)
            flags[sampler->grid] |= sampler->flags | (slot < plan->layer_count ? 0 : IS_AUX);
    }
    ok = ok && fit_budget((layout_job){layout, limits, flags, .error = error}) &&
         add_samplers(layout, error);
    /* Half-precision floats are too coarse for a picture of 16 bits. */
    if (ok && !layout->is_exact && plan->scene->view.image.bit_depth == 8 &&
        (layout->flags & (MV_TABLE | MV_OTHER_PASS)) == MV_TABLE)
        ok = mv_sample_tables(&layout->tables, plan, (limits->bytes - layout->bytes) / 8, error);
    layout->bytes += mv_table_texture_bytes(&layout->tables);
    free(flags);
    return ok && choose_binding(layout, limits->has_references, binding, error);
}

void mv_layout_release(mv_texture_layout *layout) {
    free(layout->textures);
    free(layout->tables.all);
    free(layout->grids);
    free(layout->nodes);
    free(layout->blocks);
    free(layout->samplers);
    *layout = (mv_texture_layout){0};
}
