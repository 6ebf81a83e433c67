/* Projections: a layer reduced to one level a ray, on the lattice of its own step.
 *
 * Beyond the layer's `low` and `high` its colour no longer changes. So it is exact to skip cells on
 * the losing side of them, and to stop on the winning side. */
#ifndef MV_KERNEL_PROJECT_H
#define MV_KERNEL_PROJECT_H

#include "kernel/camera_ray.h"
#include "kernel/clip.h"
#include "kernel/painters.h"
#include "kernel/skip.h"

enum { MV_PEAK_HALVINGS = 3 };

typedef struct {
    lane_f best;         /* times the layer's sense; for an average, the integral of the level */
    lane_f length;       /* of the ray, where there were values */
    lane_f t, low, high; /* where the best is, and the part of the ray that holds it */
} mv_reduction;

/* With NaN where it is masked. */
MV_INLINE void mv_projected_levels(const mv_frame *frame, const mv_layer *layer, int count,
                                   const mv_point *points, lane_f *levels) {
    mv_levels_at(frame, &layer->sampler, count, points, levels);
    if (!MV_HAS(layer, MV_MASKED))
        return;
    MV_UNROLL
    for (int i = 0; i < count; i++)
        levels[i] = lane_select(mv_is_unmasked(frame, layer, points[i]), levels[i],
                                lane_from_bits(lane_of_int(0x7fc00000)));
}

MV_INLINE void mv_reduce_run(const mv_frame *frame, const mv_layer *layer, const mv_path *part,
                             const mv_run *run, lane_mask counts, mv_reduction *so_far) {
    mv_point points[MV_RUN + 1];
    lane_f levels[MV_RUN + 1];
    mv_points_of(part, run, points);
    mv_projected_levels(frame, layer, MV_RUN + 1, points, levels);
    if (layer->sense == 0.0f) {
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++) {
            lane_mask is_value = counts & lane_not(lane_is_nan(levels[j]));
            lane_f length = 0.5f * (mv_sample_t(run, j + 1) - mv_sample_t(run, j - 1));
            so_far->best = so_far->best + lane_keep(is_value, levels[j] * length);
            so_far->length = so_far->length + lane_keep(is_value, length);
        }
        return;
    }
    lane_f best = so_far->best, t = so_far->t;
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++) {
        lane_mask is_better = counts & (layer->sense * levels[j] > best);
        best = lane_select(is_better, layer->sense * levels[j], best);
        t = lane_select(is_better, mv_sample_t(run, j), t);
    }
    so_far->low = lane_select(best > so_far->best, part->enter, so_far->low);
    so_far->high = lane_select(best > so_far->best, part->leave, so_far->high);
    so_far->length = lane_select(best > so_far->best, lane_of(1.0f), so_far->length);
    so_far->best = best;
    so_far->t = t;
}

/* Without interpolation, every voxel that the ray meets counts, for as long as the ray is in it. */
MV_APART void mv_reduce_voxels(const mv_frame *frame, const mv_layer *layer, const mv_path *part,
                               const mv_run *run, lane_mask counts, mv_reduction *so_far) {
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f from = mv_sample_t(run, j), to = mv_sample_t(run, j + 1), faces[3];
        mv_next_faces(&layer->sampler, part, from, to, faces);
        while (lane_any(from < to)) {
            lane_f end = mv_first_face(faces, from, to), middle = 0.5f * (from + end), level;
            mv_point point = mv_point_at(part, middle);
            mv_projected_levels(frame, layer, 1, &point, &level);
            lane_mask is_value = counts & lane_not(lane_is_nan(level));
            if (layer->sense == 0.0f) {
                so_far->best = so_far->best + lane_keep(is_value, level * (end - from));
                so_far->length = so_far->length + lane_keep(is_value, end - from);
            } else {
                lane_mask is_better = is_value & (end - from > MV_GRAZE * layer->view.step) &
                                      (layer->sense * level > so_far->best);
                so_far->best = lane_select(is_better, layer->sense * level, so_far->best);
                so_far->t = lane_select(is_better, middle, so_far->t);
                so_far->length = lane_select(is_better, lane_of(1.0f), so_far->length);
            }
            from = end;
        }
    }
}

