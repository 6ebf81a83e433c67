/* Adaptive sampling along the ray, for "quality": "fine". A segment that gives much of a pixel's
 * light, or that may hide a thin feature between its ends, is sampled and shaded again in four
 * parts. That removes the wood grain that the regular samples draw on dense media. */
#ifndef MV_KERNEL_SUBDIVIDE_H
#define MV_KERNEL_SUBDIVIDE_H

#include "kernel/mixture.h"
#include "kernel/run.h"

/* The parts of a few consecutive segments make one run. */
enum { MV_PARTS = 4, MV_SUBDIVIDED_TOGETHER = MV_RUN / MV_PARTS };

/* A segment is subdivided if the share of the ray's light that it absorbs, times its curvature,
 * exceeds this. */
#define MV_SIGNIFICANT_SHARE 0.01f
/* Even where the samples lie on a line, the values between them may not. */
#define MV_LEAST_CURVATURE 0.05f
/* What may hide in a segment is looked for only while this share of the light passes. */
#define MV_SEARCHED_TRANSMITTANCE 0.1f
/* A ray may graze a region where the share of its own label has a minimum below this. */
#define MV_GRAZING_SHARE 0.62f

/* How high the tf coordinate may rise within segment j. Trilinear interpolation has a kink at each
 * plane of voxel centres, and a peak there is where the slopes of the segments on both sides meet.
 */
MV_INLINE lane_f mv_possible_peak(const lane_f *tf_coords, int j) {
    lane_f rise = tf_coords[j + 1] - tf_coords[j];
    lane_f from_before = j > 0 ? tf_coords[j] - tf_coords[j - 1] : tf_coords[1] - tf_coords[2];
    lane_f from_after = j < MV_RUN - 1 ? tf_coords[j + 1] - tf_coords[j + 2] : from_before;
    lane_f sum = lane_max(from_before + from_after, lane_of(1e-30f));
    lane_f fraction = lane_saturate((rise + from_after) / sum);
    return lane_max(lane_max(tf_coords[j], tf_coords[j + 1]),
                    lane_min(tf_coords[j] + from_before * fraction,
                             tf_coords[j + 1] + from_after * (1.0f - fraction)));
}

/* Whether a run whose samples are all transparent may have a peak between them that is not. No
 * peak rises further above the samples than they differ. */
MV_INLINE bool mv_may_hide_peak(const mv_layer *layer, const mv_run *run, const lane_f *tf_coords) {
    lane_f low = tf_coords[0], high = low;
    MV_UNROLL
    for (int j = 1; j <= MV_RUN; j++) {
        low = lane_min(low, tf_coords[j]);
        high = lane_max(high, tf_coords[j]);
    }
    return MV_HAS(layer, MV_WIDE_SAMPLING) ||
           lane_any((high + 1.01f * (high - low) >= layer->tf.transparent_below) &
                    (run->from < run->to));
}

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
                                          lane_f transmittance, mv_run_bits shown,
                                          const mv_segment *segments) {
    lane_i bits = lane_of_int(0);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_mask may_hide;
        if (mv_is_label_medium(layer)) {
            may_hide = (tf_coords[j] < 0.0f) | mv_may_graze(tf_coords, j + 1) |
                       mv_may_graze(tf_coords, j ? j + 1 : 0);
        } else {
            lane_f peak = mv_possible_peak(tf_coords, j),
                   highest = lane_max(tf_coords[j], tf_coords[j + 1]);
            may_hide = (peak > layer->tf.transparent_below) &
                       (3.0f * (peak - highest) > highest - layer->tf.transparent_below);
        }
        lane_mask divides = may_hide & (transmittance > MV_SEARCHED_TRANSMITTANCE) &
                            (mv_sample_t(run, j) < mv_sample_t(run, j + 1));
        if (shown >> j & 1) {
            lane_f depth = segments[j].optical.depth;
            lane_f passing = transmittance / (1.0f + depth * (1.0f + 0.5f * depth));
            lane_f curvature = mv_is_label_medium(layer) ? lane_of(0.0f)
                                                         : lane_max(mv_curvature(tf_coords, j),
                                                                    lane_of(MV_LEAST_CURVATURE));
            lane_f error =
                (transmittance - passing) * lane_select(is_abrupt, lane_of(1.0f), curvature);
            divides = divides | (error > MV_SIGNIFICANT_SHARE);
            transmittance = passing;
        }
        bits = bits + (lane_count(divides) << j);
    }
    return bits;
}

/* The optical depth and colour that have the same effect as MV_PARTS shaded parts. It counts
 * `*opaque_depth` down, and leaves out the parts behind it, which may not have been shaded. */
