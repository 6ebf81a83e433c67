/* An item of a scene's `volumes`. */
#include <strings.h>

#include "scene/keys.h"

#define LARGEST_WHOLE 1e15

static MV_KEY_READER(read_raw_size) {
    size_t *size = field;
    if (!mv_json_list_of(node, 3, "[x, y, z] in voxels", error))
        return false;
    for (mv_json side = mv_json_first(node); side.item; side = mv_json_next(side))
        if (!mv_json_whole(&side, 1, MV_MAX_SIDE, &size[side.index], error))
            return false;
    return true;
}

static MV_KEY_READER(read_type) {
    int row;
    if (!mv_json_choice(node, "type", MV_NAMES(mv_types), &row, error))
        return false;
    *(mv_type *)field = (mv_type)row;
    return true;
}

static MV_KEY_READER(read_endian) {
    static const char *const orders[] = {"little", "big"};
    return mv_json_either(node, "byte order", MV_NAMES(orders), field, error);
}

static MV_KEY_READER(read_offset) {
    mv_raw_layout *raw = field;
    raw->has_offset = true;
    return mv_json_whole(node, 0, LARGEST_WHOLE, &raw->offset, error);
}

static MV_KEY_READER(read_raw) {
    static const mv_key keys[] = {
        {"size", read_raw_size, offsetof(mv_raw_layout, size), .is_required = true},
        {"type", read_type, offsetof(mv_raw_layout, type), .is_required = true},
        {"endian", read_endian, .offset = offsetof(mv_raw_layout, big_endian)},
        {"offset", .read = read_offset},
    };
    mv_scene_volume *volume = field;
    volume->is_raw = true;
    return mv_json_object(node, MV_NAMES(keys), &volume->raw, error);
}

static MV_KEY_READER(read_spacing) {
    const mv_vec *spacing = &((mv_optional_vec *)field)->value;
    return mv_read_optional_vec(node, key, field, error) &&
           (isnormal(spacing->x * spacing->y * spacing->z) ||
            mv_json_fail(node, error, "a spacing cannot be 0"));
}

static MV_KEY_READER(read_channel) {
    mv_selection *selection = field;
    selection->has_channel = true;
    if (!cJSON_IsString(node->item))
        return mv_json_whole(node, 0, LARGEST_WHOLE, &selection->channel, error);
    selection->is_magnitude = strcasecmp(node->item->valuestring, "magnitude") == 0;
    return selection->is_magnitude || mv_json_expected(node, "an index or \"magnitude\"", error);
}

static MV_KEY_READER(read_time) {
    mv_selection *selection = field;
    selection->has_time = true;
    return mv_json_whole(node, 0, LARGEST_WHOLE, &selection->time, error);
}

static MV_KEY_READER(read_interpolation) {
    static const char *const kinds[] = {"linear", "nearest"};
    return mv_json_either(node, "interpolation", MV_NAMES(kinds), field, error);
}

static MV_KEY_READER(read_mode) {
    static const char *const modes[] = {"composite",  "mip",    "minip", "average",
                                        "isosurface", "labels", "rgb"};
    return mv_json_only_first(node, "mode", MV_NAMES(modes), error);
}

static MV_KEY_READER(read_shading) {
    static const mv_key keys[] = {
        {"ambient", mv_read_double, offsetof(mv_shading, ambient), .high = 100},
        {"diffuse", mv_read_double, offsetof(mv_shading, diffuse), .high = 100},
        {"specular", mv_read_double, offsetof(mv_shading, specular), .high = 100},
        {"shininess", mv_read_double, offsetof(mv_shading, shininess), .high = 1e6},
    };
    mv_shading *shading = field;
    shading->is_given = true;
    shading->is_on = !cJSON_IsFalse(node->item);
    if (cJSON_IsObject(node->item))
        return mv_json_object(node, MV_NAMES(keys), shading, error);
    return cJSON_IsBool(node->item) || mv_json_expected(node, "true, false or an object", error);
}

#define FIELD(member) .offset = offsetof(mv_scene_volume, member)

static const mv_key keys[] = {
    {"file", mv_read_string, FIELD(file), .is_required = true},
    {"name", mv_read_string, FIELD(name)},
    {"raw", .read = read_raw},
    {"spacing", read_spacing, FIELD(spacing)},
    {"origin", mv_read_optional_vec, FIELD(origin)},
    {"channel", read_channel, FIELD(selection)},
    {"time", read_time, FIELD(selection)},
    {"transform", mv_read_transform, FIELD(transform)},
    {"interpolation", read_interpolation, FIELD(is_nearest)},
    {"mode", .read = read_mode},
    {"transfer", mv_read_transfer, FIELD(transfer)},
    {"shading", read_shading, FIELD(shading)},
    {"visible", mv_read_bool, FIELD(is_visible)},
    {.name = "isovalue"},
    {.name = "blend"},
    {.name = "crop"},
    {.name = "clip"},
    {.name = "labels"},
    {.name = "mask"},
    {.name = "color_by"},
};

const mv_scene_volume mv_default_volume = {
    .transform.axis = {{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}},
    .is_visible = true,
    .isovalue = NAN,
    .labels.opacity = 1,
    .shading = {.ambient = 0.2, .diffuse = 0.8, .specular = 0.2, .shininess = 20},
};

MV_KEY_READER(mv_read_volume) {
    mv_scene_volume *volume = field;
    *volume = mv_default_volume;
    if (!mv_json_object(node, MV_NAMES(keys), volume, error))
        return false;
    if (!volume->name)
        volume->name = mv_path_stem(volume->file, error);
    return volume->name != NULL;
}
