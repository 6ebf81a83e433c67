#include "render/draft.h"

#include <stdlib.h>
#include <string.h>

#include "base/exact.h"
#include "base/memory.h"
#include "render/ramp.h"

/* An error of this share of the extinction moves a pixel by about a quarter of an 8-bit step. */
#define TOLERANCE_8_BIT 2.5e-3
#define TOLERANCE_16_BIT 5e-5
#define PAINT_TOLERANCE 0.4 /* of that, since paint is seen as it is */
#define FADE_SHARE 0.002    /* of the range: the gradient from which shading is full */
#define MOST_FINENESS 8
#define MOST_GLOSS_POWER 128

/* Voxels to be read under a look, and the slot of the draft that they go into. */
typedef struct {
    const mv_draft *draft;
    size_t slot;
    const mv_scene_volume *volume;
    const mv_asset *asset;
    size_t grid;
    const mv_look *look;
} reading;

static mv_aide *aide_in(const mv_draft *draft, size_t slot) {
    return &draft->plan->aides[slot - draft->plan->layer_count];
}

static mv_layer *layer_in(const mv_draft *draft, size_t slot) {
    return slot < draft->plan->layer_count ? &draft->plan->layers[slot].layer
                                           : &aide_in(draft, slot)->layer;
}

static size_t slot_of(const mv_draft *draft, int aide) {
    return draft->plan->layer_count + (size_t)aide;
}

static double tolerance_for(const mv_draft *draft, mv_table_kind kind) {
    return (draft->plan->scene->image.bit_depth == 8 ? TOLERANCE_8_BIT : TOLERANCE_16_BIT) *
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

void mv_describe_voxels(mv_layer *layer, const mv_grid *grid, const mv_table *table) {
    layer->type = (int)grid->type;
    layer->guarded_offset = table->offset;
    layer->guarded_scale = table->scale;
    if (is_plain(grid, table)) {
        if (grid->type == MV_UINT32)
            layer->type = MV_INT32; /* the same bits */
        layer->level_offset = (float)table->offset;
        layer->level_scale = (float)table->scale;
    } else {
        layer->flags |= MV_GUARDED;
    }
    layer->cell_size = (float)grid->cells.side;
    layer->inverse_cell_size = grid->cells.side ? 1 / layer->cell_size : 0;
    for (int a = 0, stride = 1; a < 3; stride *= (int)grid->cells.count[a++])
        layer->axis[a] = (mv_layer_axis){.size = (float)grid->size[a], .cell_stride = stride};
}

/* Fills a slot with a grid, in the levels of `table`, which may be the slot's own. */
static void put_voxels(const mv_draft *draft, size_t slot, const mv_grid *grid,
                       const mv_table *table, unsigned flags) {
    draft->grids[slot] = grid;
    layer_in(draft, slot)->flags |= flags;
    mv_describe_voxels(layer_in(draft, slot), grid, table);
}

static bool read_labels(reading in, mv_table_kind kind, mv_error *error) {
    const mv_region *regions = in.look->regions.all;
    const mv_grid *grid = in.asset->grid;
    for (; grid < in.asset->grid + in.grid; grid++)
        regions += grid->label_count;
    mv_table *table = &in.draft->tables[in.slot];
    if (!mv_table_of_regions(table, kind, regions, grid->label_count, error))
        return false;
    put_voxels(in.draft, in.slot, grid, table, MV_LABELS | MV_UNFILTERED);
    return true;
}

static float level_of(const mv_table *table, const mv_grid *grid, double value) {
    return (float)mv_table_level(table, (value - grid->intercept) / grid->slope);
}

/* The table is over the largest channel. If one channel must be guarded, all are. */
static bool read_colors(reading in, mv_error *error) {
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
                        tolerance_for(in.draft, MV_TABLE_OF_MATTER), error))
        return false;
    mv_layer *layer = layer_in(in.draft, in.slot);
    mv_describe_voxels(layer, &all, table);
    for (int c = 1; c < 3; c++) {
        size_t slot = slot_of(in.draft, layer->partner + c - 1);
        *layer_in(in.draft, slot) = *layer;
        layer_in(in.draft, slot)->flags &= MV_NEAREST | MV_GUARDED | MV_SHADED | MV_EDGED;
        in.draft->grids[slot] = &grids[c];
    }
    in.draft->grids[in.slot] = grids;
    layer->flags |= MV_RGB;
    layer->low = level_of(table, grids, in.look->range.low);
    layer->high = level_of(table, grids, in.look->range.high);
    if (layer->high == layer->low)
        layer->low -= fmaxf(1, fabsf(layer->low));
    return true;
}

