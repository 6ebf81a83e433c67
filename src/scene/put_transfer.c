/* Writing a `transfer`. */
#include "scene/put.h"

#define INNER(name) ",\n        \"" name "\": "

static void put_stop(FILE *out, const char *before, const mv_stop *stop, bool is_color) {
    if (is_color)
        mv_put_color(out, before, stop->color);
    else
        mv_put_number(out, before, stop->color[3]);
}

/* A scene has no way to state points over a range. They come from its preset or file. */
static bool is_stated(const mv_curve *curve) {
    return !curve->is_relative || curve->count <= 1 || curve->map;
}

static void put_curve(FILE *out, const char *before, const mv_curve *curve, bool is_color) {
    if (!curve->count || !is_stated(curve))
        return;
    fputs(before, out);
    if (curve->map) {
        fprintf(out, "\"%s%s\"", curve->map, curve->is_reversed ? "_r" : "");
    } else if (curve->is_relative) {
        put_stop(out, "", curve->stops, is_color);
    } else {
        for (size_t i = 0; i < curve->count; i++) {
            mv_put_number(out, i ? ",\n          [" : "[\n          [", curve->stops[i].value);
            put_stop(out, ", ", &curve->stops[i], is_color);
            fputc(']', out);
        }
        fputs("\n        ]", out);
    }
}

static void put_range(FILE *out, const mv_range *range) {
    for (int end = 0; end < 2; end++) {
        fputs(end ? ", " : INNER("range") "[", out);
        mv_put_number(out, range->is_percentile[end] ? "\"" : "", end ? range->high : range->low);
        fputs(range->is_percentile[end] ? "%\"" : "", out);
    }
    fputc(']', out);
}

void mv_put_transfer(FILE *out, const char *before, const mv_transfer *transfer,
                     mv_transfer_use use) {
    if (!transfer->is_given)
        return;
    fprintf(out, "%s{\n        \"scale\": \"%s\"", before, transfer->is_log ? "log" : "linear");
    bool states_distance = transfer->distance == 0 || transfer->measure == MV_IN_UNITS;
    /* Where no data was read, as for a hidden volume, the rest is still left to its source. */
    if (!is_stated(&transfer->color) || !is_stated(&transfer->opacity) || !states_distance ||
        transfer->is_gradient_per_voxel) {
        mv_put_string(out, INNER("preset"), transfer->preset);
        mv_put_string(out, INNER("file"), transfer->file);
        mv_put_string(out, INNER("name"), transfer->name_in_file);
    }
    put_curve(out, INNER("color"), &transfer->color, true);
    put_curve(out, INNER("opacity"), &transfer->opacity, false);
    if (!transfer->is_gradient_per_voxel && use != MV_FOR_IMAGE)
        put_curve(out, INNER("gradient_opacity"), &transfer->gradient_opacity, false);
    if (transfer->range.is_given)
        put_range(out, &transfer->range);
    if (transfer->distance > 0 && states_distance && use != MV_FOR_IMAGE)
        mv_put_number(out, INNER("distance"), transfer->distance);
    fputs("\n      }", out);
}
