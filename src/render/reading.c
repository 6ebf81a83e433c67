#include "render/reading.h"

/* An error of this share of the extinction moves a pixel by about a quarter of an 8-bit step. */
#define TOLERANCE_8_BIT 2.5e-3
#define TOLERANCE_16_BIT 5e-5
#define PAINT_TOLERANCE 0.4 /* of that, since paint is seen as it is */

double mv_tolerance_for(const mv_draft *draft, mv_table_kind kind) {
    return (draft->plan->scene->view.image.bit_depth == 8 ? TOLERANCE_8_BIT : TOLERANCE_16_BIT) *
           (kind == MV_TABLE_OF_MATTER ? 1 : PAINT_TOLERANCE);
}

/* Whether floats can interpolate the stored values as they are. */
static bool is_plain(const mv_grid *grid, const mv_table *table) {
    double largest = fmax(fabs(grid->finite.low), fabs(grid->finite.high));
    return mv_grid_is_narrow(grid) && !grid->has_nan && !grid->has_infinity && grid->size[0] > 1 &&
           grid->size[1] > 1 && grid->size[2] > 1 && fmax(largest, fabs(table->offset)) < 1e30 &&
           table->scale < 1e25 && table->scale > 1e-30 &&
           (largest + fabs(table->offset)) * table->scale < MV_LEVEL_LIMIT;
}

void mv_describe_voxels(mv_sampler *sampler, const mv_grid *grid, const mv_table *table) {
    sampler->type = (int)grid->type;
    sampler->guarded_offset = table->offset;
    sampler->guarded_scale = table->scale;
    if (is_plain(grid, table)) {
        if (grid->type == MV_UINT32)
            sampler->type = MV_INT32; /* the same bits */
        sampler->level_offset = (float)table->offset;
        sampler->level_scale = (float)table->scale;
    } else {
        sampler->flags |= MV_GUARDED;
    }
    sampler->nan_level = grid->has_nan ? -MV_NEVER : 0;
    for (int a = 0; a < 3; a++) {
        sampler->size[a] = (float)grid->size[a];
        sampler->last_kept[a] = (float)(grid->size[a] - 1);
    }
}

void mv_put_voxels(const mv_draft *draft, size_t slot, const mv_grid *grid, const mv_table *table,
                   mv_flags flags) {
    draft->grids[slot] = grid;
    mv_sampler_in(draft, slot)->flags |= flags;
    mv_describe_voxels(mv_sampler_in(draft, slot), grid, table);
}

static bool read_labels(mv_reading in, mv_table_kind kind, mv_error *error) {
    const mv_region *regions = in.look->regions.all;
    const mv_grid *grid = in.asset->grid;
    for (; grid < in.asset->grid + in.grid; grid++)
        regions += grid->label_count;
    mv_table *table = &in.draft->tables[in.slot];
    if (!mv_table_of_regions(table, kind, regions, grid->label_count, error))
        return false;
    mv_put_voxels(in.draft, in.slot, grid, table, MV_LABELS | MV_UNFILTERED);
    return true;
}

static float level_of(const mv_table *table, const mv_grid *grid, double value) {
    return (float)mv_table_level(table, (value - grid->intercept) / grid->slope);
}

/* The table is over the largest channel. If one channel must be guarded, all are. */
static bool read_colors(mv_reading in, mv_error *error) {
    const mv_grid *grids = in.asset->grid;
    mv_grid all = grids[0];
    for (int c = 1; c < 3; c++) {
        all.finite.low = fmin(all.finite.low, grids[c].finite.low);
        all.finite.high = fmax(all.finite.high, grids[c].finite.high);
        all.has_nan |= grids[c].has_nan;
        all.has_infinity |= grids[c].has_infinity;
    }
    mv_table *table = &in.draft->tables[in.slot];
    if (!mv_table_build(table, MV_TABLE_OF_MATTER, in.look, &all,
                        mv_tolerance_for(in.draft, MV_TABLE_OF_MATTER), error))
        return false;
    mv_tf *tf = mv_tf_in(in.draft, in.slot);
    mv_sampler *sampler = mv_sampler_in(in.draft, in.slot);
    mv_describe_voxels(sampler, &all, table);
    for (int c = 1; c < 3; c++) {
        size_t slot = mv_slot_of(in.draft, sampler->first_channel_aux + c - 1);
        *mv_sampler_in(in.draft, slot) = *sampler;
        mv_sampler_in(in.draft, slot)->flags &= MV_NEAREST | MV_GUARDED | MV_SHADED | MV_EDGED;
        in.draft->grids[slot] = &grids[c];
    }
    if (in.asset->alpha) {
        sampler->alpha_aux = sampler->first_channel_aux + 2;
        mv_put_voxels(in.draft, mv_slot_of(in.draft, sampler->alpha_aux), in.asset->alpha,
                      &(mv_table){.scale = 1 / mv_grid_opaque_value(in.asset->alpha)},
                      sampler->flags & MV_NEAREST);
    }
    in.draft->grids[in.slot] = grids;
    sampler->flags |= MV_RGB;
    tf->low = level_of(table, grids, in.look->range.low);
    tf->high = level_of(table, grids, in.look->range.high);
    if (tf->high == tf->low)
        tf->low -= fmaxf(1, fabsf(tf->low));
    return true;
}

