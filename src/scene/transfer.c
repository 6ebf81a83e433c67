/* A volume's `transfer`. */
#include <float.h>
#include <stdlib.h>

#include "base/memory.h"
#include "scene/keys.h"

enum { MOST_POINTS = 1 << 16 };

bool mv_curve_create(mv_curve *curve, size_t count, bool is_relative, mv_error *error) {
    free(curve->stops);
    *curve = (mv_curve){.stops = mv_alloc(count, sizeof(mv_stop), error),
                        .count = count,
                        .is_relative = is_relative};
    for (size_t i = 0; curve->stops && i < count; i++)
        curve->stops[i] = (mv_stop){.color = {1, 1, 1, 1}};
    return curve->stops != NULL;
}

static MV_KEY_READER(read_alpha) {
    return mv_json_number(node, 0, 1, (double *)field + 3, error);
}

static bool read_value(const mv_json *node, double *value, mv_error *error) {
    if (!mv_json_number(node, -DBL_MAX, DBL_MAX, value, error))
        return false;
    *value = mv_clamp(*value, -MV_LARGEST_VALUE, MV_LARGEST_VALUE);
    return true;
}

/* `second` reads what follows each point's value, and its name describes a point. */
static bool read_points(const mv_json *node, const mv_key *second, mv_curve *curve,
                        mv_error *error) {
    int count = cJSON_GetArraySize(node->item);
    if (count < 1 || count > MOST_POINTS)
        return mv_json_expected(node, "from 1 to 65536 points", error);
    if (!mv_curve_create(curve, (size_t)count, false, error))
        return false;
    for (mv_json point = mv_json_first(node); point.item; point = mv_json_next(point)) {
        if (!mv_json_list_of(&point, 2, second->name, error))
            return false;
        mv_stop *stop = &curve->stops[point.index];
        mv_json value = mv_json_first(&point), look = mv_json_next(value);
        if (!read_value(&value, &stop->value, error) ||
            !second->read(&look, second, stop->color, error))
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

static MV_KEY_READER(read_range) {
    mv_range *range = field;
    range->is_given = true;
    if (!mv_json_list_of(node, 2, "[low, high]", error))
        return false;
    mv_json low = mv_json_first(node), high = mv_json_next(low);
    if (!read_value(&low, &range->low, error) || !read_value(&high, &range->high, error))
        return false;
    return range->low <= range->high ||
           mv_json_fail(node, error,
                        "low is above high; to reverse a colour map, end its name in _r");
}

static MV_KEY_READER(read_scale) {
    static const char *const scales[] = {"linear", "log"};
    return mv_json_only_first(node, "scale", MV_NAMES(scales), error);
}

#define FIELD(member) .offset = offsetof(mv_transfer, member)

static const mv_key keys[] = {
    {"color", read_color_curve, FIELD(color)},
    {"opacity", read_opacity_curve, FIELD(opacity)},
    {"range", read_range, FIELD(range)},
    {"distance", mv_read_positive, FIELD(distance)},
    {"scale", .read = read_scale},
    {.name = "gradient_opacity"},
    {.name = "file"},
    {.name = "preset"},
};

void mv_transfer_release(mv_transfer *transfer) {
    free(transfer->color.stops);
    free(transfer->opacity.stops);
    free(transfer->gradient_opacity.stops);
    *transfer = (mv_transfer){0};
}

MV_KEY_READER(mv_read_transfer) {
    mv_transfer *transfer = field;
    transfer->is_given = true;
    transfer->measure = MV_IN_UNITS;
    if (cJSON_IsString(node->item))
        return mv_json_fail(node, error,
                            "mvrender " MV_VERSION " has no presets; give an object such as "
                            "{\"color\": \"viridis\", \"opacity\": [[100, 0], [500, 0.5]]}");
    return mv_json_object(node, MV_NAMES(keys), transfer, error);
}