/* As matter or as paint. */
static bool read_voxels(reading in, mv_table_kind kind, mv_error *error) {
    mv_table *table = &in.draft->tables[in.slot];
    layer_in(in.draft, in.slot)->flags |= in.volume->is_nearest ? MV_NEAREST : 0;
    if (in.asset->mode == MV_MODE_LABELS)
        return read_labels(in, kind, error);
    if (in.asset->mode == MV_MODE_RGB)
        return read_colors(in, error);
    if (!mv_table_build(table, kind, in.look, in.asset->grid, tolerance_for(in.draft, kind), error))
        return false;
    put_voxels(in.draft, in.slot, in.asset->grid, table, 0);
    return true;
}

static bool read_isosurface(reading in, mv_error *error) {
    mv_layer *layer = layer_in(in.draft, in.slot);
    mv_table *table = &in.draft->tables[in.slot];
    if (!mv_table_of_isovalue(table, in.look, in.asset->grid, layer->flags & MV_CLIPPED, error))
        return false;
    put_voxels(in.draft, in.slot, in.asset->grid, table,
               MV_ISOSURFACE | (in.volume->is_nearest ? MV_NEAREST : 0));
    double color[4], opacity[4];
    mv_curve_at(&in.look->color, in.look->is_log, in.look->isovalue, color);
    mv_curve_at(&in.look->opacity, in.look->is_log, in.look->isovalue, opacity);
    for (int c = 0; c < 3; c++)
        table->color[c] = (float)color[c];
    layer->opacity = (float)(color[3] * opacity[3]);
    layer->sense = in.asset->grid->slope > 0 ? 1 : -1;
    return true;
}

static bool read_projection(reading in, mv_error *error) {
    if (!read_voxels(in, MV_TABLE_OF_PAINT, error))
        return false;
    mv_layer *layer = layer_in(in.draft, in.slot);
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
    layer->low = (float)changes.low;
    layer->high = (float)changes.high;
    return true;
}

mv_affine mv_box_to_box(const mv_asset *from, const mv_asset *to) {
    mv_vec rows[3], shift = mv_sub(from->box_to_world.origin, to->box_to_world.origin);
    mv_inverse_rows(&to->box_to_world, rows);
    mv_affine map;
    for (int r = 0; r < 3; r++) {
        for (int a = 0; a < 3; a++)
            map.axis[a].at[r] = mv_dot(rows[r], from->box_to_world.axis[a]);
        map.origin.at[r] = mv_dot(rows[r], shift);
    }
    return map;
}

static void link_aide(const mv_draft *draft, mv_plan_layer *made, size_t slot, size_t other) {
    const mv_asset *assets = draft->plan->assets->volumes;
    mv_affine map = mv_box_to_box(&assets[made->volume], &assets[other]);
    for (int r = 0; r < 3; r++) {
        mv_vec row = mv_vec_of(map.axis[0].at[r], map.axis[1].at[r], map.axis[2].at[r]);
        made->fineness = mv_clamp(mv_length(row), made->fineness, MOST_FINENESS);
        for (int c = 0; c < 4; c++)
            aide_in(draft, slot)->map[r][c] =
                (float)mv_clamp(c < 3 ? row.at[c] : map.origin.at[r], -1e12, 1e12);
    }
}

