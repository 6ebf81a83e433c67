/* What one layer adds to a run: MV_RUN segments of a ray's lattice, cut to a part of it. */
#ifndef MV_KERNEL_RUN_H
#define MV_KERNEL_RUN_H

#include "kernel/shade.h"

typedef struct {
    lane_f start, step; /* sample j is at start + j * step... */
    lane_f from, to;    /* ...or the nearer of these; a lane that sits out has from == to */
} mv_run;

/* One layer's part of a segment, with the place and level that the eye mostly sees of it. */
typedef struct {
    mv_matter matter;
    lane_f t, level;
} mv_segment;

MV_INLINE lane_f mv_sample_t(const mv_run *run, int j) {
    return lane_clamp(run->start + (float)j * run->step, run->from, run->to);
}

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
    lane_f depth = segment.matter.at[0];
    lane_mask is_thick = depth > thick;
    bool recolors = channels > 1 && lane_any(is_thick);
    if (!recolors && !MV_HAS(layer, MV_SHADED))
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
        mv_entry end = mv_entry_at(frame, layer, channels, last_seen);
        mv_sweep(channels, from, &end, mean);
        lane_mask applies = is_thick & (mean[0] > 1e-12f);
        lane_f amount = depth / lane_max(mean[0], lane_of(1e-12f));
        MV_UNROLL
        for (int c = 1; c < channels; c++)
            segment.matter.at[c] = lane_select(applies, mean[c] * amount, segment.matter.at[c]);
    }
    return segment;
}

/* Sweeps between two guarded levels. With one end NaN, the other fills half of the segment. */
MV_INLINE mv_segment mv_guarded_segment(const mv_frame *frame, const mv_layer *layer, int channels,
                                        lane_f from, lane_f to, lane_f t, lane_f length) {
    lane_mask from_nan = lane_is_nan(from), to_nan = lane_is_nan(to);
    lane_mask both_nan = from_nan & to_nan;
    length = lane_keep(lane_not(both_nan), lane_select(from_nan | to_nan, 0.5f * length, length));
    t = t + lane_keep(from_nan, length);
    from = lane_keep(lane_not(both_nan), lane_select(from_nan, to, from));
    to = lane_select(to_nan, from, to);
    mv_entry first = mv_entry_at(frame, layer, channels, from);
    mv_entry last = mv_entry_at(frame, layer, channels, to);
    return mv_swept_segment(frame, layer, channels, &first, &last, t, length);
}

/* The matter from t = `from` to `to` without interpolation. Values jump at voxel faces, so the
 * segment is cut at the first face along each axis: exact for steps of up to one voxel. */
MV_INLINE mv_segment mv_stepped_segment(const mv_frame *frame, const mv_layer *layer, int channels,
                                        const mv_path *path, lane_f from, lane_f to) {
    mv_point point = mv_point_at(path, from);
    lane_f faces[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f held = lane_clamp(point.at[a], lane_of(0.0f), lane_of(layer->axis[a].size));
        lane_f face = lane_floor(held) + lane_keep(path->inverse[a] > 0.0f, lane_of(1.0f));
        faces[a] = lane_clamp((face - path->origin[a]) * path->inverse[a], from, to);
    }
    lane_f zero = lane_of(0.0f);
    mv_segment segment = {{{zero, zero, zero, zero}}, from, zero};
    MV_NO_UNROLL
    for (int part = 0; part < 4; part++) {
        if (!lane_any(from < to))
            break;
        lane_f end = to;
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            end = lane_select(faces[a] > from, lane_min(end, faces[a]), end);
        lane_f middle = 0.5f * (from + end);
        lane_f level = mv_nearest(frame, layer, mv_point_at(path, middle));
        lane_mask is_number = lane_not(lane_is_nan(level));
        mv_entry entry = mv_entry_at(frame, layer, channels, lane_keep(is_number, level));
        mv_matter matter =
            mv_matter_of(layer, channels, entry.value, lane_keep(is_number, end - from));
        lane_mask dominates = matter.at[0] > segment.matter.at[0];
        segment.t = lane_select(dominates, middle, segment.t);
        segment.level = lane_select(dominates, level, segment.level);
        matter.at[0] = lane_max(matter.at[0], zero);
        mv_add_matter(&segment.matter, matter);
        from = end;
    }
    return segment;
}

