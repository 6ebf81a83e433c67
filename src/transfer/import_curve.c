#include "transfer/import_curve.h"

#include <stdlib.h>

#include "base/exact.h"
#include "base/group.h"
#include "base/memory.h"
#include "transfer/import_colors.h"

/* A segment between two nodes is subdivided at multiples of 1 / TICKS. Each piece is tested for
 * straightness at multiples of 1 / TEST_STEPS of its length. */
enum { TEST_STEPS = 8, TICKS = 1 << 12, MAX_CIEDE_NODES = 1024 };

#define TOLERANCE (0.4 / 255)

static bool check_fraction(double fraction, const char *what, mv_error *error) {
    /* Editors leave the rounding errors of floats in their files. */
    return (fraction > -1e-5 && fraction < 1 + 1e-5) ||
           mv_fail(error, "%s must be from 0 to 1, but is %.15g", what, fraction);
}

bool mv_vtk_nodes_add(mv_vtk_nodes *nodes, const double *numbers, double midpoint, double sharpness,
                      mv_error *error) {
    size_t most = nodes->space == MV_SPACE_CIEDE2000 ? MAX_CIEDE_NODES : MV_MAX_VTK_NODES;
    if (nodes->count == most)
        return mv_fail(error, "this is beyond the limit of %zu points", most);
    bool is_opacity = nodes->space == MV_SPACE_OPACITY;
    mv_vtk_node node = {mv_clamp(numbers[0], -MV_LARGEST_VALUE, MV_LARGEST_VALUE),
                        .midpoint = mv_clamp(midpoint, 1e-5, 1 - 1e-5), .sharpness = sharpness};
    for (int c = 0; c < (is_opacity ? 1 : 3); c++) {
        if (!check_fraction(numbers[1 + c],
                            is_opacity ? "an opacity" : "each of red, green and blue", error))
            return false;
        node.color.at[c] = mv_clamp(numbers[1 + c], 0, 1);
    }
    if (!check_fraction(midpoint, "a midpoint", error) ||
        !check_fraction(sharpness, "a sharpness", error) ||
        !mv_reserve(&nodes->all, &nodes->capacity, nodes->count + 1, sizeof node, error))
        return false;
    nodes->all[nodes->count++] = node;
    return true;
}

/* A curve under construction, and the two nodes of the current segment. A `fraction` along the
 * segment is warped so that the segment's midpoint is at 0.5. */
typedef struct {
    const mv_vtk_nodes *nodes;
    const mv_vtk_node *from, *to;
    mv_color_lattice *lattice;
    mv_curve *curve;
    size_t capacity;
    mv_error *error;
} curve_builder;

static bool add_stop(curve_builder *builder, double value, mv_vec color) {
    mv_curve *curve = builder->curve;
    if (curve->count == MV_MAX_VTK_NODES)
        return mv_fail(builder->error, "its bends take more than the limit of %d points to follow",
                       MV_MAX_VTK_NODES);
    if (!mv_reserve(&curve->stops, &builder->capacity, curve->count + 1, sizeof(mv_stop),
                    builder->error))
        return false;
    mv_stop stop = {value, {1, 1, 1, 1}};
    bool is_opacity = builder->nodes->space == MV_SPACE_OPACITY;
    for (int c = 0; c < (is_opacity ? 1 : 3); c++)
        stop.color[is_opacity ? 3 : c] = mv_clamp(color.at[c], 0, 1);
    if (curve->count) /* keeps the stops in order despite rounding */
        stop.value = mv_max(value, curve->stops[curve->count - 1].value);
    curve->stops[curve->count++] = stop;
    return true;
}

static bool add_between(curve_builder *builder, double fraction, mv_vec color) {
    double low = builder->from->value, high = builder->to->value,
           midpoint = builder->from->midpoint;
    double along =
        fraction < 0.5 ? 2 * fraction * midpoint : 1 - 2 * (1 - fraction) * (1 - midpoint);
    double value = builder->nodes->is_log ? low * mv_exp(along * (mv_ln(high) - mv_ln(low)))
                                          : low + along * (high - low);
    return add_stop(builder, mv_min(value, high), color);
}

/* Applies VTK's sharpness, which concentrates the change at the midpoint, and flattens the ends
 * with a Hermite curve. */
static double sharpened(double fraction, double sharpness) {
    if (sharpness < 0.01 || fraction <= 0 || fraction >= 1)
        return fraction;
    double near = mv_exp((1 + 10 * sharpness) * mv_ln(2 * mv_min(fraction, 1 - fraction))) / 2;
    double s = fraction < 0.5 ? near : 1 - near;
    return s + sharpness * (s * s * (3 - 2 * s) - s);
}

static mv_vec color_at(const curve_builder *builder, double fraction) {
    static mv_blend_fn *const blends[] = {
        [MV_SPACE_OPACITY] = mv_mix,   [MV_SPACE_RGB] = mv_mix,
        [MV_SPACE_HSV] = mv_blend_hsv, [MV_SPACE_HSV_WRAPPING] = mv_blend_hsv_wrapping,
        [MV_SPACE_LAB] = mv_blend_lab, [MV_SPACE_DIVERGING] = mv_blend_diverging};
    if (fraction == 0 || fraction == 1)
        return (fraction == 0 ? builder->from : builder->to)->color;
    return blends[builder->nodes->space](builder->from->color, builder->to->color,
                                         sharpened(fraction, builder->from->sharpness));
}

