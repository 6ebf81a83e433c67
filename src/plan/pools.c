/* Fills a plan's pools. Equal grids, tables and distance maps are stored once. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "plan/builder.h"

/* A masked layer normally gets its own distance map, which skips what the mask hides. If those maps
 * would have more macrocells than this in all, the layers share unmasked maps instead. */
#define MAX_MASKED_MACROCELLS ((size_t)1 << 28)

typedef struct {
    const mv_plan_builder *builder;
    size_t slots;     /* how many the builder has */
    bool culls_masks; /* the distance maps take masks into account */
    size_t *same_map; /* for each layer, the first layer with the same distance map */
} pool_job;

mv_host_grid mv_host_grid_of(const mv_grid *grid) {
    return (mv_host_grid){grid->voxels, grid->size[0], grid->size[0] * grid->size[1],
                          mv_grid_count(grid) * mv_types[grid->type].bytes > INT32_MAX};
}

int mv_plan_add_grid(mv_plan *plan, const mv_grid *grid) {
    plan->grids[plan->grid_count] = grid;
    plan->host_grids[plan->grid_count] = mv_host_grid_of(grid);
    return (int)plan->grid_count++;
}

static int compare_grids(const void *user, size_t a, size_t b) {
    const mv_grid *const *grids = user;
    return MV_COMPARE((uintptr_t)grids[a], (uintptr_t)grids[b]);
}

static bool pool_grids(const pool_job *job, mv_error *error) {
    mv_plan *plan = job->builder->plan;
    const mv_grid **grids = job->builder->grids;
    size_t room = job->slots + MV_COUNT(plan->light_grids);
    plan->grids = (const mv_grid **)mv_alloc(room, sizeof(mv_grid *), error);
    plan->host_grids = mv_alloc(room, sizeof *plan->host_grids, error);
    plan->host_grid_count = room;
    size_t *same = mv_first_equal(job->slots, compare_grids, (const void *)grids, error);
    bool ok = plan->grids && plan->host_grids && same;
    for (size_t i = 0; ok && i < job->slots; i++)
        mv_sampler_in(job->builder, i)->grid = !grids[i] ? -1
                                               : same[i] == i
                                                   ? mv_plan_add_grid(plan, grids[i])
                                                   : mv_sampler_in(job->builder, same[i])->grid;
    free(same);
    return ok;
}

static size_t rows_of(const mv_tf_table *table) {
    return table->count * (size_t)table->channels;
}

static int compare_pieces(const void *user, size_t left, size_t right) {
    const mv_tf_table *a = (const mv_tf_table *)user + left, *b = (const mv_tf_table *)user + right;
    const int orders[] = {MV_COMPARE(a->kind, b->kind), MV_COMPARE(a->channels, b->channels),
                          MV_COMPARE(a->count, b->count)};
    int order = mv_first_nonzero(orders, MV_COUNT(orders));
    if (order || !a->count)
        return order;
    order = memcmp(a->pieces, b->pieces, rows_of(a) * sizeof *a->pieces);
    return order || !a->starts ? order : memcmp(a->starts, b->starts, a->count * sizeof *a->starts);
}

static bool fill_tables(const pool_job *job, const size_t *same, mv_error *error) {
    mv_plan *plan = job->builder->plan;
    const mv_tf_table *tables = job->builder->tables;
    for (size_t i = 0; i < job->slots; i++) {
        mv_tf *tf = mv_tf_in(job->builder, i), *first = mv_tf_in(job->builder, same[i]);
        tf->search_depth = mv_tf_table_depth(&tables[i]);
        if (same[i] == i) {
            tf->first_knot = (unsigned)plan->counts.knots;
            tf->first_piece = (unsigned)plan->counts.pieces;
            plan->counts.knots += mv_tf_table_knot_count(&tables[i]);
            plan->counts.pieces += rows_of(&tables[i]);
        }
        tf->first_knot = first->first_knot;
        tf->first_piece = first->first_piece;
    }
    if (plan->counts.pieces > UINT_MAX / 2)
        return mv_fail(error, "the transfer functions have too many points in all");
    plan->counts.knots += MV_POOL_PADDING;
    plan->counts.pieces += MV_POOL_PADDING;
    plan->pools.knots = mv_alloc(plan->counts.knots, sizeof *plan->pools.knots, error);
    plan->pools.pieces = mv_alloc(plan->counts.pieces, sizeof *plan->pools.pieces, error);
    if (!plan->pools.knots || !plan->pools.pieces)
        return false;
    for (size_t i = 0; i < job->slots; i++) {
        if (same[i] != i || !tables[i].count)
            continue;
        mv_tf_table_write_knots(&tables[i],
                                plan->pools.knots + mv_tf_in(job->builder, i)->first_knot);
        memcpy(plan->pools.pieces + mv_tf_in(job->builder, i)->first_piece, tables[i].pieces,
               rows_of(&tables[i]) * sizeof(mv_piece));
    }
    return true;
}

