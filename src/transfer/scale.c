#include "transfer/scale.h"

#include <math.h>

#include "base/exact.h"

/* The length of each linear half of a symmetric logarithm: ten ninths of a decade. */
#define LINEAR_LENGTH (M_LN10 * 10 / 9)

static double position_of(mv_value_scale scale, double value) {
    if (scale.kind != MV_SCALE_SYMLOG)
        return scale.kind == MV_SCALE_LOG ? mv_ln(value) : value;
    if (fabs(value) <= scale.linear_width)
        return LINEAR_LENGTH * (value / scale.linear_width);
    return copysign(LINEAR_LENGTH + (mv_ln(fabs(value)) - mv_ln(scale.linear_width)), value);
}

static double value_of(mv_value_scale scale, double position) {
    if (scale.kind != MV_SCALE_SYMLOG)
        return scale.kind == MV_SCALE_LOG ? mv_exp(position) : position;
    if (fabs(position) <= LINEAR_LENGTH)
        return position / LINEAR_LENGTH * scale.linear_width;
    return copysign(mv_exp(fabs(position) - LINEAR_LENGTH + mv_ln(scale.linear_width)), position);
}

double mv_scale_fraction(mv_value_scale scale, double from, double to, double value) {
    double start = position_of(scale, from), length = position_of(scale, to) - start;
    /* Values that are closer than this may have equal logarithms, so they stay linear. */
    return length > 1e-9 ? (position_of(scale, value) - start) / length
                         : (value - from) / (to - from);
}

double mv_scale_value(mv_value_scale scale, double from, double to, double fraction) {
    if (fraction == 0 || fraction == 1)
        return fraction ? to : from;
    double start = position_of(scale, from);
    return value_of(scale, start + fraction * (position_of(scale, to) - start));
}
