/* Ramps: media with an extinction so gentle that the middle of a segment stands for it, and that a
 * cubic gives. They need no table. */
#ifndef MV_KERNEL_RAMP_H
#define MV_KERNEL_RAMP_H

#include "kernel/lamps.h"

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

MV_INLINE void mv_open_lumps(const mv_frame *frame, const mv_ray *ray, const mv_run *run,
                             mv_mixture *mix) {
    if (mix->has_lumps)
        return;
    mix->lumps[0] = mix->lumps[1] = mv_no_matter();
    mix->has_lumps = true;
    lane_f thick = lane_of(0.0f);
    if (mv_has_segments(mix)) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            thick = thick + mix->segments[j].at[0];
    }
    mix->is_thick = thick > 0.0f;
    /* The middle of the run may be inside something opaque, and dark. */
    if (MV_HAS(frame, MV_LIT))
        mv_light_unshaded(frame, ray,
                          run->start + lane_keep(thick == 0.0f, run->step * (float)MV_HALF_RUN),
                          lane_of(0.0f), mix->tint);
}

MV_INLINE lane_f mv_ramp_at(mv_cubic cubic, lane_f level) {
    lane_f x = lane_saturate(level);
    return cubic.at[0] + x * (cubic.at[1] + x * (cubic.at[2] + x * cubic.at[3]));
}

/* The optical depth of each segment. */
MV_INLINE void mv_ramp_depths(const mv_frame *frame, const mv_layer *layer, const mv_path *path,
                              const mv_run *run, lane_f depths[MV_RUN]) {
    mv_cubic cubic = layer->ramp;
    bool is_even = mv_is_even(run);
    lane_f step = lane_keep(run->from < run->to, run->step), amount = step * layer->extinction;
    if (is_even && mv_sample_in_beat(frame, layer, path, run->beat, 0.5f, MV_RUN, depths)) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            depths[j] = amount * mv_ramp_at(cubic, depths[j]);
        return;
    }
    mv_point points[MV_RUN];
    lane_f amounts[MV_RUN];
    if (!is_even) {
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++) {
            lane_f from = mv_sample_t(run, j), to = mv_sample_t(run, j + 1);
            points[j] = mv_point_at(path, 0.5f * (from + to));
            amounts[j] = (to - from) * layer->extinction;
        }
    } else { /* the same numbers */
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++) {
            points[j] = mv_point_at(path, run->from + ((float)j + 0.5f) * step);
            amounts[j] = amount;
        }
    }
    mv_sample(frame, layer, MV_RUN, points, depths);
    MV_UNROLL
    for (int j = 0; j < MV_RUN; j++)
        depths[j] = amounts[j] * mv_ramp_at(cubic, depths[j]);
}

MV_INLINE void mv_add_colored(mv_matter *sum, lane_f depth, const lane_f color[3]) {
    sum->at[0] = sum->at[0] + depth;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        sum->at[c + 1] = sum->at[c + 1] + depth * color[c];
}

MV_INLINE bool mv_add_ramp_run(const mv_frame *frame, const mv_layer *layer, const mv_ray *ray,
                               const mv_path *path, const mv_run *run, mv_mixture *mix) {
    lane_f depths[MV_RUN], color[3];
    mv_ramp_depths(frame, layer, path, run, depths);
    bool is_lumped = !MV_HAS(layer, MV_THICK);
    if (is_lumped)
        mv_open_lumps(frame, ray, run, mix);
    else
        mv_open_segments(mix);
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        color[c] = is_lumped && MV_HAS(frame, MV_LIT) ? mix->tint[c] * layer->color[c]
                                                      : lane_of(layer->color[c]);
    if (mv_has_segments(mix)) {
        lane_f share = is_lumped ? lane_keep(mix->is_thick, lane_of(1.0f)) : lane_of(1.0f);
        MV_UNROLL
        for (int j = 0; j < MV_RUN; j++)
            mv_add_colored(&mix->segments[j], share * depths[j], color);
    }
    if (is_lumped) {
        MV_UNROLL
        for (int half = 0; half < 2; half++) {
            const lane_f *four = depths + half * MV_HALF_RUN;
            lane_f depth = (four[0] + four[1]) + (four[2] + four[3]);
            mv_add_colored(&mix->lumps[half],
                           mv_has_segments(mix) ? lane_keep(lane_not(mix->is_thick), depth) : depth,
                           color);
        }
    }
    return lane_any(depths[MV_RUN - 1] > 0.0f);
}

#endif
