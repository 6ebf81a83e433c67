/* A scene's `camera`. */
#include <stdlib.h>

#include "scene/keys.h"

static bool copy_name(const mv_json *node, const char *name, char *to, mv_error *error) {
    return snprintf(to, MV_MAX_NAME_BYTES, "%s", name ? name : "") < MV_MAX_NAME_BYTES ||
           mv_json_fail(node, error, "the name is longer than %d bytes", MV_MAX_NAME_BYTES - 1);
}

static MV_KEY_READER(read_centroid_volume) {
    mv_scene_centroid *centroid = field;
    mv_reference volume = {0};
    bool ok = mv_read_reference(node, key, &volume, error) &&
              copy_name(node, volume.name, centroid->volume, error);
    centroid->volume_index = volume.index;
    free(volume.name);
    return ok;
}

static MV_KEY_READER(read_centroid_label) {
    mv_scene_centroid *centroid = field;
    if (cJSON_IsArray(node->item))
        return mv_json_expected(node, "one label's number or name", error);
    mv_label_keys labels = {0};
    centroid->has_label = mv_read_label_keys(node, key, &labels, error) &&
                          copy_name(node, labels.keys->name, centroid->label, error);
    centroid->label_number = centroid->has_label ? labels.keys->number : 0;
    mv_label_keys_release(&labels);
    return centroid->has_label;
}

MV_KEY_READER(mv_read_centroid) {
    static const mv_key keys[] = {{"volume", read_centroid_volume, .is_required = true},
                                  {"label", .read = read_centroid_label}};
    ((mv_scene_centroid *)field)->is_given = true;
    return cJSON_IsObject(node->item) ? mv_json_object(node, MV_NAMES(keys), field, error)
                                      : read_centroid_volume(node, key, field, error);
}

static MV_KEY_READER(read_target) {
    mv_scene_camera *camera = field;
    return cJSON_IsObject(node->item) ? mv_read_centroid(node, key, &camera->centroid, error)
                                      : mv_read_optional_vec(node, key, &camera->target, error);
}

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
    {"target", .read = read_target},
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
