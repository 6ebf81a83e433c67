/* Intensity projections, which reduce a layer to one tf coordinate for each ray: the maximum (MIP),
 * the minimum (MinIP) or the average. Samples lie at the multiples of the layer's own step.
 *
 * The colour does not change below `tf.low` or above `tf.high`. So a MIP can skip the macrocells
 * below `low` or below what it has found, and stop once it is above `high`, with no change to the
 * result. A MinIP does the reverse.
 *
 * A signed MIP is the MIP of the distances from 0, and reads the value at its peak once more for
 * the sign. Attenuation only ever lowers what a MIP compares, so the same macrocells can be
 * skipped. */
#ifndef MV_KERNEL_PROJECT_H
#define MV_KERNEL_PROJECT_H

#include "kernel/camera_ray.h"
#include "kernel/clip.h"
#include "kernel/color_by.h"
#include "kernel/color_depth.h"
#include "kernel/skip.h"

/* A projection's result so far along a ray. */
typedef struct {
    /* The largest mv_peak_height. For an average, the integral of the tf coordinate over t. */
    lane_f best;
    /* For an average, the length of the ray that had values. Otherwise 1 once it has had any. */
    lane_f length;
    lane_f t, low, high; /* the t of `best`, and the unclipped interval that contains it */
    lane_f enter; /* with MV_ATTENUATED: the t at which the ray first meets the unclipped box */
} mv_reduction;

/* As mv_tf_coords_at, but with NaN where the layer's mask hides it. */
MV_INLINE void mv_projected_tf_coords(const mv_kernel_params *params, const mv_layer *layer,
                                      int count, const mv_point *points, lane_mask active,
                                      lane_f *tf_coords) {
    mv_tf_coords_at(params, &layer->sampler, count, points, active, tf_coords);
    if (!MV_HAS(layer, MV_MASKED))
        return;
    MV_UNROLL
    for (int i = 0; i < count; i++)
        tf_coords[i] = lane_select(mv_is_unmasked(params, layer, points[i]), tf_coords[i],
                                   lane_from_bits(lane_of_int(0x7fc00000)));
}

/* Moves a tf coordinate towards `tf.base`, the more the deeper it lies. `depth` is in units of t.
 * Without MV_SIGNED, the values below the base stay as they are. NaN stays NaN. */
MV_INLINE lane_f mv_attenuate(const mv_layer *layer, lane_f tf_coord, lane_f depth) {
    if (!MV_HAS(layer, MV_ATTENUATED))
        return tf_coord;
    lane_f halvings = lane_max(depth, lane_of(0.0f)) * layer->view.t_to_world * layer->attenuation;
    lane_f faded = layer->tf.base + (tf_coord - layer->tf.base) * mv_exp2(0.0f - halvings);
    lane_mask is_lower = MV_HAS(layer, MV_SIGNED) ? lane_abs(faded - layer->tf.base) <
                                                        lane_abs(tf_coord - layer->tf.base)
                                                  : layer->sign * faded < layer->sign * tf_coord;
    return lane_select(is_lower, faded, tf_coord);
}

/* What a MIP or a MinIP seeks the largest of, for a tf coordinate at `t`. */
MV_INLINE lane_f mv_peak_height(const mv_layer *layer, const mv_reduction *reduction,
                                lane_f tf_coord, lane_f t) {
    tf_coord = mv_attenuate(layer, tf_coord, t - reduction->enter);
    return MV_HAS(layer, MV_SIGNED) ? lane_abs(tf_coord - layer->tf.base) : layer->sign * tf_coord;
}

/* The height up to which a peak does not change the colour. */
MV_INLINE float mv_floor_height(const mv_layer *layer) {
    return layer->sign > 0.0f ? layer->tf.low : -layer->tf.high;
}

