/* The sum of all media over one run, before it is composited. */
#ifndef MV_KERNEL_MIXTURE_H
#define MV_KERNEL_MIXTURE_H

#include "kernel/classify.h"

/* The colour that a ray has accumulated, and the fraction of the light from behind that still
 * passes. */
typedef struct {
    lane_f color[3]; /* premultiplied */
    lane_f transmittance;
} mv_ray_color;

/* Composites `count` segments. `are_thin` promises that no optical depth exceeds MV_THIN. Segments
 * behind the one that ends a ray add nothing. */
MV_INLINE void mv_add_segments(const mv_kernel_params *params, const mv_optical *sums, int count,
                               bool are_thin, mv_ray_color *gathered) {
    MV_UNROLL
    for (int j = 0; j < count; j++) {
        lane_f depth = sums[j].depth;
        lane_f weight = gathered->transmittance * (are_thin ? mv_thin_mean_transmittance(depth)
                                                            : mv_mean_transmittance(depth));
        weight = lane_keep(gathered->transmittance >= params->min_transmittance, weight);
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            gathered->color[c] = gathered->color[c] + weight * sums[j].color[c];
        gathered->transmittance = gathered->transmittance - weight * depth;
        /* The transmittance must not turn negative by rounding, or decay to slow denormals. */
        if (!are_thin)
            gathered->transmittance = lane_max(gathered->transmittance, lane_of(1e-20f));
    }
}

/* Whether each segment is composited as soon as it is known, which gives the same bits. That needs
 * a kernel for one medium, which has no other part in the same run and is not lit afterwards. */
#define MV_COMPOSITES_AT_ONCE                                                                      \
    (MV_MAX_LAYERS == 1 && !(MV_POSSIBLE_FLAGS & (MV_RAMP | MV_WEDGED)) &&                         \
     (MV_POSSIBLE_FLAGS & (MV_LIT | MV_SHADED)) != MV_LIT)

/* A ray that meets only media with MV_MERGED has them in `merged_segments`, one for each half of
 * the run. Any other ray has all its media in `segments`. Merged media are added last, when it is
 * known which case applies. */
typedef struct {
    mv_optical segments[MV_RUN], merged_segments[2];
    bool has_segments, has_merged_segments; /* if false, that array is uninitialised */
    lane_mask has_unmerged; /* the rays that use `segments`, if both arrays are in use */
    lane_f tint[3];         /* with MV_LIT: the lighting's factors on the merged media's colours */
    lane_f transmittance;   /* of what lies before the run */
    lane_f opaque_depth;    /* nothing shows behind this optical depth within the run */
    mv_ray_color gathered;  /* with MV_COMPOSITES_AT_ONCE: the ray so far, in place of `segments` */
} mv_mixture;

/* Clears `segments` before their first use in a run. */
MV_INLINE void mv_init_segments(mv_mixture *mix) {
    if (mix->has_segments)
        return;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        mix->segments[j] = mv_vacuum();
    mix->has_segments = true;
}

MV_INLINE void mv_add_to_mixture(const mv_kernel_params *params, mv_mixture *mix, int j,
                                 mv_optical optical) {
    if (MV_COMPOSITES_AT_ONCE)
        mv_add_segments(params, &optical, 1, false, &mix->gathered);
    else
        MV_WITH_INDEX(index, j, mv_add_optical(&mix->segments[index % MV_RUN], optical));
}

/* mix->has_segments, but a constant false in a kernel that has only merged media. */
MV_INLINE bool mv_has_segments(const mv_mixture *mix) {
    return (MV_POSSIBLE_FLAGS & MV_UNMERGED) && mix->has_segments;
}

#endif
