/* Ray-isosurface intersection.
 *
 * Crossings are searched for at the multiples of the layer's own step, a whole run at a time. So
 * each crossing has the same t, wherever the search starts. */
#ifndef MV_KERNEL_CROSSING_H
#define MV_KERNEL_CROSSING_H

#include "kernel/clip.h"
#include "kernel/skip.h"

/* The iterations of root finding: usually, and at most where an end of the bracket is NaN. */
enum { MV_REFINEMENTS = 3, MV_BISECTIONS_AT_NAN = 10 };

/* Converts a tf coordinate to a signed value, which is >= 0 inside the isosurface and < 0
 * outside. */
MV_INLINE lane_f mv_signed_inside(const mv_layer *layer, lane_f tf_coord) {
    if (!MV_HAS(layer, MV_WIDE_SAMPLING))
        return layer->sign * tf_coord;
    return lane_select(lane_is_nan(tf_coord), lane_of(layer->sampler.nan_tf_coord),
                       layer->sign * tf_coord);
}

MV_INLINE lane_f mv_signed_inside_at(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_box_ray *box_ray, lane_f t) {
    return mv_signed_inside(layer,
                            mv_tf_coord_at(params, &layer->sampler, mv_point_at(box_ray, t)));
}

MV_INLINE lane_mask mv_sides_differ(lane_f a, lane_f b) {
    return ((a >= 0.0f) & (b < 0.0f)) | ((a < 0.0f) & (b >= 0.0f));
}

/* Two samples along a ray that may enclose a crossing. Their `tf_coord`s are signed values, as from
 * mv_signed_inside. */
typedef struct {
    lane_f t[2], tf_coord[2];
} mv_bracket;

/* Replaces one end of a bracket, in the lanes of `moves`. */
MV_INLINE void mv_move_end(mv_bracket *bracket, int end, lane_mask moves, lane_f t,
                           lane_f tf_coord) {
    bracket->t[end] = lane_select(moves, t, bracket->t[end]);
    bracket->tf_coord[end] = lane_select(moves, tf_coord, bracket->tf_coord[end]);
}

/* Where the straight line through a bracket's ends is 0, as a fraction of the bracket. */
MV_INLINE lane_f mv_secant_fraction(const mv_bracket *bracket) {
    return bracket->tf_coord[0] / lane_select(bracket->tf_coord[0] != bracket->tf_coord[1],
                                              bracket->tf_coord[0] - bracket->tf_coord[1],
                                              lane_of(1.0f));
}

/* The t of the crossing in a bracket with one end inside and one outside, strictly between those
 * ends. It is found by false position (regula falsi), or by bisection while an end is NaN. */
MV_INLINE lane_f mv_refine_crossing(const mv_kernel_params *params, const mv_layer *layer,
                                    const mv_box_ray *box_ray, mv_bracket bracket) {
    lane_f first = mv_add_ulps(bracket.t[0], 1), last = mv_add_ulps(bracket.t[1], -1);
    /* Each guess keeps this fraction of the bracket away from its ends, since false position alone
     * converges slowly, from one side, where the values curve. */
    const float min_fraction = 0.125f;
    int iterations = MV_HAS(layer, MV_WIDE_SAMPLING) ? MV_BISECTIONS_AT_NAN : MV_REFINEMENTS;
    MV_NO_UNROLL
    for (int i = 0; i < iterations; i++) {
        lane_f fraction = lane_clamp(mv_secant_fraction(&bracket), lane_of(min_fraction),
                                     lane_of(1.0f - min_fraction));
        lane_mask continues = first > 0.0f;
        if (MV_HAS(layer, MV_WIDE_SAMPLING)) {
            lane_mask has_nan =
                lane_abs(bracket.tf_coord[0] - bracket.tf_coord[1]) > 0.5f * MV_T_INFINITY;
            fraction = lane_select(has_nan, lane_of(0.5f), fraction);
            continues = i < MV_REFINEMENTS ? continues : has_nan;
            if (!lane_any(continues))
                break;
        }
        lane_f t = lane_mix(bracket.t[0], bracket.t[1], fraction),
               tf_coord = mv_signed_inside_at(params, layer, box_ray, t);
        lane_mask crossed = mv_sides_differ(bracket.tf_coord[0], tf_coord);
        mv_move_end(&bracket, 0, continues & lane_not(crossed), t, tf_coord);
        mv_move_end(&bracket, 1, continues & crossed, t, tf_coord);
    }
    return lane_clamp(lane_mix(bracket.t[0], bracket.t[1], mv_secant_fraction(&bracket)), first,
                      last);
}

