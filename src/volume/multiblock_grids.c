#include "volume/multiblock_grids.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "volume/blocks.h"
#include "volume/resample.h"

/* An overview has at most this many voxels, and no more than this many times those of the blocks.
 */
#define MAX_OVERVIEW_VOXELS 0x1p23
#define MAX_OVERVIEW_GROWTH 64

typedef struct {
    const mv_multiblock *all;
    mv_pick pick;
    mv_grid *sources; /* one for each block */
} pick_job;

static bool pick_block(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const pick_job *job = user;
    return mv_grid_pick(&job->sources[index], &job->all->blocks[index], job->pick, error);
}

static void release_sources(const mv_multiblock *all, mv_grid *sources) {
    for (size_t i = 0; sources && i < all->count; i++)
        mv_grid_release(&sources[i]);
    free(sources);
}

static mv_grid *pick_sources(const mv_multiblock *all, mv_pick pick, const mv_context *context,
                             mv_error *error) {
    pick_job job = {all, pick, mv_alloc(all->count, sizeof *job.sources, error)};
    if (job.sources && mv_parallel_for(context, all->count, pick_block, &job, error))
        return job.sources;
    release_sources(all, job.sources);
    return NULL;
}

/* A grid without voxels, of the blocks' type and scaling. If those differ, or NaN is needed, it is
 * of floating-point true values. */
static mv_grid common_form(const mv_grid *sources, size_t count, bool needs_nan) {
    mv_grid form = {.type = sources->type,
                    .slope = sources->slope,
                    .intercept = sources->intercept,
                    .has_padding = sources->has_padding,
                    .padding = sources->padding};
    bool is_alike = true, is_narrow = true;
    for (const mv_grid *one = sources; one < sources + count; one++) {
        is_alike &=
            one->type == form.type && one->slope == form.slope && one->intercept == form.intercept;
        is_narrow &= one->type <= MV_FLOAT32;
    }
    if (!is_alike || needs_nan)
        form.type = is_narrow ? MV_FLOAT32 : MV_FLOAT64;
    if (!is_alike) {
        form.slope = 1;
        form.intercept = 0;
    }
    return form;
}

static void size_overview(mv_grid *grid, const mv_multiblock *all, const mv_grid *sources) {
    double voxels = 0;
    for (size_t i = 0; i < all->count; i++)
        voxels += (double)mv_grid_count(&sources[i]);
    double most =
        all->is_uniform ? INFINITY : fmin(MAX_OVERVIEW_VOXELS, MAX_OVERVIEW_GROWTH * voxels);
    for (size_t side = 1;; side += 1 + side / 4) {
        for (int a = 0; a < 3; a++)
            grid->size[a] = mv_divide_up((size_t)all->layout.size.at[a], side);
        if ((double)mv_grid_count(grid) <= most)
            return;
    }
}

typedef struct {
    mv_resampling resampling;
    size_t (*extremes)[2]; /* for each block, the voxels with its least and its greatest value */
} overview_job;

static bool resample_slice(void *user, size_t z, int worker, mv_error *error) {
    (void)worker, (void)error;
    const mv_resampling *resampling = user;
    for (size_t y = 0; y < resampling->target->size[1]; y++)
        mv_resample_row(resampling, 0, resampling->target->size[0], y, z);
    return true;
}

static mv_vec centre_of_voxel(const mv_grid *grid, size_t index) {
    size_t row = index / grid->size[0], z = row / grid->size[1];
    return mv_vec_of((double)(index % grid->size[0]) + 0.5, (double)(row % grid->size[1]) + 0.5,
                     (double)z + 0.5);
}

static bool find_extremes(void *user, size_t block, int worker, mv_error *error) {
    (void)worker, (void)error;
    const overview_job *job = user;
    const mv_grid *source = &job->resampling.sources[block];
    mv_value_range found = {INFINITY, -INFINITY};
    for (size_t i = 0, count = mv_grid_count(source); i < count; i++) {
        double value = mv_voxel_at(source->voxels, source->type, i);
        if (value < found.low && isfinite(value)) {
            found.low = value;
            job->extremes[block][0] = i;
        }
        if (value > found.high && isfinite(value)) {
            found.high = value;
            job->extremes[block][1] = i;
        }
    }
    return true;
}

/* Writes a voxel of a block into the overview, if the block owns it and its value lies beyond all
 * that have been written so. */
static void keep_extreme(const mv_resampling *resampling, size_t block, size_t voxel,
                         mv_value_range *kept, size_t places[2]) {
    const mv_block_layout *layout = resampling->layout;
    const mv_block_place *place = &layout->places[block];
    mv_affine to_box = mv_invert(&place->box_to_block);
    mv_vec point = mv_map_point(&to_box, centre_of_voxel(&resampling->sources[block], voxel));
    double value = mv_grid_value(&resampling->sources[block], voxel);
    if (!isfinite(value) || mv_owner_at(layout, mv_leaf_at(layout, point), point) != (int)block ||
        !mv_bounds_hold(place->own, centre_of_voxel(&resampling->sources[block], voxel)))
        return;
    const size_t *size = resampling->target->size;
    size_t index = 0;
    for (int a = 3; a--;)
        index =
            index * size[a] + (size_t)mv_clamp(point.at[a] / layout->size.at[a] * (double)size[a],
                                               0, (double)size[a] - 1);
    places[0] = value < kept->low ? index : places[0];
    places[1] = value > kept->high ? index : places[1];
    *kept = (mv_value_range){fmin(kept->low, value), fmax(kept->high, value)};
}

