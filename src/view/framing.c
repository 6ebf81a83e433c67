#include "view/framing.h"

#include <stdlib.h>

#include "base/memory.h"
#include "plan/content.h"
#include "view/axes_box.h"

/* The fraction of the available width or height that the content fills. */
#define CONTENT_FILLS 0.94

/* If overlays leave less than this fraction of a panel's side free, they are drawn over the
 * content. */
#define LEAST_ROOM 0.5

/* The narrowest panel's width divided by its height. */
static double aspect_of(const mv_view_params *view) {
    int width = view->image.size[0] / (int)mv_panel_count(view);
    return width / (double)view->image.size[1];
}

/* Fits the camera so that the sphere just touches a panel's nearer pair of edges. */
static void fit_sphere(mv_fit *fit, const mv_view_params *view, mv_vec centre, double radius) {
    double narrower = mv_min(aspect_of(view), 1), tangent = mv_half_view_tangent(&view->camera);
    for (size_t i = 0; i < MV_COUNT(fit->targets); i++)
        fit->targets[i] = centre;
    fit->distance = radius * sqrt(1 + 1 / (tangent * narrower * tangent * narrower));
    fit->height = 2 * radius / narrower;
}

/* Two opposite edges of a view. At the target's depth, each lies `slope` times the scale from the
 * line of sight, where the scale is the camera's distance or half an orthographic height. `beyond`
 * is how far the content would reach past each edge at a scale of 0. */
typedef struct {
    double slope[2], beyond[2];
} edges;

static edges edges_for(const mv_view_params *view, const mv_content_hull *content,
                       const mv_panel *panel, const double room[4], int axis) {
    const mv_camera *camera = &panel->camera;
    double rows = view->image.size[1], side = axis ? rows : panel->width;
    double first = axis ? 0 : panel->left, centre = first + side / 2;
    double low = mv_max(room[axis], first), high = mv_min(room[2 + axis], first + side);
    bool crowds_axis =
        view->camera.orbit && mv_min(centre - low, high - centre) < LEAST_ROOM * side / 2;
    if (high - low < LEAST_ROOM * side || crowds_axis) {
        low = first;
        high = first + side;
    }
    bool is_orthographic = view->camera.is_orthographic;
    double spare = (1 - CONTENT_FILLS) / 2 * (high - low);
    double per_pixel = 2 / rows * (is_orthographic ? 1 : mv_half_view_tangent(&view->camera));
    edges pair = {{(centre - low - spare) * per_pixel, (high - centre - spare) * per_pixel},
                  {-INFINITY, -INFINITY}};
    for (size_t i = 0; i < content->count; i++) {
        mv_vec offset = mv_sub(content->points[i], camera->target);
        double across = mv_dot(offset, axis ? camera->down : camera->right);
        double depth = is_orthographic ? 0 : mv_dot(offset, camera->forward);
        for (int e = 0; e < 2; e++)
            pair.beyond[e] = mv_max(pair.beyond[e], (e ? across : -across) + content->reach -
                                                        pair.slope[e] * depth);
    }
    return pair;
}

/* Finds the smallest scale at which all views hold the content from every azimuth. The target stays
 * in the middle of the content, since it is the centre of the orbit. */
static bool fit_orbit(const mv_fit *fit, mv_view_params view, const mv_content_hull *content,
                      const double room[4], double *scale, mv_error *error) {
    enum { AZIMUTHS = 36 };
    mv_panel panels[MV_MAX_VIEWS];
    for (int turn = 0; turn < AZIMUTHS; turn++, view.camera.azimuth += 360.0 / AZIMUTHS) {
        if (!mv_panels_resolve(panels, &view, fit, error))
            return false;
        for (size_t i = 0; i < 2 * mv_panel_count(&view); i++) {
            edges pair = edges_for(&view, content, &panels[i / 2], room, (int)i % 2);
            for (int e = 0; e < 2; e++)
                *scale = mv_max(*scale, pair.beyond[e] / pair.slope[e]);
        }
    }
    return true;
}

