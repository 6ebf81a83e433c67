/* A scene's `camera`. */
#include "scene/keys.h"

static const struct {
    const char *name;
    mv_vec side;
} views[] = {
    {"anterior", {{0, 1, 0}}}, {"posterior", {{0, -1, 0}}}, {"right", {{1, 0, 0}}},
    {"left", {{-1, 0, 0}}},    {"superior", {{0, 0, 1}}},   {"inferior", {{0, 0, -1}}},
    {"+x", {{1, 0, 0}}},       {"-x", {{-1, 0, 0}}},        {"+y", {{0, 1, 0}}},
    {"-y", {{0, -1, 0}}},      {"+z", {{0, 0, 1}}},         {"-z", {{0, 0, -1}}},
};

static MV_KEY_READER(read_view) {
    int row;
    if (!mv_json_choice(node, "view", MV_NAMES(views), &row, error))
        return false;
    mv_scene_camera *camera = field;
    camera->views[0] = views[row].side;
    camera->view_count = 1;
    return true;
}

static MV_KEY_READER(read_projection) {
    static const char *const projections[] = {"perspective", "orthographic"};
    return mv_json_either(node, "projection", MV_NAMES(projections), field, error);
}

static MV_KEY_READER(read_fit) {
    static const char *const fits[] = {"bounds", "content"};
    return mv_json_only_first(node, "fit", MV_NAMES(fits), error);
}

#define FIELD(member) .offset = offsetof(mv_scene_camera, member)

static const mv_key keys[] = {
    {"position", mv_read_optional_vec, FIELD(position)},
    {"target", mv_read_optional_vec, FIELD(target)},
    {"up", mv_read_optional_vec, FIELD(up)},
    {"view", .read = read_view},
    {"azimuth", mv_read_double, FIELD(azimuth), -MV_HUGE, MV_HUGE},
    {"elevation", mv_read_double, FIELD(elevation), -MV_HUGE, MV_HUGE},
    {"fit", .read = read_fit},
    {"zoom", mv_read_double, FIELD(zoom), 1e-6, 1e12},
    {"projection", read_projection, FIELD(is_orthographic)},
    {"fov", mv_read_double, FIELD(fov), 1e-6, 179},
    {"height", mv_read_positive, FIELD(height)},
    {.name = "views"},
};

MV_KEY_READER(mv_read_camera) {
    mv_scene_camera *camera = field;
    /* The default orbit is only for a camera that is not told where to stand. */
    if (mv_json_member(node, "position").item || mv_json_member(node, "view").item)
        camera->azimuth = camera->elevation = 0;
    if (!mv_json_object(node, MV_NAMES(keys), camera, error))
        return false;
    if (camera->position.is_given && camera->view_count)
        return mv_json_fail(node, error, "give either position or view, not both");
    if (camera->up.is_given && !isnormal(mv_length(camera->up.value)))
        return mv_json_fail(node, error, "up has no length");
    return true;
}
