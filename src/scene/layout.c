/* A scene's `panels` and `layout`. */
#include "scene/keys.h"

static const mv_choices conventions = {"convention", {"neurological", "radiological"}};

static MV_KEY_READER(read_gap) {
    return mv_read_pixels(node, 0, field, error);
}

MV_KEY_READER(mv_read_layout) {
    static const mv_key keys[] = {
        {"columns", mv_read_int, offsetof(mv_scene_layout, columns), 1, .high = MV_MAX_CELLS},
        {"gap", read_gap, .offset = offsetof(mv_scene_layout, gap)},
        {"letters", mv_read_bool, .offset = offsetof(mv_scene_layout, has_letters)},
        {"convention", mv_read_either, .offset = offsetof(mv_scene_layout, is_radiological),
         .choices = &conventions},
    };
    if (!mv_json_member(node->parent, "panels").item)
        return mv_json_fail(node, error, "this arranges \"panels\", and the scene has none");
    return mv_json_object(node, MV_NAMES(keys), field, error);
}

static MV_KEY_READER(read_span) {
    static const mv_key side = {.read = mv_read_int, .low = 1, .high = MV_MAX_SPAN};
    return mv_json_list_of(node, 2, "[columns, rows]", error) &&
           mv_json_items(node, &side, field, sizeof(int), error);
}

static MV_KEY_READER(read_object) {
    return cJSON_IsObject(node->item) || mv_json_expected(node, "an object in { }", error);
}

static MV_KEY_READER(read_own_overlays) {
    return cJSON_IsFalse(node->item) || read_object(node, key, field, error);
}

static MV_KEY_READER(read_axis) {
    static const mv_choices planes = {"plane", {"sagittal", "coronal", "axial"}};
    mv_scene_planes *slice = field;
    slice->is_given = true;
    return mv_json_choice(node, planes.kind, mv_choice_names(&planes), &slice->axis, error);
}

static MV_KEY_READER(read_at) {
    static const mv_key coordinate = {.read = mv_read_double, .low = -MV_HUGE, .high = MV_HUGE};
    mv_scene_planes *slice = field;
    slice->count = 1;
    if (cJSON_IsString(node->item) || cJSON_IsObject(node->item))
        return mv_read_centroid(node, key, &slice->centroid, error);
    slice->is_listed = true;
    if (!cJSON_IsArray(node->item))
        return mv_read_double(node, &coordinate, slice->at, error);
    return mv_json_count(node, 1, MV_MAX_VIEWS, "coordinates", &slice->count, error) &&
           mv_json_items(node, &coordinate, slice->at, sizeof *slice->at, error);
}

static MV_KEY_READER(read_count) {
    return mv_json_whole(node, 1, MV_MAX_VIEWS, field, error);
}

#define FIELD(member) .offset = offsetof(mv_scene_panel, member)

enum { SLICE_KEYS = 4 }; /* the last rows of the table need a `slice` */

static MV_KEY_READER(read_panel) {
    static const mv_key keys[] = {
        {"title", mv_read_text, FIELD(title)},
        {"span", read_span, FIELD(span)},
        {"set", .read = read_object},
        {"camera", .read = read_object},
        {"overlays", .read = read_own_overlays},
        {"slice", read_axis, FIELD(planes)},
        {"at", read_at, FIELD(planes)},
        {"count", read_count, FIELD(planes.count)},
        {"annotate", mv_read_bool, FIELD(planes.is_annotated)},
        {"contour", mv_read_bool, FIELD(planes.outlines_labels)},
    };
    mv_scene_panel *panel = field;
    *panel = (mv_scene_panel){.span = {1, 1}, .planes = {.count = 1, .is_annotated = true}};
    if (!mv_json_object(node, MV_NAMES(keys), panel, error))
        return false;
    for (size_t i = MV_COUNT(keys) - SLICE_KEYS; !panel->planes.is_given && i < MV_COUNT(keys); i++)
        if (mv_json_member(node, keys[i].name).item)
            return mv_json_fail(node, error, "\"%s\" needs a \"slice\": axial, coronal or sagittal",
                                keys[i].name);
    return !mv_json_member(node, "at").item || !mv_json_member(node, "count").item ||
           mv_json_fail(node, error, "give either at or count, not both");
}

MV_KEY_READER(mv_read_panels) {
    static const mv_key panel = {.read = read_panel};
    mv_scene *scene = field;
    size_t bytes = sizeof *scene->panels, cells = 0;
    scene->panels =
        mv_json_new_array(node, 1, MV_MAX_PANELS, "panels", bytes, &scene->panel_count, error);
    if (!scene->panels || !mv_json_items(node, &panel, scene->panels, bytes, error))
        return false;
    for (const mv_scene_panel *one = scene->panels; one < scene->panels + scene->panel_count; one++)
        cells += one->planes.count * (size_t)(one->span[0] * one->span[1]);
    return cells <= MV_MAX_CELLS ||
           mv_json_fail(node, error, "these fill %zu cells, and the most is %d", cells,
                        MV_MAX_CELLS);
}