static bool draft_masks(const mv_draft *draft, mv_plan_layer *made, mv_error *error) {
    const mv_scene_mask *mask = &mv_cuts_of(draft->plan, made)->mask;
    const mv_asset *asset = &draft->plan->assets->volumes[mask->volume.index];
    const mv_stack *stack = asset->mask;
    size_t count = 0;
    for (size_t g = 0; g < stack->count; g++)
        count += stack->grids[g].label_count;
    bool *is_chosen = mv_alloc(count, sizeof *is_chosen, error);
    mv_region *regions = mv_alloc(count, sizeof *regions, error);
    bool ok = is_chosen && regions &&
              (!mask->labels.is_given ||
               mv_regions_select(&draft->plan->scene->volumes[mask->volume.index].labels,
                                 mv_label_source_of(asset, stack->grids, stack->count),
                                 &mask->labels, is_chosen, error) ||
               mv_context(error, "mask"));
    for (size_t g = 0, first = 0; ok && g < stack->count; first += stack->grids[g++].label_count) {
        const mv_grid *grid = &stack->grids[g];
        size_t slot = slot_of(draft, made->layer.masks.first) + g;
        for (size_t i = 0; i < grid->label_count; i++)
            regions[i].color[3] = mask->labels.is_given ? is_chosen[first + i] : i > 0;
        ok = mv_table_of_regions(&draft->tables[slot], MV_TABLE_OF_PAINT, regions,
                                 grid->label_count, error);
        put_voxels(draft, slot, grid, &draft->tables[slot], MV_UNFILTERED);
        link_aide(draft, made, slot, mask->volume.index);
    }
    made->layer.is_mask_inverted = mask->is_inverted;
    free(is_chosen);
    free(regions);
    return ok;
}

/* A look's colours, covering fully or else as far as its opacity relative to its most. */
static bool look_to_paint_with(mv_look *paint, const mv_look *look, bool by_opacity,
                               mv_error *error) {
    *paint = *look;
    paint->opacity = (mv_curve){0};
    double most = 0;
    for (size_t i = 0; i < look->opacity.count; i++)
        most = fmax(most, look->opacity.stops[i].color[3]);
    if (!mv_curve_create(&paint->opacity, look->opacity.count, false, error))
        return false;
    for (size_t i = 0; i < look->opacity.count; i++) {
        paint->opacity.stops[i].value = look->opacity.stops[i].value;
        if (by_opacity)
            paint->opacity.stops[i].color[3] =
                most > 0 ? look->opacity.stops[i].color[3] / most : 0;
    }
    return true;
}

static bool draft_painters(const mv_draft *draft, mv_plan_layer *made, mv_error *error) {
    const mv_plan *plan = draft->plan;
    const mv_scene_color_by *by = &plan->scene->volumes[made->volume].color_by;
    size_t other = by->volume.index;
    mv_look paint;
    bool ok = look_to_paint_with(&paint, &plan->looks[other], by->by_opacity, error);
    for (int g = 0; ok && g < made->layer.painters.count; g++) {
        size_t slot = slot_of(draft, made->layer.painters.first + g);
        layer_in(draft, slot)->partner = made->layer.painters.first + 1;
        ok = read_voxels((reading){draft, slot, &plan->scene->volumes[other],
                                   &plan->assets->volumes[other], (size_t)g, &paint},
                         MV_TABLE_OF_PAINT, error);
        link_aide(draft, made, slot, other);
    }
    free(paint.opacity.stops);
    return ok;
}

/* Its map takes the layer's differences of levels across two voxels to the gradient in the world,
 * in the levels of its own table. */
static bool draft_edges(const mv_draft *draft, size_t index, mv_error *error) {
    const mv_plan_layer *made = &draft->plan->layers[index];
    const mv_curve *factors = &made->look->gradient_opacity;
    mv_stop white = {factors->stops[0].value, {1, 1, 1, 1}};
    mv_look look = {.color = {.stops = &white, .count = 1}, .opacity = *factors};
    mv_grid lengths = {.type = MV_FLOAT64, .slope = 1};
    size_t slot = slot_of(draft, made->layer.edges);
    mv_table *table = &draft->tables[slot];
    if (!mv_table_build(table, MV_TABLE_OF_FACTORS, &look, &lengths, 1e-4, error))
        return false;
    mv_aide *aide = aide_in(draft, slot);
    double gain =
        0.5 * fabs(draft->grids[index]->slope) / draft->tables[index].scale * table->scale;
    aide->layer.level_offset = (float)mv_clamp(table->offset * table->scale, -1e12, 1e12);
    for (int r = 0; r < 3; r++)
        for (int a = 0; a < 3; a++)
            aide->map[r][a] = (float)mv_clamp(made->rows[a].at[r] * gain, -1e6, 1e6);
    return true;
}

static mv_share take_aides(mv_plan *plan, size_t count, size_t spare) {
    mv_share share = {(int)plan->aide_count, (int)count};
    plan->aide_count += count + spare;
    return share;
}

