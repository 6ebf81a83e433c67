#include "render/camera.h"

#include "base/exact.h"

static bool is_along(mv_vec a, mv_vec b) {
    return mv_length(mv_cross(a, b)) < 1e-9;
}

bool mv_camera_resolve(mv_camera *camera, const mv_scene *scene, const mv_assets *assets,
                       double extra_azimuth, mv_error *error) {
    const mv_scene_camera *given = &scene->camera;
    double height = scene->image.size[1];
    double narrower = mv_min(scene->image.size[0] / height, 1); /* as a share of the height */
    double tangent = mv_sin_degrees(given->fov / 2) / mv_cos_degrees(given->fov / 2);
    mv_vec target = given->target.is_given ? given->target.value : assets->centre;
    double radius = assets->radius;

    /* From `distance`, the sphere just touches the picture's nearer edges. */
    double distance = radius * sqrt(1 + 1 / (tangent * narrower * tangent * narrower));
    mv_vec back = given->view_count ? given->views[0] : mv_vec_of(0, 1, 0);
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
    if (is_along(up, back))
        return mv_fail(error, "camera: up lies along the line of sight; give another up");

    back = mv_rotate(back, up, given->azimuth + extra_azimuth);
    camera->right = mv_unit(mv_cross(up, back));
    back = mv_unit(mv_rotate(back, camera->right, -given->elevation));
    camera->forward = mv_scale(back, -1);
    camera->down = mv_cross(camera->right, back);
    camera->target = target;
    camera->up = up;
    camera->position = mv_add(target, mv_scale(back, distance));

    double span = given->height > 0 ? given->height : 2 * radius / narrower;
    camera->pixel_size = given->is_orthographic ? span / given->zoom / height : 0;
    camera->spread = given->is_orthographic ? 0 : 2 * tangent / given->zoom / height;
    return true;
}
