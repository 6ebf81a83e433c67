#include "volume/grid_set.h"

#include <stdlib.h>

#include "base/memory.h"

enum { VOXELS_PER_THREAD = 1 << 19 };

static bool create(mv_grid_set *set, size_t count, mv_error *error) {
    set->grids = mv_alloc(count, sizeof *set->grids, error);
    set->count = set->grids ? count : 0;
    return set->grids != NULL;
}

static int threads_for(const mv_grid *grid, const mv_context *context) {
    size_t useful = mv_divide_up(mv_grid_count(grid), VOXELS_PER_THREAD);
    return useful < (size_t)context->threads ? (int)useful : context->threads;
}

/* An alpha that is opaque throughout, or that its writer has left at 0, is dropped. */
static bool resolve_alpha(mv_grid_set *set, bool is_premultiplied, const mv_context *context,
                          mv_error *error) {
    mv_grid *alpha = &set->grids[3];
    set->has_unused_alpha = mv_grid_is_blank(alpha);
    if (!set->has_unused_alpha && alpha->finite.low < mv_grid_opaque_value(alpha))
        return mv_grids_straighten_colors(set->grids, alpha, is_premultiplied, context, error);
    mv_grid_release(alpha);
    set->count--;
    return true;
}

bool mv_grid_set_pick(mv_grid_set *set, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                      const mv_context *context, mv_error *error) {
    bool has_labels = form == MV_FORM_LABELS || form == MV_FORM_NONZERO,
         is_layered = pick.is_all_layers && has_labels;
    size_t count = is_layered ? mv_pickable_channels(&dataset->header) : 1;
    bool has_alpha = form == MV_FORM_COLORS && dataset->header.has_alpha && !pick.channel;
    if (!create(set, form == MV_FORM_COLORS ? 3U + has_alpha : count, error))
        return false;
    for (size_t i = 0; i < set->count; i++, pick.channel++) {
        mv_grid *grid = &set->grids[i];
        if (!mv_grid_pick(grid, dataset, pick, error) ||
            (has_labels &&
             !mv_grid_index_labels(grid, form == MV_FORM_NONZERO,
                                   MV_WITH_THREADS(context, threads_for(grid, context)), error)))
            return false;
    }
    context = MV_WITH_THREADS(context, threads_for(set->grids, context));
    if (!has_alpha)
        return mv_grid_scan(set->grids, set->count, context, error);
    return mv_grid_scan(&set->grids[3], 1, context, error) &&
           resolve_alpha(set, dataset->header.is_premultiplied, context, error) &&
           mv_grid_scan(set->grids, 3, context, error);
}

bool mv_grid_set_derive(mv_grid_set *set, const mv_grid_set *source, mv_derivation derivation,
                        const mv_context *context, mv_error *error) {
    context = MV_WITH_THREADS(context, threads_for(source->grids, context));
    size_t count = source->count;
    bool smooths_labels = derivation.kind == MV_SMOOTH_OUTLINES && source->grids->labels;
    bool ok = create(set, smooths_labels ? 2 * count : count, error);
    for (size_t i = 0; ok && i < count; i++) {
        mv_grid *made = &set->grids[i];
        const mv_grid *from = &source->grids[i];
        ok = derivation.kind == MV_NORMALS    ? mv_grid_of_normals(made, from, context, error)
             : derivation.kind == MV_UNPADDED ? mv_grid_without_padding(made, from, error)
             : smooths_labels
                 ? mv_grid_smooth_labels(made, made + count, from, derivation.sigma, context, error)
                 : mv_grid_smooth_mask(made, from, derivation.sigma, context, error);
    }
    return ok && (derivation.kind == MV_NORMALS || mv_grid_scan(set->grids, count, context, error));
}

size_t mv_grid_set_bytes(const mv_grid_set *set) {
    size_t bytes = 0;
    for (size_t i = 0; i < set->count; i++) {
        const mv_grid *grid = &set->grids[i];
        bytes += grid->copy.size +
                 2 * mv_macrocell_count(&grid->macrocells) * mv_types[grid->type].bytes;
    }
    return bytes;
}

void mv_grid_set_release(mv_grid_set *set) {
    for (size_t i = 0; i < set->count; i++)
        mv_grid_release(&set->grids[i]);
    free(set->grids);
    *set = (mv_grid_set){0};
}
