/* A volume's RGBA colour at a point, which has an alpha in place of an optical depth. */
#ifndef MV_KERNEL_COLORS_H
#define MV_KERNEL_COLORS_H

#include "kernel/mask.h"

/* Looks up a tf coordinate in a table of RGBA colours. NaN is transparent. */
MV_INLINE mv_rgba mv_rgba_of(const mv_kernel_params *params, const mv_tf *tf, lane_f tf_coord) {
    lane_mask is_number = lane_not(lane_is_nan(tf_coord));
    mv_tf_sample sample = mv_tf_sample_at(params, tf, 4, lane_keep(is_number, tf_coord));
    lane_f channels[4];
    MV_UNROLL
    for (int c = 0; c < 4; c++)
        channels[c] =
            lane_keep(is_number, lane_clamp(mv_tf_value(&sample, c), lane_of(0.0f), lane_of(1.0f)));
    mv_rgba rgba = {channels[0], {channels[1], channels[2], channels[3]}};
    return rgba;
}

/* As mv_rgba_of, but NaN gets the transfer function's colour for it, if there is one. */
MV_INLINE mv_rgba mv_rgba_or_nan_color(const mv_kernel_params *params, const mv_sampler *sampler,
                                       const mv_tf *tf, lane_f tf_coord) {
    mv_rgba rgba = mv_rgba_of(params, tf, tf_coord);
    if (!MV_HAS(sampler, MV_NAN_COLOR))
        return rgba;
    lane_f alpha = lane_keep(lane_is_nan(tf_coord), lane_of(tf->nan_color[3]));
    mv_rgba nan = {alpha,
                   {alpha * tf->nan_color[0], alpha * tf->nan_color[1], alpha * tf->nan_color[2]}};
    return mv_add_rgba(rgba, nan);
}

/* An rgb volume's own colour at a point, without its alpha channel. */
MV_NOINLINE mv_rgba mv_rgb_at(const mv_kernel_params *params, const mv_sampler *sampler,
                              const mv_tf *tf, mv_point point) {
    lane_f one = lane_of(1.0f);
    mv_rgba rgba = {one, {one, one, one}};
    MV_NO_UNROLL
    for (int c = 0; c < 3; c++) {
        lane_f tf_coord = mv_tf_coord_at(params, mv_channel_of(params, sampler, c), point);
        lane_mask is_number = lane_not(lane_is_nan(tf_coord));
        lane_f fraction = lane_keep(is_number, tf_coord - tf->low) / (tf->high - tf->low);
        rgba.alpha = lane_keep(is_number, rgba.alpha);
        rgba.color[0] = rgba.color[1]; /* rotated, so that all indices are constants */
        rgba.color[1] = rgba.color[2];
        rgba.color[2] = lane_clamp(fraction, lane_of(0.0f), one);
    }
    return mv_scale_rgba(rgba, rgba.alpha);
}

/* An rgb volume's alpha channel at a point, from 0 to 1. NaN gives 0. */
MV_INLINE lane_f mv_alpha_at(const mv_kernel_params *params, const mv_sampler *sampler,
                             mv_point point) {
    lane_f tf_coord =
        mv_tf_coord_at(params, &params->pools.aux_layers[sampler->alpha_aux].sampler, point);
    return lane_clamp(lane_keep(tf_coord > 0.0f, tf_coord), lane_of(0.0f), lane_of(1.0f));
}

/* The colour at a point, for a slice or for `color_by`. */
MV_NOINLINE mv_rgba mv_rgba_at(const mv_kernel_params *params, const mv_sampler *sampler,
                               const mv_tf *tf, mv_point point) {
    if (MV_HAS(sampler, MV_LABELS))
        return mv_label_rgba(params, tf, mv_label_at(params, sampler, point));
    if (MV_HAS(sampler, MV_RGB))
        return mv_scale_rgba(mv_rgb_at(params, sampler, tf, point),
                             sampler->alpha_aux ? mv_alpha_at(params, sampler, point)
                                                : lane_of(1.0f));
    return mv_rgba_or_nan_color(params, sampler, tf, mv_tf_coord_at(params, sampler, point));
}

/* Converts a factor on the opacity, 1 - e^-extinction, to the factor on the extinction that has
 * the same effect. The two differ where the medium is dense. */
MV_INLINE lane_f mv_extinction_factor(lane_f factor, lane_f extinction) {
    const float thin = 1.0f / 64;
    lane_f dense = lane_max(extinction, lane_of(thin));
    lane_f transmittance = (1.0f - factor) + factor * mv_exp2(dense * -1.44269504f);
    lane_f dense_factor = mv_log2(lane_max(transmittance, lane_of(1e-6f))) * -0.69314718f / dense;
    return lane_select(extinction > thin, lane_max(dense_factor, lane_of(0.0f)),
                       factor * (1.0f - 0.5f * (1.0f - factor) * extinction));
}

/* Gives a segment of an rgb layer the volume's colour and alpha at a point. `extinction` is the
 * table's value there, which is needed only for the alpha. */
MV_INLINE void mv_apply_rgb(const mv_kernel_params *params, const mv_layer *layer, mv_point point,
                            lane_f extinction, mv_optical *optical) {
    mv_recolor(mv_rgb_at(params, &layer->sampler, &layer->tf, point), optical->depth,
               optical->color);
    if (layer->sampler.alpha_aux)
        *optical = mv_scale_optical(
            *optical,
            mv_extinction_factor(mv_alpha_at(params, &layer->sampler, point), extinction));
}

#endif
