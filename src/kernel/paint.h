/* Paint: a volume's colour at a point, with an alpha in place of an optical depth. */
#ifndef MV_KERNEL_PAINT_H
#define MV_KERNEL_PAINT_H

#include "kernel/mask.h"

MV_INLINE mv_matter mv_paint_over(mv_matter top, mv_matter below) {
    mv_add_matter(&top, mv_scale_matter(below, lane_max(1.0f - top.at[0], lane_of(0.0f))));
    return top;
}

/* NaN has none. */
MV_INLINE mv_matter mv_paint_of(const mv_frame *frame, const mv_layer *layer, lane_f level) {
    lane_mask is_number = lane_not(lane_is_nan(level));
    mv_entry entry = mv_entry_at(frame, layer, 4, lane_keep(is_number, level));
    mv_matter paint;
    MV_UNROLL
    for (int c = 0; c < 4; c++)
        paint.at[c] =
            lane_keep(is_number, lane_clamp(entry.value[c], lane_of(0.0f), lane_of(1.0f)));
    return paint;
}

MV_APART mv_matter mv_rgb_at(const mv_frame *frame, const mv_layer *layer, mv_point point) {
    lane_f one = lane_of(1.0f);
    mv_matter paint = {{one, one, one, one}};
    MV_NO_UNROLL
    for (int c = 0; c < 3; c++) {
        lane_f level = mv_level_at(frame, mv_channel_of(frame, layer, c), point);
        lane_mask is_number = lane_not(lane_is_nan(level));
        lane_f share = lane_keep(is_number, level - layer->low) / (layer->high - layer->low);
        paint.at[0] = lane_keep(is_number, paint.at[0]);
        paint.at[1] = paint.at[2]; /* shifted through, so that no index varies */
        paint.at[2] = paint.at[3];
        paint.at[3] = lane_clamp(share, lane_of(0.0f), one);
    }
    return mv_scale_matter(paint, paint.at[0]);
}

MV_INLINE lane_f mv_alpha_at(const mv_frame *frame, const mv_layer *layer, mv_point point) {
    lane_f level = mv_level_at(frame, &frame->pools.aides[layer->alpha].layer, point);
    return lane_clamp(lane_keep(level > 0.0f, level), lane_of(0.0f), lane_of(1.0f));
}

/* Of a slice or a painter. */
MV_APART mv_matter mv_paint_at(const mv_frame *frame, const mv_layer *layer, mv_point point) {
    if (MV_HAS(layer, MV_LABELS))
        return mv_label_row(frame, layer, mv_label_at(frame, layer, point));
    if (MV_HAS(layer, MV_RGB))
        return mv_scale_matter(mv_rgb_at(frame, layer, point),
                               layer->alpha ? mv_alpha_at(frame, layer, point) : lane_of(1.0f));
    return mv_paint_of(frame, layer, mv_level_at(frame, layer, point));
}

/* Lays paint over the colour of matter, whose amount stays. */
MV_INLINE void mv_recolor(mv_matter paint, mv_matter *matter) {
    lane_f bare = lane_max(1.0f - paint.at[0], lane_of(0.0f));
    MV_UNROLL
    for (int c = 1; c < 4; c++)
        matter->at[c] = matter->at[0] * paint.at[c] + bare * matter->at[c];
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
    mv_recolor(mv_rgb_at(frame, layer, point), matter);
    if (layer->alpha)
        *matter =
            mv_scale_matter(*matter, mv_thinning(mv_alpha_at(frame, layer, point), extinction));
}

#endif
