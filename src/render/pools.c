/* A plan's pools. Grids, tables and clearances that are alike are kept once. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/group.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "render/draft.h"

/* Beyond this in all, masked layers share their clearances and march through what is masked. */
#define MOST_MASKED_CELLS ((size_t)1 << 28)

typedef struct {
    const mv_draft *draft;
    size_t slots;
    bool culls_masks;
    size_t *same_cells;
} pooling;

int mv_plan_add_grid(mv_plan *plan, const mv_grid *grid) {
    plan->grids[plan->grid_count] = grid;
    plan->host_grids[plan->grid_count] =
        (mv_host_grid){grid->voxels, grid->size[0], grid->size[0] * grid->size[1],
                       mv_grid_count(grid) * mv_types[grid->type].bytes > INT32_MAX};
    return (int)plan->grid_count++;
}

static int compare_grids(const void *user, size_t a, size_t b) {
    const mv_grid *const *grids = user;
    return MV_ORDER((uintptr_t)grids[a], (uintptr_t)grids[b]);
}

static bool pool_grids(const pooling *job, mv_error *error) {
    mv_plan *plan = job->draft->plan;
    const mv_grid **grids = job->draft->grids;
    size_t room = job->slots + MV_COUNT(plan->light_grids);
    plan->grids = (const mv_grid **)mv_alloc(room, sizeof(mv_grid *), error);
    plan->host_grids = mv_alloc(room, sizeof *plan->host_grids, error);
    size_t *same = mv_first_alike(job->slots, compare_grids, (const void *)grids, error);
    bool ok = plan->grids && plan->host_grids && same;
    for (size_t i = 0; ok && i < job->slots; i++)
        mv_sampler_in(job->draft, i)->grid = !grids[i] ? -1
                                             : same[i] == i
                                                 ? mv_plan_add_grid(plan, grids[i])
                                                 : mv_sampler_in(job->draft, same[i])->grid;
    free(same);
    return ok;
}

static size_t rows_of(const mv_table *table) {
    return table->count * (size_t)table->channels;
}

static int compare_pieces(const void *user, size_t left, size_t right) {
    const mv_table *a = (const mv_table *)user + left, *b = (const mv_table *)user + right;
    const int orders[] = {MV_ORDER(a->kind, b->kind), MV_ORDER(a->channels, b->channels),
                          MV_ORDER(a->count, b->count)};
    int order = mv_first_order(orders, MV_COUNT(orders));
    return order || !a->count ? order
                              : memcmp(a->pieces, b->pieces, rows_of(a) * sizeof *a->pieces);
}

