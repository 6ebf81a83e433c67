/* A volume's `transfer` and `isovalue`. */
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "scene/keys.h"
#include "transfer/inherit.h"
#include "transfer/presets.h"

enum { MAX_POINTS = 1 << 16 };

static MV_KEY_READER(read_alpha) {
    return mv_json_number(node, 0, 1, (double *)field + 3, error);
}

static bool read_value(const mv_json *node, double *value, mv_error *error) {
    if (!mv_json_number(node, -DBL_MAX, DBL_MAX, value, error))
        return false;
    *value = mv_clamp(*value, -MV_LARGEST_VALUE, MV_LARGEST_VALUE);
    return true;
}

/* Reads a list of [value, X] points. The key `second` reads X, and its name describes a point in
 * messages. */
static bool read_points(const mv_json *node, const mv_key *second, mv_curve *curve,
                        mv_error *error) {
    int count = cJSON_GetArraySize(node->item);
    if (count < 1 || count > MAX_POINTS)
        return mv_json_expected(node, "from 1 to 65536 points", error);
    if (!mv_curve_create(curve, (size_t)count, false, error))
        return false;
    for (mv_json point = mv_json_first(node); point.item; point = mv_json_next(point)) {
        if (!mv_json_list_of(&point, 2, second->name, error))
            return false;
        mv_stop *stop = &curve->stops[point.index];
        mv_json value = mv_json_first(&point), color_or_alpha = mv_json_next(value);
        if (!read_value(&value, &stop->value, error) ||
            !second->read(&color_or_alpha, second, stop->color, error))
            return false;
        if (point.index && stop->value < stop[-1].value)
            return mv_json_fail(&point, error,
                                "the value %.15g comes after %.15g; put the points in rising order",
                                stop->value, stop[-1].value);
    }
    return true;
}

static MV_KEY_READER(read_color_curve) {
    static const mv_key point = {.name = "a point, [value, colour]", .read = mv_read_color};
    if (cJSON_IsArray(node->item) && !cJSON_IsNumber(node->item->child))
        return read_points(node, &point, field, error);
    return mv_read_color_or_map(node, field, error);
}

static MV_KEY_READER(read_opacity_curve) {
    static const mv_key point = {.name = "a point, [value, opacity]", .read = read_alpha};
    mv_curve *curve = field;
    if (cJSON_IsArray(node->item))
        return read_points(node, &point, curve, error);
    return mv_curve_create(curve, 1, true, error) &&
           read_alpha(node, NULL, curve->stops[0].color, error);
}

static MV_KEY_READER(read_gradient_curve) {
    static const mv_key point = {.name = "a point, [gradient, factor]", .read = read_alpha};
    if (!cJSON_IsArray(node->item))
        return mv_json_expected(node, "a list of points, [[gradient, factor], ...]", error);
    return read_points(node, &point, field, error);
}

static bool read_value_or_percentile(const mv_json *node, double *value, bool *is_percentile,
                                     mv_error *error) {
    const char *text = cJSON_GetStringValue(node->item);
    *is_percentile = text != NULL;
    if (!text)
        return read_value(node, value, error);
    char *end;
    *value = strtod(text, &end);
    bool is_plain = end > text && end == text + strspn(text, "0123456789.e-") && *text != '-';
    return (is_plain && strcmp(end, "%") == 0 && *value <= 100) ||
           mv_json_expected(node, "a number, or a percentile from \"0%\" to \"100%\"", error);
}

static MV_KEY_READER(read_range) {
    mv_range *range = field;
    range->is_given = true;
    if (!mv_json_list_of(node, 2, "[low, high]", error))
        return false;
    mv_json low = mv_json_first(node), high = mv_json_next(low);
    if (!read_value_or_percentile(&low, &range->low, &range->is_percentile[0], error) ||
        !read_value_or_percentile(&high, &range->high, &range->is_percentile[1], error))
        return false;
    return range->low <= range->high || range->is_percentile[0] != range->is_percentile[1] ||
           mv_json_fail(node, error,
                        "low is above high; to reverse a colour map, end its name in _r");
}

/* Appends a value to the mv_isovalues, which has room for it. */
static MV_KEY_READER(read_isovalue) {
    mv_isovalues *all = field;
    size_t i = all->count++;
    return cJSON_IsString(node->item)
               ? read_value_or_percentile(node, &all->values[i], &all->is_percentile[i], error)
               : mv_json_number(node, -MV_LARGEST_VALUE, MV_LARGEST_VALUE, &all->values[i], error);
}

MV_KEY_READER(mv_read_isovalues) {
    static const mv_key isovalue = {.read = read_isovalue};
    if (!cJSON_IsArray(node->item))
        return read_isovalue(node, key, field, error);
    size_t count;
    return mv_json_count(node, 1, MV_MAX_ISOVALUES, "isovalues", &count, error) &&
           mv_json_items(node, &isovalue, field, 0, error);
}

static const mv_choices scales = {"scale", {"linear", "log", "symlog"}};

const char *mv_scale_name(mv_scale_kind kind) {
    return scales.names[kind];
}

static MV_KEY_READER(read_preset) {
    int row;
    if (!mv_json_choice(node, "preset", mv_presets, &row, error))
        return false;
    *(const char **)field = mv_preset_at((size_t)row)->name;
    return true;
}