void mv_draft_count_aides(mv_plan *plan, mv_plan_layer *made) {
    const mv_asset *assets = plan->assets->volumes, *own = &assets[made->volume];
    const mv_reference *mask = &mv_cuts_of(plan, made)->mask.volume;
    const mv_reference *painter = &plan->scene->volumes[made->volume].color_by.volume;
    mv_layer *layer = &made->layer;
    if (mask->name) {
        layer->flags |= MV_MASKED;
        layer->masks = take_aides(plan, assets[mask->index].mask->count, 0);
    }
    if (painter->name && !made->slice) {
        const mv_asset *other = &assets[painter->index];
        layer->flags |= MV_PAINTED;
        layer->painters = other->mode == MV_MODE_RGB ? take_aides(plan, 1, 2)
                                                     : take_aides(plan, other->grid_count, 0);
    }
    if (made->look->gradient_opacity.count) {
        layer->flags |= MV_EDGED;
        layer->edges = take_aides(plan, 1, 0).first;
    }
    layer->flags |= made->look->shading.is_on ? MV_SHADED : 0;
    if (own->mode == MV_MODE_RGB || (own->normals && !made->slice))
        layer->partner = take_aides(plan, own->mode == MV_MODE_RGB ? 2 : 1, 0).first;
}

static void describe_look(const mv_draft *draft, size_t index) {
    mv_plan_layer *made = &draft->plan->layers[index];
    mv_layer *layer = &made->layer;
    const mv_look *look = made->look;
    const mv_table *table = &draft->tables[index];
    layer->flags |= table->channels > 1 ? MV_COLORED : 0;
    memcpy(layer->color, table->color, sizeof layer->color);
    layer->ambient = (float)look->shading.ambient;
    layer->diffuse = (float)look->shading.diffuse;
    layer->specular = (float)look->shading.specular;
    layer->shininess = (float)look->shading.shininess;
    double power = look->shading.shininess / 2;
    layer->gloss_power = power == floor(power) && power <= MOST_GLOSS_POWER ? (int)power : 0;
    layer->dimmest =
        (float)mv_exp(-40 / fmax(power, 0.6)); /* keeps clear of slow denormal numbers */
    double levels =
        (look->range.high - look->range.low) / fabs(draft->grids[index]->slope) * table->scale;
    layer->gradient_gain =
        layer->flags & MV_LABELS ? 2 : (float)(1 / fmax(FADE_SHARE * levels, 1e-12));
    if (layer->flags & (MV_SURFACE | MV_PROJECTED))
        return;
    made->densest = table->densest / look->distance;
    made->has_hard_edge = (layer->flags & (MV_CLIPPED | MV_RGB)) ||
                          !mv_table_hides(table, draft->grids[index]->faces);
    mv_choose_way(made, draft->grids[index], table, draft->plan->scene->render.step,
                  tolerance_for(draft, MV_TABLE_OF_MATTER));
}

static bool read_own(reading in, mv_plan_layer *made, mv_error *error) {
    if (made->slice) {
        made->layer.flags |= MV_SLICE;
        made->layer.opacity = (float)made->slice->opacity;
        return read_voxels(in, MV_TABLE_OF_PAINT, error);
    }
    if (in.asset->normals)
        put_voxels(in.draft, slot_of(in.draft, made->layer.partner), &in.asset->normals[in.grid],
                   &(mv_table){.scale = 1}, MV_UNFILTERED);
    return in.look->mode == MV_MODE_ISOSURFACE ? read_isosurface(in, error)
           : mv_mode_projects(in.look->mode)   ? read_projection(in, error)
                                               : read_voxels(in, MV_TABLE_OF_MATTER, error);
}

bool mv_draft_layer(const mv_draft *draft, size_t index, size_t grid, mv_error *error) {
    const mv_plan *plan = draft->plan;
    mv_plan_layer *made = &plan->layers[index];
    reading in = {
        draft, index,     &plan->scene->volumes[made->volume], &plan->assets->volumes[made->volume],
        grid,  made->look};
    unsigned flags = made->layer.flags;
    if (!read_own(in, made, error))
        return false;
    describe_look(draft, index);
    return (!(flags & MV_MASKED) || draft_masks(draft, made, error)) &&
           (!(flags & MV_PAINTED) || draft_painters(draft, made, error)) &&
           (!(flags & MV_EDGED) || draft_edges(draft, index, error));
}
