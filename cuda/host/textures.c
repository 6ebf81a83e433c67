#include "host/textures.h"

#include <stdlib.h>

#include "base/memory.h"

enum {
    /* Bricks are made small enough for this many to fit the budget, so that a slab of depth fits
     * and each brick is uploaded only once. */
    BRICKS_IN_BUDGET = 64,
    SMALLEST_BRICK = 4, /* voxels along a side, without ghost voxels */
};

#define UNBOUNDED 1e15

/* A flag beyond the layers' own, which says that an auxiliary layer reads the grid. */
#define IS_AUX (1ULL << 63)
/* A grid with any of these flags cannot be cut into bricks. */
#define NEEDS_WHOLE (MV_LABELS | MV_RGB | MV_SURFACE | MV_PROJECTED | IS_AUX)

/* Finds how many bricks a grid needs along each axis, with `ghost` ghost voxels on each side of a
 * brick. The longest side is halved until a brick has at most `most_bytes`, or would get too
 * small. */
static void count_bricks(const mv_texture *whole, const mv_texture_limits *limits,
                         size_t most_bytes, size_t ghost, size_t counts[3]) {
    const mv_grid *grid = whole->grid;
    size_t own[3];
    for (int a = 0; a < 3; a++)
        own[a] = grid->size[a] <= limits->longest_side[a] ? grid->size[a]
                                                          : limits->longest_side[a] - 2 * ghost;
    for (;;) {
        size_t bytes = mv_texel_bytes(whole);
        int longest = 0;
        for (int a = 0; a < 3; a++) {
            counts[a] = mv_divide_up(grid->size[a], own[a]);
            bytes *= counts[a] > 1 ? own[a] + 2 * ghost : own[a];
            longest = own[a] >= own[longest] ? a : longest;
        }
        if (bytes <= most_bytes || own[longest] < 2 * (SMALLEST_BRICK + ghost))
            return;
        own[longest] = mv_divide_up(own[longest], 2);
    }
}

static mv_texture brick_of(mv_texture whole, const size_t at[3], const size_t counts[3],
                           size_t ghost) {
    mv_texture brick = whole;
    for (int a = 0; a < 3; a++) {
        size_t size = whole.grid->size[a];
        size_t low = size * at[a] / counts[a], high = size * (at[a] + 1) / counts[a];
        brick.own.low.at[a] = low ? (double)low : -UNBOUNDED;
        brick.own.high.at[a] = high < size ? (double)high : UNBOUNDED;
        brick.first[a] = low > ghost ? low - ghost : 0;
        brick.size[a] = (high + ghost < size ? high + ghost : size) - brick.first[a];
    }
    return brick;
}

static bool add_bricks(mv_texture_layout *layout, mv_texture whole, const size_t counts[3],
                       size_t ghost, mv_error *error) {
    size_t total = counts[0] * counts[1] * counts[2];
    if (!mv_reserve(&layout->textures, &layout->capacity, layout->count + total, sizeof whole,
                    error))
        return false;
    size_t at[3];
    for (at[2] = 0; at[2] < counts[2]; at[2]++) {
        for (at[1] = 0; at[1] < counts[1]; at[1]++) {
            for (at[0] = 0; at[0] < counts[0]; at[0]++) {
                mv_texture brick = brick_of(whole, at, counts, ghost);
                layout->textures[layout->count++] = brick;
                layout->bytes += brick.memory == MV_ON_HOST ? 0 : mv_texture_bytes(&brick);
            }
        }
    }
    layout->flags |= total > 1 ? MV_BRICK : 0;
    return true;
}