static bool fill_tables(const pooling *job, const size_t *same, mv_error *error) {
    mv_plan *plan = job->draft->plan;
    const mv_table *tables = job->draft->tables;
    for (size_t i = 0; i < job->slots; i++) {
        mv_tf *tf = mv_tf_in(job->draft, i), *first = mv_tf_in(job->draft, same[i]);
        tf->search_depth = mv_table_depth(&tables[i]);
        if (same[i] == i) {
            tf->first_knot = (unsigned)plan->counts.knots;
            tf->first_piece = (unsigned)plan->counts.pieces;
            plan->counts.knots += mv_table_knot_count(&tables[i]);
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
        mv_table_write_knots(&tables[i], plan->pools.knots + mv_tf_in(job->draft, i)->first_knot);
        memcpy(plan->pools.pieces + mv_tf_in(job->draft, i)->first_piece, tables[i].pieces,
               rows_of(&tables[i]) * sizeof(mv_piece));
    }
    return true;
}

static bool pool_tables(const pooling *job, mv_error *error) {
    size_t *same = mv_first_alike(job->slots, compare_pieces, job->draft->tables, error);
    bool ok = same && fill_tables(job, same, error);
    free(same);
    return ok;
}

static bool culls_by_mask(const pooling *job, size_t layer) {
    return job->culls_masks && (mv_layer_in(job->draft, layer)->flags & MV_MASKED) &&
           !mv_layer_in(job->draft, layer)->is_mask_inverted;
}

static int compare_cells(const void *user, size_t left, size_t right) {
    const pooling *job = user;
    const mv_table *a = &job->draft->tables[left], *b = &job->draft->tables[right];
    const int orders[] = {
        compare_grids((const void *)job->draft->grids, left, right),
        MV_ORDER(culls_by_mask(job, left) * (left + 1), culls_by_mask(job, right) * (right + 1)),
        MV_ORDER(mv_layer_in(job->draft, left)->flags & MV_SLICE,
                 mv_layer_in(job->draft, right)->flags & MV_SLICE),
        MV_ORDER(a->offset, b->offset),
        MV_ORDER(a->scale, b->scale),
        MV_ORDER(a->clear_count, b->clear_count)};
    int order = mv_first_order(orders, MV_COUNT(orders));
    return order ? order : memcmp(a->clear, b->clear, a->clear_count * sizeof *a->clear);
}

static bool clear_layer(void *user, size_t index, int worker, mv_error *error) {
    (void)worker;
    const pooling *job = user;
    const mv_plan *plan = job->draft->plan;
    mv_plan_layer *made = &plan->layers[index];
    if (job->same_cells[index] != index)
        return true;
    mv_table table = job->draft->tables[index];
    if (made->slice && (made->layer.flags & MV_RGB))
        table.clear_count = 0; /* it shows black too */
    mv_visibility what = {job->draft->grids[index], made->layer.flags & MV_RGB ? 3 : 1,
                          .table = &table};
    if (culls_by_mask(job, index)) {
        const mv_asset *assets = plan->assets->volumes;
        const mv_asset *mask = &assets[mv_cuts_of(plan, made)->mask.volume.index];
        what.mask = mask->mask;
        what.mask_tables = &job->draft->tables[plan->layer_count + (size_t)made->layer.masks.first];
        what.box_to_mask = mv_box_to_box(&assets[made->volume], mask);
    }
    const mv_skip_map *map = mv_skip_map_of(&what, plan->assets->loan, error);
    if (!map)
        return false;
    memcpy(plan->pools.clearances + made->layer.first_cell, map->distances,
           mv_cell_count(&what.grids->cells));
    made->shown = map->shown;
    made->is_missed = map->is_missed;
    return true;
}

/* Whether a projection's rays that meet only losing values add to the picture. */
static bool has_ground(const mv_layer *layer, const mv_table *table) {
    if (!(layer->flags & MV_GROUNDED))
        return false;
    const mv_piece *ground = &table->pieces[layer->sense > 0 ? 0 : 4 * (table->count - 1)];
    return layer->flags & MV_LAID_OVER
               ? ground[0].value > 0
               : ground[1].value > 0 || ground[2].value > 0 || ground[3].value > 0;
}

static void bound_layer(const pooling *job, size_t index) {
    const mv_plan *plan = job->draft->plan;
    mv_plan_layer *made = &plan->layers[index];
    const mv_crop *crop = &mv_cuts_of(plan, made)->crop;
    if (has_ground(&made->layer, &job->draft->tables[index]))
        made->shown = (mv_bounds){.high = made->size};
    for (int a = 0; crop->is_given && a < 3; a++) {
        made->shown.low.at[a] = fmax(made->shown.low.at[a], (double)crop->first[a]);
        made->shown.high.at[a] = fmin(made->shown.high.at[a], (double)crop->end[a]);
        if (made->shown.low.at[a] == made->shown.high.at[a])
            made->shown = mv_no_bounds;
    }
    made->is_partly_shown =
        mv_length(mv_sub(mv_sub(made->shown.high, made->shown.low), made->size)) > 0;
}

static bool fill_clearances(pooling *job, mv_error *error) {
    mv_plan *plan = job->draft->plan;
    for (size_t i = 0; i < plan->layer_count; i++) {
        plan->layers[i].layer.first_cell = plan->counts.clearances;
        if (job->same_cells[i] == i)
            plan->counts.clearances += mv_cell_count(&job->draft->grids[i]->cells);
    }
    plan->counts.clearances += MV_POOL_PADDING;
    plan->pools.clearances = mv_alloc(plan->counts.clearances, 1, error);
    if (!plan->pools.clearances ||
        !mv_parallel_for(&plan->context, plan->layer_count, clear_layer, job, error))
        return false;
    for (size_t i = 0; i < plan->layer_count; i++) {
        const mv_plan_layer *first = &plan->layers[job->same_cells[i]];
        plan->layers[i].layer.first_cell = first->layer.first_cell;
        plan->layers[i].shown = first->shown;
        plan->layers[i].is_missed = first->is_missed;
    }
    for (size_t i = 0; i < plan->layer_count; i++)
        bound_layer(job, i);
    return true;
}

bool mv_draft_pool(const mv_draft *draft, mv_error *error) {
    const mv_plan *plan = draft->plan;
    pooling job = {draft, plan->layer_count + plan->counts.aides, .culls_masks = true};
    size_t masked_cells = 0;
    for (size_t i = 0; i < plan->layer_count; i++)
        masked_cells += culls_by_mask(&job, i) * mv_cell_count(&draft->grids[i]->cells);
    job.culls_masks = masked_cells <= MOST_MASKED_CELLS;
    job.same_cells = mv_first_alike(plan->layer_count, compare_cells, &job, error);
    bool ok = job.same_cells && pool_grids(&job, error) && pool_tables(&job, error) &&
              fill_clearances(&job, error);
    free(job.same_cells);
    return ok;
}
