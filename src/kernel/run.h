/* What one layer adds to a run. */
#ifndef MV_KERNEL_RUN_H
#define MV_KERNEL_RUN_H

#include "kernel/fast_ramp.h"
#include "kernel/finish.h"
#include "kernel/segment.h"

/* Any layer with a table of pieces, a segment at a time. */
MV_INLINE void mv_fill_run(const mv_frame *frame, const mv_layer *layer, int channels,
                           const mv_path *path, const mv_run *run, const lane_f *levels,
                           const lane_i *pieces, mv_segment *segments) {
    mv_entry last = mv_entry_in(frame, &layer->tf, channels, levels[0], pieces[0]);
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        lane_f t = mv_sample_t(run, j), end = mv_sample_t(run, j + 1);
        if (MV_HAS(layer, MV_NEAREST)) {
            segments[j] = mv_stepped_segment(frame, layer, channels, path, t, end);
        } else if (MV_HAS(layer, MV_GUARDED)) {
            lane_f filled = end - t;
            if (lane_any(lane_is_nan(levels[j]) ^ lane_is_nan(levels[j + 1])))
                filled = mv_length_in_numbers(frame, &layer->sampler, path, t, end);
            segments[j] = mv_guarded_segment(frame, layer, channels, levels[j], levels[j + 1], t,
                                             end - t, filled);
        } else {
            mv_entry next = mv_entry_in(frame, &layer->tf, channels, levels[j + 1], pieces[j + 1]);
            segments[j] = mv_swept_segment(frame, layer, channels, &last, &next, t, end - t);
            last = next;
        }
    }
}

/* An interpolated, unshaded layer of one colour: the same numbers as above, in straight code. */
MV_INLINE void mv_add_plain_run(const mv_frame *frame, const mv_layer *layer, const mv_run *run,
                                const lane_f *levels, const lane_i *pieces, mv_matter *sums) {
    mv_entry last = mv_entry_in(frame, &layer->tf, 1, levels[0], pieces[0]);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        mv_entry next = mv_entry_in(frame, &layer->tf, 1, levels[j + 1], pieces[j + 1]);
        lane_f mean[4];
        mv_sweep(1, &last, &next, mean);
        lane_f length = mv_sample_t(run, j + 1) - mv_sample_t(run, j);
        mv_add_matter(&sums[j], mv_matter_of(layer, 1, mean, length));
        last = next;
    }
}

/* The levels at the ends of a run's segments. False if they are sure to add nothing. */
MV_INLINE bool mv_sample_run(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                             const mv_run *run, lane_f levels[MV_RUN + 1]) {
    if (MV_HAS(layer, MV_NEAREST)) {
        MV_UNROLL
        for (int j = 0; j <= MV_RUN; j++)
            levels[j] = lane_of(0.0f); /* it samples between the faces instead */
        return true;
    }
    if (MV_HAS(layer, MV_RGB) || !mv_is_even(run) ||
        !mv_sample_in_beat(frame, &layer->sampler, path, run->beat, 0.0f, MV_RUN + 1, levels)) {
        mv_point points[MV_RUN + 1];
        mv_points_of(path, run, points);
        mv_sample(frame, &layer->sampler, MV_RUN + 1, points, levels);
        if (MV_HAS(layer, MV_RGB))
            mv_take_brightest(frame, &layer->sampler, false, MV_RUN + 1, points, levels);
    }
    lane_f highest = levels[0];
    MV_UNROLL
    for (int j = 1; j <= MV_RUN; j++)
        highest = lane_max(highest, levels[j]);
    return MV_HAS(layer, MV_GUARDED) ||
           lane_any((highest >= layer->tf.clear_below) & (run->from < run->to));
}