static bool is_straight(const curve_builder *builder, double start, double end) {
    /* An opacity of 0.003 may be all that a picture shows, so the tolerance for opacity is relative
     * to its change over the segment. */
    double tolerance = TOLERANCE;
    if (builder->nodes->space == MV_SPACE_OPACITY)
        tolerance = tolerance * fabs(builder->to->color.x - builder->from->color.x) + 1e-12;
    mv_vec first = color_at(builder, start), last = color_at(builder, end);
    for (int test = 1; test < TEST_STEPS; test++) {
        double along = (double)test / TEST_STEPS;
        mv_vec deviation =
            mv_sub(color_at(builder, start + along * (end - start)), mv_mix(first, last, along));
        if (mv_max(fabs(deviation.x), mv_max(fabs(deviation.y), fabs(deviation.z))) > tolerance)
            return false;
    }
    return true;
}

/* Adaptive subdivision: halves each piece of the segment until it is straight within the tolerance,
 * and adds a stop between each two pieces. */
static bool subdivide_segment(curve_builder *builder) {
    const double tick = 1.0 / TICKS;
    unsigned start = 0, length = builder->from->midpoint == 0.5 ? TICKS : TICKS / 2;
    for (;; length = start & -start) {
        while (length > 1 && !is_straight(builder, start * tick, (start + length) * tick))
            length /= 2;
        start += length;
        if (start == TICKS)
            return true;
        if (!add_between(builder, start * tick, color_at(builder, start * tick)))
            return false;
    }
}

static bool add_ciede_path(curve_builder *builder) {
    if (!builder->lattice)
        builder->lattice = mv_color_lattice_create(builder->error);
    if (!builder->lattice)
        return false;
    const mv_color_path *path =
        mv_shortest_color_path(builder->lattice, builder->from->color, builder->to->color);
    bool ok = add_between(builder, 0, path->colors[0]);
    for (size_t i = path->count > 1; ok && i < path->count; i++)
        ok = add_between(builder, path->fractions[i], path->colors[i]);
    return ok;
}

/* Adds the stops that lie between the current two nodes. */
static bool add_segment(curve_builder *builder) {
    const mv_vtk_node *from = builder->from, *to = builder->to;
    if (from->value == to->value)
        return true;
    if (builder->nodes->space == MV_SPACE_STEP)
        return add_stop(builder, from->value, to->color);
    if (builder->nodes->space == MV_SPACE_CIEDE2000)
        return add_ciede_path(builder);
    if (from->sharpness > 0.99)
        return add_between(builder, 0.5, from->color) && add_between(builder, 0.5, to->color);
    return subdivide_segment(builder);
}

/* Nodes with equal values keep their order, which gives the direction of the jump that they
 * make. */
static int by_value(const void *left, const void *right) {
    const mv_vtk_node *a = *(const mv_vtk_node *const *)left,
                      *b = *(const mv_vtk_node *const *)right;
    return a->value != b->value ? MV_COMPARE(a->value, b->value) : MV_COMPARE(a, b);
}

static bool linearize_nodes(mv_vtk_nodes *nodes, mv_curve *curve, mv_error *error) {
    const mv_vtk_node **sorted =
        (const mv_vtk_node **)mv_alloc(nodes->count, sizeof(mv_vtk_node *), error);
    if (!sorted)
        return false;
    for (size_t i = 0; i < nodes->count; i++) {
        sorted[i] = &nodes->all[i];
        nodes->is_log &= sorted[i]->value > 0;
    }
    qsort((void *)sorted, nodes->count, sizeof(mv_vtk_node *), by_value);
    curve_builder builder = {.nodes = nodes, .curve = curve, .error = error};
    bool ok = true;
    for (size_t i = 0; ok && i < nodes->count; i++) {
        builder.from = builder.to;
        builder.to = sorted[i];
        ok = (!builder.from || add_segment(&builder)) &&
             add_stop(&builder, builder.to->value, builder.to->color);
    }
    free(builder.lattice);
    free((void *)sorted);
    return ok;
}

bool mv_vtk_nodes_finish(mv_vtk_nodes *nodes, bool is_complete, mv_curve *curve, mv_error *error) {
    bool ok = is_complete && linearize_nodes(nodes, curve, error);
    free(nodes->all);
    *nodes = (mv_vtk_nodes){0};
    return ok;
}

void mv_curve_make_relative_if_unit(mv_curve *curve) {
    if (curve->count < 2)
        return;
    double low = curve->stops[0].value, high = curve->stops[curve->count - 1].value;
    if (fabs(high - 1) > 1e-4 || !(fabs(low + 1) < 1e-4 || (low <= 0 && low > -1e-4)))
        return;
    for (size_t i = 0; i < curve->count; i++)
        curve->stops[i].value = (curve->stops[i].value - low) / (high - low);
    curve->is_relative = true;
}