static bool pool_tables(const pool_job *job, mv_error *error) {
    size_t *same = mv_first_equal(job->slots, compare_pieces, job->builder->tables, error);
    bool ok = same && fill_tables(job, same, error);
    free(same);
    return ok;
}

static bool culls_by_mask(const pool_job *job, size_t layer) {
    return job->culls_masks && (mv_layer_in(job->builder, layer)->flags & MV_MASKED) &&
           !mv_layer_in(job->builder, layer)->is_mask_inverted;
}

static int peak_sign_of(const pool_job *job, size_t index) {
    const mv_layer *layer = mv_layer_in(job->builder, index);
    return layer->peak_level_gain == 0 ? 0 : (int)layer->sign;
}

static int compare_skip_inputs(const void *user, size_t left, size_t right) {
    const pool_job *job = user;
    const mv_tf_table *a = &job->builder->tables[left], *b = &job->builder->tables[right];
    const int orders[] = {
        compare_grids((const void *)job->builder->grids, left, right),
        MV_COMPARE(culls_by_mask(job, left) * (left + 1), culls_by_mask(job, right) * (right + 1)),
        MV_COMPARE(mv_layer_in(job->builder, left)->flags & (MV_SLICE | MV_CUBIC),
                   mv_layer_in(job->builder, right)->flags & (MV_SLICE | MV_CUBIC)),
        MV_COMPARE((peak_sign_of(job, left) != 0) * (left + 1),
                   (peak_sign_of(job, right) != 0) * (right + 1)),
        MV_COMPARE(a->offset, b->offset),
        MV_COMPARE(a->scale, b->scale),
        MV_COMPARE(a->clear_count, b->clear_count)};
    int order = mv_first_nonzero(orders, MV_COUNT(orders));
    return order ? order : memcmp(a->clear, b->clear, a->clear_count * sizeof *a->clear);
}

static bool fill_skip_distances_of(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const pool_job *job = user;
    const mv_plan *plan = job->builder->plan;
    mv_plan_layer *planned = &plan->layers[index];
    if (job->same_map[index] != index || planned->geometry)
        return true;
    mv_tf_table table = job->builder->tables[index];
    if ((planned->layer.flags & MV_SLICE) && (planned->layer.flags & MV_RGB))
        table.clear_count = 0; /* an rgb slice shows black voxels too */
    mv_visibility inputs = {job->builder->grids[index], planned->layer.flags & MV_RGB ? 3 : 1,
                            .table = &table, .is_cubic = planned->layer.flags & MV_CUBIC,
                            .peak_sign = peak_sign_of(job, index)};
    if (culls_by_mask(job, index)) {
        const mv_asset *mask =
            &plan->assets->volumes[mv_clipping_of(plan, planned)->mask.volume.index];
        inputs.mask = mask->mask;
        inputs.mask_tables =
            &job->builder->tables[plan->layer_count + (size_t)planned->layer.masks.first];
        inputs.box_to_mask =
            mv_box_to_box(planned->box_to_world, mv_grid_to_world(mask, mask->mask->grids));
    }
    const mv_skip_map *map = mv_skip_map_of(&inputs, plan->assets->lease, error);
    if (!map)
        return false;
    memcpy(plan->pools.skip_distances + planned->layer.first_skip_distance, map->distances,
           mv_skip_map_bytes(inputs.grids, inputs.peak_sign));
    planned->visible_bounds = map->visible_bounds;
    planned->is_all_transparent = map->is_all_transparent;
    return true;
}

/* Whether a projection's floor adds to the picture. The floor is the colour of rays that find
 * nothing: the lowest value in a MIP, the highest in a MinIP, and 0 in a signed MIP. */