/* Any layer, a segment at a time. */
MV_INLINE void mv_fill_run(const mv_frame *frame, const mv_layer *layer, int channels,
                           const mv_path *path, const mv_run *run, const lane_f *levels,
                           const lane_i *pieces, mv_matter *matter) {
    mv_entry last = mv_entry_in(frame, layer, channels, levels[0], pieces[0]);
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f t = mv_sample_t(run, j), end = mv_sample_t(run, j + 1);
        mv_segment segment;
        if (MV_HAS(layer, MV_NEAREST)) {
            segment = mv_stepped_segment(frame, layer, channels, path, t, end);
        } else if (MV_HAS(layer, MV_GUARDED)) {
            segment =
                mv_guarded_segment(frame, layer, channels, levels[j], levels[j + 1], t, end - t);
        } else {
            mv_entry next = mv_entry_in(frame, layer, channels, levels[j + 1], pieces[j + 1]);
            segment = mv_swept_segment(frame, layer, channels, &last, &next, t, end - t);
            last = next;
        }
        if (MV_HAS(layer, MV_SHADED) && lane_any(segment.matter.at[0] > 0.0f))
            mv_shade(frame, layer, path, segment.t, segment.level, &segment.matter);
        matter[j] = segment.matter;
    }
}

/* An interpolated, unshaded layer of one colour: the same numbers as above, in straight code. */
MV_INLINE void mv_add_plain_run(const mv_frame *frame, const mv_layer *layer, const mv_run *run,
                                const lane_f *levels, const lane_i *pieces, mv_matter *sums) {
    mv_entry last = mv_entry_in(frame, layer, 1, levels[0], pieces[0]);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        mv_entry next = mv_entry_in(frame, layer, 1, levels[j + 1], pieces[j + 1]);
        lane_f mean[4];
        mv_sweep(1, &last, &next, mean);
        lane_f length = mv_sample_t(run, j + 1) - mv_sample_t(run, j);
        mv_add_matter(&sums[j], mv_matter_of(layer, 1, mean, length));
        last = next;
    }
}

MV_INLINE void mv_add_run(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                          const mv_run *run, mv_matter sums[MV_RUN]) {
    mv_point points[MV_RUN + 1];
    lane_f levels[MV_RUN + 1];
    lane_i pieces[MV_RUN + 1];
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++)
        points[j] = mv_point_at(path, mv_sample_t(run, j));
    if (MV_HAS(layer, MV_NEAREST)) {
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++)
            levels[j] = lane_of(0.0f); /* it samples between the faces instead */
    } else {
        mv_sample(frame, layer, MV_RUN + 1, points, levels);
    }
    mv_find_pieces(frame, layer, MV_RUN + 1, levels, pieces);
    if (!MV_HAS(layer, MV_NEAREST | MV_GUARDED | MV_COLORED | MV_SHADED)) {
        mv_add_plain_run(frame, layer, run, levels, pieces, sums);
        return;
    }
    /* A rolled loop needs arrays in memory; these copies let a GPU keep the others in registers. */
    lane_f stored_levels[MV_RUN + 1];
    lane_i stored_pieces[MV_RUN + 1];
    mv_matter matter[MV_RUN];
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++) {
        stored_levels[j] = levels[j];
        stored_pieces[j] = pieces[j];
    }
    if (MV_HAS(layer, MV_COLORED))
        mv_fill_run(frame, layer, 4, path, run, stored_levels, stored_pieces, matter);
    else
        mv_fill_run(frame, layer, 1, path, run, stored_levels, stored_pieces, matter);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        mv_add_matter(&sums[j], matter[j]);
}

#endif
