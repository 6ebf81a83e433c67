#include "view/explain.h"

#include "base/exact.h"

#include "plan/content.h"

enum { MAX_NAMED = 3 }; /* layers whose reasons are listed */

/* A medium with no more optical depth than this along its box's diagonal is too faint to see. */
#define FAINTEST_DEPTH 0.02

/* Both write the reason. FOUND_REASON also evaluates to true. */
#define SET_REASON(why, ...) mv_error_set(why, MV_BAD_INPUT, __VA_ARGS__)
#define FOUND_REASON(why, ...) (SET_REASON(why, __VA_ARGS__), true)

/* The true values between which an appearance has any opacity. */
static mv_value_range opaque_span(const mv_appearance *appearance) {
    const mv_curve *opacity = &appearance->opacity;
    mv_value_range span = {INFINITY, -INFINITY};
    for (size_t i = 0; i < opacity->count; i++) {
        if (opacity->stops[i].color[3] == 0)
            continue;
        span.low = fmin(span.low, i ? opacity->stops[i - 1].value : -INFINITY);
        span.high = i + 1 < opacity->count ? opacity->stops[i + 1].value : INFINITY;
    }
    return span;
}

/* Explains a layer whose transfer function makes all its values transparent. */
static bool explain_transparency(const mv_plan_layer *layer, const mv_asset *asset, mv_error *why) {
    const mv_appearance *appearance = layer->appearance;
    mv_value_range data = mv_grid_range(asset->grid), opaque = opaque_span(appearance);
    if (appearance->is_blank)
        return FOUND_REASON(why, "it holds no value but 0");
    if (appearance->mode == MV_MODE_LABELS)
        return FOUND_REASON(why, "%s",
                            asset->grid->label_count > 1
                                ? "none of its labels shows; see its \"labels\""
                                : "it holds no label but 0");
    if (appearance->mode == MV_MODE_ISOSURFACE)
        SET_REASON(why, "the isovalue %.6g misses them; choose one between", layer->isovalue);
    else if (appearance->threshold > fmax(-data.low, data.high))
        SET_REASON(why, "the threshold %.6g hides them all", appearance->threshold);
    else if (mv_mode_projects(appearance->mode))
        SET_REASON(why, "the transfer function's range, %.6g to %.6g, misses them",
                   appearance->range.low, appearance->range.high);
    else if (opaque.low > opaque.high || (opaque.low < data.high && opaque.high > data.low))
        SET_REASON(why, "the transfer function gives none of them any opacity");
    else
        SET_REASON(why, "the transfer function misses them: it has opacity only %s %.6g",
                   opaque.low >= data.high ? "above" : "below",
                   opaque.low >= data.high ? opaque.low : opaque.high);
    mv_error_prefix(why, "its values run from %.6g to %.6g", data.low, data.high);
    return true;
}

/* Returns whether a layer's own transfer function makes it invisible, and if so writes why. */
static bool explain_layer(const mv_plan *plan, const mv_plan_layer *layer, mv_error *why) {
    if (layer->geometry)
        return layer->is_all_transparent && FOUND_REASON(why, "its opacity is 0");
    if (layer->is_all_transparent)
        return explain_transparency(layer, &plan->assets->volumes[layer->volume], why);
    double across = mv_length(mv_map_direction(&layer->box_to_world, layer->size));
    if ((layer->layer.flags & (MV_SURFACE | MV_PROJECTED)) ||
        layer->max_extinction * across > FAINTEST_DEPTH)
        return false;
    double voxel = mv_cbrt(fabs(mv_determinant(&layer->box_to_world)));
    if (layer->appearance->distance < 2 * voxel)
        return FOUND_REASON(why, "its opacity is too low to see; raise it");
    return FOUND_REASON(
        why,
        "\"distance\" is %.6g, far too long for voxels of %.3g in a box %.3g across; "
        "shorten it, or leave it out for one voxel",
        layer->appearance->distance, voxel, across);
}

/* Joins the reasons of the first few layers that have one, and returns how many have. */
static size_t explain_layers(const mv_plan *plan, mv_error *why) {
    size_t count = 0;
    for (size_t i = 0; i < plan->layer_count; i++) {
        mv_error own, before = *why;
        if (!explain_layer(plan, &plan->layers[i], &own) || ++count > MAX_NAMED)
            continue;
        mv_volume_error_context(plan->scene, plan->layers[i].volume, &own);
        SET_REASON(why, "%s%s%s", count > 1 ? before.message : "", count > 1 ? "\n  " : "",
                   own.message);
    }
    return count;
}

