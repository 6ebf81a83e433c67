/* Builds a layer's auxiliary layers: its masks, its `color_by` volume and its table of gradient
 * opacity. */
#include <stdlib.h>

#include "base/memory.h"
#include "plan/layer_tables.h"

#define MAX_OVERSAMPLING 8

void mv_write_map(mv_affine map, float rows[3][4]) {
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 4; c++)
            rows[r][c] = (float)mv_clamp(c < 3 ? map.axis[c].at[r] : map.origin.at[r], -1e12, 1e12);
}

/* Sets the maps between a layer's box and that of volume `other`, which fills the auxiliary `slot`.
 * Raises the layer's oversampling if that volume's voxels are finer. */
static void link_aux(const mv_plan_builder *builder, mv_plan_layer *planned, size_t slot,
                     size_t other) {
    mv_affine aux_to_world =
        mv_grid_to_world(&builder->plan->assets->volumes[other], builder->grids[slot]);
    mv_affine map = mv_box_to_box(planned->box_to_world, aux_to_world);
    for (int r = 0; r < 3; r++) {
        mv_vec row = mv_vec_of(map.axis[0].at[r], map.axis[1].at[r], map.axis[2].at[r]);
        planned->oversampling = mv_clamp(mv_length(row), planned->oversampling, MAX_OVERSAMPLING);
    }
    mv_write_map(map, mv_aux_layer_in(builder, slot)->box_to_aux);
    mv_write_map(mv_box_to_box(aux_to_world, planned->box_to_world),
                 mv_aux_layer_in(builder, slot)->aux_to_box);
}

static bool build_masks(const mv_plan_builder *builder, mv_plan_layer *planned, mv_error *error) {
    const mv_scene_mask *mask = &mv_clipping_of(builder->plan, planned)->mask;
    const mv_asset *asset = &builder->plan->assets->volumes[mask->volume.index];
    const mv_grid_set *set = asset->mask;
    size_t count = 0;
    for (size_t g = 0; g < set->count; g++)
        count += set->grids[g].label_count;
    bool *is_chosen = mv_alloc(count, sizeof *is_chosen, error);
    mv_label_style *styles = mv_alloc(count, sizeof *styles, error);
    bool ok = is_chosen && styles &&
              (!mask->labels.is_given ||
               mv_labels_select(
                   &builder->plan->scene->volumes[mask->volume.index].labels,
                   mv_label_source_of(asset, set->grids, set->count, &builder->plan->context),
                   &mask->labels, is_chosen, error) ||
               mv_error_context(error, "mask"));
    for (size_t g = 0, first = 0; ok && g < set->count; first += set->grids[g++].label_count) {
        const mv_grid *grid = &set->grids[g];
        size_t slot = mv_slot_of(builder, planned->layer.masks.first) + g;
        for (size_t i = 0; i < grid->label_count; i++)
            styles[i].color[3] = mask->labels.is_given ? is_chosen[first + i] : i > 0;
        ok = mv_tf_table_of_labels(&builder->tables[slot], MV_TABLE_OF_RGBA, styles,
                                   grid->label_count, error);
        mv_set_slot_grid(builder, slot, grid, &builder->tables[slot],
                         MV_NEEDS_RAW_VOXELS | MV_NEVER_INTERPOLATED);
        link_aux(builder, planned, slot, mask->volume.index);
    }
    planned->layer.is_mask_inverted = mask->is_inverted;
    free(is_chosen);
    free(styles);
    return ok;
}

/* Copies an appearance for use in `color_by`. Its opacity becomes the weight of its colour: 1, or
 * with `by_opacity` the opacity relative to its maximum. The caller frees only the opacity's
 * stops. */
