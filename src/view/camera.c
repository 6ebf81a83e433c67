#include "view/camera.h"

#include "base/exact.h"

static bool is_along(mv_vec a, mv_vec b) {
    return mv_length(mv_cross(a, b)) < 1e-9;
}

double mv_half_view_tangent(const mv_scene_camera *camera) {
    return mv_sin_degrees(camera->fov / 2) / mv_cos_degrees(camera->fov / 2);
}

static bool resolve_panel(mv_panel *panel, const mv_view_params *view, const mv_fit *fit,
                          size_t index, mv_error *error) {
    const mv_scene_camera *given = &view->camera;
    int width = view->image.size[0], count = (int)mv_panel_count(view);
    panel->left = width * (int)index / count;
    panel->width = width * ((int)index + 1) / count - panel->left;
    panel->top = 0;
    panel->height = view->image.size[1];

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
        up = mv_vec_of(0, up.z != 0, up.z == 0); /* no single `up` suits all views */
    if (is_along(up, back))
        return mv_fail(error, "camera: up lies along the line of sight; give another up");

    mv_camera *camera = &panel->camera;
    back = mv_rotate(back, up, given->azimuth);
    camera->right = mv_unit(mv_cross(up, back));
    back = mv_unit(mv_rotate(back, camera->right, -given->elevation));
    camera->forward = mv_scale(back, -1);
    camera->down = mv_cross(camera->right, back);
    camera->target = target;
    camera->up = up;
    camera->position = mv_add(target, mv_scale(back, distance));

    double rows = view->image.size[1], height = given->height > 0 ? given->height : fit->height;
    camera->pixel_size = given->is_orthographic ? height / given->zoom / rows : 0;
    camera->spread =
        given->is_orthographic ? 0 : 2 * mv_half_view_tangent(given) / given->zoom / rows;
    return true;
}

bool mv_panels_resolve(mv_panel *panels, const mv_view_params *view, const mv_fit *fit,
                       mv_error *error) {
    for (size_t i = 0; i < mv_panel_count(view); i++)
        if (!resolve_panel(&panels[i], view, fit, i, error))
            return false;
    return true;
}