static bool is_in_view(const mv_panel *panel, const mv_content_hull *content) {
    const mv_camera *camera = &panel->camera;
    unsigned all_beyond = ~0U; /* the edges of the view that all points are beyond */
    for (size_t i = 0; i < content->count && all_beyond; i++) {
        mv_vec offset = mv_sub(content->points[i], camera->position);
        double depth = mv_dot(offset, camera->forward);
        double half = (camera->pixel_size + depth * camera->spread) / 2;
        double x = mv_dot(offset, camera->right), most_x = half * panel->width + content->reach;
        double y = mv_dot(offset, camera->down), most_y = half * panel->height + content->reach;
        all_beyond &= (depth < -content->reach) | (x > most_x) << 1 | (x < -most_x) << 2 |
                      (y > most_y) << 3 | (y < -most_y) << 4;
    }
    return !all_beyond;
}

/* The layers' flags for features that can hide what a transfer function shows. */
static mv_flags hiding_flags(const mv_plan *plan) {
    mv_flags flags = 0;
    for (size_t i = 0; i < plan->layer_count; i++)
        flags |= plan->layers[i].is_all_transparent ? 0 : plan->layers[i].layer.flags;
    return flags & (MV_CLIPPED | MV_MASKED | MV_SLICE | MV_GRADIENT_OPACITY);
}

/* Finds the content's hull. With no hiding flags, the corners of the plan's bounds will do, and no
 * opacity need be sampled. */
static bool find_content(mv_content_hull *content, mv_vec corners[8], const mv_plan *plan,
                         mv_error *error) {
    mv_bounds bounds = mv_plan_bounds(plan);
    if (hiding_flags(plan) || mv_bounds_are_empty(bounds))
        return mv_content_find(content, plan, error);
    mv_affine identity = mv_scaling(mv_vec_of(1, 1, 1));
    mv_box_corners(&identity, bounds.low, bounds.high, corners);
    *content = (mv_content_hull){corners, 8, .centre = mv_bounds_centre(bounds)};
    return true;
}

static bool explain_absence(const mv_plan *plan, mv_error *why) {
    mv_flags flags = hiding_flags(plan);
    if (flags & MV_CLIPPED)
        return FOUND_REASON(
            why,
            "all that would show is clipped%s; a \"clip\" removes the side that its "
            "normal points to, and a \"crop\" keeps only the voxels between its corners",
            flags & MV_MASKED ? " or masked" : "");
    if (flags & MV_MASKED)
        return FOUND_REASON(
            why, "the \"mask\" hides all that would show; see that the two volumes overlap");
    if (flags & MV_SLICE)
        return FOUND_REASON(why, "the slices miss their volumes; see their \"point\"");
    if (flags & MV_GRADIENT_OPACITY)
        return FOUND_REASON(
            why, "\"gradient_opacity\" hides all; it takes the gradient per unit of length");
    SET_REASON(why,
               "too little has any opacity to be seen; raise it, or widen the transfer function");
    return false;
}

/* Writes the likeliest reason for an empty picture whose content is in view. */
static void guess_reason(const mv_plan *plan, const mv_view_params *view, mv_error *why) {
    for (size_t i = 0; i < plan->layer_count; i++) {
        if ((plan->layers[i].layer.flags & (MV_PROJECTED | MV_BLEND_OVER)) == MV_PROJECTED &&
            view->image.background[1] > 0.5) {
            SET_REASON(why,
                       "a projection adds light, which does not show on white; give it \"blend\": "
                       "\"over\" and a colour such as gray_r");
            return;
        }
    }
    SET_REASON(why,
               "what is in view has the background's colour, or is too faint or too small to see");
}

bool mv_explain_emptiness(const mv_plan *plan, const mv_view_params *view, const mv_panel *panels,
                          mv_error *why) {
    if (!plan->layer_count)
        return FOUND_REASON(why, "%s",
                            plan->scene->geometry_count
                                ? "all that it has is empty, or has \"visible\": false"
                                : "every volume has \"visible\": false");
    if (explain_layers(plan, why) == plan->layer_count)
        return true;
    mv_content_hull content;
    mv_vec corners[8];
    bool is_known = find_content(&content, corners, plan, why), is_seen = false;
    for (size_t i = 0; i < mv_panel_count(view); i++)
        is_seen |= is_in_view(&panels[i], &content);

    if (is_known && !content.count)
        return explain_absence(plan, why);
    if (is_known && !is_seen)
        return FOUND_REASON(
            why,
            "the camera looks away: what shows is around [%.6g, %.6g, %.6g]; make that the "
            "\"target\", or leave \"position\" and \"target\" out",
            content.centre.x, content.centre.y, content.centre.z);
    guess_reason(plan, view, why);
    return false;
}