/* `flags` are those of all the layers that read the grid. */
static mv_texture texture_for(const mv_grid *grid, mv_flags flags, bool is_exact) {
    mv_texture texture = {.grid = grid,
                          .is_filtered = !is_exact && !(flags & (MV_NEAREST | MV_NEEDS_RAW_VOXELS)),
                          .is_shaded = flags & (MV_SHADED | MV_GRADIENT_OPACITY | MV_COLOR_DEPTH),
                          .is_resident = flags & NEEDS_WHOLE,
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

/* Chooses where a resident texture is stored. `room` is the device memory that is left for resident
 * textures, in bytes. */
static mv_texture choose_memory(mv_texture texture, const mv_texture_limits *limits, size_t room) {
    const mv_grid *grid = texture.grid;
    for (int a = 0; a < 3; a++)
        if (grid->size[a] > limits->longest_side[a])
            texture.memory = MV_ON_DEVICE;
    if (mv_grid_count(grid) * (texture.memory == MV_IN_ARRAY ? mv_texel_bytes(&texture)
                                                             : mv_types[grid->type].bytes) >
        room)
        texture.memory = MV_ON_HOST;
    texture.is_filtered &= texture.memory == MV_IN_ARRAY;
    return texture;
}

static bool lay_out_grids(mv_texture_layout *layout, const mv_plan *plan,
                          const mv_texture_limits *limits, const mv_flags *flags, size_t budget,
                          mv_error *error) {
    layout->count = layout->bytes = layout->resident_bytes = 0;
    for (size_t g = 0; g < plan->grid_count; g++) {
        mv_texture whole = texture_for(plan->grids[g], flags[g], layout->is_exact);
        whole.is_resident |= limits->forbids_bricks;
        /* A brick's segments reach MV_BRICK_UNIT steps beyond it, and their gradients 1.5 voxels
         * more. */
        size_t ghost =
            (size_t)ceil(plan->scene->render.step * MV_BRICK_UNIT(flags[g]) * 1.001 + 1.75) +
            ((flags[g] & MV_CUBIC) != 0);
        size_t counts[3] = {1, 1, 1}, before = layout->bytes;
        if (whole.is_resident)
            whole = choose_memory(whole, limits, budget / 2 - layout->resident_bytes);
        else
            count_bricks(&whole, limits, budget / BRICKS_IN_BUDGET, ghost, counts);
        if (!add_bricks(layout, whole, counts, ghost, error))
            return false;
        layout->resident_bytes += whole.is_resident ? layout->bytes - before : 0;
        layout->flags |= whole.memory == MV_IN_ARRAY ? 0 : MV_UNTEXTURED;
        layout->grid_starts[g + 1] = layout->count;
    }
    return true;
}

/* The flags that a sampler has when it is drawn, but for those that depend on the camera. */
static mv_flags adapted_flags(const mv_texture_layout *layout, mv_sampler sampler) {
    if (sampler.grid >= 0)
        mv_layout_adapt(layout, layout->grid_starts[sampler.grid], &sampler);
    return sampler.flags;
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

/* Finds the flags that are possible and those that are certain. */
static void gather_flags(mv_texture_layout *layout, const mv_plan *plan) {
    layout->layer_flags = plan->layer_count ? ~0ULL : 0;
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_flags flags = adapted_flags(layout, plan->layers[i].layer.sampler);
        layout->flags |= flags;
        layout->layer_flags &= flags;
        layout->interpolates_texels |= interpolates_texels(flags);
    }
    layout->sampler_flags = layout->layer_flags;
    for (size_t i = 0; i < plan->counts.aux_layers; i++) {
        const mv_sampler *sampler = &plan->pools.aux_layers[i].sampler;
        mv_flags flags = adapted_flags(layout, *sampler);
        layout->interpolates_texels |= sampler->grid >= 0 && interpolates_texels(flags);
        layout->flags |= flags;
        layout->sampler_flags &= flags;
    }
}

static bool choose_binding(mv_texture_layout *layout, bool has_references, mv_binding binding,
                           mv_error *error) {
    layout->uses_references =
        binding != MV_BIND_OBJECTS && has_references && layout->count <= MV_MAX_REFERENCES;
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

bool mv_layout_build(mv_texture_layout *layout, const mv_plan *plan,
                     const mv_texture_limits *limits, mv_binding binding, mv_error *error) {
    size_t grids = plan->grid_count;
    /* The first flags depend on the camera, which must not change the kernel, so they always count
     * as possible. */
    *layout = (mv_texture_layout){.grid_starts = mv_alloc(grids + 1, sizeof(size_t), error),
                                  .flags = (plan->layer_count > 1 ? MV_SPLITS_RAY : 0) | MV_SKIPS |
                                           MV_FILTERED,
                                  .is_exact = plan->scene->render.is_exact};
    mv_flags *flags = mv_alloc(grids, sizeof *flags, error);
    bool ok = layout->grid_starts && flags;
    for (size_t i = 0; ok && i < plan->layer_count; i++) {
        const mv_layer *layer = &plan->layers[i].layer;
        flags[layer->sampler.grid] |= layer->flags;
    }
    for (size_t i = 0; ok && i < plan->counts.aux_layers; i++) {
        const mv_sampler *sampler = &plan->pools.aux_layers[i].sampler;
        if (sampler->grid >= 0)
            flags[sampler->grid] |= sampler->flags | IS_AUX;
    }
    ok = ok && lay_out_grids(layout, plan, limits, flags, SIZE_MAX, error);
    if (ok && layout->bytes > limits->bytes) {
        layout->flags |= MV_OTHER_PASS;
        ok = lay_out_grids(layout, plan, limits, flags, limits->bytes, error);
    }
    for (size_t i = 0; ok && i < plan->layer_count; i++) {
        const size_t *start = &layout->grid_starts[plan->layers[i].layer.sampler.grid];
        layout->item_count += start[1] - start[0];
    }
    if (ok)
        gather_flags(layout, plan);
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
    free(layout->grid_starts);
    *layout = (mv_texture_layout){0};
}

void mv_layout_adapt(const mv_texture_layout *layout, size_t index, mv_sampler *sampler) {
    const mv_texture *texture = &layout->textures[index];
    if (layout->grid_starts[sampler->grid + 1] - layout->grid_starts[sampler->grid] > 1)
        sampler->flags |= MV_BRICK;
    sampler->grid = (int)index;
    sampler->flags |= texture->memory == MV_IN_ARRAY ? 0 : MV_UNTEXTURED;
    for (int a = 0; a < 3; a++) {
        sampler->brick_low[a] = (float)texture->own.low.at[a];
        sampler->brick_high[a] = (float)texture->own.high.at[a];
        sampler->first_voxel[a] = (float)texture->first[a];
    }
    if (!texture->is_filtered)
        return;
    sampler->flags |= MV_FILTERED;
    /* Only NaN still needs wide sampling, which then reads the same texture. */
    if (!texture->grid->has_nan)
        sampler->flags &= ~(mv_flags)(MV_WIDE_SAMPLING | MV_MODERATE);
    if (texture->grid->type == MV_FLOAT64)
        sampler->type = MV_FLOAT32;
    sampler->texel_scale = (float)(texture->per_texel * sampler->wide_scale);
    sampler->texel_offset = (float)((sampler->wide_offset - texture->lowest) * sampler->wide_scale);
}
