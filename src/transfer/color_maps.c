#include "transfer/color_maps.h"

#include <stdio.h>
#include <string.h>

#include "transfer/colormaps.inc"

#define MAP(name)                                                                                  \
    { #name, name, MV_COUNT(name) }

static const struct {
    const char *name;
    const double (*rows)[4];
    size_t count;
} maps[] = {MAP(gray),    MAP(viridis),  MAP(magma),
            MAP(inferno), MAP(plasma),   MAP(turbo),
            MAP(hot),     MAP(coolwarm), MAP(cividis),
            MAP(RdBu),    MAP(cold_hot), MAP(bone),
            MAP(jet),     MAP(Reds),     MAP(Blues),
            MAP(Greens),  MAP(twilight), {"grey", gray, MV_COUNT(gray)}};

const mv_names mv_color_maps = {maps, MV_COUNT(maps), sizeof *maps};

static bool copy_map(int row, bool is_reversed, mv_curve *curve, mv_error *error) {
    size_t count = maps[row].count;
    if (!mv_curve_create(curve, count, true, error))
        return false;
    curve->map = maps[row].name;
    curve->is_reversed = is_reversed;
    for (size_t i = 0; i < count; i++) {
        const double *point = maps[row].rows[is_reversed ? count - 1 - i : i];
        curve->stops[i].value = (is_reversed ? 255 - point[0] : point[0]) / 255;
        memcpy(curve->stops[i].color, point + 1, 3 * sizeof *point);
    }
    return true;
}

/* A colour map's name, split from its _r suffix. */
typedef struct {
    char stem[81];
    bool is_reversed;
} map_name;

static map_name parse_map_name(const char *text) {
    map_name name;
    snprintf(name.stem, sizeof name.stem, "%s", text);
    name.is_reversed = mv_ends_with(name.stem, "_r");
    if (name.is_reversed)
        name.stem[strlen(name.stem) - 2] = '\0';
    return name;
}

bool mv_is_color_map(const char *name) {
    map_name map = parse_map_name(name);
    return mv_names_find(mv_color_maps, map.stem) >= 0;
}

bool mv_color_map_load(mv_curve *curve, const char *name, mv_error *error) {
    map_name map = parse_map_name(name);
    int row;
    return mv_names_choose(mv_color_maps, "colour map", map.stem, &row, error) &&
           copy_map(row, map.is_reversed, curve, error);
}