bool mv_read_voxels(mv_reading in, mv_table_kind kind, mv_error *error) {
    mv_table *table = &in.draft->tables[in.slot];
    mv_sampler_in(in.draft, in.slot)->flags |=
        in.volume->interpolation == MV_INTERPOLATE_NEAREST ? MV_NEAREST : 0;
    if (in.asset->mode == MV_MODE_LABELS)
        return read_labels(in, kind, error);
    if (in.asset->mode == MV_MODE_RGB)
        return read_colors(in, error);
    if (!mv_table_build(table, kind, in.look, in.asset->grid, mv_tolerance_for(in.draft, kind),
                        error))
        return false;
    mv_put_voxels(in.draft, in.slot, in.asset->grid, table, 0);
    return true;
}

/* NaN is outside an isosurface. But in a map that was cut off around 0 it stands for those values,
 * and so lies above an isovalue that is negative. */
static int side_of_nan(const mv_grid *grid, double isovalue) {
    if (!grid->has_nan)
        return 0;
    return isovalue < 0 && !mv_grid_has_value_within(grid, (mv_span){isovalue / 10, -isovalue / 10})
               ? 1
               : -1;
}

static bool read_isosurface(mv_reading in, mv_error *error) {
    mv_layer *layer = mv_layer_in(in.draft, in.slot);
    mv_table *table = &in.draft->tables[in.slot];
    int nan_side = side_of_nan(in.asset->grid, in.look->isovalue);
    if (!mv_table_of_isovalue(table, in.look, in.asset->grid,
                              (layer->flags & MV_CLIPPED) || nan_side<0, nan_side> 0, error))
        return false;
    mv_put_voxels(in.draft, in.slot, in.asset->grid, table,
                  MV_ISOSURFACE |
                      (in.volume->interpolation == MV_INTERPOLATE_NEAREST ? MV_NEAREST : 0));
    layer->sampler.nan_level = (float)nan_side * MV_NEVER;
    double color[4], opacity[4];
    mv_curve_at(&in.look->color, in.look->is_log, in.look->isovalue, color);
    mv_curve_at(&in.look->opacity, in.look->is_log, in.look->isovalue, opacity);
    for (int c = 0; c < 3; c++)
        table->color[c] = (float)color[c];
    layer->opacity = (float)(color[3] * opacity[3]);
    layer->sense = in.asset->grid->slope > 0 ? 1 : -1;
    return true;
}

static bool read_projection(mv_reading in, mv_error *error) {
    if (!mv_read_voxels(in, MV_TABLE_OF_PAINT, error))
        return false;
    mv_layer *layer = mv_layer_in(in.draft, in.slot);
    mv_table *table = &in.draft->tables[in.slot];
    int sense = in.look->mode == MV_MODE_AVERAGE                                ? 0
                : (in.look->mode == MV_MODE_MIP) == (in.asset->grid->slope > 0) ? 1
                                                                                : -1;
    bool is_grounded =
        sense && !in.asset->grid->has_nan && !(layer->flags & (MV_MASKED | MV_PAINTED));
    mv_span changes = mv_table_changes(table);
    mv_table_clear_losers(table, is_grounded ? sense : 0);
    layer->flags |= MV_PROJECTED | (is_grounded ? MV_GROUNDED : 0) |
                    (in.volume->is_laid_over ? MV_LAID_OVER : 0);
    layer->sense = (float)sense;
    layer->tf.low = (float)changes.low;
    layer->tf.high = (float)changes.high;
    return true;
}

bool mv_read_own(mv_reading in, mv_plan_layer *made, mv_error *error) {
    if (made->slice) {
        made->layer.flags |= MV_SLICE;
        made->layer.opacity = (float)made->slice->opacity;
        return mv_read_voxels(in, MV_TABLE_OF_PAINT, error);
    }
    if (in.asset->normals)
        mv_put_voxels(in.draft, mv_slot_of(in.draft, made->layer.normals_aux),
                      &in.asset->normals[in.grid], &(mv_table){.scale = 1}, MV_UNFILTERED);
    return in.look->mode == MV_MODE_ISOSURFACE ? read_isosurface(in, error)
           : mv_mode_projects(in.look->mode)   ? read_projection(in, error)
                                               : mv_read_voxels(in, MV_TABLE_OF_MATTER, error);
}