/* Whether the signed value changes sign if it is extrapolated linearly from `outer` through
 * `inner`, for a further one and a half segments. */
MV_INLINE lane_mask mv_extrapolates_across(lane_f outer, lane_f inner) {
    return inner * (2.5f * inner - 1.5f * outer) <= 0.0f;
}

/* Bit j is set if segment j may contain a crossing. A segment with both ends on the same side may
 * contain two, as at a thin sheet. It is a candidate if the segments on both sides of it
 * extrapolate across the surface. */
MV_INLINE lane_i mv_candidate_segments(const mv_run *run, const lane_f *tf_coords) {
    lane_i bits = lane_of_int(0);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f start = run->start + (float)j * run->step;
        lane_mask may_cross_twice = (start + run->step > run->from) & (start < run->to);
        if (j > 0)
            may_cross_twice =
                may_cross_twice & (mv_extrapolates_across(tf_coords[j - 1], tf_coords[j]) |
                                   (start - run->step < run->from));
        if (j < MV_RUN - 1)
            may_cross_twice =
                may_cross_twice & (mv_extrapolates_across(tf_coords[j + 2], tf_coords[j + 1]) |
                                   (start + 2.0f * run->step > run->to));
        bits = bits +
               (lane_count(may_cross_twice | mv_sides_differ(tf_coords[j], tf_coords[j + 1])) << j);
    }
    return bits;
}

/* For a ray that is across the surface at `t`, but at neither end of the bracket: whether it only
 * grazes a thick body there, and does not pierce a thin sheet. It grazes if the value changes far
 * less along the ray than it does one voxel towards that body. */
MV_INLINE lane_mask mv_only_grazes(const mv_kernel_params *params, const mv_layer *layer,
                                   const mv_box_ray *box_ray, const mv_bracket *bracket, lane_f t,
                                   lane_f tf_coord) {
    lane_f sign = lane_select(tf_coord >= 0.0f, lane_of(1.0f), lane_of(-1.0f)),
           max_rise = lane_of(0.0f);
    MV_NO_UNROLL
    for (int side = 0; side < 6; side++) {
        mv_point point = mv_offset_point(mv_point_at(box_ray, t), side, 1.0f);
        max_rise = lane_max(
            max_rise,
            sign * (mv_signed_inside(layer, mv_tf_coord_at(params, &layer->sampler, point)) -
                    tf_coord));
    }
    return lane_abs(tf_coord - 0.5f * (bracket->tf_coord[0] + bracket->tf_coord[1])) <
           0.25f * max_rise;
}

/* Looks for a thin sheet in a bracket whose ends are on the same side, and returns the lanes that
 * have one. Their bracket becomes the first part that contains a crossing and ends after `after`.
 * Trilinear interpolation has kinks where the ray meets a plane of voxel centres, so the samples
 * are taken there. */
