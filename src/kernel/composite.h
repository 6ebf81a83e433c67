/* Adding a run's mixture to the light that a ray has gathered. */
#ifndef MV_KERNEL_COMPOSITE_H
#define MV_KERNEL_COMPOSITE_H

#include "kernel/mixture.h"

typedef struct {
    lane_f color[3]; /* premultiplied */
    lane_f transmittance;
} mv_light;

MV_INLINE void mv_add_segments(const mv_frame *frame, const mv_matter *sums, int count,
                               bool are_thin, mv_light *light) {
    MV_UNROLL
    for (int j = 0; j < count; j++) {
        lane_f depth = sums[j].depth;
        lane_f weight =
            light->transmittance * (are_thin ? mv_thin_escape(depth) : mv_escape(depth));
        weight = lane_keep(light->transmittance >= frame->opaque_below, weight);
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            light->color[c] = light->color[c] + weight * sums[j].color[c];
        light->transmittance = light->transmittance - weight * depth;
        /* Rounding must not leave less than nothing, or a tail of slow denormal numbers. */
        if (!are_thin)
            light->transmittance = lane_max(light->transmittance, lane_of(1e-20f));
    }
}

MV_INLINE void mv_add_in_order(const mv_frame *frame, const mv_matter *sums, int count,
                               mv_light *light) {
    lane_f deepest = sums[0].depth;
    MV_UNROLL
    for (int j = 1; j < count; j++)
        deepest = lane_max(deepest, sums[j].depth);
    if (lane_any(deepest > MV_THIN))
        mv_add_segments(frame, sums, count, false, light);
    else
        mv_add_segments(frame, sums, count, true, light);
}

MV_INLINE void mv_composite(const mv_frame *frame, const mv_mixture *mix, mv_light *light) {
    if (mv_has_segments(mix))
        mv_add_in_order(frame, mix->segments, MV_RUN, light);
    if (MV_HAS(frame, MV_LUMPED) && mix->has_lumps)
        mv_add_in_order(frame, mix->lumps, 2, light);
}

/* No less than the optical depth that ends a ray: the logarithm by a float's bits. */
MV_INLINE lane_f mv_deepest_seen(const mv_frame *frame, lane_f transmittance) {
    lane_i octaves = lane_to_bits(transmittance) - lane_to_bits(lane_of(frame->opaque_below));
    return lane_to_float(octaves) * (0.7f / (1 << 23)) + 0.1f;
}

#endif
