/* Paint: a volume's colour at a point, with an alpha in place of an optical depth. */
#ifndef MV_KERNEL_PAINT_H
#define MV_KERNEL_PAINT_H

#include "kernel/mask.h"

/* The colour that a table of colours gives a tf coordinate. NaN is transparent. */
MV_INLINE mv_rgba mv_paint_of(const mv_frame *frame, const mv_tf *tf, lane_f level) {
    lane_mask is_number = lane_not(lane_is_nan(level));
    mv_entry entry = mv_entry_at(frame, tf, 4, lane_keep(is_number, level));
    lane_f channels[4];
    MV_UNROLL
    for (int c = 0; c < 4; c++)
        channels[c] =
            lane_keep(is_number, lane_clamp(entry.value[c], lane_of(0.0f), lane_of(1.0f)));
    mv_rgba rgba = {channels[0], {channels[1], channels[2], channels[3]}};
    return rgba;
}

/* An rgb volume's own colour at a point, without its alpha channel. */
MV_APART mv_rgba mv_rgb_at(const mv_frame *frame, const mv_sampler *sampler, const mv_tf *tf,
                           mv_point point) {
    lane_f one = lane_of(1.0f);
    mv_rgba rgba = {one, {one, one, one}};
    MV_NO_UNROLL
    for (int c = 0; c < 3; c++) {
        lane_f level = mv_level_at(frame, mv_channel_of(frame, sampler, c), point);
        lane_mask is_number = lane_not(lane_is_nan(level));
        lane_f share = lane_keep(is_number, level - tf->low) / (tf->high - tf->low);
        rgba.alpha = lane_keep(is_number, rgba.alpha);
        rgba.color[0] = rgba.color[1]; /* shifted through, so that no index varies */
        rgba.color[1] = rgba.color[2];
        rgba.color[2] = lane_clamp(share, lane_of(0.0f), one);
    }
    return mv_scale_rgba(rgba, rgba.alpha);
}

MV_INLINE lane_f mv_alpha_at(const mv_frame *frame, const mv_sampler *sampler, mv_point point) {
    lane_f level = mv_level_at(frame, &frame->pools.aides[sampler->alpha_aux].sampler, point);
    return lane_clamp(lane_keep(level > 0.0f, level), lane_of(0.0f), lane_of(1.0f));
}

/* The colour at a point, for a slice or for `color_by`. */
MV_APART mv_rgba mv_paint_at(const mv_frame *frame, const mv_sampler *sampler, const mv_tf *tf,
                             mv_point point) {
    if (MV_HAS(sampler, MV_LABELS))
        return mv_label_rgba(frame, tf, mv_label_at(frame, sampler, point));
    if (MV_HAS(sampler, MV_RGB))
        return mv_scale_rgba(mv_rgb_at(frame, sampler, tf, point),
                             sampler->alpha_aux ? mv_alpha_at(frame, sampler, point)
                                                : lane_of(1.0f));
    return mv_paint_of(frame, tf, mv_level_at(frame, sampler, point));
}

/* The factor on an extinction that a factor on its opacity comes to: they differ where it is dense.
 */
MV_INLINE lane_f mv_thinning(lane_f factor, lane_f extinction) {
    const float thin = 1.0f / 64;
    lane_f dense = lane_max(extinction, lane_of(thin));
    lane_f through = (1.0f - factor) + factor * mv_exp2(dense * -1.44269504f);
    lane_f thinning = mv_log2(lane_max(through, lane_of(1e-6f))) * -0.69314718f / dense;
    return lane_select(extinction > thin, lane_max(thinning, lane_of(0.0f)),
                       factor * (1.0f - 0.5f * (1.0f - factor) * extinction));
}

/* Gives an rgb layer's matter, which has this extinction in its table, its colour and its alpha. */
MV_INLINE void mv_take_rgb(const mv_frame *frame, const mv_layer *layer, mv_point point,
                           lane_f extinction, mv_matter *matter) {
    mv_recolor(mv_rgb_at(frame, &layer->sampler, &layer->tf, point), matter->depth, matter->color);
    if (layer->sampler.alpha_aux)
        *matter = mv_scale_matter(
            *matter, mv_thinning(mv_alpha_at(frame, &layer->sampler, point), extinction));
}

#endif
