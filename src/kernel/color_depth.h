/* `color_by.depth`: the search under a surface for the value of the color_by volume that is
 * farthest from 0. */
#ifndef MV_KERNEL_COLOR_DEPTH_H
#define MV_KERNEL_COLOR_DEPTH_H

#include "kernel/clip.h"
#include "kernel/labels.h"
#include "kernel/mask.h"
#include "kernel/shade.h"

/* How many times a search halves its step around the best sample, to find a peak between two. */
enum { MV_PEAK_REFINEMENTS = 3 };

/* A gradient that points under the surface. For an isosurface that is its inside. A medium has no
 * inside, so it is the side away from the eye. It is 0 if the layer has no normal at the point. */
MV_INLINE void mv_inward_gradient(const mv_kernel_params *params, const mv_layer *layer,
                                  const mv_box_ray *box_ray, mv_point point, lane_f tf_coord,
                                  lane_mask active, lane_f gradient[3]) {
    gradient[0] = gradient[1] = gradient[2] = lane_of(0.0f);
    if (!MV_HAS(layer, MV_LABELS))
        mv_gradient(params, &layer->sampler, point, tf_coord, active, gradient);
    else if (MV_HAS(layer, MV_SHADED))
        mv_label_gradient(params, layer, point, tf_coord, gradient);
    lane_f side = MV_HAS(layer, MV_ISOSURFACE) ? lane_of(layer->sign)
                                               : mv_dot_lanes(gradient, box_ray->direction);
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = lane_select(side < 0.0f, 0.0f - gradient[a], gradient[a]);
    if (!MV_HAS(layer, MV_CLIPPED) || MV_HAS(layer, MV_UNCAPPED))
        return;
    lane_f outward[3];
    lane_mask is_face = mv_depth_behind_clip(params, layer, point, outward) < 1.0f;
    MV_UNROLL
    for (int a = 0; a < 3; a++)
        gradient[a] = lane_select(is_face, 0.0f - outward[a], gradient[a]);
}

/* A ray that starts at `point`, and follows a gradient's direction in the world. Where the gradient
 * is 0, it keeps the direction of `ray`. Only its origin and direction are valid. */
MV_INLINE mv_box_ray mv_ray_along_gradient(const mv_layer *layer, mv_box_ray ray, mv_point point,
                                           const lane_f gradient[3]) {
    lane_f normal[3];
    mv_gradient_in_world(layer, gradient, normal);
    lane_f length = lane_sqrt(mv_dot_lanes(normal, normal));
    lane_mask has_normal = length > 1e-12f;
    lane_f gain = 1.0f / (lane_max(length, lane_of(1e-12f)) * layer->view.step);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        ray.origin[a] = point.at[a];
        ray.direction[a] =
            lane_select(has_normal, gain * mv_dot_with(layer->view.gradient_to_world[a], normal),
                        ray.direction[a]);
    }
    return ray;
}

/* The point within `color_depth` along a ray at which the color_by volume is farthest from 0. If
 * that volume has no value there, it is the ray's origin. */
MV_INLINE mv_point mv_peak_along(const mv_kernel_params *params, const mv_layer *layer,
                                 mv_box_ray inward) {
    const mv_aux_layer *source = &params->pools.aux_layers[layer->color_by.first];
    lane_f zero = lane_of(0.0f), best = lane_of(-1.0f), best_t = zero, centre = zero;
    float depth = layer->color_depth / layer->view.t_to_world;
    depth = depth < 1e9f ? depth : 1e9f;
    float step = depth / (float)layer->color_depth_steps;
    /* Up to 0, `i` counts the evenly spaced samples. Then it counts those beside the best one. */
    MV_NO_UNROLL
    for (int i = -layer->color_depth_steps; i <= 2 * MV_PEAK_REFINEMENTS; i++) {
        if (i > 0) {
            centre = i % 2 ? best_t : centre;
            step *= i % 2 ? 0.5f : -1.0f;
        }
        lane_f t = i > 0 ? centre + step : lane_of(depth + (float)i * step);
        t = lane_clamp(t, zero, lane_of(depth));
        mv_point there = mv_point_in_aux(source, mv_point_at(&inward, t));
        lane_f size = lane_abs(mv_tf_coord_at(params, &source->sampler, there) - source->tf.base);
        lane_mask is_better = mv_is_in_box(&source->sampler, there) & (size > best);
        best = lane_select(is_better, size, best);
        best_t = lane_select(is_better, t, best_t);
    }
    return mv_point_at(&inward, best_t);
}

/* As mv_peak_along, under a volume's surface at `point`, where it has this `tf_coord`. */
MV_NOINLINE mv_point mv_peak_under_surface(const mv_kernel_params *params, const mv_layer *layer,
                                           mv_box_ray box_ray, mv_point point, lane_f tf_coord,
                                           lane_mask active) {
    lane_f gradient[3];
    mv_inward_gradient(params, layer, &box_ray, point, tf_coord, active, gradient);
    return mv_peak_along(params, layer, mv_ray_along_gradient(layer, box_ray, point, gradient));
}

#endif
