/* ParaView's colour maps in JSON, which tomviz, vtk.js and VolView write too. */
#include <float.h>
#include <string.h>

#include "base/suggestions.h"
#include "transfer/import_curve.h"
#include "transfer/import_kinds.h"

static const struct {
    const char *name;
    mv_color_space space;
} spaces[] = {
    {"RGB", MV_SPACE_RGB},
    {"HSV", MV_SPACE_HSV},
    {"Lab", MV_SPACE_LAB},
    {"CIELAB", MV_SPACE_LAB},
    {"Diverging", MV_SPACE_DIVERGING},
    {"Lab/CIEDE2000", MV_SPACE_CIEDE2000},
    {"CIEDE2000", MV_SPACE_CIEDE2000},
    {"Step", MV_SPACE_STEP},
};

/* A file is a list of maps, or just one. */
static mv_json first_map(const mv_json *root) {
    return cJSON_IsArray(root->item) ? mv_json_first(root) : *root;
}

static bool has(const mv_json *map, const char *key) {
    return mv_import_member(map, key).item != NULL;
}

static bool is_continuous(const mv_json *map) {
    return has(map, "RGBPoints") || has(map, "Points");
}

static bool choose_map(const mv_json *root, const char *name, mv_json *chosen, mv_error *error) {
    mv_suggestions nearest = {.wanted = name ? name : ""};
    size_t count = 0;
    int best = 1;
    *chosen = (mv_json){0};
    for (mv_json map = first_map(root); map.item; map = mv_json_next(map), count++) {
        const char *own = cJSON_GetStringValue(mv_import_member(&map, "Name").item);
        if (!own)
            continue;
        /* An exact match and a continuous map rank higher: ParaView ships both "Jet" and "jet", and
         * vtk.js has both a categorical and a continuous "Blues". */
        bool is_exact = name && strcmp(own, name) == 0;
        int fit =
            name && !mv_compare_loosely(own, name) ? 2 + is_exact + 2 * is_continuous(&map) : 0;
        if (fit + is_exact > best) {
            *chosen = map;
            best = fit;
        }
        mv_suggestions_offer(&nearest, own);
    }
    if (!name && count == 1)
        *chosen = first_map(root);
    if (chosen->item)
        return true;
    char list[MV_SUGGESTION_BYTES];
    mv_suggestions_list(&nearest, list);
    if (!nearest.count)
        return mv_fail(error, "holds no colour map with a Name; expected ParaView's colour maps or "
                              "Slicer's .vp.json");
    return name ? mv_fail(error, "has no colour map '%.80s'; the nearest names are %s", name, list)
                : mv_fail(error, "holds %zu colour maps; pick one with \"name\": %s%s", count, list,
                          count > nearest.count ? ", ..." : "");
}

/* Checks that the node is a list whose length is a multiple of `width`. `what` describes the list
 * in the message. */
static bool check_flat(const mv_json *list, int width, const char *what, mv_error *error) {
    return (cJSON_IsArray(list->item) && cJSON_GetArraySize(list->item) % width == 0) ||
           mv_json_expected(list, what, error);
}

static bool take_numbers(mv_json *item, int count, double low, double high, double *numbers,
                         mv_error *error) {
    for (int i = 0; i < count; i++, *item = mv_json_next(*item))
        if (!mv_json_number(item, low, high, &numbers[i], error))
            return false;
    return true;
}

typedef struct {
    const char *key;
    int width;
    const char *what;
} point_layout;

static const point_layout rgb_points = {"RGBPoints", 4,
                                        "four numbers a point: value, red, green, blue"};
static const point_layout shaped_points = {
    "Points", 4, "four numbers a point: value, opacity, midpoint, sharpness"};
static const point_layout opacity_points = {"OpacityPoints", 2,
                                            "two numbers a point: value, opacity"};

static bool read_nodes(const mv_json *list, const point_layout *kind, mv_vtk_nodes *nodes,
                       mv_error *error) {
    if (!check_flat(list, kind->width, kind->what, error))
        return false;
    for (mv_json item = mv_json_first(list); item.item;) {
        mv_json start = item;
        double numbers[4];
        bool is_shaped = kind == &shaped_points;
        if (!take_numbers(&item, kind->width, -DBL_MAX, DBL_MAX, numbers, error))
            return false;
        if (!mv_vtk_nodes_add(nodes, numbers, is_shaped ? numbers[2] : 0.5,
                              is_shaped ? numbers[3] : 0, error)) {
            mv_json_locate(&start, error);
            return false;
        }
    }
    return true;
}

static bool read_curve(const mv_json *map, const point_layout *kind, mv_vtk_nodes nodes,
                       mv_curve *curve, mv_error *error) {
    mv_json list = mv_import_member(map, kind->key);
    bool is_absolute = false;
    if (!list.item)
        return true;
    if (!mv_import_flag(map, "AbsoluteRange", &is_absolute, error) ||
        !mv_vtk_nodes_finish(&nodes, read_nodes(&list, kind, &nodes, error), curve, error))
        return false;
    if (!is_absolute)
        mv_curve_make_relative_if_unit(curve);
    return true;
}

