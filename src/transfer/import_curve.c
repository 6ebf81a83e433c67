#include "transfer/import_curve.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/group.h"
#include "base/memory.h"
#include "transfer/import_colors.h"

enum { PROBES = 8, TICKS = 1 << 12, MOST_CIEDE_KNOTS = 1024 };

#define TOLERANCE (0.4 / 255)

static bool check_share(double share, const char *what, mv_error *error) {
    /* Editors leave the rounding errors of floats in their files. */
    return (share > -1e-5 && share < 1 + 1e-5) ||
           mv_fail(error, "%s must be from 0 to 1, but is %.15g", what, share);
}

bool mv_vtk_nodes_add(mv_vtk_nodes *knots, const double *numbers, double midpoint, double sharpness,
                      mv_error *error) {
    size_t most = knots->space == MV_SPACE_CIEDE2000 ? MOST_CIEDE_KNOTS : MV_MOST_VTK_NODES;
    if (knots->count == most)
        return mv_fail(error, "this is beyond the limit of %zu points", most);
    bool is_opacity = knots->space == MV_SPACE_OPACITY;
    mv_vtk_node knot = {mv_clamp(numbers[0], -MV_LARGEST_VALUE, MV_LARGEST_VALUE),
                        .midpoint = mv_clamp(midpoint, 1e-5, 1 - 1e-5), .sharpness = sharpness};
    for (int c = 0; c < (is_opacity ? 1 : 3); c++) {
        if (!check_share(numbers[1 + c], is_opacity ? "an opacity" : "each of red, green and blue",
                         error))
            return false;
        knot.color.at[c] = mv_clamp(numbers[1 + c], 0, 1);
    }
    if (!check_share(midpoint, "a midpoint", error) ||
        !check_share(sharpness, "a sharpness", error) ||
        !mv_reserve(&knots->all, &knots->capacity, knots->count + 1, sizeof knot, error))
        return false;
    knots->all[knots->count++] = knot;
    return true;
}

/* A curve as it grows, and the two knots that it is between. A `share` of the way is counted so
 * that the midpoint is at a half. */
typedef struct {
    const mv_vtk_nodes *knots;
    const mv_vtk_node *from, *to;
    mv_color_lattice *lattice;
    mv_curve *curve;
    size_t capacity;
    mv_error *error;
} tracing;

static bool add_stop(tracing *trace, double value, mv_vec color) {
    mv_curve *curve = trace->curve;
    if (curve->count == MV_MOST_VTK_NODES)
        return mv_fail(trace->error, "its bends take more than the limit of %d points to follow",
                       MV_MOST_VTK_NODES);
    if (!mv_reserve(&curve->stops, &trace->capacity, curve->count + 1, sizeof(mv_stop),
                    trace->error))
        return false;
    mv_stop stop = {value, {1, 1, 1, 1}};
    bool is_opacity = trace->knots->space == MV_SPACE_OPACITY;
    for (int c = 0; c < (is_opacity ? 1 : 3); c++)
        stop.color[is_opacity ? 3 : c] = mv_clamp(color.at[c], 0, 1);
    if (curve->count) /* against rounding */
        stop.value = mv_max(value, curve->stops[curve->count - 1].value);
    curve->stops[curve->count++] = stop;
    return true;
}

static bool add_between(tracing *trace, double share, mv_vec color) {
    double low = trace->from->value, high = trace->to->value, midpoint = trace->from->midpoint;
    double along = share < 0.5 ? 2 * share * midpoint : 1 - 2 * (1 - share) * (1 - midpoint);
    double value = trace->knots->is_log ? low * mv_exp(along * (mv_ln(high) - mv_ln(low)))
                                        : low + along * (high - low);
    return add_stop(trace, mv_min(value, high), color);
}

/* A sharpness squeezes the change towards the midpoint, and flattens its ends as a Hermite curve.
 */
static double sharpened(double share, double sharpness) {
    if (sharpness < 0.01 || share <= 0 || share >= 1)
        return share;
    double near = mv_exp((1 + 10 * sharpness) * mv_ln(2 * mv_min(share, 1 - share))) / 2;
    double s = share < 0.5 ? near : 1 - near;
    return s + sharpness * (s * s * (3 - 2 * s) - s);
}

static mv_vec color_at(const tracing *trace, double share) {
    static mv_blend_fn *const blends[] = {
        [MV_SPACE_OPACITY] = mv_mix,   [MV_SPACE_RGB] = mv_mix,
        [MV_SPACE_HSV] = mv_blend_hsv, [MV_SPACE_HSV_WRAPPING] = mv_blend_hsv_wrapping,
        [MV_SPACE_LAB] = mv_blend_lab, [MV_SPACE_DIVERGING] = mv_blend_diverging};
    if (share == 0 || share == 1)
        return (share == 0 ? trace->from : trace->to)->color;
    return blends[trace->knots->space](trace->from->color, trace->to->color,
                                       sharpened(share, trace->from->sharpness));
}