/* An overview may miss a small refined patch, which often holds the peak. So the volume's least and
 * greatest values are put into it, and it has the same range. */
static bool keep_extremes(overview_job *job, const mv_context *context, mv_error *error) {
    const mv_resampling *resampling = &job->resampling;
    size_t count = resampling->layout->count, places[2] = {0};
    job->extremes = mv_alloc(count, sizeof *job->extremes, error);
    bool ok = job->extremes && mv_parallel_for(context, count, find_extremes, job, error);
    mv_value_range kept = {INFINITY, -INFINITY};
    for (size_t i = 0; ok && i < 2 * count; i++)
        keep_extreme(resampling, i / 2, job->extremes[i / 2][i % 2], &kept, places);
    if (kept.low < kept.high) {
        size_t beside = places[0] ? places[0] - 1 : mv_grid_count(resampling->target) > 1;
        mv_set_true_value(resampling->target, places[0] == places[1] ? beside : places[0],
                          kept.low);
        mv_set_true_value(resampling->target, places[1], kept.high);
    }
    free(job->extremes);
    return ok;
}

bool mv_grid_join_blocks(mv_grid *grid, const mv_dataset *dataset, mv_pick pick,
                         const mv_context *context, mv_error *error) {
    const mv_multiblock *all = dataset->multiblock;
    mv_grid *sources = pick_sources(all, pick, context, error);
    if (!sources)
        return false;
    *grid = common_form(sources, all->count, all->layout.has_gaps);
    grid->layout = all->is_uniform ? &all->layout : NULL;
    size_overview(grid, all, sources);
    mv_vec scale;
    for (int a = 0; a < 3; a++)
        scale.at[a] = all->layout.size.at[a] / (double)grid->size[a];
    overview_job job = {.resampling = {grid, mv_scaling(scale), &all->layout, sources,
                                       .fallback = MV_NO_BLOCK, .is_nearest = true}};
    bool ok = mv_grid_allocate(grid, error) &&
              mv_parallel_for(context, grid->size[2], resample_slice, &job.resampling, error) &&
              (all->is_uniform || keep_extremes(&job, context, error));
    release_sources(all, sources);
    return ok;
}

/* The margin along an axis. An image of one slice needs none across it. */
static double margin_along(const mv_block_place *place, const mv_block_layout *layout, int axis,
                           bool are_labels) {
    bool is_flat =
        place->own.high.at[axis] - place->own.low.at[axis] == 1 && layout->size.at[axis] == 1;
    return is_flat ? 0 : are_labels ? MV_LABEL_BLOCK_MARGIN : MV_BLOCK_MARGIN;
}

bool mv_layout_with_margins(mv_block_layout *layout, const mv_dataset *dataset, bool are_labels,
                            mv_error *error) {
    const mv_block_layout *plain = &dataset->multiblock->layout;
    *layout = (mv_block_layout){plain->size, mv_alloc(plain->count, sizeof *plain->places, error),
                                .count = plain->count};
    for (size_t i = 0; layout->places && i < plain->count; i++) {
        mv_block_place *place = &layout->places[i];
        *place = plain->places[i];
        for (int a = 0; a < 3; a++) {
            double shift = margin_along(place, plain, a, are_labels) - place->own.low.at[a];
            place->box_to_block.origin.at[a] += shift;
            place->own.low.at[a] += shift;
            place->own.high.at[a] += shift;
        }
    }
    return layout->places && mv_block_layout_build(layout, error);
}

typedef struct {
    mv_grid *grid, form;
    mv_resampling field;
} padding_job;

static bool pad_block(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const padding_job *job = user;
    const mv_block_place *place = &job->grid->layout->places[index];
    mv_grid *block = &job->grid->blocks[index];
    *block = job->form;
    size_t first[3], end[3];
    for (int a = 0; a < 3; a++) {
        first[a] = (size_t)place->own.low.at[a];
        end[a] = (size_t)place->own.high.at[a];
        block->size[a] = first[a] + end[a];
    }
    if (!mv_grid_allocate(block, error))
        return false;
    mv_resampling margin = job->field, own;
    margin.target = block;
    margin.target_to_box = mv_invert(&place->box_to_block);
    margin.fallback = (int)index;
    own = margin;
    own.takes_fallback = true;
    for (size_t z = 0; z < block->size[2]; z++) {
        for (size_t y = 0; y < block->size[1]; y++) {
            bool is_inner = y >= first[1] && y < end[1] && z >= first[2] && z < end[2];
            mv_resample_row(&margin, 0, is_inner ? first[0] : block->size[0], y, z);
            if (!is_inner)
                continue;
            mv_resample_row(&own, first[0], end[0], y, z);
            mv_resample_row(&margin, end[0], block->size[0], y, z);
        }
    }
    return true;
}

bool mv_grid_pad_blocks(mv_grid *grid, const mv_dataset *dataset, mv_pick pick,
                        const mv_block_layout *layout, bool are_labels, const mv_context *context,
                        mv_error *error) {
    const mv_multiblock *all = dataset->multiblock;
    mv_grid *sources = pick_sources(all, pick, context, error);
    if (!sources)
        return false;
    padding_job job = {grid,
                       *grid = common_form(sources, all->count, false),
                       {.layout = &all->layout, .sources = sources, .is_nearest = are_labels}};
    bool ok = mv_grid_create_blocks(grid, layout, error) &&
              mv_parallel_for(context, all->count, pad_block, &job, error);
    release_sources(all, sources);
    return ok;
}