/* A peak seldom lies on a sample, and thin vessels would flicker from ray to ray. */
MV_INLINE void mv_climb_peak(const mv_frame *frame, const mv_layer *layer, const mv_path *box,
                             lane_mask climbs, mv_reduction *peak) {
    lane_f centre = peak->t;
    float reach = layer->view.step;
    MV_NO_UNROLL
    for (int i = 0; i < 2 * MV_PEAK_HALVINGS; i++) {
        if (i % 2 == 0)
            centre = peak->t;
        reach *= i % 2 ? -1.0f : 0.5f;
        lane_f t = lane_clamp(centre + reach, peak->low, peak->high), level;
        mv_point point = mv_point_at(box, t);
        mv_projected_levels(frame, layer, 1, &point, &level);
        lane_mask is_better = climbs & (layer->sense * level > peak->best);
        peak->best = lane_select(is_better, layer->sense * level, peak->best);
        peak->t = lane_select(is_better, t, peak->t);
    }
}

MV_INLINE mv_rgba mv_project(const mv_frame *frame, const mv_layer *layer, const mv_ray *ray) {
    bool is_average = layer->sense == 0.0f;
    /* A painter needs the very place of the best. */
    bool is_painted = MV_HAS(layer, MV_PAINTED);
    float losing = is_painted ? -MV_NEVER : layer->sense > 0.0f ? layer->tf.low : -layer->tf.high;
    float winning = is_painted || is_average ? MV_NEVER
                    : layer->sense > 0.0f    ? layer->tf.high
                                             : -layer->tf.low;
    lane_f zero = lane_of(0.0f), t = zero;
    mv_reduction so_far = {lane_of(is_average ? 0.0f : -2 * (float)MV_LEVEL_LIMIT), zero, zero,
                           zero, zero};
    mv_path box = mv_path_through(layer, ray);
    for (;;) {
        mv_path part = mv_part_after(frame, layer, box, t);
        if (!lane_any(part.leave > 0.0f))
            break;
        t = lane_select(part.leave > 0.0f, lane_max(t, part.enter), lane_of(MV_NEVER));
        if (MV_HAS(layer, MV_GROUNDED))
            so_far.length = lane_select(part.leave > 0.0f, lane_of(1.0f), so_far.length);
        bool found = mv_find_matter(frame, layer, &part, &t, part.leave, part.leave);
        mv_run run = mv_own_run(layer, &part, t);
        if (found && MV_HAS(layer, MV_NEAREST))
            mv_reduce_voxels(frame, layer, &part, &run, t < part.leave, &so_far);
        else if (found)
            mv_reduce_run(frame, layer, &part, &run, t < part.leave, &so_far);
        t = lane_select((part.leave > 0.0f) & (so_far.best <= winning), run.to, lane_of(MV_NEVER));
    }
    lane_mask climbs = (so_far.best > losing) & (so_far.best <= winning);
    if (!is_average && !MV_HAS(layer, MV_NEAREST) && lane_any(climbs & (so_far.length > 0.0f)))
        mv_climb_peak(frame, layer, &box, climbs & (so_far.length > 0.0f), &so_far);

    lane_f level = is_average ? so_far.best / lane_max(so_far.length, lane_of(1e-30f))
                              : layer->sense * so_far.best;
    mv_rgba paint = mv_scale_rgba(mv_paint_of(frame, &layer->tf, level),
                                  lane_keep(so_far.length > 0.0f, lane_of(1.0f)));
    if (is_painted) { /* its own brightness, in the other's colour */
        lane_f brightness = lane_max(lane_max(paint.color[0], paint.color[1]), paint.color[2]);
        mv_apply_painters(frame, layer, mv_point_at(&box, so_far.t), zero, brightness, paint.color);
    }
    return paint;
}

#endif
