/* The steps from a run through one medium to its segments: sampling, classification and shading. */
#ifndef MV_KERNEL_RUN_H
#define MV_KERNEL_RUN_H

#include "kernel/camera_ray.h"
#include "kernel/segment.h"
#include "kernel/shade_segment.h"

/* Classifies a run one segment at a time, for any layer with a piecewise linear table. */
MV_INLINE void mv_fill_run(const mv_kernel_params *params, const mv_layer *layer, int channels,
                           const mv_box_ray *box_ray, const mv_run *run, const lane_f *tf_coords,
                           const lane_i *pieces, mv_segment *segments) {
    mv_tf_sample last = mv_tf_sample_in(params, &layer->tf, channels, tf_coords[0], pieces[0]);
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f t = mv_sample_t(run, j), end = mv_sample_t(run, j + 1);
        if (MV_HAS(layer, MV_NEAREST)) {
            segments[j] = mv_nearest_segment(params, layer, channels, box_ray, t, end);
        } else if (MV_HAS(layer, MV_WIDE_SAMPLING)) {
            lane_f filled = end - t;
            if (lane_any(lane_is_nan(tf_coords[j]) ^ lane_is_nan(tf_coords[j + 1])))
                filled = mv_non_nan_length(params, &layer->sampler, box_ray, t, end);
            segments[j] = mv_wide_segment(params, layer, channels, tf_coords[j], tf_coords[j + 1],
                                          t, end - t, filled);
        } else {
            mv_tf_sample next =
                mv_tf_sample_in(params, &layer->tf, channels, tf_coords[j + 1], pieces[j + 1]);
            segments[j] =
                mv_preintegrated_segment(params, layer, channels, &last, &next, t, end - t);
            last = next;
        }
    }
}

/* Classifies a run of a layer with MV_PLAIN_TABLE, and adds it to `sums`. It gives the same values
 * as mv_fill_run, in unrolled code. */
MV_INLINE void mv_add_plain_run(const mv_kernel_params *params, const mv_layer *layer,
                                const mv_run *run, const lane_f *tf_coords, mv_optical *sums) {
    lane_i pieces[MV_RUN + 1];
    mv_find_pieces(params, &layer->tf, MV_RUN + 1, tf_coords, pieces);
    mv_tf_sample last = mv_tf_sample_in(params, &layer->tf, 1, tf_coords[0], pieces[0]);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        mv_tf_sample next = mv_tf_sample_in(params, &layer->tf, 1, tf_coords[j + 1], pieces[j + 1]);
        lane_f mean[4];
        mv_preintegrate(1, &last, &next, mean);
        lane_f length = mv_sample_t(run, j + 1) - mv_sample_t(run, j);
        mv_add_optical(&sums[j], mv_optical_of(layer, 1, mean, length));
        last = next;
    }
}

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

/* Samples the tf coordinates at the ends of a run's segments. Returns false if the run is certain
 * to be transparent. */
MV_INLINE bool mv_sample_run(const mv_kernel_params *params, const mv_layer *layer,
                             const mv_box_ray *box_ray, const mv_run *run,
                             lane_f tf_coords[MV_RUN + 1]) {
    if (MV_HAS(layer, MV_NEAREST)) {
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++)
            tf_coords[j] = lane_of(0.0f); /* unused: mv_nearest_segment takes its own samples */
        return true;
    }
    if (MV_HAS(layer, MV_RGB | MV_CUBIC) || !mv_is_whole_run(run) ||
        !mv_sample_uniform_run(params, &layer->sampler, box_ray, run->uniform, 0.0f, MV_RUN + 1,
                               tf_coords)) {
        mv_point points[MV_RUN + 1];
        mv_run_points(box_ray, run, points);
        mv_interpolate(params, &layer->sampler, MV_RUN + 1, points, tf_coords);
        if (MV_HAS(layer, MV_RGB))
            mv_max_of_channels(params, &layer->sampler, false, MV_RUN + 1, points, tf_coords);
    }
    lane_f highest = tf_coords[0];
    MV_UNROLL
    for (int j = 1; j <= MV_RUN; j++)
        highest = lane_max(highest, tf_coords[j]);
    if (MV_HAS(layer, MV_SUBDIVIDED)) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            highest = lane_max(highest, mv_possible_peak(tf_coords, j));
    }
    return MV_HAS(layer, MV_WIDE_SAMPLING) ||
           lane_any((highest >= layer->tf.transparent_below) & (run->from < run->to));
}

