#include "plan/fast_ramp.h"

enum { CHECKS = 32 };

/* Both are optical depths. The first is what one kink of the transfer function may cost a ray at
 * worst: half an 8-bit step. The second is the most that half a run may have to be a lump; two such
 * in the wrong order are then less than that off. */
#define MOST_KINK_ERROR (1.0 / 512)
#define MOST_MERGED_DEPTH 0.11

typedef struct {
    const mv_appearance *appearance;
    double from, to; /* the true values at 0 and 1 */
    double cubic[4];
} ramp;

static double extinction_at(const ramp *it, double x) {
    double value = x == 1 ? it->to : it->from + x * (it->to - it->from), color[4], opacity[4];
    mv_curve_at(&it->appearance->color, it->appearance->is_log, value, color);
    mv_curve_at(&it->appearance->opacity, it->appearance->is_log, value, opacity);
    return mv_extinction_of(color[3] * opacity[3]);
}

/* Through x = 0, 1/4, 3/4 and 1, by divided differences. */
static void fit(ramp *it) {
    const double nodes[4] = {0, 0.25, 0.75, 1};
    double *c = it->cubic;
    for (int i = 0; i < 4; i++)
        c[i] = extinction_at(it, nodes[i]);
    for (int order = 1; order < 4; order++)
        for (int i = 3; i >= order; i--)
            c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - order]);
    for (int node = 2; node > 0; node--)
        for (int i = node; i < 3; i++)
            c[i] -= nodes[node] * c[i + 1];
}

static bool follows_at(const ramp *it, double x, double tolerance) {
    const double *c = it->cubic;
    double wanted = extinction_at(it, x);
    return fabs(c[0] + x * (c[1] + x * (c[2] + x * c[3])) - wanted) <= tolerance * wanted;
}

/* The one stretch between stops over which the opacity changes, starting from its thinner end; or
 * any point, if there is none. False if there are several, or a jump. */
static bool find_rise(ramp *it) {
    const mv_curve *curves[] = {&it->appearance->opacity, &it->appearance->color};
    int rises = 0;
    it->from = it->to = curves[0]->stops->value;
    for (size_t c = 0; c < MV_COUNT(curves); c++) {
        for (const mv_stop *stop = curves[c]->stops + 1; stop < curves[c]->stops + curves[c]->count;
             stop++) {
            if (stop[0].color[3] == stop[-1].color[3])
                continue;
            bool goes_up = stop[0].color[3] > stop[-1].color[3];
            it->from = stop[-goes_up].value;
            it->to = stop[goes_up - 1].value;
            rises += it->from == it->to ? 2 : 1;
        }
    }
    return rises <= 1;
}

static bool make_ramp(mv_plan_layer *made, const mv_grid *grid, const mv_tf_table *table,
                      double step, double depth, double tolerance) {
    ramp it = {.appearance = made->appearance};
    if (!find_rise(&it))
        return false;
    mv_span data = mv_grid_range(grid), tf_coords = mv_tf_table_changes(table);
    double width = fabs(it.to - it.from);
    bool has_kink =
        width > 0 && (data.low < fmin(it.from, it.to) || data.high > fmax(it.from, it.to));
    if ((width > 0) != (tf_coords.high > tf_coords.low) ||
        (has_kink &&
         depth * fmin(0.5, step * (data.high - data.low) / width / 8) > MOST_KINK_ERROR))
        return false;
    fit(&it);
    for (int i = 0; i < CHECKS; i++)
        if (!follows_at(&it, (i + 0.5) / CHECKS, tolerance))
            return false;
    bool rises = (it.to > it.from) == (grid->slope > 0);
    double start = (float)((rises ? tf_coords.low : tf_coords.high) / table->scale + table->offset);
    double scale =
        width > 0 ? (rises ? 1 : -1) * table->scale / (tf_coords.high - tf_coords.low) : 0;
    if (!(fabs(scale) < 1e25 && fabs(start) < 1e30))
        return false;
    mv_layer *layer = &made->layer;
    layer->sampler.wide_offset = layer->sampler.tf_coord_offset = (float)start;
    layer->sampler.wide_scale = layer->sampler.tf_coord_scale = (float)scale;
    for (int i = 0; i < 4; i++)
        layer->ramp.at[i] = (float)it.cubic[i];
    return true;
}

void mv_choose_medium_path(mv_plan_layer *made, const mv_grid *grid, const mv_tf_table *table,
                           double step, double tolerance) {
    mv_flags *flags = &made->layer.flags;
    const mv_vec *axes = made->box_to_world.axis;
    double voxel = fmax(fmax(mv_length(axes[0]), mv_length(axes[1])), mv_length(axes[2]));
    double depth = made->max_extinction * step * voxel; /* of one segment */
    if (*flags &
        (MV_NEAREST | MV_WIDE_SAMPLING | MV_COLORED | MV_SHADED | MV_POST_CLASSIFY | MV_LABELS))
        *flags |= MV_UNMERGED | (*flags & MV_LABELS ? 0 : MV_GENERAL_TABLE);
    else if (!make_ramp(made, grid, table, step, depth, tolerance))
        *flags |= MV_UNMERGED | MV_PLAIN_TABLE;
    else
        *flags |= MV_RAMP | (depth * MV_HALF_RUN <= MOST_MERGED_DEPTH ? MV_MERGED : MV_UNMERGED);
}
