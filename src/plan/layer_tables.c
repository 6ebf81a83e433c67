#include "plan/layer_tables.h"
#include "plan/curves.h"
#include "plan/skip_distances.h"

/* A relative error of this size in the extinction moves a pixel by about a quarter of an 8-bit
 * step. */
#define TOLERANCE_8_BIT 2.5e-3
#define TOLERANCE_16_BIT 5e-5
/* A factor on those tolerances for RGBA tables, whose colours reach the pixel directly. */
#define RGBA_TOLERANCE 0.4

double mv_tolerance_for(const mv_plan_builder *builder, mv_tf_table_kind kind) {
    return (builder->plan->scene->view.image.bit_depth == 8 ? TOLERANCE_8_BIT : TOLERANCE_16_BIT) *
           (kind == MV_TABLE_OF_EXTINCTION ? 1 : RGBA_TOLERANCE);
}

/* A texture unit may read doubles as floats if the table starts within this many tf coordinates of
 * the value 0. Its range then keeps 15 bits. */
#define MAX_FILTERED_OFFSET 256

/* Whether a grid has cells to interpolate in, and values that a float's range holds at every step.
 */
static bool is_moderate(const mv_grid *grid, const mv_tf_table *table) {
    double largest = fmax(fabs(grid->finite.low), fabs(grid->finite.high));
    size_t count;
    const mv_grid *pieces = mv_grid_pieces(grid, &count);
    for (const mv_grid *piece = pieces; piece < pieces + count; piece++)
        if (piece->size[0] == 1 || piece->size[1] == 1 || piece->size[2] == 1)
            return false;
    return !grid->has_infinity && fmax(largest, fabs(table->offset)) < 1e30 &&
           table->scale < 1e25 && table->scale > 1e-30 &&
           (largest + fabs(table->offset)) * table->scale < MV_TF_COORD_LIMIT;
}

void mv_describe_sampler(mv_sampler *sampler, const mv_grid *grid, const mv_tf_table *table) {
    sampler->type = (int)grid->type;
    sampler->wide_offset = table->offset;
    sampler->wide_scale = table->scale;
    if (is_moderate(grid, table) && mv_grid_fits_float(grid) && !grid->has_nan_voxels) {
        sampler->flags |= grid->has_nan ? MV_WIDE_SAMPLING : 0; /* for the gaps between blocks */
        if (grid->type == MV_UINT32)
            sampler->type = MV_INT32; /* the same bits */
        sampler->tf_coord_offset = (float)table->offset;
        sampler->tf_coord_scale = (float)table->scale;
    } else if (is_moderate(grid, table) && mv_is_float(grid->type)) {
        bool is_far =
            grid->type == MV_FLOAT64 && fabs(table->offset) * table->scale > MAX_FILTERED_OFFSET;
        sampler->flags |= MV_WIDE_SAMPLING | MV_MODERATE | (is_far ? MV_NEEDS_RAW_VOXELS : 0);
    } else {
        sampler->flags |= MV_WIDE_SAMPLING | MV_NEEDS_RAW_VOXELS;
    }
    sampler->nan_tf_coord = grid->has_nan ? -MV_T_INFINITY : 0;
    for (int a = 0; a < 3; a++) {
        sampler->size[a] = (float)grid->size[a];
        sampler->crop_last[a] = (float)(grid->size[a] - 1);
    }
}

void mv_set_slot_grid(const mv_plan_builder *builder, size_t slot, const mv_grid *grid,
                      const mv_tf_table *table, mv_flags flags) {
    builder->grids[slot] = grid;
    mv_sampler_in(builder, slot)->flags |= flags;
    mv_describe_sampler(mv_sampler_in(builder, slot), grid, table);
}

static bool fill_labels(mv_slot_source source, mv_tf_table_kind kind, mv_error *error) {
    const mv_label_style *styles = source.appearance->styles.all;
    const mv_grid *grid = source.asset->grid;
    for (; grid < source.asset->grid + source.grid; grid++)
        styles += grid->label_count;
    mv_tf_table *table = &source.builder->tables[source.slot];
    if (!mv_tf_table_of_labels(table, kind, styles, grid->label_count, error))
        return false;
    table->scale = grid->slope;
    mv_set_slot_grid(source.builder, source.slot, grid, table,
                     MV_LABELS | MV_NEEDS_RAW_VOXELS | (grid->slope < 1 ? MV_SMOOTHED : 0));
    return true;
}

static float tf_coord_of(const mv_tf_table *table, const mv_grid *grid, double value) {
    return (float)mv_tf_table_tf_coord(table, (value - grid->intercept) / grid->slope);
}

/* In mode rgb, the table is looked up with the largest channel. If one channel needs wide sampling,
 * all three use it. */