MV_NOINLINE lane_mask mv_split_at_extremum(const mv_kernel_params *params, const mv_layer *layer,
                                           const mv_box_ray *box_ray, lane_mask active,
                                           lane_f after, mv_bracket *bracket) {
    lane_f middle = 0.5f * (bracket->t[0] + bracket->t[1]), t = middle,
           tf_coord = bracket->tf_coord[0], kinks[3];
    mv_point point = mv_point_at(box_ray, middle);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f clamped = lane_clamp(point.at[a], lane_of(0.0f), lane_of(layer->view.axis[a].size));
        lane_f kink = (lane_floor(clamped) + 0.5f - box_ray->origin[a]) * box_ray->inverse[a];
        kinks[a] = lane_select((kink > bracket->t[0]) & (kink < bracket->t[1]), kink, middle);
    }
    MV_NO_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f at_kink = mv_signed_inside_at(params, layer, box_ray, kinks[0]);
        lane_mask is_across = mv_sides_differ(bracket->tf_coord[0], at_kink);
        t = lane_select(is_across, kinks[0], t);
        tf_coord = lane_select(is_across, at_kink, tf_coord);
        kinks[0] = kinks[1]; /* rotated, so that all indices are constants */
        kinks[1] = kinks[2];
    }
    active = active & mv_sides_differ(bracket->tf_coord[0], tf_coord) &
             (t > mv_add_ulps(bracket->t[0], 1)) & (t < mv_add_ulps(bracket->t[1], -1));
    if (!MV_HAS(layer, MV_FINE) && lane_any(active))
        active = active & lane_not(mv_only_grazes(params, layer, box_ray, bracket, t, tf_coord));
    mv_move_end(bracket, 1, active & (t > after), t, tf_coord);
    mv_move_end(bracket, 0, active & (t <= after), t, tf_coord);
    return active;
}

/* The first crossing of a run at or after `from`, or MV_T_INFINITY. `tf_coords` are the signed
 * values at the run's samples. */
MV_INLINE lane_f mv_first_crossing(const mv_kernel_params *params, const mv_layer *layer,
                                   const mv_box_ray *box_ray, const mv_run *run,
                                   const lane_f *tf_coords, lane_f from) {
    lane_f zero = lane_of(0.0f), never = lane_of(MV_T_INFINITY), found = never, after = from;
    lane_i candidates = mv_candidate_segments(run, tf_coords);
    /* The crossing in the segment that contains `from` may lie before `from`. Then the loop goes on
     * to the next candidate. */
    while (lane_any((candidates != 0) & (after < run->to))) {
        mv_bracket bracket = {{zero, zero}, {zero, zero}};
        MV_UNROLL
        for (int j = MV_RUN - 1; j >= 0; j--) {
            lane_mask is_next = ((candidates & (1 << j)) != 0) & (mv_sample_t(run, j + 1) > after);
            MV_UNROLL
            for (int end = 0; end < 2; end++)
                mv_move_end(&bracket, end, is_next, mv_sample_t(run, j + end), tf_coords[j + end]);
        }
        lane_mask has_one = bracket.t[1] > 0.0f,
                  crosses = mv_sides_differ(bracket.tf_coord[0], bracket.tf_coord[1]);
        if (lane_any(has_one & lane_not(crosses)))
            crosses = crosses | mv_split_at_extremum(params, layer, box_ray,
                                                     has_one & lane_not(crosses), after, &bracket);
        if (lane_any(crosses)) {
            lane_f t = mv_refine_crossing(params, layer, box_ray, bracket);
            found = lane_select(crosses & (t >= from), t, found);
        }
        after = lane_select(has_one & (found >= MV_T_INFINITY), bracket.t[1], never);
    }
    return found;
}

/* As mv_first_crossing for nearest-neighbour sampling, where crossings lie on the voxels' faces. A
 * run shares the signed values at its two ends with the neighbouring runs, so no crossing is lost
 * between runs. */
MV_NOINLINE lane_f mv_first_nearest_crossing(const mv_kernel_params *params, const mv_layer *layer,
                                             const mv_box_ray *box_ray, const mv_run *run,
                                             lane_f first_tf_coord, lane_f last_tf_coord,
                                             lane_f from) {
    lane_f found = lane_of(MV_T_INFINITY), tf_coord = first_tf_coord;
    lane_f first = mv_add_ulps(run->from, 1), last = mv_add_ulps(run->to, -1);
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f start = mv_sample_t(run, j), to = mv_sample_t(run, j + 1), faces[3];
        mv_next_faces(&layer->sampler, box_ray, start, to, faces);
        while (lane_any(start < to)) {
            lane_f end = mv_first_face(faces, start, to), t = lane_max(start, first);
            lane_f next = lane_select(
                end - start > MV_VOXEL_EPSILON * layer->view.step,
                mv_signed_inside_at(params, layer, box_ray, 0.5f * (start + end)), tf_coord);
            found = lane_select(mv_sides_differ(tf_coord, next) & (t >= from), lane_min(found, t),
                                found);
            tf_coord = next;
            start = end;
        }
    }
    return lane_select(mv_sides_differ(tf_coord, last_tf_coord) & (last >= from),
                       lane_min(found, last), found);
}