#define FIELD(member) .offset = offsetof(mv_transfer, member)

static const mv_key keys[] = {
    {"color", read_color_curve, FIELD(color)},
    {"opacity", read_opacity_curve, FIELD(opacity)},
    {"range", read_range, FIELD(range)},
    {"distance", mv_read_positive, FIELD(distance)},
    {"scale", mv_read_choice, FIELD(scale.kind), .choices = &scales, .has_no_default = true},
    {"linear_width", mv_read_double, FIELD(scale.linear_width), 1e-300, MV_LARGEST_VALUE,
     .has_no_default = true},
    {"gamma", mv_read_double, FIELD(gamma), 0.01, 100, .has_no_default = true},
    {"threshold", mv_read_double, FIELD(threshold), 0, MV_LARGEST_VALUE, .has_no_default = true},
    {"nan", mv_read_color, FIELD(nan_color), .has_no_default = true},
    {"gradient_opacity", read_gradient_curve, FIELD(gradient_opacity)},
    {"preset", read_preset, FIELD(preset)},
    {"file", mv_read_path, FIELD(file)},
    {"name", mv_read_string, FIELD(name_in_file)},
};

/* Reads a `transfer` that is a string, which must name a preset. A colour map or a file name there
 * gets a message with the right form. */
static bool read_preset_alone(const mv_json *node, mv_transfer *own, mv_error *error) {
    const char *text = node->item->valuestring;
    const char *key = mv_is_color_map(text) ? "color" : strpbrk(text, "./") ? "file" : NULL;
    if (key)
        return mv_json_fail(node, error, "'%.80s' is not a preset; write {\"%s\": \"%.80s\"}", text,
                            key, text);
    return read_preset(node, NULL, (void *)&own->preset, error);
}

static bool read_own_keys(const mv_json *node, mv_transfer_use use, mv_transfer *own,
                          mv_error *error) {
    if (cJSON_IsString(node->item))
        return read_preset_alone(node, own, error);
    if (!cJSON_IsObject(node->item))
        return mv_json_expected(node, "a preset's name or an object in { }", error);
    if (!mv_json_object(node, MV_NAMES(keys), own, error))
        return false;
    mv_json name = mv_json_member(node, "name");
    mv_json gradient = mv_json_member(node, "gradient_opacity");
    mv_json width = mv_json_member(node, "linear_width");
    if (width.item && own->scale.kind != MV_SCALE_SYMLOG)
        return mv_json_fail(&width, error, "this needs \"scale\": \"symlog\"");
    if (own->preset && own->file)
        return mv_json_fail(node, error, "give either preset or file, not both");
    if (name.item && !own->file)
        return mv_json_fail(&name, error,
                            "this picks one of several maps in a \"file\", and there is none; a "
                            "preset's name goes in \"preset\"");
    return !gradient.item || use != MV_FOR_IMAGE || mv_json_source_of(&gradient)->is_for_slices ||
           mv_json_fail(&gradient, error,
                        "this does not apply to a projection or a slice, which show values only");
}

/* Checks that `value`, item `index` of `key`, suits a log scale. The value may have come from a
 * preset or a file, and then the key is absent. */
static bool check_above_zero(const mv_json *node, const char *key, size_t index, double value,
                             mv_error *error) {
    if (value > 0)
        return true;
    mv_json list = mv_json_member(node, key);
    if (!list.item)
        return mv_json_fail(node, error,
                            "\"scale\": \"log\" needs values above 0, but the %s of its preset or "
                            "file has %.15g; give a \"range\" above 0",
                            key, value);
    mv_json item = mv_json_first(&list);
    if (index)
        item = mv_json_next(item);
    return mv_json_fail(&item, error, "\"scale\": \"log\" needs values above 0, found %.15g",
                        value);
}

static bool check_log_curve(const mv_json *node, const char *key, const mv_curve *curve,
                            mv_error *error) {
    return !curve->count || curve->is_relative ||
           check_above_zero(node, key, 0, curve->stops[0].value, error);
}

static bool check_log(const mv_json *node, const mv_transfer *transfer, mv_error *error) {
    const mv_range *range = &transfer->range;
    for (size_t end = 0; range->is_given && end < 2; end++)
        if (!range->is_percentile[end] &&
            !check_above_zero(node, "range", end, end ? range->high : range->low, error))
            return false;
    return check_log_curve(node, "color", &transfer->color, error) &&
           check_log_curve(node, "opacity", &transfer->opacity, error);
}

bool mv_read_transfer(const mv_json *node, mv_transfer_use use, mv_import *read, mv_error *error) {
    *read = (mv_import){.transfer = {.is_given = true, .measure = MV_IN_UNITS}};
    if (!read_own_keys(node, use, &read->transfer, error))
        return false;
    if (!mv_transfer_inherit(mv_json_source_of(node)->guard, read, use,
                             mv_json_member(node, "scale").item != NULL, error)) {
        mv_json file = mv_json_member(node, "file");
        mv_json_locate(file.item ? &file : node, error);
        return false;
    }
    return read->transfer.scale.kind != MV_SCALE_LOG || check_log(node, &read->transfer, error);
}