static bool fill_rgb(mv_slot_source source, mv_error *error) {
    const mv_grid *grids = source.asset->grid;
    mv_grid all = grids[0];
    for (int c = 1; c < 3; c++) {
        all.finite.low = fmin(all.finite.low, grids[c].finite.low);
        all.finite.high = fmax(all.finite.high, grids[c].finite.high);
        all.has_nan |= grids[c].has_nan;
        all.has_nan_voxels |= grids[c].has_nan_voxels;
        all.has_infinity |= grids[c].has_infinity;
    }
    mv_tf_table *table = &source.builder->tables[source.slot];
    if (!mv_tf_table_build(table, MV_TABLE_OF_EXTINCTION, source.appearance, &all,
                           mv_tolerance_for(source.builder, MV_TABLE_OF_EXTINCTION), error))
        return false;
    mv_tf *tf = mv_tf_in(source.builder, source.slot);
    mv_sampler *sampler = mv_sampler_in(source.builder, source.slot);
    mv_describe_sampler(sampler, &all, table);
    sampler->flags |= all.has_nan ? MV_NEEDS_RAW_VOXELS : 0;
    for (int c = 1; c < 3; c++) {
        size_t slot = mv_slot_of(source.builder, sampler->first_channel_aux + c - 1);
        *mv_sampler_in(source.builder, slot) = *sampler;
        mv_sampler_in(source.builder, slot)->flags &=
            MV_NEAREST | MV_CUBIC | MV_WIDE_SAMPLING | MV_MODERATE | MV_NEEDS_RAW_VOXELS |
            MV_SHADED | MV_GRADIENT_OPACITY | MV_COLOR_DEPTH;
        source.builder->grids[slot] = &grids[c];
    }
    if (source.asset->alpha) {
        sampler->alpha_aux = sampler->first_channel_aux + 2;
        mv_set_slot_grid(source.builder, mv_slot_of(source.builder, sampler->alpha_aux),
                         source.asset->alpha,
                         &(mv_tf_table){.scale = 1 / mv_grid_opaque_value(source.asset->alpha)},
                         sampler->flags & (MV_NEAREST | MV_CUBIC));
    }
    source.builder->grids[source.slot] = grids;
    sampler->flags |= MV_RGB;
    tf->low = tf_coord_of(table, grids, source.appearance->range.low);
    tf->high = tf_coord_of(table, grids, source.appearance->range.high);
    if (tf->high == tf->low)
        tf->low -= fmaxf(1, fabsf(tf->low));
    return true;
}

/* Labels are never interpolated, so for them cubic is the same as linear. */
static mv_flags interpolation_flag(mv_slot_source source) {
    switch (source.volume->interpolation) {
    case MV_INTERPOLATE_NEAREST:
        return MV_NEAREST;
    case MV_INTERPOLATE_CUBIC:
        return source.asset->mode == MV_MODE_LABELS ? 0 : MV_CUBIC;
    default:
        return 0;
    }
}

static void describe_nan_color(mv_slot_source source) {
    if (!source.asset->grid->has_nan || source.appearance->nan_color[3] == 0)
        return;
    mv_sampler_in(source.builder, source.slot)->flags |= MV_NAN_COLOR;
    for (int c = 0; c < 4; c++)
        mv_tf_in(source.builder, source.slot)->nan_color[c] =
            (float)source.appearance->nan_color[c];
}

bool mv_fill_slot(mv_slot_source source, mv_tf_table_kind kind, mv_error *error) {
    mv_tf_table *table = &source.builder->tables[source.slot];
    mv_sampler_in(source.builder, source.slot)->flags |= interpolation_flag(source);
    if (source.asset->mode == MV_MODE_LABELS)
        return fill_labels(source, kind, error);
    if (source.asset->mode == MV_MODE_RGB)
        return fill_rgb(source, error);
    if (!mv_tf_table_build(table, kind, source.appearance, source.asset->grid,
                           mv_tolerance_for(source.builder, kind), error))
        return false;
    mv_set_slot_grid(source.builder, source.slot, source.asset->grid, table, 0);
    mv_tf_in(source.builder, source.slot)->base = tf_coord_of(table, source.asset->grid, 0);
    if (kind == MV_TABLE_OF_RGBA)
        describe_nan_color(source);
    return true;
}

/* Returns 1 if NaN counts as above the isovalue, -1 if below, and 0 if the grid has none. NaN is
 * normally outside an isosurface. But in a map whose values near 0 were thresholded away, NaN
 * stands for those values, and so lies above a negative isovalue. */