/* The first crossing or cap of a run at or after `from`, or MV_T_INFINITY. A cap closes the
 * isosurface where a clip plane passes through its inside. `part` is an unclipped interval of
 * `box`. */
MV_INLINE lane_f mv_first_hit_in_run(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_box_ray *box, const mv_box_ray *part,
                                     const mv_run *run, lane_f from) {
    mv_point points[MV_RUN + 1];
    lane_f tf_coords[MV_RUN + 1], t;
    if (MV_HAS(layer, MV_NEAREST)) {
        lane_f margin = lane_min(lane_of(MV_VOXEL_EPSILON * layer->view.step),
                                 0.5f * (part->leave - part->enter));
        lane_f low = part->enter + margin, high = part->leave - margin;
        tf_coords[0] = mv_signed_inside_at(params, layer, part, lane_clamp(run->from, low, high));
        tf_coords[MV_RUN] =
            mv_signed_inside_at(params, layer, part, lane_clamp(run->to, low, high));
        t = mv_first_nearest_crossing(params, layer, part, run, tf_coords[0], tf_coords[MV_RUN],
                                      from);
    } else {
        mv_run_points(part, run, points);
        mv_interpolate(params, &layer->sampler, MV_RUN + 1, points, from < MV_T_INFINITY,
                       tf_coords);
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++)
            tf_coords[j] = mv_signed_inside(layer, tf_coords[j]);
        t = mv_first_crossing(params, layer, part, run, tf_coords, from);
    }
    if (!MV_HAS(layer, MV_CLIPPED) || MV_HAS(layer, MV_UNCAPPED))
        return t;
    lane_f last = mv_add_ulps(part->leave, -1);
    lane_mask ends_in_cap = (run->to == part->leave) & (part->leave < box->leave) &
                            (tf_coords[MV_RUN] >= 0.0f) & (tf_coords[MV_RUN] < MV_T_INFINITY) &
                            (last >= from);
    lane_mask starts_in_cap = (run->from == part->enter) & (part->enter > box->enter) &
                              (tf_coords[0] >= 0.0f) & (tf_coords[0] < MV_T_INFINITY) &
                              (part->enter >= from);
    t = lane_select(ends_in_cap, lane_min(t, last), t);
    return lane_select(starts_in_cap, part->enter, t);
}

/* The t of the first hit on an isosurface at or after `from`. The search stops at `to`, so a result
 * at or after `to` is only a lower bound. */
MV_INLINE lane_f mv_intersect_isosurface(const mv_kernel_params *params, const mv_layer *layer,
                                         const mv_box_ray *box, lane_f from, lane_f to) {
    lane_f never = lane_of(MV_T_INFINITY), t = from, found = never;
    for (;;) {
        mv_box_ray part = mv_unclipped_interval_after(params, layer, *box, t);
        t = lane_select(part.leave > 0.0f, lane_max(t, part.enter), never);
        lane_mask searches = t < to;
        if (!lane_any(searches))
            return lane_min(found, t);
        mv_run run = mv_run_at_own_step(params, layer, &part, t, searches);
        lane_f skipped_to = run.from, until = lane_keep(searches, run.to);
        if (mv_skip_empty(params, layer, &part, 0, &skipped_to, until, until)) {
            lane_f first = mv_first_hit_in_run(params, layer, box, &part, &run,
                                               lane_select(searches, t, never));
            found = lane_min(found, first);
        }
        lane_f next =
            lane_max(mv_run_at_own_step(params, layer, &part, skipped_to, searches).from, run.to);
        next = lane_select(skipped_to >= part.leave, part.leave, next);
        t = lane_select(found < MV_T_INFINITY, never, lane_select(searches, next, t));
    }
}

#endif
