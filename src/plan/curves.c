#include "plan/curves.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/memory.h"

/* Raises a value's place in the range to a power, and returns the value at the new place. Values
 * outside the range stay as they are. */
static double raise_place(const mv_appearance *appearance, double value, double power) {
    mv_value_range range = appearance->range;
    if (!appearance->gamma || value <= range.low || value >= range.high)
        return value;
    double place = mv_scale_fraction(appearance->scale, range.low, range.high, value);
    place = place > 0 ? mv_exp(power * mv_ln(place)) : 0;
    return mv_clamp(mv_scale_value(appearance->scale, range.low, range.high, place), range.low,
                    range.high);
}

double mv_appearance_at(const mv_appearance *appearance, double value, double color[4]) {
    double raised = raise_place(appearance, value, appearance->gamma), opacity[4];
    mv_curve_at(&appearance->color, appearance->scale, raised, color);
    mv_curve_at(&appearance->opacity, appearance->scale, raised, opacity);
    if (fabs(value) < appearance->threshold)
        color[3] = 0;
    return opacity[3];
}

static bool has_same_color(const mv_stop *a, const mv_stop *b) {
    bool is_same = true;
    for (int c = 0; c < 4; c++)
        is_same &= a->color[c] == b->color[c];
    return is_same;
}

/* How many lines are needed between two stops on a logarithmic scale. A line that is w wide in the
 * logarithm errs by w * w / 8. */
static size_t lines_between(const mv_stop *stop, double tolerance) {
    double width = mv_ln(stop[1].value) - mv_ln(stop[0].value);
    if (has_same_color(&stop[0], &stop[1]))
        return 1;
    return (size_t)mv_clamp(ceil(sqrt(width / tolerance)), 1, 4096);
}

/* Approximates a curve on a logarithmic scale by one with more stops on a linear scale. */
static bool linearize_log_curve(mv_curve *lines, const mv_curve *curve, double tolerance,
                                mv_error *error) {
    size_t count = 1, made = 0;
    for (size_t i = 0; i + 1 < curve->count; i++)
        count += lines_between(&curve->stops[i], tolerance);
    if (!mv_curve_create(lines, count, false, error))
        return false;
    for (const mv_stop *stop = curve->stops;; stop++) {
        lines->stops[made++] = *stop;
        if (made == count)
            return true;
        size_t parts = lines_between(stop, tolerance);
        double start = mv_ln(stop[0].value), width = mv_ln(stop[1].value) - start;
        for (size_t part = 1; part < parts; part++, made++) {
            double fraction = (double)part / (double)parts;
            lines->stops[made].value = mv_exp(start + fraction * width);
            for (int c = 0; c < 4; c++)
                lines->stops[made].color[c] =
                    stop[0].color[c] + fraction * (stop[1].color[c] - stop[0].color[c]);
        }
    }
}

/* The state of following a curve by straight lines. */
typedef struct {
    const mv_appearance *appearance;
    const mv_curve *curve;
    double tolerance;
    mv_curve *lines;
    size_t capacity; /* of the lines' stops */
} tracer;

static bool add_stop(tracer *trace, mv_stop stop, mv_error *error) {
    mv_curve *lines = trace->lines;
    if (!mv_reserve(&lines->stops, &trace->capacity, lines->count + 1, sizeof stop, error))
        return false;
    lines->stops[lines->count++] = stop;
    return true;
}

static mv_stop stop_at(const tracer *trace, double value) {
    const mv_appearance *appearance = trace->appearance;
    mv_stop stop = {.value = value};
    mv_curve_at(trace->curve, appearance->scale, raise_place(appearance, value, appearance->gamma),
                stop.color);
    return stop;
}

/* Whether a line between two stops follows the curve, tested at three points. A low opacity adds up
 * over many voxels, so its error counts relative to itself. */
static bool is_straight(const tracer *trace, const mv_stop *from, const mv_stop *to) {
    for (int quarter = 1; quarter < 4; quarter++) {
        double fraction = quarter / 4.0;
        mv_stop wanted = stop_at(trace, from->value + fraction * (to->value - from->value));
        for (int c = 0; c < 4; c++)
            if (fabs(from->color[c] + fraction * (to->color[c] - from->color[c]) -
                     wanted.color[c]) >
                trace->tolerance * (c < 3 ? 1 : fmax(wanted.color[c], 1.0 / 1024)))
                return false;
    }
    return true;
}

