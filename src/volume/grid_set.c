#include "volume/grid_set.h"

#include <stdlib.h>

#include "base/memory.h"
#include "volume/blocks.h"
#include "volume/multiblock_grids.h"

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

static bool scan(mv_grid *grids, size_t count, const mv_context *context, mv_error *error) {
    bool ok = grids->blocks || mv_grid_scan(grids, count, context, error);
    for (size_t i = 0; ok && grids->blocks && i < count; i++)
        ok = mv_grid_scan_blocks(&grids[i], context, error);
    return ok;
}

static bool straighten_blocks(mv_grid *grids, bool is_premultiplied, const mv_context *context,
                              mv_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < grids->block_count; i++) {
        mv_grid colors[3] = {grids[0].blocks[i], grids[1].blocks[i], grids[2].blocks[i]};
        ok = mv_grids_straighten_colors(colors, &grids[3].blocks[i], is_premultiplied, context,
                                        error);
        for (int c = 0; c < 3; c++)
            grids[c].blocks[i] = colors[c];
    }
    return ok;
}

/* An alpha that is opaque throughout, or that its writer has left at 0, is dropped. */
static bool resolve_alpha(mv_grid_set *set, bool is_premultiplied, const mv_context *context,
                          mv_error *error) {
    mv_grid *alpha = &set->grids[3];
    set->has_unused_alpha = mv_grid_is_blank(alpha);
    if (!set->has_unused_alpha && alpha->finite.low < mv_grid_opaque_value(alpha))
        return alpha->blocks ? straighten_blocks(set->grids, is_premultiplied, context, error)
                             : mv_grids_straighten_colors(set->grids, alpha, is_premultiplied,
                                                          context, error);
    mv_grid_release(alpha);
    set->count--;
    return true;
}

static bool has_labels(mv_grid_form form) {
    return form == MV_FORM_LABELS || form == MV_FORM_NONZERO;
}

size_t mv_grid_set_channels(const mv_header *header, mv_pick pick, mv_grid_form form) {
    if (form == MV_FORM_COLORS)
        return header->has_alpha && !pick.channel ? 4 : 3;
    return pick.is_all_layers && has_labels(form) ? mv_pickable_channels(header) : 1;
}

bool mv_grid_set_fill(mv_grid_set *set, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                      mv_grid_source *source, const void *user, const mv_context *context,
                      mv_error *error) {
    if (!create(set, mv_grid_set_channels(&dataset->header, pick, form), error))
        return false;
    for (size_t i = 0; i < set->count; i++, pick.channel++) {
        mv_grid *grid = &set->grids[i];
        if (!source(user, grid, pick, set, error) ||
            (has_labels(form) &&
             !mv_grid_index_labels(grid, form == MV_FORM_NONZERO,
                                   MV_WITH_THREADS(context, threads_for(grid, context)), error)))
            return false;
        if (pick.part.size[0])
            grid->extent = mv_part_extent(&dataset->header, &pick.part);
        grid->is_coarse_level = (pick.part.level || dataset->header.level) && !has_labels(form);
    }
    context = MV_WITH_THREADS(context, threads_for(set->grids, context));
    if (form != MV_FORM_COLORS || set->count == 3)
        return scan(set->grids, set->count, context, error);
    return scan(&set->grids[3], 1, context, error) &&
           resolve_alpha(set, dataset->header.is_premultiplied, context, error) &&
           scan(set->grids, 3, context, error);
}

typedef struct {
    const mv_dataset *dataset;
    bool are_labels;
    const mv_context *context;
} dataset_source;

static bool pick_values(const void *user, mv_grid *grid, mv_pick pick, const mv_grid_set *set,
                        mv_error *error) {
    const dataset_source *from = user;
    if (pick.part.size[0])
        return mv_grid_read_part(grid, from->dataset, pick, from->context, error);
    if (pick.keeps_blocks)
        return mv_grid_pad_blocks(grid, from->dataset, pick, set->layout, from->are_labels,
                                  from->context, error);
    return from->dataset->multiblock
               ? mv_grid_join_blocks(grid, from->dataset, pick, from->context, error)
               : mv_grid_pick(grid, from->dataset, pick, error);
}

