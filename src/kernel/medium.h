/* What one medium adds to a run. */
#ifndef MV_KERNEL_MEDIUM_H
#define MV_KERNEL_MEDIUM_H

#include "kernel/fast_ramp.h"
#include "kernel/subdivide.h"

/* Adds a run of labels, or of a layer with MV_GENERAL_TABLE whose `tf_coords` have been sampled. */
MV_INLINE void mv_add_general_run(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_camera_ray *ray, const mv_box_ray *box_ray,
                                  const mv_run *run, lane_f *tf_coords, mv_mixture *mix) {
    mv_segment segments[MV_RUN];
    if (!mv_is_label_medium(layer)) {
        mv_classify_run(params, layer, box_ray, run, tf_coords, segments);
    } else if (MV_HAS(layer, MV_NEAREST)) {
        MV_NO_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            segments[j] = mv_nearest_segment(params, layer, 1, box_ray, mv_sample_t(run, j),
                                             mv_sample_t(run, j + 1));
    } else {
        mv_fill_label_run(params, layer, box_ray, run, tf_coords, segments);
    }
    lane_i shaded = MV_HAS(layer, MV_SUBDIVIDED) ? mv_subdivide_run(params, layer, ray, box_ray,
                                                                    run, tf_coords, mix, segments)
                                                 : lane_of_int(0);
    if (MV_HAS(layer, MV_SHADED | MV_POST_CLASSIFY))
        mv_shade_run(params, layer, ray, box_ray, run, mix->opaque_depth, shaded, segments);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        mv_add_optical(&mix->segments[j], segments[j].optical);
}

/* Adds a medium's run to the mixture. Returns whether any ray gained optical depth in the last
 * segment, in which case the next run is unlikely to be empty. */
MV_INLINE bool mv_add_run(const mv_kernel_params *params, const mv_layer *layer,
                          const mv_camera_ray *ray, const mv_box_ray *box_ray, const mv_run *run,
                          mv_mixture *mix) {
    if (!(MV_POSSIBLE_FLAGS & (MV_PLAIN_TABLE | MV_GENERAL_TABLE | MV_LABELS)) ||
        MV_HAS(layer, MV_RAMP))
        return mv_add_ramp_run(params, layer, ray, box_ray, run, mix);
    bool is_label = mv_is_label_medium(layer);
    lane_f tf_coords[MV_RUN + 1];
    if (!is_label && !mv_sample_run(params, layer, box_ray, run, tf_coords))
        return false;
    mv_init_segments(mix);
    lane_f before = mix->segments[MV_RUN - 1].depth;
    if (is_label || ((MV_POSSIBLE_FLAGS & MV_GENERAL_TABLE) && !MV_HAS(layer, MV_PLAIN_TABLE)))
        mv_add_general_run(params, layer, ray, box_ray, run, tf_coords, mix);
    else
        mv_add_plain_run(params, layer, run, tf_coords, mix->segments);
    return lane_any(mix->segments[MV_RUN - 1].depth > before);
}

#endif