/* Adds a plain layer's run to `sums` and returns false; or else fills `segments`. */
MV_INLINE bool mv_classify_run(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                               const mv_run *run, const lane_f *levels, mv_matter *sums,
                               mv_segment *segments) {
    lane_i pieces[MV_RUN + 1];
    mv_find_pieces(frame, &layer->tf, MV_RUN + 1, levels, pieces);
    if (!(MV_POSSIBLE_FLAGS & MV_FULL) || MV_HAS(layer, MV_SIMPLE)) {
        mv_add_plain_run(frame, layer, run, levels, pieces, sums);
        return false;
    }
    /* A rolled loop needs arrays in memory; these copies let a GPU keep the others in registers. */
    lane_f stored_levels[MV_RUN + 1];
    lane_i stored_pieces[MV_RUN + 1];
    MV_UNROLL
    for (int j = 0; j <= MV_RUN; j++) {
        stored_levels[j] = levels[j];
        stored_pieces[j] = pieces[j];
    }
    if (MV_HAS(layer, MV_COLORED))
        mv_fill_run(frame, layer, 4, path, run, stored_levels, stored_pieces, segments);
    else
        mv_fill_run(frame, layer, 1, path, run, stored_levels, stored_pieces, segments);
    return true;
}

/* Each segment has its own light: shared between two, it draws rings on thin layers such as skin.
 */
MV_INLINE void mv_finish_run(const mv_frame *frame, const mv_layer *layer, const mv_ray *ray,
                             const mv_path *path, const mv_run *run, lane_f deepest_seen,
                             mv_segment *segments) {
    bool may_be_face = mv_starts_near_face(layer, path, run);
    mv_light_ray in_light;
    if (MV_HAS(layer, MV_LIT))
        in_light = mv_light_ray_of(frame, ray);
    MV_NO_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        mv_matter *matter = &segments[j].matter;
        if (MV_HAS(layer, MV_MASKED) && lane_any(matter->depth > 0.0f))
            *matter =
                mv_scale_matter(*matter, mv_unmasked_share(frame, layer, path, mv_sample_t(run, j),
                                                           mv_sample_t(run, j + 1)));
        if (lane_any(lane_min(matter->depth, deepest_seen) > 0.0f))
            mv_finish(frame, layer, false, may_be_face, &in_light, path, &segments[j]);
        /* What no ray sees may stay unfinished, unless that would change its depth. */
        if (!MV_HAS(layer, MV_EDGED) && !(MV_HAS(layer, MV_RGB) && layer->sampler.alpha_aux))
            deepest_seen = deepest_seen - matter->depth;
    }
}

/* Returns whether the run ends in matter, so that the next is likely to have some. */
MV_INLINE bool mv_add_run(const mv_frame *frame, const mv_layer *layer, const mv_ray *ray,
                          const mv_path *path, const mv_run *run, mv_mixture *mix) {
    if (!(MV_POSSIBLE_FLAGS & (MV_SIMPLE | MV_FULL | MV_LABELS)) || MV_HAS(layer, MV_RAMP))
        return mv_add_ramp_run(frame, layer, ray, path, run, mix);
    bool is_label = MV_HAS(layer, MV_LABELS) || !(MV_POSSIBLE_FLAGS & (MV_SIMPLE | MV_FULL));
    lane_f levels[MV_RUN + 1];
    if (!is_label && !mv_sample_run(frame, layer, path, run, levels))
        return false;
    mv_open_segments(mix);
    lane_f before = mix->segments[MV_RUN - 1].depth;
    mv_segment segments[MV_RUN];
    if (is_label && MV_HAS(layer, MV_NEAREST)) {
        MV_NO_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            segments[j] = mv_stepped_segment(frame, layer, 1, path, mv_sample_t(run, j),
                                             mv_sample_t(run, j + 1));
    } else if (is_label) {
        mv_fill_label_run(frame, layer, path, run, segments);
    }
    if (is_label || mv_classify_run(frame, layer, path, run, levels, mix->segments, segments)) {
        if (MV_HAS(layer, MV_SHADED | MV_DRESSED))
            mv_finish_run(frame, layer, ray, path, run, mix->deepest_seen, segments);
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            mv_add_matter(&mix->segments[j], segments[j].matter);
    }
    return lane_any(mix->segments[MV_RUN - 1].depth > before);
}

#endif
