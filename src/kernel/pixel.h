/* The kernel's entry points: from a packet of pixels to their channels, as they go into the PNG. */
#ifndef MV_KERNEL_PIXEL_H
#define MV_KERNEL_PIXEL_H

#include "kernel/antialias.h"
#include "kernel/march.h"
#include "kernel/project.h"

/* Lays the listed projections over the result of the march. Those with MV_BLEND_OVER lie on top of
 * the others, which are summed, or with MV_BLEND_MAX compared with that sum. */
MV_NOINLINE mv_ray_color mv_add_projections(const mv_kernel_params *params,
                                            const mv_layer_list *list, const mv_camera_ray *ray,
                                            mv_ray_color gathered) {
    mv_rgba added = mv_transparent(), over = mv_transparent(), largest = mv_transparent();
    for (int first = 0; first < list->count; first += MV_LANES) {
        for (unsigned listed = lane_ballot(mv_entries_in_packet(params, list, first)); listed;
             listed &= listed - 1) {
            const mv_layer *layer = mv_listed_layer(params, list, first + lane_lowest_bit(listed));
            if (!MV_HAS(layer, MV_PROJECTED))
                continue;
            mv_rgba rgba = mv_project(params, layer, ray);
            if (MV_HAS(layer, MV_BLEND_OVER))
                over = mv_rgba_over(rgba, over);
            else if (MV_HAS(layer, MV_BLEND_MAX))
                largest = mv_max_rgba(largest, rgba);
            else
                added = mv_add_rgba(added, rgba);
        }
    }
    if (MV_HAS(params, MV_BLEND_MAX))
        added = mv_max_rgba(added, largest);
    added.alpha = lane_of(0.0f);
    MV_UNROLL
    for (int c = 0; c < 3; c++) {
        added.color[c] = lane_min(added.color[c], lane_of(1.0f));
        added.alpha = lane_max(added.alpha, added.color[c]);
    }
    mv_rgba top = mv_rgba_over(over, added);
    lane_f transmittance = lane_max(1.0f - top.alpha, lane_of(0.0f));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        gathered.color[c] = top.color[c] + transmittance * gathered.color[c];
    gathered.transmittance = transmittance * gathered.transmittance;
    return gathered;
}

/* The colour of one ray in each lane. `saved` holds the rays' progress between passes, in
 * MV_SAVED_VALUES * MV_LANES floats. */
MV_INLINE mv_ray_color mv_trace_ray(const mv_kernel_params *params, const mv_layer_list *list,
                                    const mv_camera_ray *ray, float *saved) {
    lane_f zero = lane_of(0.0f), t = zero;
    mv_ray_color gathered = {{zero, zero, zero}, lane_of(1.0f)};
    if (MV_HAS_PASSES && params->resumes) {
        t = lane_load(saved);
        gathered.transmittance = lane_load(saved + MV_LANES);
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            gathered.color[c] = lane_load(saved + (2 + c) * MV_LANES);
    }
    mv_march(params, list, ray, &t, &gathered);
    if (MV_HAS_PASSES && params->pass_end_t < MV_T_INFINITY) {
        lane_store(saved, t);
        lane_store(saved + MV_LANES, gathered.transmittance);
        MV_UNROLL
        for (int c = 0; c < 3; c++)
            lane_store(saved + (2 + c) * MV_LANES, gathered.color[c]);
    }
    /* A ray that was terminated early is made opaque, as if the rest of it had the colour that it
     * has accumulated. */
    lane_mask ended = gathered.transmittance < params->min_transmittance;
    lane_f gain = 1.0f / (1.0f - lane_keep(ended, gathered.transmittance));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        gathered.color[c] = gathered.color[c] * gain;
    gathered.transmittance = lane_keep(lane_not(ended), gathered.transmittance);
    if (MV_HAS(params, MV_PROJECTED) && !(MV_HAS_PASSES && params->pass_end_t < MV_T_INFINITY))
        gathered = mv_add_projections(params, list, ray, gathered);
    return gathered;
}

/* The mean colour of each pixel's rays. With passes, `saved` has room for all the packet's rays. */
MV_INLINE mv_ray_color mv_trace_pixel(const mv_kernel_params *params, const mv_layer_list *list,
                                      mv_pixel_sampler sampler, float *saved) {
    lane_f zero = lane_of(0.0f);
    mv_ray_color background = {{zero, zero, zero}, lane_of(1.0f)};
    if (!list->count && !MV_HAS_PASSES)
        return background;
    MV_NO_UNROLL
    while (mv_has_rays(params, &sampler)) {
        lane_f x, y;
        mv_next_positions(params, &sampler, &x, &y);
        mv_camera_ray ray = mv_camera_ray_at(params, x, y);
        mv_add_rays(params, &sampler, mv_trace_ray(params, list, &ray, saved));
        if (MV_HAS_PASSES)
            saved += MV_SAVED_VALUES * MV_LANES;
    }
    return mv_mean_of_rays(params, &sampler);
}

/* Composites a pixel over the background, and rounds it to integer red, green, blue and alpha that
 * are not premultiplied. */
MV_INLINE void mv_quantize_pixel(const mv_kernel_params *params, mv_ray_color gathered,
                                 lane_i channels[4]) {
    float max_value = params->bytes_per_channel == 1 ? 255.0f : 65535.0f;
    lane_f alpha = 1.0f - gathered.transmittance * (1.0f - params->background[3]);
    lane_f gain = lane_keep(alpha > 0.0f, max_value / lane_max(alpha, lane_of(1e-30f)));
    MV_UNROLL
    for (int c = 0; c < 3; c++) {
        lane_f color = (gathered.color[c] + gathered.transmittance * params->background[c]) * gain;
        channels[c] = lane_truncate(lane_clamp(color, lane_of(0.0f), lane_of(max_value)) + 0.5f);
    }
    channels[3] = lane_truncate(alpha * max_value + 0.5f);
}

/* Writes one channel in PNG's byte order, and returns the address of the next. */
MV_INLINE unsigned char *mv_put_channel(const mv_kernel_params *params, unsigned char *out,
                                        int value) {
    if (params->bytes_per_channel == 2)
        *out++ = (unsigned char)(value >> 8);
    *out++ = (unsigned char)value;
    return out;
}

#endif