static bool is_straight(const tracing *trace, double start, double end) {
    /* An opacity of 0.003 may be all that a picture shows, so its error counts against its rise. */
    double tolerance = TOLERANCE;
    if (trace->knots->space == MV_SPACE_OPACITY)
        tolerance = tolerance * fabs(trace->to->color.x - trace->from->color.x) + 1e-12;
    mv_vec first = color_at(trace, start), last = color_at(trace, end);
    for (int probe = 1; probe < PROBES; probe++) {
        double along = (double)probe / PROBES;
        mv_vec miss =
            mv_sub(color_at(trace, start + along * (end - start)), mv_mix(first, last, along));
        if (mv_max(fabs(miss.x), mv_max(fabs(miss.y), fabs(miss.z))) > tolerance)
            return false;
    }
    return true;
}

/* Halves each stretch of the way until it is straight, and adds the stops between them. */
static bool add_bends(tracing *trace) {
    const double tick = 1.0 / TICKS;
    unsigned start = 0, length = trace->from->midpoint == 0.5 ? TICKS : TICKS / 2;
    for (;; length = start & -start) {
        while (length > 1 && !is_straight(trace, start * tick, (start + length) * tick))
            length /= 2;
        start += length;
        if (start == TICKS)
            return true;
        if (!add_between(trace, start * tick, color_at(trace, start * tick)))
            return false;
    }
}

static bool add_path(tracing *trace) {
    if (!trace->lattice)
        trace->lattice = mv_color_lattice_create(trace->error);
    if (!trace->lattice)
        return false;
    const mv_color_path *path =
        mv_shortest_color_path(trace->lattice, trace->from->color, trace->to->color);
    bool ok = add_between(trace, 0, path->colors[0]);
    for (size_t i = path->count > 1; ok && i < path->count; i++)
        ok = add_between(trace, path->shares[i], path->colors[i]);
    return ok;
}

static bool add_way(tracing *trace) {
    const mv_vtk_node *from = trace->from, *to = trace->to;
    if (from->value == to->value)
        return true;
    if (trace->knots->space == MV_SPACE_STEP)
        return add_stop(trace, from->value, to->color);
    if (trace->knots->space == MV_SPACE_CIEDE2000)
        return add_path(trace);
    if (from->sharpness > 0.99)
        return add_between(trace, 0.5, from->color) && add_between(trace, 0.5, to->color);
    return add_bends(trace);
}

/* Knots at one value keep their order, which is that of the jump that they make. */
static int by_value(const void *left, const void *right) {
    const mv_vtk_node *a = *(const mv_vtk_node *const *)left,
                      *b = *(const mv_vtk_node *const *)right;
    return a->value != b->value ? MV_ORDER(a->value, b->value) : MV_ORDER(a, b);
}

static bool trace_knots(mv_vtk_nodes *knots, mv_curve *curve, mv_error *error) {
    const mv_vtk_node **sorted =
        (const mv_vtk_node **)mv_alloc(knots->count, sizeof(mv_vtk_node *), error);
    if (!sorted)
        return false;
    for (size_t i = 0; i < knots->count; i++) {
        sorted[i] = &knots->all[i];
        knots->is_log &= sorted[i]->value > 0;
    }
    qsort((void *)sorted, knots->count, sizeof(mv_vtk_node *), by_value);
    tracing trace = {.knots = knots, .curve = curve, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < knots->count; i++) {
        trace.from = trace.to;
        trace.to = sorted[i];
        ok = (!trace.from || add_way(&trace)) && add_stop(&trace, trace.to->value, trace.to->color);
    }
    free(trace.lattice);
    free((void *)sorted);
    return ok;
}

bool mv_vtk_nodes_finish(mv_vtk_nodes *knots, bool is_whole, mv_curve *curve, mv_error *error) {
    bool ok = is_whole && trace_knots(knots, curve, error);
    free(knots->all);
    *knots = (mv_vtk_nodes){0};
    return ok;
}

void mv_curve_loosen_if_unit(mv_curve *curve) {
    if (curve->count < 2)
        return;
    double low = curve->stops[0].value, high = curve->stops[curve->count - 1].value;
    if (fabs(high - 1) > 1e-4 || !(fabs(low + 1) < 1e-4 || (low <= 0 && low > -1e-4)))
        return;
    for (size_t i = 0; i < curve->count; i++)
        curve->stops[i].value = (curve->stops[i].value - low) / (high - low);
    curve->is_relative = true;
}
