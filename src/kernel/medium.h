/* What one medium adds to a run. */
#ifndef MV_KERNEL_MEDIUM_H
#define MV_KERNEL_MEDIUM_H

#include "kernel/fast_ramp.h"
#include "kernel/subdivide.h"

/* Fills those of a run's `segments` that may show, and returns them. `*is_shaded` gets a bit for
 * each segment that needs no more shading in that ray. */
MV_INLINE mv_run_bits mv_fill_run(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_camera_ray *ray, const mv_box_ray *box_ray,
                                  const mv_run *run, const mv_mixture *mix, lane_f *tf_coords,
                                  mv_run_bits shown, mv_segment *segments, lane_i *is_shaded) {
    if (MV_HAS(layer, MV_NEAREST)) {
        int channels = MV_HAS(layer, MV_COLORED) && !mv_is_label_medium(layer) ? 4 : 1;
        MV_NO_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            segments[j] = mv_nearest_segment(params, layer, channels, box_ray, mv_sample_t(run, j),
                                             mv_sample_t(run, j + 1));
        return MV_ALL_SEGMENTS;
    }
    if (mv_is_label_medium(layer))
        shown = mv_fill_label_run(params, layer, box_ray, run, tf_coords, segments);
    else
        mv_classify_run(params, layer, box_ray, run, tf_coords, shown, segments);
    if (MV_HAS(layer, MV_SUBDIVIDED))
        *is_shaded =
            mv_subdivide_run(params, layer, ray, box_ray, run, tf_coords, mix, &shown, segments);
    return shown;
}

/* Adds a run of a medium that is no ramp. Unless it has labels or MV_NEAREST, `tf_coords` have been
 * sampled, and only the `shown` segments may show.
 *
 * Where arrays are slow and each segment depends on its two ends alone, it is classified just
 * before it is shaded and added. Otherwise all are classified first. */
MV_INLINE bool mv_add_table_run(const mv_kernel_params *params, const mv_layer *layer,
                                const mv_camera_ray *ray, const mv_box_ray *box_ray,
                                const mv_run *run, lane_f *tf_coords, mv_run_bits shown,
                                mv_mixture *mix) {
    bool is_filled = !MV_AVOIDS_ARRAYS || !(MV_POSSIBLE_FLAGS & MV_UNDIVIDED) ||
                     mv_is_label_medium(layer) || MV_HAS(layer, MV_NEAREST | MV_SUBDIVIDED) ||
                     mv_meets_nan(layer, tf_coords);
    mv_segment segments[MV_RUN];
    lane_i is_shaded = lane_of_int(0);
    if (is_filled)
        shown = mv_fill_run(params, layer, ray, box_ray, run, mix, tf_coords, shown, segments,
                            &is_shaded);
    if (!shown)
        return false;
    mv_init_segments(mix);
    mv_run_shading shading =
        mv_begin_shading(params, layer, ray, box_ray, run, mix->transmittance, mix->opaque_depth);
    mv_tf_sample last = {0};
    bool has_depth = false;
    MV_FOR_EACH_BIT(i, is_filled ? shown << 1 : shown | shown << 1) {
        mv_segment segment;
        if (is_filled) {
            segment = segments[i - 1];
        } else {
            bool ends_segment = (shown << 1 >> i) & 1;
            lane_f tf_coord;
            MV_WITH_INDEX(index, i, tf_coord = tf_coords[index]);
            if (MV_HAS(layer, MV_COLORED))
                mv_classify_up_to(params, layer, 4, run, i, tf_coord, ends_segment, &last,
                                  &segment);
            else
                mv_classify_up_to(params, layer, 1, run, i, tf_coord, ends_segment, &last,
                                  &segment);
            if (!ends_segment)
                continue;
        }
        if (MV_HAS(layer, MV_SHADED | MV_POST_CLASSIFY))
            mv_shade_in_run(params, layer, box_ray, run, i - 1, (is_shaded & 1 << (i - 1)) == 0,
                            false, &shading, &segment);
        mv_add_to_mixture(params, mix, i - 1, segment.optical);
        has_depth = i == MV_RUN && lane_any(segment.optical.depth > 0.0f);
    }
    return has_depth;
}

/* Whether each segment of a run needs no more than one fetch from the table texture. */
MV_INLINE bool mv_is_plain_run(const mv_layer *layer, const mv_run *run, const lane_f *tf_coords) {
    return MV_HAS_TABLE_TEXTURE && MV_HAS(layer, MV_PLAIN_TABLE) &&
           !(MV_HAS(layer, MV_COLORED) &&
             lane_any(run->step * (layer->view.extinction * layer->table_range.peak) > MV_THICK)) &&
           !mv_meets_nan(layer, tf_coords);
}

/* Adds such a run. It has no branch for each segment, so that all its fetches overlap. */
MV_INLINE bool mv_add_plain_run(const mv_kernel_params *params, const mv_layer *layer,
                                const mv_run *run, const lane_f *tf_coords, mv_mixture *mix) {
    lane_mask shows[MV_RUN];
    mv_rays_that_may_show(layer, run, tf_coords, shows);
    lane_mask any_shows = shows[0];
    MV_UNROLL
    for (int j = 1; j < MV_RUN; j++)
        any_shows = any_shows | shows[j];
    if (!lane_any(any_shows))
        return false;
    mv_init_segments(mix);
    mv_optical optical;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++) {
        mv_tf_sample from = mv_medium_sample_at(params, layer, 4, tf_coords[j]);
        mv_tf_sample to = mv_medium_sample_at(params, layer, 4, tf_coords[j + 1]);
        lane_f mean[4];
        mv_medium_mean(params, layer, 4, &from, &to, shows[j], mean);
        optical = mv_optical_of(layer, MV_HAS(layer, MV_COLORED) ? 4 : 1, mean,
                                mv_sample_t(run, j + 1) - mv_sample_t(run, j));
        if (MV_COMPOSITES_AT_ONCE && MV_HAS(layer, MV_COLORED))
            mv_add_segments(params, &optical, 1, true, &mix->gathered);
        else
            mv_add_to_mixture(params, mix, j, optical);
    }
    return lane_any(optical.depth > 0.0f);
}

/* Adds a medium's run to the mixture. Returns whether any ray gained optical depth in the last
 * segment, in which case the next run is unlikely to be empty. */
MV_INLINE bool mv_add_run(const mv_kernel_params *params, const mv_layer *layer,
                          const mv_camera_ray *ray, const mv_box_ray *box_ray, const mv_run *run,
                          mv_mixture *mix) {
    if (!(MV_POSSIBLE_FLAGS & (MV_TABLE | MV_LABELS)) || MV_HAS(layer, MV_RAMP))
        return mv_add_ramp_run(params, layer, ray, box_ray, run, mix);
    lane_f tf_coords[MV_RUN + 1];
    mv_run_bits shown = MV_ALL_SEGMENTS;
    if (!mv_is_label_medium(layer) && !MV_HAS(layer, MV_NEAREST)) {
        mv_sample_run(params, layer, box_ray, run, tf_coords);
        if (mv_is_plain_run(layer, run, tf_coords))
            return mv_add_plain_run(params, layer, run, tf_coords, mix);
        shown = mv_segments_that_may_show(layer, run, tf_coords);
    }
    return (shown || (MV_HAS(layer, MV_SUBDIVIDED) && mv_may_hide_peak(layer, run, tf_coords))) &&
           mv_add_table_run(params, layer, ray, box_ray, run, tf_coords, shown, mix);
}

#endif
