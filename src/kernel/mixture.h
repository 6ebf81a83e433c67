/* The sum of all media over one run, before it is composited. */
#ifndef MV_KERNEL_MIXTURE_H
#define MV_KERNEL_MIXTURE_H

#include "kernel/classify.h"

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

/* mix->has_segments, but a constant false in a kernel that has only merged media. */
MV_INLINE bool mv_has_segments(const mv_mixture *mix) {
    return (MV_POSSIBLE_FLAGS & MV_UNMERGED) && mix->has_segments;
}

#endif
