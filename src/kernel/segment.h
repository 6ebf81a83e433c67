/* The optical depth and colour that a layer's table gives one segment of a ray. */
#ifndef MV_KERNEL_SEGMENT_H
#define MV_KERNEL_SEGMENT_H

#include "kernel/colors.h"
#include "kernel/fast_table.h"

/* Above this optical depth, a segment's front hides enough of its back to change its colour. */
#define MV_THICK 0.25f
/* With a table texture, a segment with less optical depth than this is shaded at its middle. */
#define MV_UNSEEN_DEPTH 0.02f

/* The segment that starts at `t` and is `length` long, with the table's samples `from` and `to` at
 * its ends.
 *
 * At the boundary of an object, the medium fills only the denser end of the segment, and if it is
 * optically thick only its front is visible. So the colour and the point for shading are taken from
 * that visible part. Taken from the whole segment, they would change with where the samples happen
 * to fall, and draw rings (wood-grain artefacts). */
MV_INLINE mv_segment mv_preintegrated_segment(const mv_kernel_params *params, const mv_layer *layer,
                                              int channels, const mv_tf_sample *from,
                                              const mv_tf_sample *to, lane_f t, lane_f length) {
    const float tiny = 1e-30f;
    float least = MV_HAS_TABLE_TEXTURE && !MV_HAS(layer, MV_POST_CLASSIFY) ? MV_UNSEEN_DEPTH : 0.0f;
    lane_f mean[4];
    mv_medium_mean(params, layer, channels, from, to, length > 0.0f, mean);
    mv_segment segment = {mv_optical_of(layer, channels, mean, length), t, from->tf_coord};
    lane_f depth = segment.optical.depth;
    if (least > 0.0f) {
        segment.t = t + 0.5f * length;
        segment.tf_coord = 0.5f * (from->tf_coord + to->tf_coord);
    }
    lane_mask is_thick = depth > MV_THICK;
    bool recolors = channels > 1 && lane_any(is_thick);
    if (!recolors && !(MV_HAS(layer, MV_SHADED | MV_POST_CLASSIFY) && lane_any(depth > least)))
        return segment;

    /* The medium is modelled as a slab of constant extinction. As fractions of the segment, `front`
     * is where the slab starts, `filled` is its thickness, and `visible` is twice the mean depth
     * within it that light comes from. */
    lane_f at_from = mv_medium_extinction(params, layer, from, depth > least),
           at_to = mv_medium_extinction(params, layer, to, depth > least);
    lane_f max_extinction = lane_max(lane_max(at_from, at_to), mean[0]);
    lane_f filled = mean[0] / lane_max(max_extinction, lane_of(tiny));
    lane_f front = lane_keep(at_to > at_from, 1.0f - filled);
    lane_f visible = filled / lane_max(1.0f + depth * (1.0f / 6), 0.5f * depth);
    lane_f middle = front + 0.5f * visible;
    if (least > 0.0f)
        middle = lane_select(depth > least, middle, lane_of(0.5f));
    segment.t = t + middle * length;
    segment.tf_coord = lane_mix(from->tf_coord, to->tf_coord, middle);
    if (recolors) {
        lane_f last_visible = lane_mix(from->tf_coord, to->tf_coord, front + visible);
        mv_tf_sample end = mv_medium_sample_at(params, layer, channels, last_visible);
        mv_medium_mean(params, layer, channels, from, &end, is_thick, mean);
        lane_mask applies = is_thick & (mean[0] > 1e-12f);
        lane_f scale = depth / lane_max(mean[0], lane_of(1e-12f));
        MV_UNROLL
        for (int c = 1; c < channels; c++)
            segment.optical.color[c - 1] =
                lane_select(applies, mean[c] * scale, segment.optical.color[c - 1]);
    }
    return segment;
}

/* The length of the ray, between t = `from` and `to`, that lies in voxels that are not NaN. */
MV_NOINLINE lane_f mv_non_nan_length(const mv_kernel_params *params, const mv_sampler *sampler,
                                     const mv_box_ray *box_ray, lane_f from, lane_f to) {
    lane_f faces[3], length = lane_of(0.0f);
    mv_next_faces(sampler, box_ray, from, to, faces);
    while (lane_any(from < to)) {
        lane_f end = mv_first_face(faces, from, to);
        lane_f tf_coord =
            mv_sample_nearest(params, sampler, mv_point_at(box_ray, 0.5f * (from + end)));
        length = length + lane_keep(lane_not(lane_is_nan(tf_coord)), end - from);
        from = end;
    }
    return length;
}

