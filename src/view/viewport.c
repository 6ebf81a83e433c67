#include "view/viewport.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"
#include "view/picture_format.h"

/* t is a float. Up to this many steps, the sample positions are exact, with bits to spare for
 * splitting a ray between them. */
#define MAX_STEPS 0x1p21
#define MAX_STEP_RATIO 0x1p40 /* of the longest step to the shortest */
/* Beyond this many voxels along a ray, rounding could exceed the macrocells' margin, so skipping is
 * turned off. */
#define MAX_SKIPPED_VOXELS 0x1p19

/* Hits of geometry that are closer together than this fraction of the longest ray count as one. */
#define GEOMETRY_EPSILON 0x1p-18

/* The length of the longest ray from the near plane to the layer's far side. */
static double reach_of(const mv_viewport_bounds *bounds, const mv_visible_layer *visible) {
    return mv_min((visible->far - bounds->near) * bounds->most_oblique, visible->furthest);
}

/* The longest reach among the layers, or among those of geometry alone. */
static double longest_reach(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                            size_t count, bool only_geometry) {
    double reach = 0;
    for (size_t i = 0; i < count; i++)
        if (!only_geometry || visible[i].planned->geometry)
            reach = mv_max(reach, reach_of(bounds, &visible[i]));
    return reach;
}

/* The step, in world units, of which all others are power-of-two multiples. The layer with the most
 * voxels costs the most, so it gets exactly the step that it needs. Geometry alone is crossed in
 * one step. */
static double base_step(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                        size_t count) {
    double most_voxels = 0, its_rate = 0;
    for (size_t i = 0; i < count; i++) {
        double voxels = visible[i].planned->geometry ? -1 : visible[i].voxels;
        if (voxels > most_voxels || (voxels == most_voxels && visible[i].rate > its_rate)) {
            most_voxels = voxels;
            its_rate = visible[i].rate;
        }
    }
    return its_rate > 0 ? bounds->plan->scene->render.step / its_rate
                        : longest_reach(bounds, visible, count, true);
}

/* Gives each layer the longest step that it allows among the base times powers of two, and returns
 * the longest of all. Nothing here depends on the layers' order. */
static double choose_steps(mv_viewport_bounds *bounds, mv_visible_layer *visible, size_t count) {
    double base = base_step(bounds, visible, count), longest = 0;
    for (size_t i = 0; i < count; i++) {
        /* A little over, so that rounding in a placement does not halve a step. */
        double wanted = bounds->plan->scene->render.step / visible[i].rate * 1.0001;
        wanted = mv_max(visible[i].planned->geometry ? base : wanted,
                        2 * reach_of(bounds, &visible[i]) / MAX_STEPS);
        visible[i].step = base * mv_power_of_two_below(wanted / base);
        longest = mv_max(longest, visible[i].step * visible[i].planned->layer.most_steps);
    }
    bounds->unit = longest;
    for (size_t i = 0; i < count; i++) {
        visible[i].step = visible[i].planned->geometry
                              ? longest
                              : mv_max(visible[i].step, longest / MAX_STEP_RATIO);
        bounds->unit = mv_min(bounds->unit, visible[i].step);
    }
    return longest;
}

/* A ray that runs exactly between two abutting boxes would be in both or neither, depending on
 * rounding. Moving the camera by a little more than the rounding error, and far less than a voxel,
 * puts it in one. */
static mv_vec nudge_for(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                        size_t count) {
    double reach = longest_reach(bounds, visible, count, false);
    double length = mv_min((bounds->breadth + reach) * 0x1p-20, 0x1p-9 / sqrt(bounds->finest));
    return mv_scale(mv_vec_of(1, 0.77, 0.59), length);
}

static float to_float(double x) {
    return (float)mv_clamp(x, -1e25, 1e25);
}

/* Expresses the camera's rays in one coordinate, which is 0 at the world point `zero` and has the
 * gradient `row` in the world. */