/* Adds a run's samples to a reduction. An average uses the trapezoidal rule. */
MV_INLINE void mv_reduce_run(const mv_kernel_params *params, const mv_layer *layer,
                             const mv_box_ray *part, const mv_run *run, lane_mask active,
                             mv_reduction *reduction) {
    mv_point points[MV_RUN + 1];
    lane_f tf_coords[MV_RUN + 1];
    mv_run_points(part, run, points);
    mv_projected_tf_coords(params, layer, MV_RUN, points, active, tf_coords);
    /* The last sample is the first of the next run, so a search for a peak needs it only where the
     * ray ends. */
    tf_coords[MV_RUN] = lane_of(0.0f);
    lane_mask needs_last = active & (run->to == part->leave);
    if (layer->sign == 0.0f || lane_any(needs_last))
        mv_projected_tf_coords(params, layer, 1, &points[MV_RUN], active, &tf_coords[MV_RUN]);
    if (layer->sign == 0.0f) {
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++) {
            lane_mask is_value = active & lane_not(lane_is_nan(tf_coords[j]));
            lane_f length = 0.5f * (mv_sample_t(run, j + 1) - mv_sample_t(run, j - 1));
            reduction->best = reduction->best + lane_keep(is_value, tf_coords[j] * length);
            reduction->length = reduction->length + lane_keep(is_value, length);
        }
        return;
    }
    if (MV_HAS(layer, MV_SIGNED | MV_ATTENUATED)) {
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++)
            tf_coords[j] =
                layer->sign * mv_peak_height(layer, reduction, tf_coords[j], mv_sample_t(run, j));
    }
    tf_coords[MV_RUN] = lane_select(needs_last, tf_coords[MV_RUN], tf_coords[MV_RUN - 1]);
    lane_f best = reduction->best;
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++)
        best = lane_max(tf_coords[j] = layer->sign * tf_coords[j], best); /* NaN loses */
    lane_mask is_better = active & (best > reduction->best);
    if (!lane_any(is_better))
        return;
    lane_f first = lane_of((float)MV_RUN);
    MV_UNROLL
    for (int j = MV_RUN - 1; j >= 0; j--)
        first = lane_select(tf_coords[j] == best, lane_of((float)j), first);
    lane_f t = lane_clamp(run->start + first * run->step, run->from, run->to);
    reduction->low = lane_select(is_better, part->enter, reduction->low);
    reduction->high = lane_select(is_better, part->leave, reduction->high);
    reduction->length = lane_select(is_better, lane_of(1.0f), reduction->length);
    reduction->best = lane_select(is_better, best, reduction->best);
    reduction->t = lane_select(is_better, t, reduction->t);
}

/* As mv_reduce_run for nearest-neighbour sampling. Every voxel that the ray meets contributes, and
 * an average weights it by the ray's length inside it. */
MV_NOINLINE void mv_reduce_voxels(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_box_ray *part, const mv_run *run, lane_mask active,
                                  mv_reduction *reduction) {
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f from = mv_sample_t(run, j), to = mv_sample_t(run, j + 1), faces[3];
        mv_next_faces(&layer->sampler, part, from, to, faces);
        while (lane_any(from < to)) {
            lane_f end = mv_first_face(faces, from, to), middle = 0.5f * (from + end), tf_coord;
            mv_point point = mv_point_at(part, middle);
            mv_projected_tf_coords(params, layer, 1, &point, active, &tf_coord);
            lane_mask is_value = active & lane_not(lane_is_nan(tf_coord));
            if (layer->sign == 0.0f) {
                reduction->best = reduction->best + lane_keep(is_value, tf_coord * (end - from));
                reduction->length = reduction->length + lane_keep(is_value, end - from);
            } else {
                lane_f height = mv_peak_height(layer, reduction, tf_coord, middle);
                lane_mask is_better = is_value &
                                      (end - from > MV_VOXEL_EPSILON * layer->view.step) &
                                      (height > reduction->best);
                reduction->best = lane_select(is_better, height, reduction->best);
                reduction->t = lane_select(is_better, middle, reduction->t);
                reduction->length = lane_select(is_better, lane_of(1.0f), reduction->length);
            }
            from = end;
        }
    }
}

/* Looks for a better value on both sides of the best sample, at ever smaller distances. A peak
 * seldom lies on a sample, so without this thin vessels would flicker from ray to ray. */
MV_INLINE void mv_refine_peak(const mv_kernel_params *params, const mv_layer *layer,
                              const mv_box_ray *box, lane_mask refines, mv_reduction *peak) {
    lane_f centre = peak->t;
    lane_f offset =
        layer->view.step * mv_voxel_side_at(params, layer, mv_point_at(box, centre), refines);
    MV_NO_UNROLL
    for (int i = 0; i < 2 * MV_PEAK_REFINEMENTS; i++) {
        if (i % 2 == 0)
            centre = peak->t;
        offset = offset * (i % 2 ? -1.0f : 0.5f);
        lane_f t = lane_clamp(centre + offset, peak->low, peak->high), tf_coord;
        mv_point point = mv_point_at(box, t);
        mv_projected_tf_coords(params, layer, 1, &point, refines, &tf_coord);
        lane_f height = mv_peak_height(layer, peak, tf_coord, t);
        lane_mask is_better = refines & (height > peak->best);
        peak->best = lane_select(is_better, height, peak->best);
        peak->t = lane_select(is_better, t, peak->t);
    }
}