static int side_of_nan(const mv_grid *grid, double isovalue) {
    if (!grid->has_nan)
        return 0;
    return isovalue < 0 &&
                   !mv_grid_has_value_within(grid, (mv_value_range){isovalue / 10, -isovalue / 10})
               ? 1
               : -1;
}

static bool fill_isosurface(mv_slot_source source, double isovalue, mv_error *error) {
    mv_layer *layer = mv_layer_in(source.builder, source.slot);
    mv_tf_table *table = &source.builder->tables[source.slot];
    int nan_side = side_of_nan(source.asset->grid, isovalue);
    bool has_caps = (layer->flags & MV_CLIPPED) && source.volume->has_caps;
    layer->flags |= source.volume->has_caps ? 0 : MV_UNCAPPED;
    if (!mv_tf_table_of_isovalue(table, isovalue, source.asset->grid, has_caps || (nan_side < 0),
                                 (nan_side > 0), error))
        return false;
    mv_set_slot_grid(source.builder, source.slot, source.asset->grid, table,
                     MV_ISOSURFACE | interpolation_flag(source));
    layer->sampler.nan_tf_coord = (float)nan_side * MV_T_INFINITY;
    describe_nan_color(source);
    double color[4], opacity = mv_appearance_at(source.appearance, isovalue, color);
    for (int c = 0; c < 3; c++)
        table->color[c] = (float)color[c];
    layer->opacity = (float)(color[3] * opacity);
    layer->sign = source.asset->grid->slope > 0 ? 1 : -1;
    return true;
}

static bool fill_projection(mv_slot_source source, mv_error *error) {
    static const mv_flags blend_flags[] = {
        [MV_BLENDING_OVER] = MV_BLEND_OVER, [MV_BLENDING_MAX] = MV_BLEND_MAX};
    if (!mv_fill_slot(source, MV_TABLE_OF_RGBA, error))
        return false;
    mv_layer *layer = mv_layer_in(source.builder, source.slot);
    mv_tf_table *table = &source.builder->tables[source.slot];
    const mv_scene_volume *volume = source.volume;
    int sign = source.appearance->mode == MV_MODE_AVERAGE                                    ? 0
               : (source.appearance->mode == MV_MODE_MIP) == (source.asset->grid->slope > 0) ? 1
                                                                                             : -1;
    bool has_floor =
        sign && !source.asset->grid->has_nan && !(layer->flags & (MV_MASKED | MV_COLOR_BY));
    layer->flags |= MV_PROJECTED | (has_floor ? MV_HAS_FLOOR : 0) | blend_flags[volume->blend] |
                    (volume->attenuation > 0 ? MV_ATTENUATED : 0);
    layer->attenuation = (float)(volume->attenuation * M_LOG2E);
    if (volume->is_signed) {
        layer->flags |= MV_SIGNED;
        layer->sign = 1;
        layer->tf.low = (float)mv_tf_table_clear_signed_floor(table, layer->tf.base, has_floor);
        layer->tf.high = MV_T_INFINITY; /* a later peak may always have the other sign */
        return true;
    }
    mv_value_range changes = mv_tf_table_changes(table);
    mv_tf_table_clear_floor(table, has_floor ? sign : 0);
    layer->sign = (float)sign;
    layer->tf.low = (float)changes.low;
    layer->tf.high = (float)changes.high;
    layer->peak_level_gain = sign ? (float)mv_peak_level_gain(table) : 0;
    layer->peak_level_offset = (int)mv_macrocell_count(&source.asset->grid->macrocells);
    layer->tf.base = tf_coord_of(table, source.asset->grid, source.appearance->range.low);
    return true;
}

bool mv_fill_layer_slot(mv_slot_source source, mv_plan_layer *planned, mv_error *error) {
    bool is_flat = source.builder->plan->scene->view.planes.is_given;
    if (planned->slice || (is_flat && source.appearance->mode != MV_MODE_ISOSURFACE)) {
        planned->layer.flags |= MV_SLICE;
        planned->layer.opacity = planned->slice ? (float)planned->slice->opacity : 1;
        return mv_fill_slot(source, MV_TABLE_OF_RGBA, error);
    }
    if (source.asset->normals)
        mv_set_slot_grid(source.builder, mv_slot_of(source.builder, planned->layer.normals_aux),
                         &source.asset->normals[source.grid], &(mv_tf_table){.scale = 1},
                         MV_NEEDS_RAW_VOXELS | MV_NEVER_INTERPOLATED);
    return source.appearance->mode == MV_MODE_ISOSURFACE
               ? fill_isosurface(source, planned->isovalue, error)
           : mv_mode_projects(source.appearance->mode)
               ? fill_projection(source, error)
               : mv_fill_slot(source, MV_TABLE_OF_EXTINCTION, error);
}
