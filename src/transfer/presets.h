/* The transfer functions that have names. */
#ifndef MV_TRANSFER_PRESETS_H
#define MV_TRANSFER_PRESETS_H

#include "base/text.h"
#include "transfer/color_maps.h"
#include "transfer/import.h"
#include <stdint.h>

enum { MV_MOST_PRESET_POINTS = 10 };

typedef struct {
    double value;
    uint32_t rgb;
    double opacity;
} mv_preset_point;

typedef struct {
    const char *name, *summary;
    /* The points' values are fractions of this range of percentiles; without one, true values. */
    mv_range range;
    mv_preset_point points[MV_MOST_PRESET_POINTS]; /* those after the last are zeros */
    double distance;
    mv_distance_unit measure;
    mv_shading shading;
    /* How a projection or a slice shows such data. */
    const char *image_map;
    mv_range image_range;
} mv_preset;

extern const mv_names mv_presets;
const mv_preset *mv_preset_at(size_t row);

/* `name` is one of mv_presets. Release the transfer function whether or not this worked. */
bool mv_preset_load(mv_import *import, const char *name, bool is_for_image, mv_error *error);

#endif