/* The tf coordinate of a signed MIP's peak. If that is too near 0 to have another colour, the ray
 * may have skipped it, so the result is that of 0 itself. */
MV_INLINE lane_f mv_signed_peak(const mv_kernel_params *params, const mv_layer *layer,
                                const mv_box_ray *box, const mv_reduction *peak) {
    lane_f tf_coord = mv_tf_coord_at(params, &layer->sampler, mv_point_at(box, peak->t));
    return lane_select(peak->best > layer->tf.low,
                       mv_attenuate(layer, tf_coord, peak->t - peak->enter),
                       lane_of(layer->tf.base));
}

/* The RGBA colour of one projected layer along a ray. */
MV_INLINE mv_rgba mv_project(const mv_kernel_params *params, const mv_layer *layer,
                             const mv_camera_ray *ray) {
    bool is_average = layer->sign == 0.0f;
    /* color_by needs the exact position of the extremum, so then the ray never stops early, and
     * every peak is refined. */
    bool has_color_by = MV_HAS(layer, MV_COLOR_BY);
    float floor_value = has_color_by ? -MV_T_INFINITY : mv_floor_height(layer);
    float saturation_value = has_color_by || is_average ? MV_T_INFINITY
                             : layer->sign > 0.0f       ? layer->tf.high
                                                        : -layer->tf.low;
    lane_f zero = lane_of(0.0f), t = zero;
    mv_reduction reduction = {
        lane_of(is_average ? 0.0f : -2 * (float)MV_TF_COORD_LIMIT), zero, zero, zero, zero, zero};
    mv_box_ray box = mv_ray_in_box(layer, ray);
    if (MV_HAS(layer, MV_ATTENUATED))
        reduction.enter = mv_unclipped_interval_after(params, layer, box, zero).enter;
    for (;;) {
        mv_box_ray part = mv_unclipped_interval_after(params, layer, box, t);
        if (!lane_any(part.leave > 0.0f))
            break;
        t = lane_select(part.leave > 0.0f, lane_max(t, part.enter), lane_of(MV_T_INFINITY));
        if (MV_HAS(layer, MV_HAS_FLOOR))
            reduction.length = lane_select(part.leave > 0.0f, lane_of(1.0f), reduction.length);
        lane_f found_level =
            lane_min((reduction.best - mv_floor_height(layer)) * layer->peak_level_gain,
                     lane_of((float)MV_TOP_LEVEL));
        bool found = mv_skip_empty(params, layer, &part, &found_level, &t, part.leave, part.leave);
        mv_run run = mv_run_at_own_step(params, layer, &part, t, t < part.leave);
        if (found && MV_HAS(layer, MV_NEAREST))
            mv_reduce_voxels(params, layer, &part, &run, t < part.leave, &reduction);
        else if (found)
            mv_reduce_run(params, layer, &part, &run, t < part.leave, &reduction);
        t = lane_select((part.leave > 0.0f) & (reduction.best <= saturation_value), run.to,
                        lane_of(MV_T_INFINITY));
    }
    lane_mask refines = (reduction.best > floor_value) & (reduction.best <= saturation_value);
    if (!is_average && !MV_HAS(layer, MV_NEAREST) && lane_any(refines & (reduction.length > 0.0f)))
        mv_refine_peak(params, layer, &box, refines & (reduction.length > 0.0f), &reduction);

    lane_f tf_coord = is_average ? reduction.best / lane_max(reduction.length, lane_of(1e-30f))
                                 : layer->sign * reduction.best;
    if (MV_HAS(layer, MV_SIGNED))
        tf_coord = mv_signed_peak(params, layer, &box, &reduction);
    mv_rgba rgba = mv_scale_rgba(mv_rgba_of(params, &layer->tf, tf_coord),
                                 lane_keep(reduction.length > 0.0f, lane_of(1.0f)));
    if (has_color_by) { /* keep the projection's brightness, in the color_by volume's colour */
        lane_f brightness = lane_max(lane_max(rgba.color[0], rgba.color[1]), rgba.color[2]);
        mv_apply_color_by(params, layer, mv_point_at(&box, reduction.t), zero, brightness,
                          rgba.color);
    }
    return rgba;
}

#endif
