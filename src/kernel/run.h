/* The steps from a run through one medium to its segments: sampling, classification and shading. */
#ifndef MV_KERNEL_RUN_H
#define MV_KERNEL_RUN_H

#include "kernel/camera_ray.h"
#include "kernel/segment.h"
#include "kernel/shade_segment.h"

/* A segment may borrow the gradient of the one before it if its optical depth, times the square of
 * the transmittance before the run, is below this. The errors along a ray add up like noise, and
 * the square bounds their sum. With exact pixels they stay within about one 8-bit step. */
#ifdef MV_FAST_MATHS
#define MV_FAINT 5e-3f
#else
#define MV_FAINT 4e-5f
#endif

MV_INLINE bool mv_is_label_medium(const mv_layer *layer) {
    return MV_HAS(layer, MV_LABELS) || !(MV_POSSIBLE_FLAGS & MV_TABLE);
}

/* For each segment, the rays in which it may show. It does not where its tf coordinates stay within
 * a transparent range. */
MV_INLINE void mv_rays_that_may_show(const mv_layer *layer, const mv_run *run,
                                     const lane_f tf_coords[MV_RUN + 1], lane_mask shows[MV_RUN]) {
    lane_f low[MV_RUN], high[MV_RUN];
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        low[j] = lane_min(tf_coords[j], tf_coords[j + 1]);
        high[j] = lane_max(tf_coords[j], tf_coords[j + 1]);
        shows[j] = (run->from < run->to) & lane_not(high[j] <= layer->tf.transparent_below);
    }
    MV_NO_UNROLL
    for (int i = 0; i < layer->tf.clear_count; i++) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            shows[j] = shows[j] & lane_not((low[j] >= layer->tf.clear[i][0]) &
                                           (high[j] <= layer->tf.clear[i][1]));
    }
}

/* The segments that may show in some ray. */
MV_INLINE mv_run_bits mv_segments_that_may_show(const mv_layer *layer, const mv_run *run,
                                                const lane_f tf_coords[MV_RUN + 1]) {
    lane_mask shows[MV_RUN];
    mv_rays_that_may_show(layer, run, tf_coords, shows);
    mv_run_bits bits = 0;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        bits |= (mv_run_bits)lane_any(shows[j]) << j;
    return bits;
}

/* Samples the tf coordinates at the ends of a run's segments. */
MV_INLINE void mv_sample_run(const mv_kernel_params *params, const mv_layer *layer,
                             const mv_box_ray *box_ray, const mv_run *run,
                             lane_f tf_coords[MV_RUN + 1]) {
    if (MV_HAS(layer, MV_RGB | MV_CUBIC) || !mv_is_whole_run(run) ||
        !mv_sample_uniform_run(params, &layer->sampler, box_ray, run->uniform, 0.0f, MV_RUN + 1,
                               tf_coords)) {
        mv_point points[MV_RUN + 1];
        mv_run_points(box_ray, run, points);
        mv_interpolate(params, &layer->sampler, MV_RUN + 1, points, run->from < run->to, tf_coords);
        if (MV_HAS(layer, MV_RGB))
            mv_max_of_channels(params, &layer->sampler, false, MV_RUN + 1, points, tf_coords);
    }
}

/* Looks up sample `i` of a run in the table. If `ends_segment`, `*last` is the sample before it,
 * and `*segment` gets the segment between the two. */
MV_INLINE void mv_classify_up_to(const mv_kernel_params *params, const mv_layer *layer,
                                 int channels, const mv_run *run, int i, lane_f tf_coord,
                                 bool ends_segment, mv_tf_sample *last, mv_segment *segment) {
    mv_tf_sample next = mv_medium_sample_at(params, layer, channels, tf_coord);
    if (ends_segment) {
        lane_f t = mv_sample_t(run, i - 1);
        *segment = mv_preintegrated_segment(params, layer, channels, last, &next, t,
                                            mv_sample_t(run, i) - t);
    }
    *last = next;
}

/* Whether a run has a sample that is NaN, in any ray. */
MV_INLINE bool mv_meets_nan(const mv_layer *layer, const lane_f tf_coords[MV_RUN + 1]) {
    if (!MV_HAS(layer, MV_WIDE_SAMPLING))
        return false;
    lane_f sum = tf_coords[0];
    MV_UNROLL
    for (int i = 1; i <= MV_RUN; i++)
        sum = sum + tf_coords[i];
    return lane_any(lane_is_nan(sum));
}

/* Segment j of a run, whose ends have the tf coordinates `from` and `to`, which may be NaN. */
MV_NOINLINE mv_segment mv_segment_beside_nan(const mv_kernel_params *params, const mv_layer *layer,
                                             const mv_box_ray *box_ray, const mv_run *run, int j,
                                             lane_f from, lane_f to) {
    lane_f t = mv_sample_t(run, j), end = mv_sample_t(run, j + 1), filled = end - t;
    if (lane_any(lane_is_nan(from) ^ lane_is_nan(to)))
        filled = mv_non_nan_length(params, &layer->sampler, box_ray, t, end);
    return MV_HAS(layer, MV_COLORED)
               ? mv_wide_segment(params, layer, 4, from, to, t, end - t, filled)
               : mv_wide_segment(params, layer, 1, from, to, t, end - t, filled);
}

MV_INLINE void mv_classify_samples(const mv_kernel_params *params, const mv_layer *layer,
                                   int channels, const mv_run *run, const lane_f *tf_coords,
                                   mv_run_bits shown, mv_segment *segments) {
    mv_tf_sample last = {0};
    MV_FOR_EACH_BIT(i, shown | shown << 1) {
        lane_f tf_coord;
        MV_WITH_INDEX(index, i, tf_coord = tf_coords[index]);
        mv_classify_up_to(params, layer, channels, run, i, tf_coord, (shown << 1 >> i) & 1, &last,
                          &segments[i - (i > 0)]);
    }
}