static bool has_visible_floor(const mv_layer *layer, const mv_tf_table *table) {
    if (!(layer->flags & MV_HAS_FLOOR))
        return false;
    size_t index = layer->flags & MV_SIGNED ? mv_tf_table_find(table, layer->tf.base)
                   : layer->sign > 0        ? 0
                                            : table->count - 1;
    const mv_piece *floor_color = mv_tf_table_piece(table, index);
    for (int c = 0; c < table->channels; c++)
        if (!mv_piece_is_constant(&floor_color[c]))
            return true;
    return layer->flags & MV_BLEND_OVER
               ? mv_piece_value(&floor_color[0], 0) > 0
               : mv_piece_value(&floor_color[1], 0) > 0 || mv_piece_value(&floor_color[2], 0) > 0 ||
                     mv_piece_value(&floor_color[3], 0) > 0;
}

/* Finishes a layer's `visible_bounds`, allowing for a projection's floor, a slice's NaN and the
 * crop. */
static void bound_layer(const pool_job *job, size_t index) {
    const mv_plan *plan = job->builder->plan;
    mv_plan_layer *planned = &plan->layers[index];
    bool shows_nan = (planned->layer.flags & MV_SLICE) && (planned->layer.flags & MV_NAN_COLOR);
    planned->is_all_transparent &= !shows_nan;
    if (shows_nan || has_visible_floor(&planned->layer, &job->builder->tables[index]))
        planned->visible_bounds = (mv_bounds){.high = planned->size};
    for (int a = 0; mv_clipping_of(plan, planned)->crop.is_given && a < 3; a++) {
        planned->visible_bounds.low.at[a] =
            fmax(planned->visible_bounds.low.at[a], planned->crop.low.at[a]);
        planned->visible_bounds.high.at[a] =
            fmin(planned->visible_bounds.high.at[a], planned->crop.high.at[a]);
        if (planned->visible_bounds.low.at[a] == planned->visible_bounds.high.at[a])
            planned->visible_bounds = mv_no_bounds;
    }
    planned->is_partly_shown =
        mv_length(mv_sub(mv_sub(planned->visible_bounds.high, planned->visible_bounds.low),
                         planned->size)) > 0;
}

static bool fill_skip_distances(pool_job *job, mv_error *error) {
    mv_plan *plan = job->builder->plan;
    for (size_t i = 0; i < plan->layer_count; i++) {
        plan->layers[i].layer.first_skip_distance = plan->counts.skip_distances;
        if (job->same_map[i] == i)
            plan->counts.skip_distances +=
                mv_skip_map_bytes(job->builder->grids[i], peak_sign_of(job, i));
    }
    plan->counts.skip_distances += MV_POOL_PADDING;
    plan->pools.skip_distances = mv_alloc(plan->counts.skip_distances, 1, error);
    if (!plan->pools.skip_distances ||
        !mv_parallel_for(&plan->context, plan->layer_count, fill_skip_distances_of, job, error))
        return false;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *first = &plan->layers[job->same_map[i]];
        plan->layers[i].layer.first_skip_distance = first->layer.first_skip_distance;
        plan->layers[i].visible_bounds = first->visible_bounds;
        plan->layers[i].is_all_transparent = first->is_all_transparent;
    }
    for (size_t i = 0; i < plan->layer_count; i++)
        bound_layer(job, i);
    return true;
}

bool mv_fill_pools(const mv_plan_builder *builder, mv_error *error) {
    const mv_plan *plan = builder->plan;
    pool_job job = {builder, plan->layer_count + plan->counts.aux_layers, .culls_masks = true};
    size_t masked_macrocells = 0;
    for (size_t i = 0; i < plan->layer_count; i++)
        masked_macrocells +=
            culls_by_mask(&job, i) * mv_macrocell_count(&builder->grids[i]->macrocells);
    job.culls_masks = masked_macrocells <= MAX_MASKED_MACROCELLS;
    job.same_map = mv_first_equal(plan->layer_count, compare_skip_inputs, &job, error);
    bool ok = job.same_map && pool_grids(&job, error) && pool_tables(&job, error) &&
              fill_skip_distances(&job, error);
    free(job.same_map);
    return ok;
}
