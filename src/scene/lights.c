/* A scene's `lights`. */
#include <string.h>

#include "scene/keys.h"

/* The headlight's default strength in a scene that has directional lights. */
#define HEADLIGHT_AMONG_OTHERS 0.35

static const mv_choices spaces = {"space", {"world", "camera"}};

/* In the camera's space, anatomical names mean the sides of the picture: "superior" is its top, and
 * "anterior" is the viewer. */
static MV_KEY_READER(read_camera_direction) {
    mv_vec *from = field;
    if (!mv_read_direction(node, key, from, error))
        return false;
    if (cJSON_IsString(node->item) && !strchr("+-", *node->item->valuestring))
        *from = mv_vec_of(from->x, from->z, from->y);
    return true;
}

static MV_KEY_READER(read_light) {
    const char *space = cJSON_GetStringValue(mv_json_member(node, "space").item);
    bool is_in_camera_space = space && mv_names_find(mv_choice_names(&spaces), space) > 0;
    const mv_key keys[] = {
        {"from", is_in_camera_space ? read_camera_direction : mv_read_direction,
         offsetof(mv_scene_light, from), .is_required = true},
        {"space", mv_read_either, offsetof(mv_scene_light, is_in_camera_space),
         .has_no_default = true, .choices = &spaces},
        {"color", mv_read_color, .offset = offsetof(mv_scene_light, color)},
        {"strength", mv_read_double, offsetof(mv_scene_light, strength), .high = 100},
        {"shadows", mv_read_bool, .offset = offsetof(mv_scene_light, casts_shadows)},
    };
    mv_scene_light *light = field;
    *light = (mv_scene_light){.color = {1, 1, 1, 1}, .strength = 0.8, .casts_shadows = true};
    return mv_json_object(node, MV_NAMES(keys), light, error);
}

static MV_KEY_READER(read_directional) {
    static const mv_key light = {.read = read_light};
    mv_scene_lights *lights = field;
    return mv_json_count(node, 0, MV_MAX_LIGHTS, "lights", &lights->count, error) &&
           mv_json_items(node, &light, lights->directional, sizeof *lights->directional, error);
}

#define FIELD(member) .offset = offsetof(mv_scene_lights, member)

static MV_KEY_READER(read_occlusion) {
    static const mv_key keys[] = {
        {"strength", mv_read_double, FIELD(occlusion), 0, 1},
        {"radius", mv_read_positive, FIELD(occlusion_radius)},
    };
    mv_scene_lights *lights = field;
    lights->occlusion = !cJSON_IsFalse(node->item);
    if (cJSON_IsObject(node->item))
        return mv_json_object(node, MV_NAMES(keys), lights, error);
    return cJSON_IsBool(node->item) || mv_json_expected(node, "true, false or an object", error);
}

static const mv_key keys[] = {
    {"directional", .read = read_directional},
    {"headlight", mv_read_double, FIELD(headlight), 0, 100},
    {"ambient_occlusion", .read = read_occlusion},
    {"resolution", mv_read_int, FIELD(resolution), 16, 512},
};

MV_KEY_READER(mv_read_lights) {
    mv_scene_lights *lights = field;
    lights->is_given = true;
    if (cJSON_GetArraySize(mv_json_member(node, "directional").item))
        lights->headlight = HEADLIGHT_AMONG_OTHERS;
    return mv_json_object(node, MV_NAMES(keys), lights, error);
}
