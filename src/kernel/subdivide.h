/* Adaptive sampling along the ray, for "quality": "fine". A segment that gives much of a pixel's
 * light, or that may hide a thin feature between its ends, is sampled and shaded again in four
 * parts. That removes the wood grain that the regular samples draw on dense media. */
#ifndef MV_KERNEL_SUBDIVIDE_H
#define MV_KERNEL_SUBDIVIDE_H

#include "kernel/mixture.h"
#include "kernel/run.h"

/* The parts of two segments make one run. */
enum { MV_PARTS = MV_RUN / 2 };

/* A segment is subdivided if the share of the ray's light that it absorbs, times its curvature,
 * exceeds this. */
#define MV_SIGNIFICANT_SHARE 0.025f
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
            curvature = lane_max(mv_curvature(tf_coords, j), lane_of(0.15f));
        }
        may_hide = may_hide & (transmittance > MV_SEARCHED_TRANSMITTANCE) &
                   (mv_sample_t(run, j) < mv_sample_t(run, j + 1));
        lane_f error = (transmittance - passing) * lane_select(is_abrupt, lane_of(1.0f), curvature);
        bits = bits + (lane_count((error > MV_SIGNIFICANT_SHARE) | may_hide) << j);
        transmittance = passing;
    }
    return bits;
}

/* One segment that has the same effect as MV_PARTS consecutive ones. It counts `*opaque_depth`
 * down, and leaves out the colours of the parts behind it, which may not have been shaded. */
MV_INLINE mv_optical mv_join_parts(const mv_segment *parts, lane_f *opaque_depth) {
    mv_optical joined = mv_vacuum();
    lane_f transmittance = lane_of(1.0f), depth = lane_of(0.0f);
    MV_NO_UNROLL
    for (int i = 0; i < MV_PARTS; i++) {
        lane_f part_depth = lane_keep(*opaque_depth > 0.0f, parts[i].optical.depth);
        lane_f weight =
            lane_keep(*opaque_depth > 0.0f, transmittance * mv_mean_transmittance(part_depth));
        mv_add_optical(&joined, mv_scale_optical(parts[i].optical, weight));
        transmittance = lane_max(transmittance - weight * part_depth, lane_of(0.0f));
        depth = depth + part_depth;
        *opaque_depth = *opaque_depth - part_depth;
    }
    joined = mv_scale_optical(joined, 1.0f / mv_mean_transmittance(depth));
    joined.depth = depth;
    return joined;
}

/* Samples, classifies and shades the parts of each lane's segment `first` and of the next. */
MV_INLINE void mv_fill_parts(const mv_kernel_params *params, const mv_layer *layer,
                             const mv_camera_ray *ray, const mv_box_ray *box_ray, const mv_run *run,
                             lane_f first, lane_mask active, lane_f opaque_depth,
                             mv_segment parts[MV_RUN]) {
    mv_run finer = {run->start + first * run->step,
                    run->step * (1.0f / MV_PARTS),
                    run->from,
                    run->to,
                    {0.0f, 0.0f}};
    finer.from = lane_clamp(finer.start, run->from, run->to);
    finer.to = lane_select(active, lane_clamp(finer.start + 2.0f * run->step, run->from, run->to),
                           finer.from);
    lane_f tf_coords[MV_RUN + 1];
    if (mv_is_label_medium(layer)) {
        mv_fill_label_run(params, layer, box_ray, &finer, tf_coords, parts);
    } else {
        mv_sample_run(params, layer, box_ray, &finer, tf_coords);
        mv_classify_run(params, layer, box_ray, &finer, tf_coords, parts);
    }
    if (MV_HAS(layer, MV_SHADED | MV_POST_CLASSIFY))
        mv_shade_run(params, layer, ray, box_ray, &finer, opaque_depth, 0, parts);
}

/* Subdivides those of a run's unshaded `segments` that need it, and returns false if there are
 * none. Otherwise they become empty, and `finished` gets their shaded results, and is empty
 * elsewhere. */
MV_NOINLINE bool mv_subdivide_run(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_camera_ray *ray, const mv_box_ray *box_ray,
                                  const mv_run *run, const lane_f *tf_coords, const mv_mixture *mix,
                                  mv_segment *segments, mv_optical *finished) {
    lane_i waiting = mv_segments_to_subdivide(layer, run, tf_coords,
                                              mv_may_change_abruptly(params, layer, box_ray, run),
                                              mix->transmittance, segments);
    if (!lane_any(waiting != 0))
        return false;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        finished[j] = mv_vacuum();
    lane_f opaque_depth = mix->opaque_depth;
    /* Each ray takes its own next two segments, so rays need not meet a surface at the same t. */
    do {
        lane_i lowest = waiting & (0 - waiting),
               first = (lane_to_bits(lane_to_float(lowest)) >> 23) - 127;
        mv_segment parts[MV_RUN];
        mv_fill_parts(params, layer, ray, box_ray, run,
                      lane_keep(waiting != 0, lane_to_float(first)), waiting != 0, opaque_depth,
                      parts);
        MV_NO_UNROLL
        for (int half = 0; half < 2; half++) {
            mv_optical joined = mv_join_parts(parts + half * MV_PARTS, &opaque_depth);
            MV_UNROLL
            for (int j = 0; j < MV_RUN; j++) {
                lane_f is_here = lane_keep(first + half == j, lane_of(1.0f));
                mv_add_optical(&finished[j], mv_scale_optical(joined, is_here));
                segments[j].optical = mv_scale_optical(segments[j].optical, 1.0f - is_here);
            }
        }
        waiting = (waiting & ~(3 * lowest)) * lane_count(opaque_depth > 0.0f);
    } while (lane_any(waiting != 0));
    return true;
}

#endif
