/* How a medium reads its transfer function: from the pieces, or from a GPU's two-dimensional
 * pre-integration table if the kernel has MV_HAS_TABLE_TEXTURE (cuda/host/fast_table.h). */
#ifndef MV_KERNEL_FAST_TABLE_H
#define MV_KERNEL_FAST_TABLE_H

#include "kernel/classify.h"

#if MV_HAS_TABLE_TEXTURE

MV_INLINE mv_tf_sample mv_medium_sample_at(const mv_kernel_params *, const mv_layer *, int,
                                           lane_f tf_coord) {
    mv_tf_sample sample = {tf_coord};
    return sample;
}

MV_INLINE lane_f mv_medium_extinction(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_tf_sample *sample, lane_mask active) {
    const mv_table_range *range = &layer->table_range;
    lane_f x = sample->tf_coord, inside = mv_fetch_preintegrated(params, range, x, x, active).at[0];
    return lane_select(
        x < range->low, lane_of(range->below[0]),
        lane_select(x > range->high, lane_of(range->above[0]), inside * range->per_texel));
}

/* The table covers only the range in which the function changes. The parts of the segment below and
 * above that range add their constant values. Rays that are not `active` take the table to be
 * transparent. */
MV_INLINE void mv_medium_mean(const mv_kernel_params *params, const mv_layer *layer, int channels,
                              const mv_tf_sample *from, const mv_tf_sample *to, lane_mask active,
                              lane_f mean[4]) {
    const mv_table_range *range = &layer->table_range;
    lane_f low = lane_min(from->tf_coord, to->tf_coord),
           high = lane_max(from->tf_coord, to->tf_coord);
    lane_f inverse_span = 1.0f / lane_max(high - low, lane_of(1e-20f));
    lane_f below = lane_saturate((range->low - low) * inverse_span);
    lane_f above = lane_saturate((high - range->high) * inverse_span);
    lane_f inside = lane_saturate(1.0f - below - above) * range->per_texel;
    mv_lane_float4 texel =
        mv_fetch_preintegrated(params, range, from->tf_coord, to->tf_coord, active);
    MV_UNROLL
    for (int c = 0; c < channels; c++)
        mean[c] = inside * texel.at[c] + below * range->below[c] + above * range->above[c];
}

#else

MV_INLINE mv_tf_sample mv_medium_sample_at(const mv_kernel_params *params, const mv_layer *layer,
                                           int channels, lane_f tf_coord) {
    return mv_tf_sample_at(params, &layer->tf, channels, tf_coord);
}

MV_INLINE lane_f mv_medium_extinction(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_tf_sample *sample, lane_mask active) {
    (void)params, (void)layer, (void)active;
    return mv_tf_value(sample, 0);
}

MV_INLINE void mv_medium_mean(const mv_kernel_params *params, const mv_layer *layer, int channels,
                              const mv_tf_sample *from, const mv_tf_sample *to, lane_mask active,
                              lane_f mean[4]) {
    (void)params, (void)layer, (void)active;
    mv_preintegrate(channels, from, to, mean);
}

#endif
#endif