/* The radius of the sphere around the camera's target that holds the content. */
static double radius_of(const mv_content_hull *content, const mv_scene_camera *camera) {
    mv_vec centre = camera->target.is_given ? camera->target.value : content->centre;
    double radius = 0;
    for (size_t i = 0; i < content->count; i++)
        radius = mv_max(radius, mv_length(mv_sub(content->points[i], centre)));
    return radius + content->reach;
}

/* Finds the smallest scale at which all views hold the content. If the scene fixes neither target
 * nor position, each view's target also moves across the line of sight, to centre the content. */
static bool fit_content(mv_fit *fit, const mv_plan *plan, const mv_view_params *view,
                        const mv_content_hull *content, mv_room_fn *find_room, mv_error *error) {
    bool is_free = !view->camera.target.is_given && !view->camera.position.is_given;
    double room[4] = {0, 0, view->image.size[0], view->image.size[1]}, scale = 0;
    mv_panel panels[MV_MAX_VIEWS];
    edges all[MV_MAX_VIEWS][2];
    if (view->camera.orbit == MV_ORBIT_ANYWHERE) {
        fit_sphere(fit, view, content->centre, radius_of(content, &view->camera) / CONTENT_FILLS);
        return true;
    }
    fit_sphere(fit, view, content->centre, 2 * plan->assets->radius);
    if (!mv_panels_resolve(panels, view, fit, error) ||
        (is_free && plan->scene->overlays.is_given && !find_room(plan, view, panels, room, error)))
        return false;
    if (view->camera.orbit && !fit_orbit(fit, *view, content, room, &scale, error))
        return false;
    size_t still_edges = view->camera.orbit ? 0 : 2 * mv_panel_count(view);
    for (size_t i = 0; i < still_edges; i++) {
        edges pair = all[i / 2][i % 2] = edges_for(view, content, &panels[i / 2], room, (int)i % 2);
        scale = mv_max(scale,
                       is_free ? (pair.beyond[0] + pair.beyond[1]) / (pair.slope[0] + pair.slope[1])
                               : mv_max(pair.beyond[0], pair.beyond[1]) / pair.slope[0]);
    }
    for (size_t i = 0; is_free && i < still_edges; i++) {
        edges pair = all[i / 2][i % 2];
        double shift =
            (pair.beyond[1] - pair.beyond[0] - scale * (pair.slope[1] - pair.slope[0])) / 2;
        mv_vec side = i % 2 ? panels[i / 2].camera.down : panels[i / 2].camera.right;
        fit->targets[i / 2] = mv_add(fit->targets[i / 2], mv_scale(side, shift));
    }
    if (view->camera.is_orthographic)
        fit->height = 2 * scale;
    else
        fit->distance = scale;
    return true;
}

bool mv_framing_find(mv_fit *fit, const mv_plan *plan, const mv_view_params *view,
                     mv_room_fn *find_room, mv_error *error) {
    fit_sphere(fit, view, plan->assets->centre, plan->assets->radius);
    mv_content_hull content = {0};
    if (!view->camera.fits_content)
        return true;
    if (!mv_content_find(&content, plan, error))
        return false;
    /* The box of any axes counts as content. */
    mv_axes_box axes = mv_find_axes_box(plan);
    mv_vec *points = NULL;
    if (!mv_bounds_are_empty(axes.bounds)) {
        if (!(points = mv_alloc(content.count + 8, sizeof *points, error)))
            return false;
        mv_box_corners(&axes.to_world, axes.bounds.low, axes.bounds.high, points);
        for (size_t i = 0; i < content.count; i++)
            points[8 + i] = content.points[i];
        content = (mv_content_hull){points, content.count + 8, content.reach,
                                    mv_map_point(&axes.to_world, mv_bounds_centre(axes.bounds))};
    }
    bool ok = !content.count || fit_content(fit, plan, view, &content, find_room, error);
    free(points);
    return ok;
}