static bool appearance_for_color_by(mv_appearance *colors, const mv_appearance *appearance,
                                    bool by_opacity, mv_error *error) {
    *colors = *appearance;
    colors->opacity = (mv_curve){0};
    double most = 0;
    for (size_t i = 0; i < appearance->opacity.count; i++)
        most = fmax(most, appearance->opacity.stops[i].color[3]);
    if (!mv_curve_create(&colors->opacity, appearance->opacity.count, false, error))
        return false;
    for (size_t i = 0; i < appearance->opacity.count; i++) {
        colors->opacity.stops[i].value = appearance->opacity.stops[i].value;
        if (by_opacity)
            colors->opacity.stops[i].color[3] =
                most > 0 ? appearance->opacity.stops[i].color[3] / most : 0;
    }
    return true;
}

/* Chooses which voxels supply the `color_by` colours near the layer's edge. A grid with two values
 * is taken for a mask, whose inside is the higher value. Under another volume's mask, only a
 * `source` with a flat background or flat regions has an edge that could follow the mask's. */
static void choose_color_by_region(const mv_plan_builder *builder, size_t index,
                                   const mv_grid *source) {
    mv_layer *layer = mv_layer_in(builder, index);
    const mv_grid *grid = builder->grids[index];
    if (layer->flags & MV_LABELS) {
        layer->color_by_region = MV_COLOR_IN_LABEL;
    } else if (!(layer->flags & MV_RGB) && mv_grid_is_binary(grid)) {
        layer->color_by_region = grid->slope > 0 ? MV_COLOR_IN_HIGH : MV_COLOR_IN_LOW;
        layer->binary_threshold = (float)mv_tf_table_tf_coord(
            &builder->tables[index], grid->finite.low / 2 + grid->finite.high / 2);
    } else if ((layer->flags & MV_MASKED) && mv_grid_has_flat_parts(source)) {
        layer->color_by_region = MV_COLOR_IN_MASK;
    }
    if (layer->color_by_region != MV_COLOR_IN_MASK && layer->color_by_region != MV_COLOR_ANYWHERE)
        layer->flags |= MV_NEEDS_RAW_VOXELS;
}

/* Sets up the search under the surface, with steps of `render.step` voxels of the `source`. */
static void describe_color_depth(mv_layer *layer, double depth, const mv_asset *source,
                                 double step) {
    enum { MAX_STEPS = 256 };
    const mv_vec *axes = source->box_to_world.axis;
    double voxel = fmin(fmin(mv_length(axes[0]), mv_length(axes[1])), mv_length(axes[2]));
    layer->color_depth = (float)depth;
    layer->color_depth_steps = (int)mv_clamp(ceil(depth / (step * voxel)), 1, MAX_STEPS);
}

static bool build_color_by(const mv_plan_builder *builder, size_t index, mv_error *error) {
    mv_plan_layer *planned = &builder->plan->layers[index];
    const mv_plan *plan = builder->plan;
    const mv_scene_color_by *by = mv_color_by_of(plan, planned);
    size_t other = by->volume.index;
    if (!planned->geometry)
        choose_color_by_region(builder, index, plan->assets->volumes[other].grid);
    describe_color_depth(&planned->layer, by->depth, &plan->assets->volumes[other],
                         plan->scene->render.step);
    mv_appearance colors;
    bool ok = appearance_for_color_by(&colors, &plan->appearances[other], by->by_opacity, error);
    for (int g = 0; ok && g < planned->layer.color_by.count; g++) {
        size_t slot = mv_slot_of(builder, planned->layer.color_by.first + g);
        mv_sampler_in(builder, slot)->first_channel_aux = planned->layer.color_by.first + 1;
        ok = mv_fill_slot((mv_slot_source){builder, slot, &plan->scene->volumes[other],
                                           &plan->assets->volumes[other], (size_t)g, &colors},
                          MV_TABLE_OF_RGBA, error);
        if (ok)
            link_aux(builder, planned, slot, other);
    }
    free(colors.opacity.stops);
    return ok;
}

/* Builds the table of gradient opacity. Its `box_to_aux` takes the layer's central differences, in
 * tf coordinates across two voxels, to the world-space gradient in this table's tf coordinates. */