/* Fills `segments` for a layer with MV_GENERAL_TABLE. */
MV_INLINE void mv_classify_run(const mv_kernel_params *params, const mv_layer *layer,
                               const mv_box_ray *box_ray, const mv_run *run,
                               const lane_f *tf_coords, mv_segment *segments) {
    lane_i pieces[MV_RUN + 1];
    mv_find_pieces(params, &layer->tf, MV_RUN + 1, tf_coords, pieces);
    /* A loop that is not unrolled needs its arrays in memory. Giving it copies lets a GPU keep the
     * originals in registers. */
    lane_f stored_tf_coords[MV_RUN + 1];
    lane_i stored_pieces[MV_RUN + 1];
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++) {
        stored_tf_coords[j] = tf_coords[j];
        stored_pieces[j] = pieces[j];
    }
    if (MV_HAS(layer, MV_COLORED))
        mv_fill_run(params, layer, 4, box_ray, run, stored_tf_coords, stored_pieces, segments);
    else
        mv_fill_run(params, layer, 1, box_ray, run, stored_tf_coords, stored_pieces, segments);
}

/* Masks and shades a run's segments. Each is shaded on its own, since sharing the shading between
 * two segments draws rings on thin shells such as skin. With MV_SUBDIVIDED, the segments whose bits
 * are set in `skipped` stay as they are. */
MV_INLINE void mv_shade_run(const mv_kernel_params *params, const mv_layer *layer,
                            const mv_camera_ray *ray, const mv_box_ray *box_ray, const mv_run *run,
                            lane_f opaque_depth, lane_i skipped, mv_segment *segments) {
    bool may_be_at_face = mv_starts_near_face(layer, box_ray, run);
    mv_light_grid_ray light_ray;
    if (MV_HAS(layer, MV_LIT))
        light_ray = mv_light_grid_ray_of(params, ray);
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        mv_optical *optical = &segments[j].optical, before = *optical;
        lane_mask is_skipped = (skipped & 1 << j) != 0;
        if (MV_HAS(layer, MV_SUBDIVIDED))
            optical->depth = lane_keep(lane_not(is_skipped), optical->depth);
        if (MV_HAS(layer, MV_MASKED) && lane_any(optical->depth > 0.0f))
            *optical = mv_scale_optical(*optical, mv_unmasked_fraction(params, layer, box_ray,
                                                                       mv_sample_t(run, j),
                                                                       mv_sample_t(run, j + 1)));
        if (lane_any(lane_min(optical->depth, opaque_depth) > 0.0f))
            mv_shade_segment(params, layer, false, may_be_at_face, &light_ray, box_ray,
                             &segments[j]);
        if (MV_HAS(layer, MV_SUBDIVIDED))
            *optical = mv_select_optical(is_skipped, before, *optical);
        /* Segments behind `opaque_depth` are invisible and need no shading, unless shading can
         * change the optical depth. */
        if (!MV_HAS(layer, MV_GRADIENT_OPACITY) &&
            !(MV_HAS(layer, MV_RGB) && layer->sampler.alpha_aux))
            opaque_depth = opaque_depth - optical->depth;
    }
}

MV_INLINE bool mv_is_label_medium(const mv_layer *layer) {
    return MV_HAS(layer, MV_LABELS) || !(MV_POSSIBLE_FLAGS & (MV_PLAIN_TABLE | MV_GENERAL_TABLE));
}

#endif
