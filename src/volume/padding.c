/* Detection of padding: a value that fills the space that was not measured, such as the corners of
 * a CT. Padding is a grid's lowest or highest value, and lies far from all the others. */
#include "volume/grid.h"

enum { BELOW_AIR = -1500, LOWEST_AIR = -1100 }; /* in Hounsfield units */

/* A candidate for padding: the grid's lowest or highest value. */
typedef struct {
    double value;            /* the true value */
    double gap, width;       /* its distance from the other values, and the width of their range */
    bool is_low, is_on_face; /* it is the lowest true value; it occurs on a face of the grid */
} extreme;

/* Whether this is a customary no-data value: the lowest int16, or -999, 9999.9 and the like. */
static bool is_no_data_value(double value) {
    double size = fabs(value), power = 1000;
    while (power < size && power < 1e9)
        power *= 10;
    return (size < power && size >= power - 1) || value == -32768 || value == -32767;
}

/* A necessary condition for padding. Once false, it stays false as more of the other values are
 * seen, which allows an early exit. A value of 0 is background, never padding. */
static bool may_be_padding(extreme end) {
    if (end.value == 0)
        return false;
    if (is_no_data_value(end.value))
        return end.gap > 0.2 * end.width;
    if (fabs(end.value) >= 1e19 || (end.is_on_face && !(end.is_low && end.value <= BELOW_AIR)))
        return end.gap > 100 * end.width;
    return end.is_on_face && (end.gap > 2 * end.width || end.value + end.gap >= LOWEST_AIR);
}

/* The Hounsfield scale starts at air, so any value well below air is padding. A mask has two
 * values, and neither is padding. */
static bool is_padding(extreme end) {
    if (!may_be_padding(end))
        return false;
    if (end.width == 0)
        return end.is_low ? is_no_data_value(end.value) || end.value <= -1e19 : end.value >= 1e19;
    return is_no_data_value(end.value) || end.gap > 2 * end.width || end.value + end.gap < -900;
}

static double true_value(const mv_grid *grid, double stored) {
    return grid->slope * stored + grid->intercept;
}

static extreme extreme_of(const mv_grid *grid, bool is_stored_low, mv_value_range rest) {
    double stored = is_stored_low ? grid->finite.low : grid->finite.high;
    double scale = fabs(grid->slope);
    return (extreme){true_value(grid, stored),
                     scale * (is_stored_low ? rest.low - stored : stored - rest.high),
                     scale * fmax(rest.high - rest.low, 0), is_stored_low == (grid->slope > 0),
                     stored == (is_stored_low ? grid->faces.low : grid->faces.high)};
}

static void include(mv_value_range *span, mv_value_range within, double value) {
    if (value > within.low && value < within.high)
        *span = (mv_value_range){fmin(span->low, value), fmax(span->high, value)};
}

static void include_voxels(const mv_grid *grid, size_t cell, mv_value_range within,
                           mv_value_range *span) {
    const size_t *size = grid->size, *count = grid->macrocells.count, side = grid->macrocells.side;
    size_t first[3] = {cell % count[0] * side, cell / count[0] % count[1] * side,
                       cell / count[0] / count[1] * side};
    for (size_t z = first[2]; z < first[2] + side && z < size[2]; z++)
        for (size_t y = first[1]; y < first[1] + side && y < size[1]; y++)
            for (size_t x = first[0]; x < first[0] + side && x < size[0]; x++)
                include(span, within,
                        mv_voxel_at(grid->voxels, grid->type, (z * size[1] + y) * size[0] + x));
}

/* Finds the range of the stored values strictly between the two extremes. Returns false as soon as
 * that range shows that neither extreme is padding. */
static bool find_inner_range(const mv_grid *grid, mv_value_range *inner) {
    const mv_value_range all = grid->finite;
    *inner = (mv_value_range){INFINITY, -INFINITY};
    for (size_t cell = 0; cell < mv_macrocell_count(&grid->macrocells); cell++) {
        mv_value_range own = mv_macrocell_range(grid, cell), before = *inner;
        include(inner, all, own.low);
        include(inner, all, own.high);
        if (own.low < own.high && (own.low <= all.low || own.high >= all.high))
            include_voxels(grid, cell, all, inner);
        if ((!cell || inner->low != before.low || inner->high != before.high) &&
            !may_be_padding(extreme_of(grid, true, *inner)) &&
            !may_be_padding(extreme_of(grid, false, *inner)))
            return false;
    }
    return true;
}

static mv_value_range true_range(const mv_grid *grid, mv_value_range stored) {
    double a = true_value(grid, stored.low), b = true_value(grid, stored.high);
    return (mv_value_range){fmin(a, b), fmax(a, b)};
}

/* Finds the range of the stored values beyond the declared padding. Returns false if that padding
 * is at neither end of the values, or leaves fewer than two. */
