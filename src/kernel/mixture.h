/* What all the media together put into one run, before it is composited. */
#ifndef MV_KERNEL_MIXTURE_H
#define MV_KERNEL_MIXTURE_H

#include "kernel/classify.h"

/* The media of one run. A ray that meets only lumped ones has its matter in `lumps`, a half of the
 * run each; any other has it all in `segments`. Lumped media come last, so that this is known. */
typedef struct {
    mv_matter segments[MV_RUN], lumps[2];
    bool has_segments, has_lumps; /* else they hold nothing, not even zeros */
    lane_mask is_thick;           /* with both */
    lane_f tint[3];               /* of the lumped media, under lamps */
    lane_f deepest_seen;          /* nothing behind this optical depth within the run shows */
} mv_mixture;

MV_INLINE void mv_open_segments(mv_mixture *mix) {
    if (mix->has_segments)
        return;
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        mix->segments[j] = mv_no_matter();
    mix->has_segments = true;
}

MV_INLINE bool mv_has_segments(const mv_mixture *mix) {
    return (MV_POSSIBLE_FLAGS & MV_THICK) && mix->has_segments;
}

#endif