static bool build_gradient_opacity(const mv_plan_builder *builder, size_t index, mv_error *error) {
    const mv_plan_layer *planned = &builder->plan->layers[index];
    const mv_curve *factors = &planned->appearance->gradient_opacity;
    mv_stop white = {factors->stops[0].value, {1, 1, 1, 1}};
    mv_appearance appearance = {.color = {.stops = &white, .count = 1}, .opacity = *factors};
    mv_grid lengths = {.type = MV_FLOAT64, .slope = 1};
    size_t slot = mv_slot_of(builder, planned->layer.gradient_opacity_aux);
    mv_tf_table *table = &builder->tables[slot];
    if (!mv_tf_table_build(table, MV_TABLE_OF_FACTORS, &appearance, &lengths, 1e-4, error))
        return false;
    mv_aux_layer *aux = mv_aux_layer_in(builder, slot);
    double gain =
        0.5 * fabs(builder->grids[index]->slope) / builder->tables[index].scale * table->scale;
    aux->box_to_aux[0][3] = (float)mv_clamp(table->offset * table->scale, -1e12, 1e12);
    for (int r = 0; r < 3; r++)
        for (int a = 0; a < 3; a++)
            aux->box_to_aux[r][a] =
                (float)mv_clamp(planned->world_to_box[a].at[r] * gain, -1e6, 1e6);
    return true;
}

/* Reserves `count` auxiliary layers, and `spare` more after them that the returned range leaves
 * out. */
static mv_index_range reserve_aux_layers(mv_plan *plan, size_t count, size_t spare) {
    mv_index_range range = {(int)plan->counts.aux_layers, (int)count};
    plan->counts.aux_layers += count + spare;
    return range;
}

void mv_reserve_aux_layers(mv_plan *plan, mv_plan_layer *planned) {
    const mv_asset *assets = plan->assets->volumes,
                   *own = mv_asset_at(plan->assets, planned->volume);
    const mv_reference *mask = &mv_clipping_of(plan, planned)->mask.volume;
    const mv_reference *source = &mv_color_by_of(plan, planned)->volume;
    mv_layer *layer = &planned->layer;
    if (mask->name) {
        layer->flags |= MV_MASKED;
        layer->masks = reserve_aux_layers(plan, assets[mask->index].mask->count, 0);
    }
    if (source->name) {
        const mv_asset *other = &assets[source->index];
        layer->flags |=
            MV_COLOR_BY | (mv_color_by_of(plan, planned)->depth > 0 ? MV_COLOR_DEPTH : 0);
        layer->color_by = other->mode == MV_MODE_RGB
                              ? reserve_aux_layers(plan, 1, other->alpha ? 3 : 2)
                              : reserve_aux_layers(plan, other->grid_count, 0);
    }
    if (planned->appearance->gradient_opacity.count) {
        layer->flags |= MV_GRADIENT_OPACITY;
        layer->gradient_opacity_aux = reserve_aux_layers(plan, 1, 0).first;
    }
    layer->flags |= plan->scene->render.is_fine ? MV_FINE : 0;
    layer->flags |= planned->appearance->shading.is_on ? MV_SHADED : 0;
    if (layer->flags & MV_VERTEX_WORDS)
        layer->geometry.vertex_aux = reserve_aux_layers(plan, 1, 0).first;
    else if (own->mode == MV_MODE_RGB)
        layer->sampler.first_channel_aux = reserve_aux_layers(plan, own->alpha ? 3 : 2, 0).first;
    else if (own->normals && !planned->slice)
        layer->normals_aux = reserve_aux_layers(plan, 1, 0).first;
}

bool mv_build_aux_layers(const mv_plan_builder *builder, size_t index, mv_error *error) {
    mv_plan_layer *planned = &builder->plan->layers[index];
    mv_flags flags = planned->layer.flags;
    return (!(flags & MV_MASKED) || build_masks(builder, planned, error)) &&
           (!(flags & MV_COLOR_BY) || build_color_by(builder, index, error)) &&
           (!(flags & MV_GRADIENT_OPACITY) || build_gradient_opacity(builder, index, error));
}
