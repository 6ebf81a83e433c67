#include "render/camera.h"

#include <stdlib.h>

#include "base/exact.h"
#include "render/content.h"

#define CONTENT_FILLS 0.94 /* of the picture's width or height */

static bool is_along(mv_vec a, mv_vec b) {
    return mv_length(mv_cross(a, b)) < 1e-9;
}

static double tangent_of(const mv_scene_camera *camera) {
    return mv_sin_degrees(camera->fov / 2) / mv_cos_degrees(camera->fov / 2);
}

/* Of the narrowest panel, as a share of the height. */
static double aspect_of(const mv_scene *scene) {
    int width = scene->image.size[0] / (int)mv_panel_count(scene);
    return width / (double)scene->image.size[1];
}

bool mv_panel_resolve(mv_panel *panel, const mv_scene *scene, const mv_fit *fit, size_t index,
                      double extra_azimuth, mv_error *error) {
    const mv_scene_camera *given = &scene->camera;
    int width = scene->image.size[0], count = (int)mv_panel_count(scene);
    panel->left = width * (int)index / count;
    panel->width = width * ((int)index + 1) / count - panel->left;

    mv_vec target = given->target.is_given ? given->target.value : fit->targets[index];
    mv_vec back = given->view_count ? given->views[index] : mv_vec_of(0, 1, 0);
    double distance = fit->distance;
    if (given->position.is_given) {
        back = mv_sub(given->position.value, target);
        distance = mv_length(back);
        back = mv_unit(back);
    }
    if (!isnormal(distance))
        return mv_fail(error, given->position.is_given
                                  ? "camera: position is at the target; move it or give a target"
                                  : "the volumes are too small for their distance from the origin");
    mv_vec up = given->up.is_given ? mv_unit(given->up.value) : mv_vec_of(0, 0, 1);
    if (!given->up.is_given && is_along(up, back))
        up = mv_vec_of(0, 1, 0);
    else if (!given->position.is_given && !given->view_count && is_along(up, back))
        back = mv_vec_of(0, 0, 1); /* for data with y up */
    else if (count > 1 && is_along(up, back))
        up = mv_vec_of(0, up.z != 0, up.z == 0); /* one up cannot suit all views */
    if (is_along(up, back))
        return mv_fail(error, "camera: up lies along the line of sight; give another up");

    mv_camera *camera = &panel->camera;
    back = mv_rotate(back, up, given->azimuth + extra_azimuth);
    camera->right = mv_unit(mv_cross(up, back));
    back = mv_unit(mv_rotate(back, camera->right, -given->elevation));
    camera->forward = mv_scale(back, -1);
    camera->down = mv_cross(camera->right, back);
    camera->target = target;
    camera->up = up;
    camera->position = mv_add(target, mv_scale(back, distance));

    double rows = scene->image.size[1], height = given->height > 0 ? given->height : fit->height;
    camera->pixel_size = given->is_orthographic ? height / given->zoom / rows : 0;
    camera->spread = given->is_orthographic ? 0 : 2 * tangent_of(given) / given->zoom / rows;
    return true;
}

/* From its distance, the sphere just touches the picture's nearer edges. */
static void fit_sphere(mv_fit *fit, const mv_scene *scene, mv_vec centre, double radius) {
    double narrower = mv_min(aspect_of(scene), 1), tangent = tangent_of(&scene->camera);
    for (size_t i = 0; i < MV_COUNT(fit->targets); i++)
        fit->targets[i] = centre;
    fit->distance = radius * sqrt(1 + 1 / (tangent * narrower * tangent * narrower));
    fit->height = 2 * radius / narrower;
}

/* Moves one view's target across the line of sight, if it is free to, and returns the least
 * distance or half height at which the content is within the picture's edges. */
static double frame_content(const mv_scene *scene, const mv_content *content,
                            const mv_camera *camera, mv_vec *target) {
    const mv_scene_camera *given = &scene->camera;
    const mv_vec sides[2] = {camera->right, camera->down};
    double needed = 0;
    *target = camera->target;
    for (int a = 0; a < 2; a++) {
        double room = CONTENT_FILLS * (a ? 1 : aspect_of(scene));
        double slope = given->is_orthographic ? 0 : room * tangent_of(given);
        double beyond[2] = {-INFINITY, -INFINITY}; /* each edge of a view from the target itself */
        for (size_t i = 0; i < content->count; i++) {
            mv_vec arm = mv_sub(content->points[i], camera->target);
            double across = mv_dot(arm, sides[a]), edge = slope * mv_dot(arm, camera->forward);
            beyond[0] = mv_max(beyond[0], -across - edge);
            beyond[1] = mv_max(beyond[1], across - edge);
        }
        bool is_free = !given->target.is_given && !given->position.is_given;
        double shift = is_free ? (beyond[1] - beyond[0]) / 2 : 0;
        *target = mv_add(*target, mv_scale(sides[a], shift));
        double half = mv_max(beyond[0] + shift, beyond[1] - shift) + content->reach;
        needed = mv_max(needed, half / (given->is_orthographic ? room : slope));
    }
    return needed;
}

static bool fit_content(mv_fit *fit, const mv_plan *plan, const mv_content *content,
                        mv_error *error) {
    const mv_scene *scene = plan->scene;
    fit_sphere(fit, scene, content->centre, 2 * plan->assets->radius);
    double needed = 0;
    for (size_t i = 0; i < mv_panel_count(scene); i++) {
        mv_panel panel;
        if (!mv_panel_resolve(&panel, scene, fit, i, 0, error))
            return false;
        needed = mv_max(needed, frame_content(scene, content, &panel.camera, &fit->targets[i]));
    }
    if (scene->camera.is_orthographic)
        fit->height = 2 * needed;
    else
        fit->distance = needed;
    return true;
}

bool mv_fit_find(mv_fit *fit, const mv_plan *plan, mv_error *error) {
    const mv_scene *scene = plan->scene;
    if ((size_t)scene->image.size[0] < mv_panel_count(scene))
        return mv_fail(error, "camera.views: %zu views do not fit a width of %d; widen the picture",
                       mv_panel_count(scene), scene->image.size[0]);
    fit_sphere(fit, scene, plan->assets->centre, plan->assets->radius);
    mv_content content = {0};
    bool ok = !scene->camera.fits_content ||
              (mv_content_find(&content, plan, error) &&
               (!content.count || fit_content(fit, plan, &content, error)));
    free(content.points);
    return ok;
}
