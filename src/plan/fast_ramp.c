#include "plan/fast_ramp.h"
#include "plan/curves.h"

enum { CHECKS = 32 }; /* points at which the cubic is compared with the true extinction */

/* Both limits are optical depths. The first is the worst error that one kink of the transfer
 * function may cause on a ray: half an 8-bit step. The second is the most that half a run may have
 * if it is to be one merged segment; compositing two such segments in the wrong order then errs by
 * less than the first limit. */
#define MAX_KINK_ERROR (1.0 / 512)
#define MAX_MERGED_DEPTH 0.11
/* In a fine picture, a medium whose segments have no more optical depth than this needs no
 * subdivision. The limit is higher if only its table decides its colours, since pre-integration
 * then leaves little error. */
#define MAX_UNDIVIDED_DEPTH 0.05
#define MAX_UNDIVIDED_PLAIN_DEPTH 0.2

typedef struct {
    const mv_appearance *appearance;
    double from, to; /* the true values at x = 0 and x = 1 */
    double cubic[4]; /* the extinction's coefficients in x, from the constant up */
} ramp;

static double extinction_at(const ramp *candidate, double x) {
    double value = x == 1 ? candidate->to : candidate->from + x * (candidate->to - candidate->from),
           color[4];
    double opacity = mv_appearance_at(candidate->appearance, value, color);
    return mv_extinction_of(color[3] * opacity);
}

/* Fits the cubic through x = 0, 1/4, 3/4 and 1, by Newton's divided differences. */
static void fit_cubic(ramp *candidate) {
    const double nodes[4] = {0, 0.25, 0.75, 1};
    double *c = candidate->cubic;
    for (int i = 0; i < 4; i++)
        c[i] = extinction_at(candidate, nodes[i]);
    for (int order = 1; order < 4; order++)
        for (int i = 3; i >= order; i--)
            c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - order]);
    for (int node = 2; node > 0; node--)
        for (int i = node; i < 3; i++)
            c[i] -= nodes[node] * c[i + 1];
}

static bool is_accurate_at(const ramp *candidate, double x, double tolerance) {
    const double *c = candidate->cubic;
    double wanted = extinction_at(candidate, x);
    return fabs(c[0] + x * (c[1] + x * (c[2] + x * c[3])) - wanted) <= tolerance * wanted;
}

/* Sets `from` and `to` to the one interval between stops over which the opacity changes, with
 * `from` at the more transparent end. If the opacity is constant, both are the same arbitrary
 * value. Returns false if there are several such intervals, or a jump. */
static bool find_rise(ramp *candidate) {
    const mv_curve *curves[] = {&candidate->appearance->opacity, &candidate->appearance->color};
    int rises = 0;
    candidate->from = candidate->to = curves[0]->stops->value;
    for (size_t c = 0; c < MV_COUNT(curves); c++) {
        for (const mv_stop *stop = curves[c]->stops + 1; stop < curves[c]->stops + curves[c]->count;
             stop++) {
            if (stop[0].color[3] == stop[-1].color[3])
                continue;
            bool goes_up = stop[0].color[3] > stop[-1].color[3];
            candidate->from = stop[-goes_up].value;
            candidate->to = stop[goes_up - 1].value;
            rises += candidate->from == candidate->to ? 2 : 1;
        }
    }
    return rises <= 1;
}

/* Turns the layer into a ramp if that is accurate enough, and returns whether it did. `depth` is
 * the largest optical depth of one segment. */
static bool make_ramp(mv_plan_layer *planned, const mv_grid *grid, const mv_tf_table *table,
                      double step, double depth, double tolerance) {
    ramp candidate = {.appearance = planned->appearance};
    if (!mv_has_plain_curves(planned->appearance) || !find_rise(&candidate))
        return false;
    mv_value_range data = mv_grid_range(grid), tf_coords = mv_tf_table_changes(table);
    double width = fabs(candidate.to - candidate.from);
    bool has_kink = width > 0 && (data.low < fmin(candidate.from, candidate.to) ||
                                  data.high > fmax(candidate.from, candidate.to));
    if ((width > 0) != (tf_coords.high > tf_coords.low) ||
        (has_kink && depth * fmin(0.5, step * (data.high - data.low) / width / 8) > MAX_KINK_ERROR))
        return false;
    fit_cubic(&candidate);
    for (int i = 0; i < CHECKS; i++)
        if (!is_accurate_at(&candidate, (i + 0.5) / CHECKS, tolerance))
            return false;
    bool rises = (candidate.to > candidate.from) == (grid->slope > 0);
    double start = (float)((rises ? tf_coords.low : tf_coords.high) / table->scale + table->offset);
    double scale =
        width > 0 ? (rises ? 1 : -1) * table->scale / (tf_coords.high - tf_coords.low) : 0;
    if (!(fabs(scale) < 1e25 && fabs(start) < 1e30))
        return false;
    mv_layer *layer = &planned->layer;
    layer->sampler.wide_offset = layer->sampler.tf_coord_offset = (float)start;
    layer->sampler.wide_scale = layer->sampler.tf_coord_scale = (float)scale;
    for (int i = 0; i < 4; i++)
        layer->ramp.at[i] = (float)candidate.cubic[i];
    return true;
}

void mv_choose_medium_path(mv_plan_layer *planned, const mv_grid *grid, const mv_tf_table *table,
                           double step, double tolerance) {
    mv_flags *flags = &planned->layer.flags;
    const mv_vec *axes = planned->box_to_world.axis;
    double voxel = fmax(fmax(mv_length(axes[0]), mv_length(axes[1])), mv_length(axes[2]));
    /* the largest optical depth of one segment */
    double depth = planned->max_extinction * step * voxel;
    bool is_plain = !(*flags & (MV_SHADED | MV_POST_CLASSIFY | MV_LABELS));
    if ((*flags & MV_FINE) && !(*flags & MV_NEAREST) &&
        depth > (is_plain ? MAX_UNDIVIDED_PLAIN_DEPTH : MAX_UNDIVIDED_DEPTH))
        *flags |= MV_SUBDIVIDED;
    if ((*flags & (MV_SUBDIVIDED | MV_CUBIC | MV_NEAREST | MV_WIDE_SAMPLING | MV_COLORED |
                   MV_SHADED | MV_POST_CLASSIFY | MV_LABELS)) ||
        !make_ramp(planned, grid, table, step, depth, tolerance))
        *flags |= MV_UNMERGED | (*flags & MV_LABELS ? 0 : MV_TABLE);
    else
        *flags |= MV_RAMP | (depth * MV_HALF_RUN <= MAX_MERGED_DEPTH ? MV_MERGED : MV_UNMERGED);
    if ((*flags & (MV_TABLE | MV_NEAREST | MV_SUBDIVIDED)) == MV_TABLE)
        *flags |= MV_UNDIVIDED | (is_plain ? MV_PLAIN_TABLE : 0);
}
