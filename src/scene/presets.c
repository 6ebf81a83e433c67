#include "scene/presets.h"

#define VALUES(from, to)                                                                           \
    { true, from, .high = (to) }
#define PERCENTILES(from, to)                                                                      \
    {                                                                                              \
        true, from, to, {                                                                          \
            true, true                                                                             \
        }                                                                                          \
    }
#define SHADED(ambient, diffuse, specular, shininess)                                              \
    { true, true, ambient, diffuse, specular, shininess }
#define UNSHADED                                                                                   \
    { true, false, 0.2, 0.8, 0.2, 20 }

static const mv_preset presets[] = {
    {"ct-bone", "CT: the skeleton alone, in ivory",
     .points =
         {{140, 0xb9805c, 0}, {260, 0xe3c9a4, 0.35}, {500, 0xf5ead2, 0.85}, {1400, 0xfffdf5, 0.95}},
     1, MV_IN_MM, SHADED(0.25, 0.8, 0.2, 24), "gray", VALUES(-400, 1400)},
};

const mv_names mv_presets = {presets, MV_COUNT(presets), sizeof *presets};

const mv_preset *mv_preset_at(size_t row) {
    return &presets[row];
}

static bool load_curves(mv_transfer *transfer, const mv_preset *preset, mv_error *error) {
    size_t count = 1;
    while (count < MV_MOST_PRESET_POINTS && preset->points[count].rgb)
        count++;
    if (!mv_curve_create(&transfer->color, count, preset->range.is_given, error) ||
        !mv_curve_create(&transfer->opacity, count, preset->range.is_given, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        const mv_preset_point *point = &preset->points[i];
        transfer->color.stops[i].value = transfer->opacity.stops[i].value = point->value;
        for (int c = 0; c < 3; c++)
            transfer->color.stops[i].color[c] = (point->rgb >> (16 - 8 * c) & 0xff) / 255.0;
        transfer->opacity.stops[i].color[3] = point->opacity;
    }
    return true;
}

bool mv_preset_load(mv_import *import, const char *name, bool is_for_image, mv_error *error) {
    const mv_preset *preset = &presets[mv_names_find(mv_presets, name)];
    if (is_for_image) {
        *import = (mv_import){.transfer.range = preset->image_range};
        return mv_color_map_load(&import->transfer.color, preset->image_map, error);
    }
    *import = (mv_import){.transfer = {.range = preset->range,
                                       .distance = preset->distance,
                                       .measure = preset->measure},
                          .shading = preset->shading};
    return load_curves(&import->transfer, preset, error);
}
