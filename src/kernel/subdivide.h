/* Adaptive sampling along the ray, for "quality": "fine". A segment that gives much of a pixel's
 * light, or that may hide a thin feature between its ends, is sampled and shaded again in four
 * parts. That removes the wood grain that the regular samples draw on dense media. */
#ifndef MV_KERNEL_SUBDIVIDE_H
#define MV_KERNEL_SUBDIVIDE_H

#include "kernel/mixture.h"
#include "kernel/run.h"

/* The parts of a few consecutive segments make one run. */
enum { MV_PARTS = 4, MV_SUBDIVIDED_TOGETHER = MV_RUN / MV_PARTS };

/* The features with which shading may jump within a segment. */
#define MV_ABRUPT_SHADING (MV_POST_CLASSIFY | MV_CLIPPED | MV_LIT_BOX_FACES)

/* A segment is subdivided if the share of the ray's light that it absorbs, times its curvature,
 * exceeds this. */
#define MV_SIGNIFICANT_SHARE 0.025f
/* Even where the samples lie on a line, the values between them may not. */
#define MV_LEAST_CURVATURE 0.15f
/* What may hide in a segment is looked for only while this share of the light passes. */
#define MV_SEARCHED_TRANSMITTANCE 0.1f
/* A ray may graze a region where the share of its own label has a minimum below this. */
#define MV_GRAZING_SHARE 0.62f

/* How far the tf coordinates around segment j are from a straight line, from 0 to 1. Where they are
 * straight, pre-integration is exact and the gradient seldom changes much. */
MV_INLINE lane_f mv_curvature(const lane_f *tf_coords, int j) {
    lane_f own = tf_coords[j + 1] - tf_coords[j];
    lane_f before = j > 0 ? tf_coords[j] - tf_coords[j - 1] : tf_coords[2] - tf_coords[1];
    lane_f after = j < MV_RUN - 1 ? tf_coords[j + 2] - tf_coords[j + 1] : before;
    lane_f ratio = (lane_abs(own - before) + lane_abs(after - own)) /
                   (lane_abs(before) + lane_abs(own) + lane_abs(after) + 1e-20f);
    return lane_select(ratio < 1.0f, ratio, lane_of(1.0f)); /* NaN gives 1 */
}

/* The rays in which more than the layer's own values may change abruptly within a run: those beside
 * a cut face, and all in a layer that consults other grids. */
MV_INLINE lane_mask mv_may_change_abruptly(const mv_kernel_params *params, const mv_layer *layer,
                                           const mv_box_ray *box_ray, const mv_run *run) {
    mv_point point = mv_point_at(box_ray, run->from);
    lane_f depth = lane_of(MV_HAS(layer, MV_POST_CLASSIFY) ? 0.0f : MV_T_INFINITY), normal[3];
    if (MV_HAS(layer, MV_CLIPPED))
        depth = lane_min(depth, mv_depth_behind_clip(params, layer, point, normal));
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        depth = MV_HAS(layer, MV_LIT_BOX_FACES)
                    ? lane_min(depth, mv_depth_behind_face(layer, box_ray, point, a))
                    : depth;
    return depth < 1.0f;
}

/* Whether the ray comes close to another label at sample j, and then moves away again. */
MV_INLINE lane_mask mv_may_graze(const lane_f *shares, int j) {
    return (shares[j] > 0.0f) & (shares[j] < MV_GRAZING_SHARE) &
           (shares[j] <= shares[j > 0 ? j - 1 : j]) & (shares[j] <= shares[j < MV_RUN ? j + 1 : j]);
}

/* Bit j is set if segment j is to be subdivided. For a label volume, `tf_coords` are the shares
 * from mv_fill_label_run. */
MV_INLINE lane_i mv_segments_to_subdivide(const mv_layer *layer, const mv_run *run,
                                          const lane_f *tf_coords, lane_mask is_abrupt,
                                          lane_f transmittance, const mv_segment *segments) {
    lane_i bits = lane_of_int(0);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f depth = segments[j].optical.depth, curvature = lane_of(0.0f);
        lane_f passing = transmittance / (1.0f + depth * (1.0f + 0.5f * depth));
        lane_mask may_hide;
        if (mv_is_label_medium(layer)) {
            may_hide = (tf_coords[j] < 0.0f) | mv_may_graze(tf_coords, j + 1) |
                       mv_may_graze(tf_coords, j ? j + 1 : 0);
        } else {
            lane_f peak = mv_possible_peak(tf_coords, j),
                   highest = lane_max(tf_coords[j], tf_coords[j + 1]);
            may_hide = (peak > layer->tf.transparent_below) &
                       (3.0f * (peak - highest) > highest - layer->tf.transparent_below);
            curvature = lane_max(mv_curvature(tf_coords, j), lane_of(MV_LEAST_CURVATURE));
        }
        may_hide = may_hide & (transmittance > MV_SEARCHED_TRANSMITTANCE) &
                   (mv_sample_t(run, j) < mv_sample_t(run, j + 1));
        lane_f error = (transmittance - passing) * lane_select(is_abrupt, lane_of(1.0f), curvature);
        bits = bits + (lane_count((error > MV_SIGNIFICANT_SHARE) | may_hide) << j);
        transmittance = passing;
    }
    return bits;
}

/* One segment that has the same effect as MV_PARTS consecutive ones, to be shaded where their light
 * comes from. It counts `*opaque_depth` down, and leaves out the parts behind it. */