MV_INLINE mv_optical mv_join_parts(const mv_segment *parts, mv_run_bits shown,
                                   lane_f *opaque_depth) {
    mv_optical joined = mv_vacuum();
    lane_f zero = lane_of(0.0f), transmittance = lane_of(1.0f), depth = zero;
    MV_FOR_EACH_BIT(i, shown & ((1U << MV_PARTS) - 1)) {
        lane_f part_depth = lane_keep(*opaque_depth > 0.0f, parts[i].optical.depth);
        lane_f weight =
            lane_keep(*opaque_depth > 0.0f, transmittance * mv_mean_transmittance(part_depth));
        mv_add_optical(&joined, mv_scale_optical(parts[i].optical, weight));
        transmittance = lane_max(transmittance - weight * part_depth, zero);
        depth = depth + part_depth;
        *opaque_depth = *opaque_depth - part_depth;
    }
    joined = mv_scale_optical(joined, 1.0f / mv_mean_transmittance(depth));
    joined.depth = depth;
    return joined;
}

/* Replaces each lane's own segment `index`, if the run has one, and adds it to `*shown`. */
MV_INLINE void mv_replace_segment(const mv_run *run, lane_i index, mv_optical by,
                                  mv_run_bits *shown, mv_segment *segments) {
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_mask is_here = index == j;
        if (!lane_any(is_here))
            continue;
        mv_segment empty = {mv_vacuum(), mv_sample_t(run, j), lane_of(0.0f)};
        if (!(*shown >> j & 1))
            segments[j] = empty;
        *shown |= 1U << j;
        segments[j].optical = mv_select_optical(is_here, by, segments[j].optical);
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

/* Shades the `shown` parts. The gradient changes smoothly, unless it belongs to a label or is found
 * beside NaN. So it is sampled only at the ends of each pair of parts, and interpolated. */
MV_INLINE void mv_shade_parts(const mv_kernel_params *params, const mv_layer *layer,
                              const mv_box_ray *box_ray, const mv_run *finer, mv_run_bits shown,
                              mv_run_shading *shading, mv_segment *parts) {
    bool interpolates =
        !mv_is_label_medium(layer) && layer->sampler.nan_tf_coord == 0.0f && !MV_HAS(layer, MV_RGB);
    lane_f zero = lane_of(0.0f), ends[2][3] = {{zero, zero, zero}, {zero, zero, zero}};
    lane_mask active = finer->from < finer->to;
    int sampled = -MV_RUN; /* the part at whose start ends[1] lies */
    MV_FOR_EACH_BIT(j, shown) {
        int first = j - j % 2;
        while (interpolates && sampled <= j) {
            sampled = sampled == first ? first + 2 : first;
            MV_UNROLL
            for (int a = 0; a < 3; a++)
                ends[0][a] = ends[1][a];
            mv_update_gradient(params, layer, false,
                               mv_point_at(box_ray, mv_sample_t(finer, sampled)), zero, active,
                               ends[1]);
        }
        lane_f start = mv_sample_t(finer, first);
        lane_f fraction =
            (parts[j].t - start) / lane_max(mv_sample_t(finer, first + 2) - start, lane_of(1e-30f));
        MV_UNROLL
        for (int a = 0; interpolates && a < 3; a++)
            shading->gradient[a] = lane_mix(ends[0][a], ends[1][a], fraction);
        mv_shade_in_run(params, layer, box_ray, finer, j, active, interpolates, shading, &parts[j]);
    }
}

/* Replaces those of a run's unshaded `segments` that need it by the join of their shaded parts. The
 * result has a bit for each of them. */
MV_NOINLINE lane_i mv_subdivide_run(const mv_kernel_params *params, const mv_layer *layer,
                                    const mv_camera_ray *ray, const mv_box_ray *box_ray,
                                    const mv_run *run, const lane_f *tf_coords,
                                    const mv_mixture *mix, mv_run_bits *shown,
                                    mv_segment *segments) {
    lane_mask is_abrupt = mv_may_change_abruptly(params, layer, box_ray, run);
    lane_i waiting = mv_segments_to_subdivide(layer, run, tf_coords, is_abrupt, mix->transmittance,
                                              *shown, segments);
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
        mv_run_bits shown_parts;
        if (mv_is_label_medium(layer)) {
            shown_parts = mv_fill_label_run(params, layer, box_ray, &finer, finer_coords, parts);
        } else {
            mv_sample_run(params, layer, box_ray, &finer, finer_coords);
            shown_parts = mv_segments_that_may_show(layer, &finer, finer_coords);
            mv_classify_run(params, layer, box_ray, &finer, finer_coords, shown_parts, parts);
        }
        if (MV_HAS(layer, MV_SHADED | MV_POST_CLASSIFY) && shown_parts) {
            mv_run_shading shading = mv_begin_shading(params, layer, ray, box_ray, &finer,
                                                      mix->transmittance, opaque_depth);
            mv_shade_parts(params, layer, box_ray, &finer, shown_parts, &shading, parts);
        }
        MV_NO_UNROLL
        for (int i = 0; i < MV_SUBDIVIDED_TOGETHER; i++)
            mv_replace_segment(
                run, first + i,
                mv_join_parts(parts + i * MV_PARTS, shown_parts >> i * MV_PARTS, &opaque_depth),
                shown, segments);
        lane_i taken = ((1 << MV_SUBDIVIDED_TOGETHER) - 1) * lowest;
        shaded = shaded | taken;
        waiting = (waiting & ~taken) * lane_count(opaque_depth > 0.0f);
    }
    return shaded;
}

#endif