static inline void fold_camera_into_axis(const mv_viewport_bounds *bounds, mv_vec row, mv_vec zero,
                                         mv_layer_axis *axis) {
    const mv_camera *camera = &bounds->camera;
    /* Differences first, and in double precision: the scene may be far from the world's origin. */
    mv_vec start = mv_sub(camera->position, zero);
    start = mv_add(mv_add(start, mv_scale(camera->forward, bounds->near)), bounds->nudge);
    double right = mv_dot(row, camera->right), down = mv_dot(row, camera->down);
    double pixel = mv_pixel_size_at(camera, bounds->near);
    axis->origin = to_float(mv_dot(row, start));
    axis->origin_x = to_float(right * pixel);
    axis->origin_y = to_float(down * pixel);
    axis->direction = to_float(mv_dot(row, camera->forward) * bounds->unit);
    axis->direction_x = to_float(right * camera->spread * bounds->unit);
    axis->direction_y = to_float(down * camera->spread * bounds->unit);
}

static bool has_nan(const mv_plan *plan, const mv_plan_layer *planned) {
    const mv_grid *grids = plan->grids[planned->layer.sampler.grid];
    return grids[0].has_nan ||
           ((planned->layer.flags & MV_RGB) && (grids[1].has_nan || grids[2].has_nan));
}

/* Fills in the camera-dependent part of a kernel layer. */
static void view_layer(const mv_viewport_bounds *bounds, const mv_visible_layer *visible,
                       mv_layer *layer) {
    const mv_plan_layer *planned = visible->planned;
    if (!visible->is_copied)
        *layer = planned->layer;
    layer->flags = planned->layer.flags;
    double step = visible->step;
    for (int a = 0; a < 3; a++) {
        fold_camera_into_axis(bounds, planned->world_to_box[a], planned->box_to_world.origin,
                              &layer->view.axis[a]);
        for (int c = 0;
             (layer->flags & (MV_SHADED | MV_LIT | MV_COLOR_DEPTH | MV_GEOMETRY)) && c < 3; c++)
            layer->view.gradient_to_world[a][c] = to_float(planned->world_to_box[a].at[c] * step);
    }
    if (planned->slice)
        fold_camera_into_axis(bounds, mv_scale(planned->slice->plane.normal, 1 / bounds->unit),
                              planned->slice_point, &layer->view.plane);
    layer->view.step = (float)(step / bounds->unit);
    layer->view.t_to_world = to_float(mv_max(bounds->unit, 1e-30));
    layer->view.extinction = (float)mv_min(bounds->unit / planned->appearance->distance, 1e9);
    /* A long step could span a gap of NaN between two transparent values, and the values between
     * those may be visible. */
    bool may_bridge = step * visible->rate >= 1 && has_nan(bounds->plan, planned);
    if (bounds->plan->skips && !may_bridge &&
        reach_of(bounds, visible) * visible->rate < MAX_SKIPPED_VOXELS)
        layer->flags |= MV_SKIPS;
}

static mv_kernel_params params_of(const mv_plan *plan, const mv_view_params *view,
                                  const mv_panel *panel) {
    const mv_scene_image *image = &view->image;
    double alpha = image->background[3];
    mv_kernel_params params = mv_plan_kernel_params(plan);
    params.width = panel->width;
    params.height = image->size[1];
    params.supersample = image->supersample;
    params.channels = mv_picture_format(view).channels;
    params.bytes_per_channel = image->bit_depth / 8;
    params.pixel_tangent = (float)panel->camera.spread;
    params.longest_step = 1;
    params.pass_end_t = MV_T_INFINITY;
    /* Below this transmittance, what lies behind cannot change the pixel by half a step of the bit
     * depth. */
    params.min_transmittance = image->bit_depth == 8 ? 0x1p-9f : 0x1p-17f;
    params.background[3] = (float)alpha;
    for (int c = 0; c < 3; c++)
        params.background[c] = (float)(image->background[c] * alpha);
    return params;
}

/* Lists a layer for the pixels next to its own too, since anti-aliasing may change those. Where a
 * pixel covers several of its voxels, it asks for enough rays that none passes between them. */
