/* The built-in transfer functions, or presets. */
#ifndef MV_TRANSFER_PRESETS_H
#define MV_TRANSFER_PRESETS_H

#include "base/text.h"
#include "transfer/color_maps.h"
#include "transfer/import.h"
#include <stdint.h>

enum { MV_MAX_PRESET_POINTS = 10 };

typedef struct {
    double value;
    uint32_t rgb;   /* 0xrrggbb; never black, which ends the list of points */
    double opacity; /* the fraction of light that a thickness of the preset's `distance` absorbs */
} mv_preset_point;

typedef struct {
    const char *name, *summary;
    /* If this range of percentiles is given, the points' values are fractions of it. Otherwise they
     * are data values. */
    mv_range range;
    mv_preset_point points[MV_MAX_PRESET_POINTS]; /* those after the last are zeros */
    double distance;
    mv_distance_unit measure;
    mv_shading shading;
    /* The colour map and the range that a projection or a slice uses instead of the points. */
    const char *image_map;
    mv_range image_range;
} mv_preset;

extern const mv_names mv_presets;
const mv_preset *mv_preset_at(size_t row);

/* `name` must be one of mv_presets. Release the transfer function even if this fails. */
bool mv_preset_load(mv_import *import, const char *name, bool is_for_image, mv_error *error);

#endif