static bool find_undeclared_range(const mv_grid *grid, mv_value_range *rest) {
    double a = (grid->padding.low - grid->intercept) / grid->slope;
    double b = (grid->padding.high - grid->intercept) / grid->slope;
    double margin = mv_is_float(grid->type) ? 0 : 0.5;
    mv_value_range padding = {fmin(a, b) - margin, fmax(a, b) + margin}, all = grid->finite;
    bool is_low = padding.low <= all.low && all.low <= padding.high;
    if (!is_low && !(padding.low <= all.high && all.high <= padding.high))
        return false;
    mv_value_range within = {is_low ? padding.high : -INFINITY, is_low ? INFINITY : padding.low};
    *rest = (mv_value_range){INFINITY, -INFINITY};
    for (size_t cell = 0; cell < mv_macrocell_count(&grid->macrocells); cell++) {
        mv_value_range own = mv_macrocell_range(grid, cell);
        include(rest, within, own.low);
        include(rest, within, own.high);
        /* No whole number can come between the padding and a value that is next to it. */
        double edge = is_low ? within.low : within.high;
        if (own.low <= edge && edge <= own.high && own.low < own.high &&
            (is_low ? rest->low - edge : edge - rest->high) > 2 * margin)
            include_voxels(grid, cell, within, rest);
    }
    return rest->low < rest->high;
}

/* Whether a voxel lies on a face of the grid, or next to one with this stored value. Averaging may
 * have mixed such a voxel with padding. */
static bool borders_on(const mv_grid *grid, size_t index, double stored) {
    const size_t *size = grid->size;
    size_t at[3] = {index % size[0], index / size[0] % size[1], index / size[0] / size[1]};
    for (int a = 0; a < 3; a++)
        if (size[a] > 2 && (!at[a] || at[a] + 1 == size[a]))
            return true;
    for (size_t z = at[2] - (at[2] > 0); z < size[2] && z <= at[2] + 1; z++)
        for (size_t y = at[1] - (at[1] > 0); y < size[1] && y <= at[1] + 1; y++)
            for (size_t x = at[0] - (at[0] > 0); x < size[0] && x <= at[0] + 1; x++)
                if (mv_voxel_at(grid->voxels, grid->type, (z * size[1] + y) * size[0] + x) ==
                    stored)
                    return true;
    return false;
}

/* In a coarse level, the voxels at the edge of the padding have values between it and the others.
 * This looks for padding at one end without them, and if it finds any, narrows `rest`. */
static void exclude_blurred_padding(const mv_grid *grid, bool is_low, mv_value_range *rest) {
    double stored = is_low ? grid->finite.low : grid->finite.high, value = true_value(grid, stored);
    if (value > BELOW_AIR && value < 1e19 && !is_no_data_value(value))
        return;
    mv_value_range inner = {INFINITY, -INFINITY};
    for (size_t i = 0, count = mv_grid_count(grid); i < count; i++) {
        double own = mv_voxel_at(grid->voxels, grid->type, i);
        if ((own < inner.low || own > inner.high) && own != stored && !borders_on(grid, i, stored))
            include(&inner, (mv_value_range){-INFINITY, INFINITY}, own);
    }
    if (inner.low <= inner.high && is_padding(extreme_of(grid, is_low, inner)))
        *(is_low ? &rest->low : &rest->high) = is_low ? inner.low : inner.high;
}

/* The range of the stored values, without extremes that lie far from all the others. */
static mv_value_range without_outlying_ends(const mv_grid *grid) {
    mv_value_range all = grid->finite, inner;
    if (all.low == all.high || !find_inner_range(grid, &inner))
        return all;
    mv_value_range upper = {fmin(inner.low, all.high), all.high},
                   lower = {all.low, fmax(inner.high, all.low)};
    bool has_both = inner.low <= inner.high && is_padding(extreme_of(grid, true, inner)) &&
                    is_padding(extreme_of(grid, false, inner));
    return has_both                                     ? inner
           : is_padding(extreme_of(grid, true, upper))  ? upper
           : is_padding(extreme_of(grid, false, lower)) ? lower
                                                        : all;
}

mv_value_range mv_grid_unpadded_range(const mv_grid *grid) {
    mv_value_range rest;
    if (grid->blocks || grid->is_unpadded)
        return mv_grid_range(grid);
    if (grid->has_padding && find_undeclared_range(grid, &rest))
        return true_range(grid, rest);
    rest = without_outlying_ends(grid);
    for (int is_low = 0; grid->is_coarse_level && is_low < 2; is_low++)
        exclude_blurred_padding(grid, is_low, &rest);
    return true_range(grid, rest);
}

bool mv_grid_without_padding(mv_grid *copy, const mv_grid *grid, mv_type type, mv_value_range kept,
                             mv_error *error) {
    *copy = (mv_grid){{grid->size[0], grid->size[1], grid->size[2]},
                      type,
                      .slope = grid->slope,
                      .intercept = grid->intercept};
    if (!mv_grid_allocate(copy, error))
        return false;
    for (size_t i = 0; i < mv_grid_count(grid); i++) {
        double stored = mv_voxel_at(grid->voxels, grid->type, i), value = true_value(grid, stored);
        bool is_padding = isfinite(value) && (value < kept.low || value > kept.high);
        mv_set_voxel(copy->copy.bytes, copy->type, i, is_padding ? NAN : stored);
    }
    return true;
}