MV_INLINE mv_segment mv_join_parts(const mv_layer *layer, const mv_segment *parts,
                                   lane_f *opaque_depth) {
    mv_segment joined = {mv_vacuum(), parts->t, parts->tf_coord};
    lane_f zero = lane_of(0.0f), transmittance = lane_of(1.0f), depth = zero, moment = zero,
           largest = zero;
    MV_NO_UNROLL
    for (int i = 0; i < MV_PARTS; i++) {
        lane_f part_depth = lane_keep(*opaque_depth > 0.0f, parts[i].optical.depth);
        lane_f weight =
            lane_keep(*opaque_depth > 0.0f, transmittance * mv_mean_transmittance(part_depth));
        lane_f share = weight * part_depth;
        mv_add_optical(&joined.optical, mv_scale_optical(parts[i].optical, weight));
        moment = moment + share * (parts[i].t - parts->t);
        joined.t = lane_select(share > largest, parts[i].t, joined.t);
        joined.tf_coord = lane_select(share > largest, parts[i].tf_coord, joined.tf_coord);
        largest = lane_max(largest, share);
        transmittance = lane_max(transmittance - share, zero);
        depth = depth + part_depth;
        *opaque_depth = *opaque_depth - part_depth;
    }
    if (!mv_is_label_medium(layer))
        joined.t = parts->t + moment / lane_max(joined.optical.depth, lane_of(1e-30f));
    joined.optical = mv_scale_optical(joined.optical, 1.0f / mv_mean_transmittance(depth));
    joined.optical.depth = depth;
    return joined;
}

/* Replaces each lane's own segment `index`, if the run has one. */
MV_INLINE void mv_replace_segment(mv_segment *segments, lane_i index, const mv_segment *by) {
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_mask is_here = index == j;
        if (!lane_any(is_here))
            continue;
        segments[j].optical = mv_select_optical(is_here, by->optical, segments[j].optical);
        segments[j].t = lane_select(is_here, by->t, segments[j].t);
        segments[j].tf_coord = lane_select(is_here, by->tf_coord, segments[j].tf_coord);
    }
}

/* The run of the parts of each lane's segment `first` and of those after it. */
MV_INLINE mv_run mv_run_of_parts(const mv_run *run, lane_f first, lane_mask active) {
    mv_run finer = {run->start + first * run->step,
                    run->step * (1.0f / MV_PARTS),
                    run->from,
                    run->to,
                    {0.0f, 0.0f}};
    lane_f end = finer.start + (float)MV_SUBDIVIDED_TOGETHER * run->step;
    finer.from = lane_clamp(finer.start, run->from, run->to);
    finer.to = lane_select(active, lane_clamp(end, run->from, run->to), finer.from);
    return finer;
}

/* Replaces those of a run's unshaded `segments` that need it by the join of their parts. Only where
 * the shading may change abruptly is each part shaded. The result has a bit for each such segment,
 * which needs no more shading. */
MV_NOINLINE lane_i mv_subdivide_run(const mv_kernel_params *params, const mv_layer *layer,
                                    const mv_camera_ray *ray, const mv_box_ray *box_ray,
                                    const mv_run *run, const lane_f *tf_coords,
                                    const mv_mixture *mix, mv_segment *segments) {
    lane_mask is_abrupt = mv_may_change_abruptly(params, layer, box_ray, run);
    lane_i waiting =
        mv_segments_to_subdivide(layer, run, tf_coords, is_abrupt, mix->transmittance, segments);
    lane_i shaded = lane_of_int(0);
    lane_f opaque_depth = mix->opaque_depth;
    /* Each ray takes its own next segments, so rays need not meet a surface at the same t. */
    while (lane_any(waiting != 0)) {
        lane_i lowest = waiting & (0 - waiting),
               first = (lane_to_bits(lane_to_float(lowest)) >> 23) - 127;
        mv_run finer =
            mv_run_of_parts(run, lane_keep(waiting != 0, lane_to_float(first)), waiting != 0);
        mv_segment parts[MV_RUN];
        lane_f finer_coords[MV_RUN + 1];
        if (mv_is_label_medium(layer)) {
            mv_fill_label_run(params, layer, box_ray, &finer, finer_coords, parts);
        } else {
            mv_sample_run(params, layer, box_ray, &finer, finer_coords);
            mv_classify_run(params, layer, box_ray, &finer, finer_coords, parts);
        }
        if (MV_HAS(layer, MV_ABRUPT_SHADING) && MV_HAS(layer, MV_SHADED | MV_POST_CLASSIFY) &&
            lane_any(is_abrupt & (waiting != 0)))
            mv_shade_run(params, layer, ray, box_ray, &finer, opaque_depth,
                         lane_count(is_abrupt) - 1, parts);
        MV_NO_UNROLL
        for (int i = 0; i < MV_SUBDIVIDED_TOGETHER; i++) {
            mv_segment joined = mv_join_parts(layer, parts + i * MV_PARTS, &opaque_depth);
            mv_replace_segment(segments, first + i, &joined);
        }
        lane_i taken = ((1 << MV_SUBDIVIDED_TOGETHER) - 1) * lowest;
        shaded = shaded | (taken * lane_count(is_abrupt));
        waiting = (waiting & ~taken) * lane_count(opaque_depth > 0.0f);
    }
    return shaded;
}

#endif
