#include "render/look.h"

#include <stdlib.h>

#include "base/exact.h"

static bool has_span(const mv_curve *curve) {
    return !curve->is_relative && curve->count > 1;
}

static mv_span span_of(const mv_curve *curve) {
    return (mv_span){curve->stops[0].value, curve->stops[curve->count - 1].value};
}

/* With `is_constant`, a relative curve is reduced to its high end. */
static bool spread(mv_curve *to, const mv_curve *from, mv_span range, bool is_constant,
                   mv_error *error) {
    size_t skipped = from->is_relative && is_constant ? from->count - 1 : 0;
    if (!mv_curve_create(to, from->count - skipped, false, error))
        return false;
    for (size_t i = 0; i < to->count; i++) {
        mv_stop *stop = &to->stops[i];
        *stop = from->stops[skipped + i];
        if (from->is_relative)
            stop->value =
                stop->value == 1 ? range.high : range.low + stop->value * (range.high - range.low);
    }
    return true;
}

bool mv_look_resolve(mv_look *look, const mv_scene_volume *volume, const mv_asset *asset,
                     mv_company company, mv_error *error) {
    const mv_transfer *transfer = &volume->transfer;
    *look = (mv_look){.shading = volume->shading};
    if (!transfer->is_given)
        return mv_look_choose(look, asset, company, error);

    mv_span data = mv_grid_range(asset->grid);
    data = (mv_span){fmax(data.low, -MV_LARGEST_VALUE), fmin(data.high, MV_LARGEST_VALUE)};
    look->range = transfer->range.is_given ? (mv_span){transfer->range.low, transfer->range.high}
                  : has_span(&transfer->opacity) ? span_of(&transfer->opacity)
                  : has_span(&transfer->color)   ? span_of(&transfer->color)
                                                 : data;
    look->distance = transfer->distance > 0 ? transfer->distance
                                            : mv_cbrt(fabs(mv_determinant(&asset->box_to_world)));
    bool is_constant =
        data.low == data.high && look->range.low == data.low && look->range.high == data.high;
    mv_stop grays[] = {{0, {0, 0, 0, 1}}, {1, {1, 1, 1, 1}}};
    mv_stop ramp[] = {{0, {1, 1, 1, 0}}, {1, {1, 1, 1, 1}}};
    mv_curve gray = {grays, 2, .is_relative = true}, rising = {ramp, 2, .is_relative = true};
    return spread(&look->color, transfer->color.count ? &transfer->color : &gray, look->range,
                  is_constant, error) &&
           spread(&look->opacity, transfer->opacity.count ? &transfer->opacity : &rising,
                  look->range, is_constant, error);
}

void mv_curve_at(const mv_curve *curve, bool is_log, double value, double color[4]) {
    size_t passed = 0;
    for (size_t end = curve->count; passed < end;) {
        size_t middle = (passed + end) / 2;
        if (curve->stops[middle].value <= value)
            passed = middle + 1;
        else
            end = middle;
    }
    const mv_stop *from = &curve->stops[passed ? passed - 1 : 0];
    const mv_stop *to = passed < curve->count ? &curve->stops[passed] : from;
    double share =
        from == to ? 0
        : is_log ? (mv_log(value) - mv_log(from->value)) / (mv_log(to->value) - mv_log(from->value))
                 : (value - from->value) / (to->value - from->value);
    for (int c = 0; c < 4; c++)
        color[c] = from->color[c] + share * (to->color[c] - from->color[c]);
}

void mv_look_release(mv_look *look) {
    free(look->color.stops);
    free(look->opacity.stops);
    *look = (mv_look){0};
}
