/* Colours with an alpha, for what has no thickness: surfaces, slices and projections. */
#ifndef MV_KERNEL_RGBA_H
#define MV_KERNEL_RGBA_H

#include "kernel/maths.h"

/* The colour is premultiplied by the alpha. */
typedef struct {
    lane_f alpha, color[3];
} mv_rgba;

MV_INLINE mv_rgba mv_transparent(void) {
    lane_f zero = lane_of(0.0f);
    mv_rgba none = {zero, {zero, zero, zero}};
    return none;
}

MV_INLINE mv_rgba mv_scale_rgba(mv_rgba rgba, lane_f factor) {
    rgba.alpha = rgba.alpha * factor;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        rgba.color[c] = rgba.color[c] * factor;
    return rgba;
}

MV_INLINE mv_rgba mv_add_rgba(mv_rgba a, mv_rgba b) {
    a.alpha = a.alpha + b.alpha;
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        a.color[c] = a.color[c] + b.color[c];
    return a;
}

MV_INLINE mv_rgba mv_max_rgba(mv_rgba a, mv_rgba b) {
    a.alpha = lane_max(a.alpha, b.alpha);
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        a.color[c] = lane_max(a.color[c], b.color[c]);
    return a;
}

/* Porter and Duff's "over". */
MV_INLINE mv_rgba mv_rgba_over(mv_rgba top, mv_rgba below) {
    return mv_add_rgba(top, mv_scale_rgba(below, lane_max(1.0f - top.alpha, lane_of(0.0f))));
}

/* Lays `top` over a colour that is premultiplied by `amount`, an alpha or an optical depth. The
 * result is premultiplied by the same amount. */
MV_INLINE void mv_recolor(mv_rgba top, lane_f amount, lane_f color[3]) {
    lane_f uncovered = lane_max(1.0f - top.alpha, lane_of(0.0f));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        color[c] = amount * top.color[c] + uncovered * color[c];
}

#endif
