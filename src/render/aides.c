/* What a layer consults: its masks, its painters, and its table over the gradient. */
#include <stdlib.h>

#include "base/memory.h"
#include "render/reading.h"

#define MOST_FINENESS 8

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

static void write_map(mv_affine map, float rows[3][4]) {
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 4; c++)
            rows[r][c] = (float)mv_clamp(c < 3 ? map.axis[c].at[r] : map.origin.at[r], -1e12, 1e12);
}

static void link_aide(const mv_draft *draft, mv_plan_layer *made, size_t slot, size_t other) {
    const mv_asset *assets = draft->plan->assets->volumes;
    mv_affine map = mv_box_to_box(&assets[made->volume], &assets[other]);
    for (int r = 0; r < 3; r++) {
        mv_vec row = mv_vec_of(map.axis[0].at[r], map.axis[1].at[r], map.axis[2].at[r]);
        made->fineness = mv_clamp(mv_length(row), made->fineness, MOST_FINENESS);
    }
    write_map(map, mv_aide_in(draft, slot)->map);
    write_map(mv_box_to_box(&assets[other], &assets[made->volume]), mv_aide_in(draft, slot)->back);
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
               mv_regions_select(
                   &draft->plan->scene->volumes[mask->volume.index].labels,
                   mv_label_source_of(asset, stack->grids, stack->count, &draft->plan->context),
                   &mask->labels, is_chosen, error) ||
               mv_error_context(error, "mask"));
    for (size_t g = 0, first = 0; ok && g < stack->count; first += stack->grids[g++].label_count) {
        const mv_grid *grid = &stack->grids[g];
        size_t slot = mv_slot_of(draft, made->layer.masks.first) + g;
        for (size_t i = 0; i < grid->label_count; i++)
            regions[i].color[3] = mask->labels.is_given ? is_chosen[first + i] : i > 0;
        ok = mv_table_of_regions(&draft->tables[slot], MV_TABLE_OF_PAINT, regions,
                                 grid->label_count, error);
        mv_put_voxels(draft, slot, grid, &draft->tables[slot], MV_UNFILTERED);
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

/* A grid with two values is a mask, whose inside is the higher. Under another volume's mask, only a
 * painter with a flat background or flat regions has an edge that could follow the mask's. */
static void choose_inside(const mv_draft *draft, size_t index, const mv_grid *painter) {
    mv_layer *layer = mv_layer_in(draft, index);
    const mv_grid *grid = draft->grids[index];
    if (layer->flags & MV_LABELS) {
        layer->paints_in = MV_PAINT_IN_LABEL;
    } else if (!(layer->flags & MV_RGB) && mv_grid_is_binary(grid)) {
        layer->paints_in = grid->slope > 0 ? MV_PAINT_IN_HIGH : MV_PAINT_IN_LOW;
        layer->divide = (float)mv_table_level(&draft->tables[index],
                                              grid->finite.low / 2 + grid->finite.high / 2);
    } else if ((layer->flags & MV_MASKED) && mv_grid_has_flat_parts(painter)) {
        layer->paints_in = MV_PAINT_IN_MASK;
    }
    if (layer->paints_in != MV_PAINT_IN_MASK && layer->paints_in != MV_PAINT_ANYWHERE)
        layer->flags |= MV_UNFILTERED;
}

static bool draft_painters(const mv_draft *draft, size_t index, mv_error *error) {
    mv_plan_layer *made = &draft->plan->layers[index];
    const mv_plan *plan = draft->plan;
    const mv_scene_color_by *by = &plan->scene->volumes[made->volume].color_by;
    size_t other = by->volume.index;
    choose_inside(draft, index, plan->assets->volumes[other].grid);
    mv_look paint;
    bool ok = look_to_paint_with(&paint, &plan->looks[other], by->by_opacity, error);
    for (int g = 0; ok && g < made->layer.painters.count; g++) {
        size_t slot = mv_slot_of(draft, made->layer.painters.first + g);
        mv_sampler_in(draft, slot)->first_channel_aux = made->layer.painters.first + 1;
        ok = mv_read_voxels((mv_reading){draft, slot, &plan->scene->volumes[other],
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
    size_t slot = mv_slot_of(draft, made->layer.edges);
    mv_table *table = &draft->tables[slot];
    if (!mv_table_build(table, MV_TABLE_OF_FACTORS, &look, &lengths, 1e-4, error))
        return false;
    mv_aide *aide = mv_aide_in(draft, slot);
    double gain =
        0.5 * fabs(draft->grids[index]->slope) / draft->tables[index].scale * table->scale;
    aide->map[0][3] = (float)mv_clamp(table->offset * table->scale, -1e12, 1e12);
    for (int r = 0; r < 3; r++)
        for (int a = 0; a < 3; a++)
            aide->map[r][a] = (float)mv_clamp(made->rows[a].at[r] * gain, -1e6, 1e6);
    return true;
}

static mv_share take_aides(mv_plan *plan, size_t count, size_t spare) {
    mv_share share = {(int)plan->counts.aides, (int)count};
    plan->counts.aides += count + spare;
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
        layer->painters = other->mode == MV_MODE_RGB ? take_aides(plan, 1, other->alpha ? 3 : 2)
                                                     : take_aides(plan, other->grid_count, 0);
    }
    if (made->look->gradient_opacity.count) {
        layer->flags |= MV_EDGED;
        layer->edges = take_aides(plan, 1, 0).first;
    }
    layer->flags |= made->look->shading.is_on ? MV_SHADED : 0;
    if (own->mode == MV_MODE_RGB)
        layer->sampler.first_channel_aux = take_aides(plan, own->alpha ? 3 : 2, 0).first;
    else if (own->normals && !made->slice)
        layer->normals_aux = take_aides(plan, 1, 0).first;
}

bool mv_draft_aides(const mv_draft *draft, size_t index, mv_error *error) {
    mv_plan_layer *made = &draft->plan->layers[index];
    mv_flags flags = made->layer.flags;
    return (!(flags & MV_MASKED) || draft_masks(draft, made, error)) &&
           (!(flags & MV_PAINTED) || draft_painters(draft, index, error)) &&
           (!(flags & MV_EDGED) || draft_edges(draft, index, error));
}
