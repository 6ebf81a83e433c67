/* What happens to a segment's matter, or a surface's paint, after the table: colour from elsewhere,
 * opacity by the gradient, and light. */
#ifndef MV_KERNEL_FINISH_H
#define MV_KERNEL_FINISH_H

#include "kernel/clip.h"
#include "kernel/lamps.h"
#include "kernel/paint.h"

/* The factor on the opacity for a gradient. */
MV_INLINE lane_f mv_edge_factor(const mv_frame *frame, const mv_layer *layer,
                                const lane_f gradient[3]) {
    const mv_aide *edges = &frame->aides[layer->edges];
    lane_f world[3];
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        world[a] = mv_dot_with(edges->map[a], gradient);
    lane_f length = lane_min(lane_sqrt(mv_dot_lanes(world, world)), lane_of((float)MV_LEVEL_LIMIT));
    lane_f level = length - edges->layer.level_offset;
    return lane_clamp(mv_entry_at(frame, &edges->layer, 1, level).value[0], lane_of(0.0f),
                      lane_of(1.0f));
}

/* The factor on a medium's extinction that this comes to: they differ where it is dense. */
MV_APART lane_f mv_edge_thinning(const mv_frame *frame, const mv_layer *layer, lane_f level,
                                 const lane_f gradient[3]) {
    const float thin = 1.0f / 64;
    lane_f factor = mv_edge_factor(frame, layer, gradient);
    lane_f extinction = MV_HAS(layer, MV_COLORED) ? mv_entry_at(frame, layer, 4, level).value[0]
                                                  : mv_entry_at(frame, layer, 1, level).value[0];
    lane_f dense = lane_max(extinction, lane_of(thin));
    lane_f through = (1.0f - factor) + factor * mv_exp2(dense * -1.44269504f);
    lane_f thinning = mv_log2(lane_max(through, lane_of(1e-6f))) * -0.69314718f / dense;
    return lane_select(extinction > thin, lane_max(thinning, lane_of(0.0f)),
                       factor * (1.0f - 0.5f * (1.0f - factor) * extinction));
}

MV_INLINE void mv_finish(const mv_frame *frame, const mv_layer *layer, bool is_surface,
                         const mv_ray *ray, const mv_path *path, mv_segment *segment) {
    mv_point point = mv_point_at(path, segment->t);
    mv_matter *matter = &segment->matter;
    if (!is_surface && MV_HAS(layer, MV_RGB))
        mv_recolor(mv_rgb_at(frame, layer, point), matter);
    if (MV_HAS(layer, MV_PAINTED))
        mv_apply_painters(frame, layer, point, matter);

    lane_f zero = lane_of(0.0f), gradient[3] = {zero, zero, zero};
    if (!is_surface && MV_HAS(layer, MV_LABELS) && MV_HAS(layer, MV_SHADED))
        mv_label_gradient(frame, layer, point, segment->level, gradient);
    else if (MV_HAS(layer, MV_SHADED | MV_EDGED))
        mv_gradient(frame, layer, point, segment->level, matter->at[0] > 0.0f, gradient);
    if (MV_HAS(layer, MV_EDGED))
        *matter = mv_scale_matter(
            *matter, is_surface ? mv_edge_factor(frame, layer, gradient)
                                : mv_edge_thinning(frame, layer, segment->level, gradient));
    if (!MV_HAS(layer, is_surface ? MV_SHADED | MV_LIT : MV_SHADED))
        return;

    lane_f length = lane_sqrt(mv_dot_lanes(gradient, gradient));
    lane_f fade =
        MV_HAS(layer, MV_SHADED) ? lane_min(length * layer->gradient_gain, lane_of(1.0f)) : zero;
    if (MV_HAS(layer, MV_CLIPPED) && MV_HAS(layer, MV_SHADED)) {
        lane_f normal[3];
        lane_mask is_face = mv_behind_cut(frame, layer, point, normal) < 1.0f;
        fade = lane_select(is_face, lane_of(1.0f), fade);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            gradient[a] = lane_select(is_face, normal[a], gradient[a]);
    }
    if (MV_HAS(layer, MV_LIT))
        mv_shade_with_lamps(frame, layer, ray, segment->t, gradient, fade, matter);
    else
        mv_shade(layer, path, gradient, fade, matter);
}

#endif