static bool read_space(const mv_json *map, mv_color_space *space, mv_error *error) {
    mv_json node = mv_import_member(map, "ColorSpace");
    int row = 0;
    bool wraps = false;
    if ((node.item && !mv_json_choice(&node, "colour space", MV_NAMES(spaces), &row, error)) ||
        !mv_import_flag(map, "HSVWrap", &wraps, error))
        return false;
    *space = spaces[row].space == MV_SPACE_HSV && wraps ? MV_SPACE_HSV_WRAPPING : spaces[row].space;
    return true;
}

static bool read_map(const mv_json *map, mv_transfer *transfer, mv_error *error) {
    mv_color_space space;
    bool is_log = false;
    if (!read_space(map, &space, error) || !mv_import_flag(map, "UseLogScale", &is_log, error) ||
        !read_curve(map, &rgb_points, (mv_vtk_nodes){space, .is_log = is_log}, &transfer->color,
                    error))
        return false;
    /* Like VTK, fall back to a linear scale if the values reach down to 0. */
    const mv_curve *color = &transfer->color;
    is_log &= !color->count || color->is_relative || color->stops[0].value > 0;
    transfer->scale.kind = is_log ? MV_SCALE_LOG : MV_SCALE_LINEAR;
    bool is_shaped = has(map, shaped_points.key);
    if (!read_curve(map, is_shaped ? &shaped_points : &opacity_points,
                    (mv_vtk_nodes){MV_SPACE_OPACITY, .is_log = is_log}, &transfer->opacity, error))
        return false;
    if (transfer->opacity.count) { /* OpacityPoints hold Slicer's presets, for VolView */
        transfer->distance = 1;
        transfer->measure = is_shaped ? MV_IN_DIAGONALS : MV_IN_MM;
    }
    return true;
}

bool mv_read_paraview(mv_import *import, const mv_json *root, const char *name, mv_error *error) {
    mv_json map;
    if (!choose_map(root, name, &map, error))
        return false;
    if (is_continuous(&map))
        return read_map(&map, &import->transfer, error);
    if (has(&map, "IndexedColors"))
        return mv_json_fail(&map, error,
                            "this map is categorical; with \"mode\": \"labels\", give the file as "
                            "the \"table\" in \"labels\"");
    return mv_json_fail(&map, error,
                        "expected a colour map of ParaView, with RGBPoints, or a volume property "
                        "of Slicer, with volumeProperties");
}

static bool read_category(const mv_json *value, int64_t *number, mv_error *error) {
    const char *text = cJSON_GetStringValue(value->item);
    mv_line_cursor line = {.rest = text};
    if (text && mv_line_next(&line) && mv_line_take_integer(&line, number) &&
        line.start == line.end)
        return true;
    double whole = value->item->valuedouble;
    if (!cJSON_IsNumber(value->item) || !(fabs(whole) <= MV_LARGEST_WHOLE) || whole != floor(whole))
        return mv_json_expected(value, "a label's whole number", error);
    *number = (int64_t)whole;
    return true;
}

/* The colours are assigned to the annotations in order, and repeat if there are too few. */
static bool read_categories(const mv_json *annotations, const mv_json *colors,
                            mv_label_table *table, mv_error *error) {
    char *names = table->text;
    mv_json color = {0};
    for (mv_json item = mv_json_first(annotations); item.item; item = mv_json_next(item)) {
        mv_label label = {.color = {[3] = 1}, .has_color = true};
        color = color.item ? color : mv_json_first(colors);
        if (!read_category(&item, &label.number, error) ||
            !take_numbers(&color, 3, 0, 1, label.color, error))
            return false;
        item = mv_json_next(item);
        const char *name = cJSON_GetStringValue(item.item);
        if (name && *name) {
            label.name = names;
            names = stpcpy(names, name) + 1;
        }
        if (!mv_label_table_add(table, &label, error))
            return false;
    }
    return true;
}

bool mv_read_paraview_labels(mv_label_table *table, const mv_json *root, mv_error *error) {
    mv_json chosen = {0};
    size_t count = 0;
    for (mv_json map = first_map(root); map.item; map = mv_json_next(map))
        if (has(&map, "IndexedColors") && has(&map, "Annotations") && !count++)
            chosen = map;
    if (count > 1)
        return mv_fail(error, "holds %zu categorical maps; export just one from ParaView", count);
    if (!count)
        return mv_fail(error, "holds no categorical map of ParaView, with IndexedColors and the "
                              "Annotations that tie them to labels; a continuous map goes in the "
                              "\"file\" of a \"transfer\"");
    mv_json colors = mv_import_member(&chosen, "IndexedColors");
    mv_json annotations = mv_import_member(&chosen, "Annotations");
    return check_flat(&colors, 3, "three numbers a colour", error) &&
           (colors.item->child || mv_json_expected(&colors, "at least one colour", error)) &&
           check_flat(&annotations, 2, "a value and a name for each label", error) &&
           read_categories(&annotations, &colors, table, error);
}
