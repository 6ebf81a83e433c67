/* A fast path for ramps: unshaded media of one colour whose extinction is a cubic of the tf
 * coordinate, and rises so gently that the midpoint rule is accurate enough for a segment. They
 * need no table. If they are also thin, the segments of half a run are merged, and composited as
 * one.
 *
 * With AVX2, the benchmarks `translucent` and `overlap4` take 2.1 and 2.3 times as long without
 * ramps, and 1.18 and 1.13 times as long without merging. A new feature need not support either:
 * mv_choose_medium_path sends a layer with any other flag down the general path. */
#ifndef MV_KERNEL_FAST_RAMP_H
#define MV_KERNEL_FAST_RAMP_H

#include "kernel/camera_ray.h"
#include "kernel/lighting.h"
#include "kernel/mixture.h"

/* Prepares a mixture for its first merged medium: clears the merged segments, finds the rays that
 * already have unmerged media, and looks up the lighting. */
MV_INLINE void mv_init_merged_segments(const mv_kernel_params *params, const mv_camera_ray *ray,
                                       const mv_run *run, mv_mixture *mix) {
    if (mix->has_merged_segments)
        return;
    mix->merged_segments[0] = mix->merged_segments[1] = mv_vacuum();
    mix->has_merged_segments = true;
    lane_f unmerged_depth = lane_of(0.0f);
    if (mv_has_segments(mix)) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            unmerged_depth = unmerged_depth + mix->segments[j].depth;
    }
    mix->has_unmerged = unmerged_depth > 0.0f;
    /* The lighting is taken at the middle of the run. Rays with unmerged media take it at the
     * start, since the middle may be inside something opaque, and so in shadow. */
    if (!MV_HAS(params, MV_LIT))
        return;
    mv_light_grid_ray light_ray = mv_light_grid_ray_of(params, ray);
    mv_light_unshaded(params, &light_ray,
                      run->start +
                          lane_keep(unmerged_depth == 0.0f, run->step * (float)MV_HALF_RUN),
                      lane_of(0.0f), mix->tint);
}

/* A ramp's extinction at a tf coordinate, which is clamped to 0..1. */
MV_INLINE lane_f mv_ramp_at(mv_cubic cubic, lane_f tf_coord) {
    lane_f x = lane_saturate(tf_coord);
    return cubic.at[0] + x * (cubic.at[1] + x * (cubic.at[2] + x * cubic.at[3]));
}

/* The optical depth of each segment of a run, from the extinction at its midpoint. */
MV_INLINE void mv_ramp_depths(const mv_kernel_params *params, const mv_layer *layer,
                              const mv_box_ray *box_ray, const mv_run *run, lane_f depths[MV_RUN]) {
    mv_cubic cubic = layer->ramp;
    bool is_whole = mv_is_whole_run(run);
    lane_f step = lane_keep(run->from < run->to, run->step), scale = step * layer->view.extinction;
    if (is_whole && mv_sample_uniform_run(params, &layer->sampler, box_ray, run->uniform, 0.5f,
                                          MV_RUN, depths)) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            depths[j] = scale * mv_ramp_at(cubic, depths[j]);
        return;
    }
    mv_point points[MV_RUN];
    lane_f scales[MV_RUN];
    if (!is_whole) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++) {
            lane_f from = mv_sample_t(run, j), to = mv_sample_t(run, j + 1);
            points[j] = mv_point_at(box_ray, 0.5f * (from + to));
            scales[j] = (to - from) * layer->view.extinction;
        }
    } else { /* the same values as above, with less work */
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++) {
            points[j] = mv_point_at(box_ray, run->from + ((float)j + 0.5f) * step);
            scales[j] = scale;
        }
    }
    if (MV_HAS(layer, MV_BLOCKS))
        mv_interpolate_blocks(params, &layer->sampler, false, MV_RUN, points, run->from < run->to,
                              depths);
    else
        mv_sample(params, &layer->sampler, MV_RUN, points, depths);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        depths[j] = scales[j] * mv_ramp_at(cubic, depths[j]);
}

MV_INLINE void mv_add_colored(mv_optical *sum, lane_f depth, const lane_f color[3]) {
    sum->depth = sum->depth + depth;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        sum->color[c] = sum->color[c] + depth * color[c];
}

/* Adds a ramp's run to the mixture. Returns whether any ray has optical depth in the last
 * segment. */
MV_INLINE bool mv_add_ramp_run(const mv_kernel_params *params, const mv_layer *layer,
                               const mv_camera_ray *ray, const mv_box_ray *box_ray,
                               const mv_run *run, mv_mixture *mix) {
    lane_f depths[MV_RUN], color[3];
    mv_ramp_depths(params, layer, box_ray, run, depths);
    bool is_merged = !MV_HAS(layer, MV_UNMERGED);
    if (is_merged)
        mv_init_merged_segments(params, ray, run, mix);
    else
        mv_init_segments(mix);
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        color[c] = is_merged && MV_HAS(params, MV_LIT) ? mix->tint[c] * layer->color[c]
                                                       : lane_of(layer->color[c]);
    if (mv_has_segments(mix)) {
        lane_f fraction = is_merged ? lane_keep(mix->has_unmerged, lane_of(1.0f)) : lane_of(1.0f);
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            mv_add_colored(&mix->segments[j], fraction * depths[j], color);
    }
    if (is_merged) {
        MV_UNROLL
        for (int half = 0; half < 2; half++) {
            const lane_f *four = depths + half * MV_HALF_RUN;
            lane_f depth = (four[0] + four[1]) + (four[2] + four[3]);
            mv_add_colored(&mix->merged_segments[half],
                           mv_has_segments(mix) ? lane_keep(lane_not(mix->has_unmerged), depth)
                                                : depth,
                           color);
        }
    }
    return lane_any(depths[MV_RUN - 1] > 0.0f);
}

#endif
