#include "transfer/curve.h"

#include <stdlib.h>

#include "base/memory.h"

bool mv_curve_create(mv_curve *curve, size_t count, bool is_relative, mv_error *error) {
    free(curve->stops);
    *curve = (mv_curve){.stops = mv_alloc(count, sizeof(mv_stop), error),
                        .count = count,
                        .is_relative = is_relative};
    for (size_t i = 0; curve->stops && i < count; i++)
        curve->stops[i] = (mv_stop){.color = {1, 1, 1, 1}};
    return curve->stops != NULL;
}

void mv_curve_at(const mv_curve *curve, mv_value_scale scale, double value, double color[4]) {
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
    double fraction = from == to ? 0 : mv_scale_fraction(scale, from->value, to->value, value);
    for (int c = 0; c < 4; c++)
        color[c] = from->color[c] + fraction * (to->color[c] - from->color[c]);
}
