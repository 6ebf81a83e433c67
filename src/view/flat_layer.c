#include "view/flat_layer.h"

#include "plan/content.h"
#include "plan/curves.h"

/* An isosurface that is laid over another volume is filled with at most this alpha. */
#define ISO_FILL_ALPHA 0.6

static void premultiply(const double color[3], double alpha, float rgba[4]) {
    for (int c = 0; c < 4; c++)
        rgba[c] = (float)((c < 3 ? color[c] : 1) * alpha);
}

mv_flat_layer mv_flat_layer_of(const mv_plan *plan, size_t index) {
    const mv_plan_layer *planned = &plan->layers[index];
    mv_flat_layer layer = {plan, planned, &plan->scene->volumes[planned->volume],
                           mv_plan_kernel_params(plan),
                           .has_regions = planned->layer.flags & (MV_LABELS | MV_ISOSURFACE)};
    if (planned->layer.flags & MV_LABELS) {
        layer.styles = planned->appearance->styles.all;
        const mv_grid *grid = plan->assets->volumes[planned->volume].grid;
        for (; index && plan->layers[index - 1].volume == planned->volume; index--)
            layer.styles += grid++->label_count;
    } else if (layer.has_regions) {
        double color[4], alpha = mv_appearance_at(planned->appearance, planned->isovalue, color);
        premultiply(color, layer.volume->is_contour ? 1 : fmin(alpha * color[3], ISO_FILL_ALPHA),
                    layer.iso_color);
        /* In a map around 0, what lies within a negative isovalue is below it. */
        bool is_below = planned->isovalue < 0 && planned->appearance->isovalue_count > 1;
        layer.iso_region = is_below ? 1 : 2;
    }
    return layer;
}

void mv_flat_layer_sample(const mv_flat_layer *layer, mv_vec first, mv_vec step, int count,
                          mv_slice_samples *samples) {
    const mv_plan_layer *planned = layer->planned;
    mv_vec offset = mv_sub(first, planned->box_to_world.origin), in_box, sides[3] = {0};
    for (int a = 0; a < 3; a++) {
        in_box.at[a] = mv_dot(planned->world_to_box[a], offset);
        sides[0].at[a] = mv_dot(planned->world_to_box[a], step);
    }
    mv_opacity_query row = mv_opacity_query_of(in_box, sides, count);
    layer->plan->sample_slice(&layer->params, &planned->layer, &row, samples);
}

bool mv_region_color(const mv_flat_layer *layer, float region, float rgba[4]) {
    const double *color = layer->styles && region ? layer->styles[(size_t)region - 1].color : NULL;
    if (color)
        premultiply(color, color[3], rgba);
    for (int c = 0; !color && c < 4; c++)
        rgba[c] = !layer->styles && region == layer->iso_region ? layer->iso_color[c] : 0;
    return rgba[3] > 0;
}

mv_bounds mv_flat_layer_bounds(const mv_flat_layer *layer) {
    const mv_plan_layer *planned = layer->planned;
    mv_bounds bounds =
        planned->layer.flags & MV_ISOSURFACE ? planned->crop : planned->visible_bounds;
    return mv_bounds_are_empty(bounds) ? bounds : mv_map_bounds(&planned->box_to_world, bounds);
}
