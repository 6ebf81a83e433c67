/* A scene's `camera`. */
#include "scene/keys.h"

static MV_KEY_READER(read_view) {
    mv_scene_camera *camera = field;
    camera->view_count = 1;
    return mv_read_view(node, key, camera->views, error);
}

static MV_KEY_READER(read_views) {
    static const mv_key view = {.read = mv_read_view};
    mv_scene_camera *camera = field;
    return mv_json_count(node, 1, MV_MAX_VIEWS, "views", &camera->view_count, error) &&
           mv_json_items(node, &view, camera->views, sizeof *camera->views, error);
}

static const mv_choices projections = {"projection", {"perspective", "orthographic"}};

static const mv_choices fits = {"fit", {"bounds", "content"}};

#define FIELD(member) .offset = offsetof(mv_scene_camera, member)

static const mv_key keys[] = {
    {"position", mv_read_optional_vec, FIELD(position)},
    {"target", mv_read_optional_vec, FIELD(target)},
    {"up", mv_read_optional_vec, FIELD(up)},
    {"view", .read = read_view},
    {"views", .read = read_views},
    {"azimuth", mv_read_double, FIELD(azimuth), -MV_HUGE, MV_HUGE},
    {"elevation", mv_read_double, FIELD(elevation), -MV_HUGE, MV_HUGE},
    {"fit", mv_read_either, FIELD(fits_content), .choices = &fits},
    {"zoom", mv_read_double, FIELD(zoom), 1e-6, 1e12},
    {"projection", mv_read_either, FIELD(is_orthographic), .choices = &projections},
    {"fov", mv_read_double, FIELD(fov), 1e-6, 179},
    {"height", mv_read_positive, FIELD(height)},
};

MV_KEY_READER(mv_read_camera) {
    mv_scene_camera *camera = field;
    static const char *const position_keys[] = {"position", "view", "views"};
    const char *given[MV_COUNT(position_keys)];
    size_t count = 0;
    for (size_t i = 0; i < MV_COUNT(position_keys); i++)
        if (mv_json_member(node, position_keys[i]).item)
            given[count++] = position_keys[i];
    /* The default orbit applies only if the scene gives no position and no view. */
    if (count)
        camera->azimuth = camera->elevation = 0;
    if (!mv_json_object(node, MV_NAMES(keys), camera, error))
        return false;
    if (count > 1)
        return mv_json_fail(node, error, "give either %s or %s, not both", given[0], given[1]);
    if (camera->up.is_given && !isnormal(mv_length(camera->up.value)))
        return mv_json_fail(node, error, "up has no length");
    return true;
}
