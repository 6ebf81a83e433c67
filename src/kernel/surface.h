/* Isosurfaces and slices, which have an RGBA colour at single points of a ray. */
#ifndef MV_KERNEL_SURFACE_H
#define MV_KERNEL_SURFACE_H

#include "kernel/camera_ray.h"
#include "kernel/crossing.h"
#include "kernel/shade_segment.h"

/* A depth bias, in units of t. A slice is composited this much early, so that it covers a clipped
 * face that it lies on. */
#define MV_SLICE_BIAS (1.0f / 64)

/* All the surfaces that a ray meets at one t. Their colours are averaged with their alphas as
 * weights, so their order does not matter. */
typedef struct {
    lane_f t;             /* MV_T_INFINITY for no hit */
    lane_f transmittance; /* the product of 1 - alpha over the surfaces */
    mv_rgba rgba;         /* the sum over the surfaces */
} mv_hit;

/* Adds `other` to `hit` in the `active` lanes, where it must lie no further away. It replaces a hit
 * that lies behind it. */
MV_INLINE void mv_merge_hit(mv_hit *hit, lane_mask active, const mv_hit *other) {
    lane_mask keeps_hit = lane_not(active & (other->t < hit->t));
    hit->transmittance = lane_select(keeps_hit, hit->transmittance, lane_of(1.0f)) *
                         lane_select(active, other->transmittance, lane_of(1.0f));
    hit->rgba.alpha = lane_keep(keeps_hit, hit->rgba.alpha) + lane_keep(active, other->rgba.alpha);
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        hit->rgba.color[c] =
            lane_keep(keeps_hit, hit->rgba.color[c]) + lane_keep(active, other->rgba.color[c]);
    hit->t = lane_select(active, other->t, hit->t);
}

/* The t at which a ray crosses a slice's plane within the unclipped part of its box, or
 * MV_T_INFINITY. */
MV_INLINE lane_f mv_intersect_slice(const mv_kernel_params *params, const mv_layer *layer,
                                    const mv_camera_ray *ray, const mv_box_ray *box) {
    lane_f t =
        (0.0f - mv_origin_on(layer->view.plane, ray)) / mv_direction_on(layer->view.plane, ray);
    mv_box_ray part = mv_unclipped_interval_after(params, layer, *box, t);
    return lane_select((t >= part.enter) & (t < part.leave), t, lane_of(MV_T_INFINITY));
}

/* Lays the colour for NaN over an isosurface's own, where it closes against NaN. */
MV_NOINLINE void mv_color_nan_border(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_box_ray *box, lane_f t, lane_f color[3]) {
    const float *nan_color = layer->tf.nan_color;
    lane_f alpha = lane_keep(mv_borders_on_nan(params, layer, box, t), lane_of(nan_color[3]));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        color[c] = lane_mix(color[c], lane_of(nan_color[c]), alpha);
}

/* The shaded colour of an isosurface at `t`, before its opacity. */
MV_INLINE mv_rgba mv_isosurface_rgba(const mv_kernel_params *params, const mv_layer *layer,
                                     const mv_camera_ray *ray, const mv_box_ray *box,
                                     lane_mask active, lane_f t) {
    /* It is shaded as a segment with an optical depth of 1, which then serves as its alpha. */
    mv_segment surface = {mv_vacuum(), t, lane_of(0.0f)};
    surface.optical.depth = lane_keep(active, lane_of(1.0f));
    MV_UNROLL
    for (int c = 0; c < 3; c++)
        surface.optical.color[c] = lane_of(layer->color[c]);
    if (MV_HAS(layer, MV_NAN_COLOR))
        mv_color_nan_border(params, layer, box, t, surface.optical.color);
    mv_light_grid_ray light_ray;
    if (MV_HAS(layer, MV_LIT))
        light_ray = mv_light_grid_ray_of(params, ray);
    lane_f zero = lane_of(0.0f), gradient[3] = {zero, zero, zero};
    mv_update_gradient(params, layer, true, mv_point_at(box, t), zero, active, gradient);
    mv_shade_segment(params, layer, true, false, &light_ray, box, gradient, &surface);
    const lane_f *color = surface.optical.color;
    mv_rgba rgba = {surface.optical.depth, {color[0], color[1], color[2]}};
    return rgba;
}

/* Adds a layer's surface to `hit` in the `active` lanes, replacing what lies further away. The
 * surface is sampled at `surface_t`, and ordered by `t`, which includes any depth bias. In the
 * active lanes, `t` must not exceed hit->t. */
MV_INLINE void mv_add_surface(const mv_kernel_params *params, const mv_layer *layer,
                              const mv_camera_ray *ray, const mv_box_ray *box, lane_mask active,
                              lane_f surface_t, lane_f t, mv_hit *hit) {
    surface_t = lane_keep(active, surface_t);
    mv_point point = mv_point_at(box, surface_t);
    mv_rgba rgba = mv_transparent();
    if (MV_HAS(layer, MV_SLICE))
        rgba = mv_rgba_at(params, &layer->sampler, &layer->tf, point);
    else if (MV_HAS(layer, MV_ISOSURFACE))
        rgba = mv_isosurface_rgba(params, layer, ray, box, active, surface_t);
    lane_mask shows =
        MV_HAS(layer, MV_MASKED) ? active & mv_is_unmasked(params, layer, point) : active;
    rgba = mv_scale_rgba(rgba, lane_keep(shows, lane_of(layer->opacity)));
    mv_hit own = {t, 1.0f - rgba.alpha, rgba};
    mv_merge_hit(hit, active, &own);
}

/* Intersects an isosurface or a slice, and adds it to `hit` if it lies within the run and no later
 * than hit->t. Returns a lower bound on the t of its first hit from the run's start on. */
MV_INLINE lane_f mv_intersect_surface(const mv_kernel_params *params, const mv_layer *layer,
                                      const mv_camera_ray *ray, const mv_run *run, mv_hit *hit) {
    mv_box_ray box = mv_ray_in_box(layer, ray);
    lane_f never = lane_of(MV_T_INFINITY), t = never, surface_t = never;
    if (MV_HAS(layer, MV_SLICE)) {
        surface_t = mv_intersect_slice(params, layer, ray, &box);
        t = mv_add_ulps(surface_t - MV_SLICE_BIAS, -layer->rank);
        t = lane_select((surface_t < MV_T_INFINITY) & (t >= run->from), t, never);
    } else if (MV_HAS(layer, MV_ISOSURFACE)) {
        t = surface_t = mv_intersect_isosurface(params, layer, &box, run->from, run->to);
    }
    lane_mask active = (t < run->to) & (t <= hit->t);
    if (lane_any(active))
        mv_add_surface(params, layer, ray, &box, active, surface_t, t, hit);
    return t;
}

#endif