/* Adds lines from the last stop up to `to`, halving them on the scale up to `depth` times. */
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it
static bool add_lines(tracer *trace, mv_stop to, int depth, mv_error *error) {
    mv_stop from = trace->lines->stops[trace->lines->count - 1];
    double middle = mv_scale_value(trace->appearance->scale, from.value, to.value, 0.5);
    if (!depth || !(from.value < middle && middle < to.value) || has_same_color(&from, &to) ||
        is_straight(trace, &from, &to))
        return add_stop(trace, to, error);
    return add_lines(trace, stop_at(trace, middle), depth - 1, error) &&
           add_lines(trace, to, depth - 1, error);
}

/* Approximates a curve that a gamma or a symmetric logarithm bends. Each of its stops moves to the
 * value that the gamma takes there, and the gamma's kinks at the range's ends get stops too. */
static bool linearize_bent_curve(mv_curve *lines, const mv_curve *curve,
                                 const mv_appearance *appearance, double tolerance,
                                 mv_error *error) {
    enum { DEPTH = 24 };
    tracer trace = {appearance, curve, tolerance / 4, .lines = lines};
    const double kinks[] = {appearance->range.low, appearance->range.high};
    for (size_t i = 0; i < curve->count; i++) {
        mv_stop stop = curve->stops[i];
        if (appearance->gamma)
            stop.value = raise_place(appearance, stop.value, 1 / appearance->gamma);
        for (size_t k = 0; i && k < MV_COUNT(kinks); k++)
            if (lines->stops[lines->count - 1].value < kinks[k] && kinks[k] < stop.value &&
                !add_lines(&trace, stop_at(&trace, kinks[k]), DEPTH, error))
                return false;
        if (!(i ? add_lines(&trace, stop, DEPTH, error) : add_stop(&trace, stop, error)))
            return false;
    }
    return true;
}

static bool linearize_curve(mv_curve *lines, const mv_curve *curve, const mv_appearance *appearance,
                            double tolerance, mv_error *error) {
    return appearance->scale.kind == MV_SCALE_LOG && !appearance->gamma
               ? linearize_log_curve(lines, curve, tolerance, error)
               : linearize_bent_curve(lines, curve, appearance, tolerance, error);
}

/* Makes a linear curve of opacity 0 within the threshold. If no value lies below that, it is 0 all
 * the way down, so that a projection can skip those values. */
static bool cut_out_threshold(mv_curve *opacity, double threshold, double lowest, mv_error *error) {
    mv_curve cut = {0};
    if (!mv_curve_create(&cut, opacity->count + 4, false, error))
        return false;
    mv_stop *next = cut.stops, below = {.value = -threshold}, above = {.value = threshold};
    mv_curve_at(opacity, (mv_value_scale){0}, below.value, below.color);
    mv_curve_at(opacity, (mv_value_scale){0}, above.value, above.color);
    if (lowest <= -threshold) {
        for (size_t i = 0; i < opacity->count && opacity->stops[i].value <= -threshold; i++)
            *next++ = opacity->stops[i];
        *next++ = below;
        /* The value of a jump is on its upper side, and minus the threshold itself must show. */
        *next++ = (mv_stop){nextafter(-threshold, 0), {1, 1, 1, 0}};
    }
    *next++ = (mv_stop){threshold, {1, 1, 1, 0}};
    *next++ = above;
    for (size_t i = 0; i < opacity->count; i++)
        if (opacity->stops[i].value > threshold)
            *next++ = opacity->stops[i];
    cut.count = (size_t)(next - cut.stops);
    free(opacity->stops);
    *opacity = cut;
    return true;
}

bool mv_linearize_curves(mv_appearance *linear, const mv_appearance *appearance, double lowest,
                         double tolerance, mv_error *error) {
    return linearize_curve(&linear->color, &appearance->color, appearance, tolerance, error) &&
           linearize_curve(&linear->opacity, &appearance->opacity, appearance, tolerance, error) &&
           (!appearance->threshold ||
            cut_out_threshold(&linear->opacity, appearance->threshold, lowest, error));
}
