/* The matter that a layer's table gives one segment of a ray. */
#ifndef MV_KERNEL_SEGMENT_H
#define MV_KERNEL_SEGMENT_H

#include "kernel/paint.h"

/* The matter between two entries, `length` apart from `t`.
 *
 * At a surface, matter fills only the denser end of the segment, and if it is thick only its front
 * shows. Colour and light taken from the whole segment would change with where the samples happen
 * to fall, and draw rings. */
MV_INLINE mv_segment mv_swept_segment(const mv_frame *frame, const mv_layer *layer, int channels,
                                      const mv_entry *from, const mv_entry *to, lane_f t,
                                      lane_f length) {
    const float tiny = 1e-30f, thick = 0.25f;
    lane_f mean[4];
    mv_sweep(channels, from, to, mean);
    mv_segment segment = {mv_matter_of(layer, channels, mean, length), t, from->level};
    lane_f depth = segment.matter.depth;
    lane_mask is_thick = depth > thick;
    bool recolors = channels > 1 && lane_any(is_thick);
    if (!recolors && !(MV_HAS(layer, MV_SHADED | MV_DRESSED) && lane_any(depth > 0.0f)))
        return segment;

    /* As fractions of the segment. `seen` is twice the mean depth that light comes from. */
    lane_f densest = lane_max(lane_max(from->value[0], to->value[0]), mean[0]);
    lane_f filled = mean[0] / lane_max(densest, lane_of(tiny));
    lane_f front = lane_keep(to->value[0] > from->value[0], 1.0f - filled);
    lane_f seen = filled / lane_max(1.0f + depth * (1.0f / 6), 0.5f * depth);
    lane_f middle = front + 0.5f * seen;
    segment.t = t + middle * length;
    segment.level = lane_mix(from->level, to->level, middle);
    if (recolors) {
        lane_f last_seen = lane_mix(from->level, to->level, front + seen);
        mv_entry end = mv_entry_at(frame, &layer->tf, channels, last_seen);
        mv_sweep(channels, from, &end, mean);
        lane_mask applies = is_thick & (mean[0] > 1e-12f);
        lane_f amount = depth / lane_max(mean[0], lane_of(1e-12f));
        MV_UNROLL
        for (int c = 1; c < channels; c++)
            segment.matter.color[c - 1] =
                lane_select(applies, mean[c] * amount, segment.matter.color[c - 1]);
    }
    return segment;
}

/* For how long, from t = `from` to `to`, a path is in voxels that are not NaN. */
MV_APART lane_f mv_length_in_numbers(const mv_frame *frame, const mv_sampler *sampler,
                                     const mv_path *path, lane_f from, lane_f to) {
    lane_f faces[3], length = lane_of(0.0f);
    mv_next_faces(sampler, path, from, to, faces);
    while (lane_any(from < to)) {
        lane_f end = mv_first_face(faces, from, to);
        lane_f level = mv_nearest(frame, sampler, mv_point_at(path, 0.5f * (from + end)));
        length = length + lane_keep(lane_not(lane_is_nan(level)), end - from);
        from = end;
    }
    return length;
}

/* Sweeps between two guarded levels. With one end NaN, the other fills the length `filled`. */
MV_INLINE mv_segment mv_guarded_segment(const mv_frame *frame, const mv_layer *layer, int channels,
                                        lane_f from, lane_f to, lane_f t, lane_f length,
                                        lane_f filled) {
    lane_mask from_nan = lane_is_nan(from), to_nan = lane_is_nan(to);
    lane_mask both_nan = from_nan & to_nan;
    t = t + lane_keep(from_nan & lane_not(to_nan), length - filled);
    length = lane_keep(lane_not(both_nan), lane_select(from_nan | to_nan, filled, length));
    from = lane_keep(lane_not(both_nan), lane_select(from_nan, to, from));
    to = lane_select(to_nan, from, to);
    mv_entry first = mv_entry_at(frame, &layer->tf, channels, from);
    mv_entry last = mv_entry_at(frame, &layer->tf, channels, to);
    return mv_swept_segment(frame, layer, channels, &first, &last, t, length);
}

/* The matter of one voxel, over a length, and its level. */
MV_INLINE mv_matter mv_voxel_matter(const mv_frame *frame, const mv_layer *layer, int channels,
                                    mv_point point, lane_f length, lane_f *level) {
    *level = mv_nearest(frame, &layer->sampler, point);
    if (MV_HAS(layer, MV_LABELS))
        return mv_scale_matter(mv_label_row(frame, &layer->tf, *level),
                               length * layer->view.extinction);
    if (MV_HAS(layer, MV_RGB))
        mv_take_brightest(frame, &layer->sampler, true, 1, &point, level);
    lane_mask is_number = lane_not(lane_is_nan(*level));
    mv_entry entry = mv_entry_at(frame, &layer->tf, channels, lane_keep(is_number, *level));
    mv_matter matter = mv_matter_of(layer, channels, entry.value, lane_keep(is_number, length));
    matter.depth = lane_max(matter.depth, lane_of(0.0f));
    if (MV_HAS(layer, MV_RGB))
        mv_take_rgb(frame, layer, point, entry.value[0], &matter);
    return matter;
}

/* The matter from t = `from` to `to` without interpolation. Values jump at voxel faces, so the
 * segment is cut at the first face along each axis: exact for steps of up to one voxel. Colours
 * count as far as they are seen, so that an opaque voxel is not tinted from behind. */
MV_APART mv_segment mv_stepped_segment(const mv_frame *frame, const mv_layer *layer, int channels,
                                       const mv_path *path, lane_f from, lane_f to) {
    lane_f faces[3];
    mv_next_faces(&layer->sampler, path, from, to, faces);
    lane_f zero = lane_of(0.0f), through = lane_of(1.0f), depth = zero, most_seen = zero;
    mv_segment segment = {mv_no_matter(), from, zero};
    MV_NO_UNROLL
    for (int part = 0; part < 4; part++) {
        if (!lane_any(from < to))
            break;
        lane_f end = mv_first_face(faces, from, to), level;
        mv_matter matter = mv_voxel_matter(
            frame, layer, channels, mv_point_at(path, 0.5f * (from + end)), end - from, &level);
        lane_f own = matter.depth;
        matter = mv_scale_matter(matter, through * mv_escape(own));
        lane_mask dominates = matter.depth > most_seen;
        segment.t = lane_select(dominates, lane_mix(from, end, 1.0f / (2.0f + own)), segment.t);
        segment.level = lane_select(dominates, level, segment.level);
        most_seen = lane_max(most_seen, matter.depth);
        mv_add_matter(&segment.matter, matter);
        through = lane_max(through - matter.depth, zero);
        depth = depth + own;
        from = end;
    }
    segment.matter = mv_scale_matter(segment.matter, 1.0f / mv_escape(depth));
    segment.matter.depth = depth;
    return segment;
}

#endif
