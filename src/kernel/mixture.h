/* What all the media together put into one run, before it is composited. */
#ifndef MV_KERNEL_MIXTURE_H
#define MV_KERNEL_MIXTURE_H

#include "kernel/classify.h"

/* The media of one run. A ray that meets only lumped ones has its matter in `merged_segments`, a
 * half of the run each; any other has it all in `segments`. Lumped media come last, so that this is
 * known. */
typedef struct {
    mv_optical segments[MV_RUN], merged_segments[2];
    bool has_segments, has_merged_segments; /* else they hold nothing, not even zeros */
    lane_mask has_unmerged;                 /* with both */
    lane_f tint[3];                         /* of the lumped media, under lamps */
    lane_f opaque_depth; /* nothing behind this optical depth within the run shows */
} mv_mixture;

MV_INLINE void mv_init_segments(mv_mixture *mix) {
    if (mix->has_segments)
        return;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        mix->segments[j] = mv_vacuum();
    mix->has_segments = true;
}

MV_INLINE bool mv_has_segments(const mv_mixture *mix) {
    return (MV_POSSIBLE_FLAGS & MV_UNMERGED) && mix->has_segments;
}

#endif
