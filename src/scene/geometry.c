/* A scene's `geometry`. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "scene/keys.h"

enum { MOST_LISTED = 1 << 23 }; /* items in a list, which is as many values as a scene may have */

/* Allocates an array for a list, and reads each item with `read`. The caller frees *array. */
static bool read_list(const mv_json *node, const char *what, mv_key item, void *array,
                      size_t item_bytes, size_t *count, mv_error *error) {
    void *items = mv_json_new_array(node, 0, MOST_LISTED, what, item_bytes, count, error);
    memcpy(array, (void *)&items, sizeof items);
    return items && mv_json_items(node, &item, items, item_bytes, error);
}

/* Appends a list of points to the vertices. */
static MV_KEY_READER(read_vertices) {
    mv_listed_geometry *listed = field;
    size_t count, first = listed->vertex_count;
    if (!mv_json_count(node, 0, MOST_LISTED, "points", &count, error) ||
        !mv_reserve(&listed->positions, &listed->capacity, first + count + 1, sizeof(mv_vec),
                    error))
        return false;
    listed->vertex_count += count;
    return mv_json_items(node, &(mv_key){.read = mv_read_vec}, listed->positions + first,
                         sizeof(mv_vec), error);
}

static MV_KEY_READER(read_line) {
    mv_listed_geometry *listed = field;
    if (cJSON_IsArray(node->item) && !node->item->child)
        return mv_json_expected(node, "a list of points", error);
    bool ok = read_vertices(node, key, field, error);
    listed->line_starts[++listed->line_count] = (uint32_t)listed->vertex_count;
    return ok;
}

static MV_KEY_READER(read_lines) {
    mv_listed_geometry *listed = field;
    size_t count;
    return mv_json_count(node, 0, MOST_LISTED, "lines", &count, error) &&
           (listed->line_starts = mv_alloc(count + 1, sizeof *listed->line_starts, error)) &&
           mv_json_items(node, &(mv_key){.read = read_line}, listed, 0, error);
}

static MV_KEY_READER(read_triangle) {
    size_t corners[3];
    if (!mv_json_three_wholes(node, "three indices of vertices", 0, INT32_MAX, corners, error))
        return false;
    for (int c = 0; c < 3; c++)
        ((uint32_t *)field)[c] = (uint32_t)corners[c];
    return true;
}

static MV_KEY_READER(read_triangles) {
    mv_listed_geometry *listed = field;
    return read_list(node, "triangles", (mv_key){.read = read_triangle}, (void *)&listed->triangles,
                     sizeof *listed->triangles, &listed->triangle_count, error);
}

static MV_KEY_READER(read_vertex_color) {
    double color[4];
    if (!mv_read_color(node, key, color, error))
        return false;
    for (int c = 0; c < 4; c++)
        ((uint8_t *)field)[c] = (uint8_t)round(color[c] * UINT8_MAX);
    return true;
}

static MV_KEY_READER(read_colors) {
    mv_scene_geometry *item = field;
    return read_list(node, "colours", (mv_key){.read = read_vertex_color}, (void *)&item->colors,
                     sizeof *item->colors, &item->color_count, error);
}

static MV_KEY_READER(read_scalar) {
    *(double *)field = NAN;
    return cJSON_IsNull(node->item) ||
           mv_json_number(node, -MV_LARGEST_VALUE, MV_LARGEST_VALUE, field, error);
}

static MV_KEY_READER(read_scalars) {
    mv_scene_scalars *scalars = field;
    if (cJSON_IsArray(node->item))
        return read_list(node, "numbers", (mv_key){.read = read_scalar}, (void *)&scalars->values,
                         sizeof *scalars->values, &scalars->count, error);
    if (!cJSON_IsString(node->item))
        return mv_json_expected(node, "a file, the name of an array, or a list of numbers", error);
    return mv_read_string(node, key, &scalars->name, error) &&
           (!strpbrk(scalars->name, "./") || mv_read_path(node, key, &scalars->file, error));
}

static MV_KEY_READER(read_texts) {
    mv_scene_geometry *item = field;
    item->shows_own_texts = cJSON_IsTrue(node->item);
    if (!cJSON_IsArray(node->item))
        return cJSON_IsBool(node->item) ||
               mv_json_expected(node, "true, false or a list with a text for each point", error);
    return read_list(node, "texts", (mv_key){.read = mv_read_text}, (void *)&item->texts,
                     sizeof *item->texts, &item->text_count, error);
}