/* Fills those of a sampled run's `segments` that are `shown`. */
MV_NOINLINE void mv_classify_run(const mv_kernel_params *params, const mv_layer *layer,
                                 const mv_box_ray *box_ray, const mv_run *run,
                                 const lane_f *tf_coords, mv_run_bits shown, mv_segment *segments) {
    if (mv_meets_nan(layer, tf_coords)) {
        MV_FOR_EACH_BIT(j, shown) {
            lane_f from, to;
            MV_WITH_INDEX(index, j, from = tf_coords[index]);
            MV_WITH_INDEX(index, j + 1, to = tf_coords[index]);
            segments[j] = mv_segment_beside_nan(params, layer, box_ray, run, j, from, to);
        }
    } else if (MV_HAS(layer, MV_COLORED)) {
        mv_classify_samples(params, layer, 4, run, tf_coords, shown, segments);
    } else {
        mv_classify_samples(params, layer, 1, run, tf_coords, shown, segments);
    }
}

/* What shading keeps from one segment of a run to the next. */
typedef struct {
    mv_light_grid_ray light_ray; /* with MV_LIT */
    bool may_be_at_face;         /* from mv_starts_near_face */
    lane_f opaque_depth;         /* nothing shows behind this much more optical depth */
    lane_f importance;           /* the square of the transmittance before the run */
    lane_f gradient[3];
    mv_reflection reflection; /* of the last segment that was shaded */
    lane_i next;              /* the segment after the last one that was shaded */
} mv_run_shading;

MV_INLINE mv_run_shading mv_begin_shading(const mv_kernel_params *params, const mv_layer *layer,
                                          const mv_camera_ray *ray, const mv_box_ray *box_ray,
                                          const mv_run *run, lane_f transmittance,
                                          lane_f opaque_depth) {
    mv_run_shading shading;
    if (MV_HAS(layer, MV_LIT))
        shading.light_ray = mv_light_grid_ray_of(params, ray);
    shading.may_be_at_face = mv_starts_near_face(layer, box_ray, run);
    shading.opaque_depth = opaque_depth;
    shading.importance = transmittance * transmittance;
    shading.gradient[0] = shading.gradient[1] = shading.gradient[2] = lane_of(0.0f);
    shading.reflection.tint = shading.reflection.highlight = lane_of(0.0f);
    shading.next = lane_of_int(-1);
    return shading;
}

/* The rays in which segment j is faint enough to borrow a gradient. So that a packet's rays tend to
 * agree, odd segments borrow most readily, and the first of each half run never does. */
MV_INLINE lane_mask mv_borrows_gradient(const mv_layer *layer, const mv_run_shading *shading, int j,
                                        lane_f depth) {
    float limit = j % MV_HALF_RUN == 0 || MV_HAS(layer, MV_LABELS | MV_GRADIENT_OPACITY) ? 0.0f
                  : j % 2                                                                ? MV_FAINT
                          : MV_FAINT / 8;
    return (shading->next == j) & (shading->importance * depth < limit);
}

/* Masks and shades segment j of a run. The rays that are not `active` have been shaded already.
 * With `has_gradient`, the caller has put the segment's gradient into `shading`. */
MV_INLINE void mv_shade_in_run(const mv_kernel_params *params, const mv_layer *layer,
                               const mv_box_ray *box_ray, const mv_run *run, int j,
                               lane_mask active, bool has_gradient, mv_run_shading *shading,
                               mv_segment *segment) {
    mv_optical *optical = &segment->optical, before = *optical;
    if (MV_HAS(layer, MV_SUBDIVIDED))
        optical->depth = lane_keep(active, optical->depth);
    if (MV_HAS(layer, MV_MASKED) && lane_any(optical->depth > 0.0f))
        *optical = mv_scale_optical(*optical, mv_unmasked_fraction(params, layer, box_ray,
                                                                   mv_sample_t(run, j),
                                                                   mv_sample_t(run, j + 1)));
    lane_mask shows = lane_min(optical->depth, shading->opaque_depth) > 0.0f;
    if (lane_any(shows)) {
        lane_mask is_new = shows & lane_not(mv_borrows_gradient(layer, shading, j, optical->depth));
        shading->next = lane_count(shows) * (j + 1);
        /* If the gradient alone decides the shading, the same gradient gives the same result. */
        if (!has_gradient && !lane_any(is_new) && !shading->may_be_at_face &&
            !MV_HAS(layer, MV_POST_CLASSIFY | MV_WIDE_SAMPLING | MV_CLIPPED | MV_LIT)) {
            mv_apply_reflection(shading->reflection, optical);
        } else {
            if (!has_gradient)
                mv_update_gradient(params, layer, false, mv_point_at(box_ray, segment->t),
                                   segment->tf_coord, is_new, shading->gradient);
            shading->reflection =
                mv_shade_segment(params, layer, false, shading->may_be_at_face, &shading->light_ray,
                                 box_ray, shading->gradient, segment);
        }
    }
    if (MV_HAS(layer, MV_SUBDIVIDED))
        *optical = mv_select_optical(active, *optical, before);
    /* Segments behind `opaque_depth` are invisible and need no shading, unless shading can change
     * the optical depth. */
    if (!MV_HAS(layer, MV_GRADIENT_OPACITY) && !(MV_HAS(layer, MV_RGB) && layer->sampler.alpha_aux))
        shading->opaque_depth = shading->opaque_depth - optical->depth;
}

#endif
