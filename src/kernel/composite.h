/* Front-to-back compositing of a run's segments into a ray's colour. */
#ifndef MV_KERNEL_COMPOSITE_H
#define MV_KERNEL_COMPOSITE_H

#include "kernel/mixture.h"

/* As mv_add_segments, with the cheaper formula if all segments of the packet are thin. */
MV_INLINE void mv_add_in_order(const mv_kernel_params *params, const mv_optical *sums, int count,
                               mv_ray_color *gathered) {
    lane_f deepest = sums[0].depth;
    MV_UNROLL
    for (int j = 1; j < count; j++)
        deepest = lane_max(deepest, sums[j].depth);
    if (lane_any(deepest > MV_THIN))
        mv_add_segments(params, sums, count, false, gathered);
    else
        mv_add_segments(params, sums, count, true, gathered);
}

/* Composites a run. Each ray has its media either in the segments or in the merged segments, so the
 * order of the two does not matter. */
MV_INLINE void mv_composite(const mv_kernel_params *params, const mv_mixture *mix,
                            mv_ray_color *gathered) {
    if (MV_COMPOSITES_AT_ONCE)
        *gathered = mix->gathered;
    else if (mv_has_segments(mix))
        mv_add_in_order(params, mix->segments, MV_RUN, gathered);
    if (MV_HAS(params, MV_MERGED) && mix->has_merged_segments)
        mv_add_in_order(params, mix->merged_segments, 2, gathered);
}

/* An upper bound on the further optical depth that ends a ray with this transmittance. The
 * logarithm is estimated from the bits of the floats. */
MV_INLINE lane_f mv_opaque_depth(const mv_kernel_params *params, lane_f transmittance) {
    lane_i log2_bits =
        lane_to_bits(transmittance) - lane_to_bits(lane_of(params->min_transmittance));
    return lane_to_float(log2_bits) * (0.7f / (1 << 23)) + 0.1f;
}

#endif