bool mv_grid_set_pick(mv_grid_set *set, const mv_dataset *dataset, mv_pick pick, mv_grid_form form,
                      const mv_context *context, mv_error *error) {
    dataset_source from = {dataset, has_labels(form), context};
    return (!pick.keeps_blocks ||
            ((set->layout = mv_alloc(1, sizeof *set->layout, error)) &&
             mv_layout_with_margins(set->layout, dataset, from.are_labels, error))) &&
           mv_grid_set_fill(set, dataset, pick, form, pick_values, &from, context, error);
}

static bool find_normals(mv_grid *made, const mv_grid *from, const void *user,
                         const mv_context *context, mv_error *error) {
    (void)user;
    return mv_grid_of_normals(made, from, context, error);
}

typedef struct {
    mv_type type;
    mv_value_range kept;
} unpadding;

static bool remove_padding(mv_grid *made, const mv_grid *from, const void *user,
                           const mv_context *context, mv_error *error) {
    (void)context;
    const unpadding *how = user;
    return mv_grid_without_padding(made, from, how->type, how->kept, error);
}

/* Smoothing resamples a grid, so that it no longer fits the layout that it was joined from. */
static bool derive_grid(mv_grid *made, mv_grid *normals, const mv_grid *from,
                        mv_derivation derivation, const mv_context *context, mv_error *error) {
    unpadding how = {mv_grid_fits_float(from) ? MV_FLOAT32 : MV_FLOAT64, derivation.kept};
    bool ok;
    if (derivation.kind == MV_SMOOTH_OUTLINES) {
        ok = normals ? mv_grid_smooth_labels(made, normals, from, derivation.sigma, context, error)
                     : mv_grid_smooth_mask(made, from, derivation.sigma, context, error);
    } else {
        ok = mv_grid_map_blocks(made, from,
                                derivation.kind == MV_NORMALS ? find_normals : remove_padding, &how,
                                context, error);
        made->layout = from->layout;
    }
    made->extent = from->extent;
    return ok;
}

bool mv_grid_set_derive(mv_grid_set *set, const mv_grid_set *source, mv_derivation derivation,
                        const mv_context *context, mv_error *error) {
    context = MV_WITH_THREADS(context, threads_for(source->grids, context));
    size_t count = source->count;
    bool smooths_labels = derivation.kind == MV_SMOOTH_OUTLINES && source->grids->labels;
    bool ok = create(set, smooths_labels ? 2 * count : count, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = derive_grid(&set->grids[i], smooths_labels ? &set->grids[count + i] : NULL,
                         &source->grids[i], derivation, context, error);
    return ok && (derivation.kind == MV_NORMALS || scan(set->grids, count, context, error));
}

static size_t own_bytes(const mv_grid *grid) {
    return grid->copy.size + grid->block_count * sizeof *grid +
           2 * mv_macrocell_count(&grid->macrocells) * mv_types[grid->type].bytes;
}

size_t mv_grid_set_bytes(const mv_grid_set *set) {
    size_t bytes = set->layout ? set->layout->node_capacity * sizeof *set->layout->nodes : 0;
    for (const mv_grid *grid = set->grids; grid < set->grids + set->count; grid++) {
        bytes += own_bytes(grid);
        for (size_t i = 0; !grid->borrows_blocks && i < grid->block_count; i++)
            bytes += own_bytes(&grid->blocks[i]);
    }
    return bytes;
}

void mv_grid_set_release(mv_grid_set *set) {
    for (size_t i = 0; i < set->count; i++)
        mv_grid_release(&set->grids[i]);
    free(set->grids);
    if (set->layout)
        mv_block_layout_release(set->layout);
    free(set->layout);
    *set = (mv_grid_set){0};
}