static MV_KEY_READER(read_color) {
    mv_scene_geometry *item = field;
    const char *name = cJSON_GetStringValue(node->item);
    item->is_colored_by_direction = name && strcasecmp(name, "direction") == 0;
    item->color.is_given = !item->is_colored_by_direction;
    return item->is_colored_by_direction || mv_read_color(node, key, item->color.value, error);
}

static const mv_choices spaces = {"space", {"ras", "lps"}};

#define FIELD(member) .offset = offsetof(mv_scene_geometry, member)

static const mv_key keys[] = {
    {"file", mv_read_path, FIELD(file)},
    {"points", read_vertices, FIELD(listed)},
    {"lines", read_lines, FIELD(listed)},
    {"vertices", read_vertices, FIELD(listed)},
    {"triangles", read_triangles, FIELD(listed)},
    {"name", mv_read_string, FIELD(name)},
    {"space", mv_read_either, FIELD(is_lps), .choices = &spaces, .has_no_default = true},
    {"transform", mv_read_transform, FIELD(transform)},
    {"radius", mv_read_positive, FIELD(radius)},
    {"color", .read = read_color},
    {"colors", .read = read_colors},
    {"scalars", read_scalars, FIELD(scalars)},
    {"transfer", mv_read_image_transfer, FIELD(transfer)},
    {"color_by", mv_read_color_by, FIELD(color_by)},
    {"opacity", mv_read_double, FIELD(opacity), 0, 1},
    {"shading", mv_read_shading, FIELD(shading)},
    {"clip", mv_read_clip, FIELD(clipping.clip)},
    {"text", .read = read_texts},
    {"visible", mv_read_bool, FIELD(is_visible)},
};

static bool has(const mv_json *node, const char *key) {
    return mv_json_member(node, key).item != NULL;
}

static bool check_keys(const mv_json *node, const mv_scene_geometry *item, mv_error *error) {
    if (has(node, "file") + has(node, "points") + has(node, "lines") + has(node, "vertices") != 1)
        return mv_json_fail(node, error, "give one of file, points, lines and vertices");
    if (has(node, "vertices") != has(node, "triangles"))
        return mv_json_fail(node, error, "vertices and triangles go together");
    if (has(node, "transfer") && !has(node, "scalars"))
        return mv_json_fail(node, error, "a transfer needs scalars; for one colour, give color");
    if (has(node, "colors") && (has(node, "scalars") || has(node, "color")))
        return mv_json_fail(node, error, "colors goes with neither color nor scalars");
    const mv_listed_geometry *listed = &item->listed;
    for (size_t i = 0; i < 3 * listed->triangle_count; i++)
        if (listed->triangles[i / 3][i % 3] >= listed->vertex_count)
            return mv_json_fail(node, error,
                                "triangles[%zu] has the index %u, but there are %zu vertices, "
                                "counted from 0",
                                i / 3, listed->triangles[i / 3][i % 3], listed->vertex_count);
    return true;
}

static MV_KEY_READER(read_item) {
    mv_scene_geometry *item = field;
    *item = (mv_scene_geometry){.transform = mv_default_volume.placement.transform,
                                .color.value = {1, 1, 1, 1},
                                .opacity = 1,
                                .shading = mv_default_volume.shading,
                                .is_visible = true};
    item->shading.is_on = true;
    item->has_error =
        !mv_json_object(node, MV_NAMES(keys), item, error) || !check_keys(node, item, error);
    if (item->has_error)
        return false;
    if (!item->name)
        item->name = item->file ? mv_path_stem(item->file, error)
                                : mv_format(error, "%s",
                                            has(node, "points")  ? "points"
                                            : has(node, "lines") ? "lines"
                                                                 : "mesh");
    return item->name != NULL;
}

MV_KEY_READER(mv_read_geometry) {
    mv_scene *scene = field;
    size_t bytes = sizeof *scene->geometry;
    scene->geometry =
        mv_json_new_array(node, 0, MV_MAX_GEOMETRY, "items", bytes, &scene->geometry_count, error);
    return scene->geometry &&
           mv_json_items(node, &(mv_key){.read = read_item}, scene->geometry, bytes, error);
}

void mv_scene_geometry_release(mv_scene_geometry *item) {
    for (size_t i = 0; i < item->text_count; i++)
        free(item->texts[i]);
    void *owned[] = {item->file,
                     item->name,
                     item->listed.positions,
                     item->listed.triangles,
                     item->listed.line_starts,
                     item->colors,
                     (void *)item->texts,
                     item->scalars.name,
                     item->scalars.file,
                     item->scalars.values,
                     item->color_by.volume.name};
    for (size_t i = 0; i < MV_COUNT(owned); i++)
        free(owned[i]);
    mv_transfer_release(&item->transfer);
    mv_clipping_release(&item->clipping);
}