/* As mv_preintegrated_segment, between the tf coordinates `from` and `to`, which may be NaN. If
 * just one is NaN, the other holds over the length `filled` at its own end of the segment. */
MV_INLINE mv_segment mv_wide_segment(const mv_kernel_params *params, const mv_layer *layer,
                                     int channels, lane_f from, lane_f to, lane_f t, lane_f length,
                                     lane_f filled) {
    lane_mask from_nan = lane_is_nan(from), to_nan = lane_is_nan(to);
    lane_mask both_nan = from_nan & to_nan;
    t = t + lane_keep(from_nan & lane_not(to_nan), length - filled);
    length = lane_keep(lane_not(both_nan), lane_select(from_nan | to_nan, filled, length));
    from = lane_keep(lane_not(both_nan), lane_select(from_nan, to, from));
    to = lane_select(to_nan, from, to);
    mv_tf_sample first = mv_medium_sample_at(params, layer, channels, from);
    mv_tf_sample last = mv_medium_sample_at(params, layer, channels, to);
    return mv_preintegrated_segment(params, layer, channels, &first, &last, t, length);
}

/* The optical depth and colour of `length` units of t in the voxel at a point. It also gives that
 * voxel's tf coordinate. */
MV_INLINE mv_optical mv_voxel_optical(const mv_kernel_params *params, const mv_layer *layer,
                                      int channels, mv_point point, lane_f length,
                                      lane_f *tf_coord) {
    *tf_coord = mv_sample_nearest(params, &layer->sampler, point);
    if (MV_HAS(layer, MV_LABELS))
        return mv_scale_optical(mv_label_optical(params, &layer->tf, *tf_coord),
                                length * layer->view.extinction);
    if (MV_HAS(layer, MV_RGB))
        mv_max_of_channels(params, &layer->sampler, true, 1, &point, tf_coord);
    lane_mask is_number = lane_not(lane_is_nan(*tf_coord));
    mv_tf_sample sample =
        mv_tf_sample_at(params, &layer->tf, channels, lane_keep(is_number, *tf_coord));
    lane_f values[4];
    MV_UNROLL
    for (int c = 0; c < 4; c++)
        values[c] = mv_tf_value(&sample, c < channels ? c : 0);
    mv_optical optical = mv_optical_of(layer, channels, values, lane_keep(is_number, length));
    optical.depth = lane_max(optical.depth, lane_of(0.0f));
    if (MV_HAS(layer, MV_RGB))
        mv_apply_rgb(params, layer, point, values[0], &optical);
    return optical;
}

/* The segment from t = `from` to `to` with nearest-neighbour sampling. Values jump at voxel faces,
 * so the segment is split at the first face along each axis, which is exact for steps of up to one
 * voxel. Each part's colour is weighted by how much of it is visible, so that an opaque voxel is
 * not tinted from behind. */
MV_NOINLINE mv_segment mv_nearest_segment(const mv_kernel_params *params, const mv_layer *layer,
                                          int channels, const mv_box_ray *box_ray, lane_f from,
                                          lane_f to) {
    lane_f faces[3];
    mv_next_faces(&layer->sampler, box_ray, from, to, faces);
    lane_f zero = lane_of(0.0f), transmittance = lane_of(1.0f), depth = zero,
           max_contribution = zero;
    mv_segment segment = {mv_vacuum(), from, zero};
    MV_NO_UNROLL
    for (int part = 0; part < 4; part++) {
        if (!lane_any(from < to))
            break;
        lane_f end = mv_first_face(faces, from, to), tf_coord;
        mv_optical optical =
            mv_voxel_optical(params, layer, channels, mv_point_at(box_ray, 0.5f * (from + end)),
                             end - from, &tf_coord);
        lane_f part_depth = optical.depth;
        optical = mv_scale_optical(optical, transmittance * mv_mean_transmittance(part_depth));
        lane_mask dominates = optical.depth > max_contribution;
        segment.t =
            lane_select(dominates, lane_mix(from, end, 1.0f / (2.0f + part_depth)), segment.t);
        segment.tf_coord = lane_select(dominates, tf_coord, segment.tf_coord);
        max_contribution = lane_max(max_contribution, optical.depth);
        mv_add_optical(&segment.optical, optical);
        transmittance = lane_max(transmittance - optical.depth, zero);
        depth = depth + part_depth;
        from = end;
    }
    segment.optical = mv_scale_optical(segment.optical, 1.0f / mv_mean_transmittance(depth));
    segment.optical.depth = depth;
    return segment;
}

#endif
