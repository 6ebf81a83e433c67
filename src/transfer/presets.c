#include "transfer/presets.h"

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

/* Each point is a value, its colour, and the opacity of a layer that is `distance` thick. */
static const mv_preset presets[] = {
    {.name = "ct-bone",
     .summary = "CT: the skeleton alone, in ivory",
     .points =
         {{150, 0xc49a74, 0}, {260, 0xe6d0ae, 0.4}, {500, 0xf5ead2, 0.85}, {1400, 0xfffdf5, 0.95}},
     .distance = 1,
     .measure = MV_IN_MM,
     .shading = SHADED(0.3, 0.78, 0.18, 24),
     .image_map = "gray",
     .image_range = VALUES(-400, 1400)},
    {.name = "ct-soft-tissue",
     .summary = "CT: muscle and organs in red over pale bone; skin and fat are left out",
     .points = {{-50, 0x5c201c, 0},
                {10, 0x8c3830, 0.045},
                {55, 0xbc6450, 0.2},
                {110, 0xe0a080, 0.35},
                {250, 0xf2e4c8, 0.7},
                {1000, 0xfffdf5, 0.9}},
     .distance = 1,
     .measure = MV_IN_MM,
     .shading = SHADED(0.22, 0.92, 0.22, 20),
     .image_map = "gray",
     .image_range = VALUES(-160, 240)},
    {.name = "ct-lung",
     .summary = "CT: the lungs and airways in translucent blue, inside faint skin",
     .points = {{-920, 0x3068b0, 0},
                {-830, 0x5898d8, 0.005},
                {-740, 0x9fd4f4, 0.025},
                {-620, 0xffe4dc, 0.06},
                {-500, 0xf8a090, 0}},
     .distance = 1,
     .measure = MV_IN_MM,
     .shading = SHADED(0.45, 0.8, 0.15, 16),
     .image_map = "gray",
     .image_range = VALUES(-1350, 150)},
    {.name = "ct-angio",
     .summary = "CT with contrast: vessels in red, dense bone and calcium in white",
     .points = {{100, 0x80140f, 0},
                {160, 0xb82018, 0.05},
                {250, 0xe04830, 0.3},
                {360, 0xf4c8a4, 0.6},
                {550, 0xfffaf0, 0.9}},
     .distance = 1,
     .measure = MV_IN_MM,
     .shading = SHADED(0.3, 0.8, 0.3, 30),
     .image_map = "gray",
     .image_range = VALUES(0, 600)},
    {.name = "mr",
     .summary = "MR: the outer surface, of the skin or of an extracted brain",
     .range = PERCENTILES(0, 99.5),
     .points =
         {{0.14, 0xb0806a, 0}, {0.3, 0xe0b8a0, 0.6}, {0.55, 0xf4dcc8, 0.95}, {1, 0xfff8ee, 0.98}},
     .distance = 0.005,
     .measure = MV_IN_SIDES,
     .shading = SHADED(0.28, 0.8, 0.14, 20),
     .image_map = "gray",
     .image_range = PERCENTILES(0, 99.5)},
    {.name = "mr-glass",
     .summary = "MR: a glass brain, for other volumes to show through",
     .range = PERCENTILES(0, 99.5),
     .points = {{0.12, 0xb8cce0, 0},
                {0.25, 0xd0e0f0, 0.09},
                {0.45, 0xe8f0f8, 0.05},
                {0.62, 0xe8f0f8, 0.001},
                {1, 0xffffff, 0.001}},
     .distance = 0.005,
     .measure = MV_IN_SIDES,
     .shading = SHADED(0.6, 0.5, 0.5, 30),
     .image_map = "gray",
     .image_range = PERCENTILES(0, 99.5)},
    {.name = "mr-angio",
     .summary = "MR angiography: the brightest voxels, as red vessels",
     .range = PERCENTILES(98.5, 99.98),
     .points =
         {{0.05, 0x901810, 0}, {0.25, 0xd83820, 0.5}, {0.6, 0xf88850, 0.85}, {1, 0xffe8c8, 0.95}},
     .distance = 0.005,
     .measure = MV_IN_SIDES,
     .shading = SHADED(0.3, 0.8, 0.3, 30),
     .image_map = "gray",
     .image_range = PERCENTILES(50, 99.98)},
    {.name = "pet",
     .summary = "PET and SPECT: uptake glows from purple to yellow in a faint body",
     .range = PERCENTILES(0, 99.9),
     .points = {{0.03, 0x40188a, 0},
                {0.2, 0x9028a0, 0.008},
                {0.4, 0xf04030, 0.03},
                {0.7, 0xffa000, 0.08},
                {1, 0xffff60, 0.3}},
     .distance = 0.01,
     .measure = MV_IN_SIDES,
     .shading = UNSHADED,
     .image_map = "inferno",
     .image_range = PERCENTILES(0, 99.9)},
    {.name = "fluorescence",
     .summary = "Microscopy: one glowing channel; give each its own \"color\"",
     .range = PERCENTILES(50, 99.9),
     .points =
         {{0.05, 0x10a030, 0}, {0.3, 0x20d040, 0.006}, {0.6, 0x30f040, 0.035}, {1, 0xa0ff80, 0.18}},
     .distance = 0.01,
     .measure = MV_IN_SIDES,
     .shading = UNSHADED,
     .image_map = "gray",
     .image_range = PERCENTILES(50, 99.9)},
};

const mv_names mv_presets = {presets, MV_COUNT(presets), sizeof *presets};

const mv_preset *mv_preset_at(size_t row) {
    return &presets[row];
}

static bool load_curves(mv_transfer *transfer, const mv_preset *preset, mv_error *error) {
    size_t count = 1;
    while (count < MV_MAX_PRESET_POINTS && preset->points[count].rgb)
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
