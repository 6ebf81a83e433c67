/* Reading a colour, or the name of a colour map. */
#include <stdlib.h>
#include <string.h>

#include "scene/keys.h"
#include "transfer/color_maps.h"

/* The names and values are those of CSS. */
static const struct {
    const char *name;
    uint32_t rgba;
} colors[] = {
    {"transparent", 0x00000000}, {"black", 0x000000ff},     {"white", 0xffffffff},
    {"gray", 0x808080ff},        {"grey", 0x808080ff},      {"silver", 0xc0c0c0ff},
    {"lightgray", 0xd3d3d3ff},   {"lightgrey", 0xd3d3d3ff}, {"darkgray", 0xa9a9a9ff},
    {"darkgrey", 0xa9a9a9ff},    {"red", 0xff0000ff},       {"green", 0x008000ff},
    {"lime", 0x00ff00ff},        {"blue", 0x0000ffff},      {"yellow", 0xffff00ff},
    {"cyan", 0x00ffffff},        {"aqua", 0x00ffffff},      {"magenta", 0xff00ffff},
    {"fuchsia", 0xff00ffff},     {"orange", 0xffa500ff},    {"purple", 0x800080ff},
    {"pink", 0xffc0cbff},        {"brown", 0xa52a2aff},     {"gold", 0xffd700ff},
    {"navy", 0x000080ff},        {"teal", 0x008080ff},      {"olive", 0x808000ff},
    {"maroon", 0x800000ff},      {"violet", 0xee82eeff},    {"indigo", 0x4b0082ff},
    {"ivory", 0xfffff0ff},       {"beige", 0xf5f5dcff},     {"tan", 0xd2b48cff},
    {"salmon", 0xfa8072ff},      {"coral", 0xff7f50ff},     {"crimson", 0xdc143cff},
    {"turquoise", 0x40e0d0ff},   {"skyblue", 0x87ceebff},   {"steelblue", 0x4682b4ff},
};

static bool parse_hex(const char *text, uint32_t *rgba) {
    size_t digits = strlen(text);
    if (strspn(text, "0123456789abcdefABCDEF") != digits)
        return false;
    uint32_t number = (uint32_t)strtoul(text, NULL, 16);
    if (digits == 3)
        number = ((number & 0xf00) << 8 | (number & 0xf0) << 4 | (number & 0xf)) * 0x11;
    *rgba = digits == 8 ? number : number << 8 | 0xff;
    return digits == 3 || digits == 6 || digits == 8;
}

static bool read_color_text(const mv_json *node, double color[4], mv_error *error) {
    const char *text = node->item->valuestring;
    uint32_t rgba = 0;
    int row;
    if (*text == '#') {
        if (!parse_hex(text + 1, &rgba))
            return mv_json_expected(node, "\"#rrggbb\" or \"#rrggbbaa\"", error);
    } else if (mv_json_choice(node, "colour", MV_NAMES(colors), &row, error)) {
        rgba = colors[row].rgba;
    } else {
        return false;
    }
    for (int c = 0; c < 4; c++)
        color[c] = (rgba >> (24 - 8 * c) & 0xff) / 255.0;
    return true;
}

MV_KEY_READER(mv_read_color) {
    double *color = field;
    if (cJSON_IsString(node->item))
        return read_color_text(node, color, error);
    int count = cJSON_IsArray(node->item) ? cJSON_GetArraySize(node->item) : 0;
    if (count != 3 && count != 4)
        return mv_json_expected(node, "a colour: \"#rrggbb\", a name, or [r, g, b] in 0..1", error);
    color[3] = 1;
    for (mv_json item = mv_json_first(node); item.item; item = mv_json_next(item))
        if (!mv_json_number(&item, 0, 1, &color[item.index], error))
            return false;
    return true;
}

/* Whether to read the string as a colour map's name. An unknown name counts as a map unless it is
 * close to a colour's name, so that the message suggests the right kind. */
static bool means_a_map(const char *text) {
    return *text != '#' && (mv_is_color_map(text) || mv_ends_with(text, "_r") ||
                            !mv_names_nearest(MV_NAMES(colors), text));
}

bool mv_read_color_or_map(const mv_json *node, mv_curve *curve, mv_error *error) {
    const char *text = cJSON_GetStringValue(node->item);
    if (!text || !means_a_map(text))
        return mv_curve_create(curve, 1, true, error) &&
               mv_read_color(node, NULL, curve->stops[0].color, error);
    if (mv_color_map_load(curve, text, error))
        return true;
    mv_json_locate(node, error);
    return false;
}