static void prepare_antialiasing(mv_viewport *viewport, size_t index) {
    static const int supersamples[MV_MINIFIED_AREAS] = {2, 3, 4, 6, 8, 12};
    const double most_voxels_per_ray = 1.15;
    mv_kernel_params *params = &viewport->params;
    const mv_visible_layer *visible = &viewport->visible[index];
    viewport->rects[index] =
        mv_rect_grow(viewport->rects[index], (mv_rect){{0, 0}, {params->width, params->height}});
    double wanted = mv_voxels_per_pixel(&viewport->bounds, visible) /
                    visible->planned->layer.coarsest / most_voxels_per_ray;
    /* Spheres and tubes count as voxels of their own width. */
    float radius = visible->planned->layer.geometry.radius;
    if (visible->planned->geometry)
        wanted = radius > 0 ? mv_min(wanted / (2 * radius), MV_EDGE_SUPERSAMPLE) : 0;
    if (wanted <= params->supersample)
        return;
    mv_rect rect = mv_screen_rect(&viewport->bounds, visible, visible->planned->visible_bounds);
    for (int i = 0; i < MV_MINIFIED_AREAS && (!i || supersamples[i - 1] < wanted); i++)
        params->minified[i] =
            (mv_minified_area){mv_rect_union(params->minified[i].rect, rect), supersamples[i]};
}

static void view_layers(mv_viewport *viewport) {
    mv_viewport_bounds *bounds = &viewport->bounds;
    const mv_visible_layer *visible = viewport->visible;
    double longest_step = choose_steps(bounds, viewport->visible, viewport->layer_count);
    viewport->params.longest_step = (float)(longest_step / bounds->unit);
    viewport->params.geometry_epsilon =
        (float)(GEOMETRY_EPSILON * longest_reach(bounds, visible, viewport->layer_count, true) /
                bounds->unit);
    bounds->nudge = nudge_for(bounds, visible, viewport->layer_count);
    for (size_t i = 0; i < viewport->layer_count; i++) {
        const mv_plan_layer *planned = visible[i].planned;
        mv_layer *layer = &viewport->layers[i];
        view_layer(bounds, &visible[i], layer);
        /* A box must split the rays only if it shortens the other layers' step, or if its medium
         * starts abruptly at its faces. Even then, mixing it within one segment with what lies
         * before the face errs by less than the product of their optical depths, which may be too
         * little to see. Any other box need be listed only for the pixels where it shows. */
        double ordering_error = planned->max_edge_extinction * bounds->max_extinction *
                                visible[i].step * visible[i].step;
        bool has_edge = ordering_error > viewport->params.min_transmittance / 8;
        bool is_medium = !(layer->flags & (MV_SURFACE | MV_PROJECTED | MV_GEOMETRY));
        if (is_medium && ((has_edge && viewport->layer_count > 1) ||
                          layer->view.step < viewport->params.longest_step)) {
            layer->flags |= MV_SPLITS_RAY;
        } else if ((layer->flags & MV_SKIPS) && planned->is_partly_shown) {
            viewport->rects[i] = mv_screen_rect(bounds, &visible[i], planned->visible_bounds);
        }
        if (layer->flags & MV_FINE)
            prepare_antialiasing(viewport, i);
        viewport->params.flags |= layer->flags;
    }
    for (int a = 0; (viewport->params.flags & MV_LIT) && a < 3; a++) {
        mv_vec row = {0};
        row.at[a] = 1 / bounds->plan->light_cell;
        fold_camera_into_axis(bounds, row, bounds->plan->light_origin,
                              &viewport->params.lighting.axis[a]);
    }
}

bool mv_viewport_create(mv_viewport *viewport, const mv_plan *plan, mv_error *error) {
    *viewport =
        (mv_viewport){.bounds.plan = plan,
                      .layers = mv_alloc(plan->layer_count, sizeof *viewport->layers, error),
                      .rects = mv_alloc(plan->layer_count, sizeof *viewport->rects, error),
                      .visible = mv_alloc(plan->layer_count, sizeof *viewport->visible, error)};
    return viewport->layers && viewport->rects && viewport->visible;
}

void mv_viewport_set_camera(mv_viewport *viewport, const mv_view_params *view,
                            const mv_panel *panel) {
    const mv_plan *plan = viewport->bounds.plan;
    viewport->params = params_of(plan, view, panel);
    viewport->params.layers = viewport->layers;
    viewport->layer_count =
        mv_find_visible_layers(&viewport->bounds, panel, viewport->visible, viewport->rects);
    if (viewport->layer_count)
        view_layers(viewport);
}

void mv_viewport_release(mv_viewport *viewport) {
    free(viewport->layers);
    free(viewport->rects);
    free(viewport->visible);
    *viewport = (mv_viewport){0};
}
