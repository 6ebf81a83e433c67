/* Rays from the camera. The host combines the camera with each layer's transform (mv_layer_axis),
 * so a position in the picture gives a ray in the layer's box directly. Sampling and shading see
 * only such a box ray. */
#ifndef MV_KERNEL_CAMERA_RAY_H
#define MV_KERNEL_CAMERA_RAY_H

#include "kernel/box_ray.h"

/* The ray through a position in the picture, given in pixels from its centre. */
MV_INLINE mv_camera_ray mv_camera_ray_at(const mv_kernel_params *params, lane_f x, lane_f y) {
    lane_f across = x * params->pixel_tangent, down = y * params->pixel_tangent;
    mv_camera_ray ray = {x, y, 1.0f / lane_sqrt(1.0f + (across * across + down * down))};
    return ray;
}

/* One coordinate of a ray's origin. */
MV_INLINE lane_f mv_origin_on(mv_layer_axis axis, const mv_camera_ray *ray) {
    return axis.origin + ray->x * axis.origin_x + ray->y * axis.origin_y;
}

/* One coordinate of a ray's direction, per unit of t. It is never 0. */
MV_INLINE lane_f mv_direction_on(mv_layer_axis axis, const mv_camera_ray *ray) {
    lane_f direction = axis.direction + ray->x * axis.direction_x + ray->y * axis.direction_y;
    return mv_nonzero(direction * ray->inverse_length);
}

/* Takes a camera ray to a layer's box coordinates, and intersects it with the box by the slab
 * test. */
MV_INLINE mv_box_ray mv_ray_in_box(const mv_layer *layer, const mv_camera_ray *ray) {
    mv_box_ray box_ray;
    lane_f enter = lane_of(0.0f), leave = lane_of(MV_T_INFINITY);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        mv_layer_axis axis = layer->view.axis[a];
        lane_f origin = mv_origin_on(axis, ray), direction = mv_direction_on(axis, ray);
        lane_f inverse = 1.0f / direction;
        lane_f at_low = (0.0f - origin) * inverse, at_high = (axis.size - origin) * inverse;
        enter = lane_max(enter, lane_min(at_low, at_high));
        leave = lane_min(leave, lane_max(at_low, at_high));
        box_ray.origin[a] = origin;
        box_ray.direction[a] = direction;
        box_ray.inverse[a] = inverse;
    }
    lane_mask hits = enter < leave;
    box_ray.enter = lane_keep(hits, enter);
    box_ray.leave = lane_keep(hits, leave);
    box_ray.beam = 0;
    return box_ray;
}

/* Takes a camera ray to the light grid, for layers with MV_LIT. */
MV_INLINE mv_light_grid_ray mv_light_grid_ray_of(const mv_kernel_params *params,
                                                 const mv_camera_ray *ray) {
    mv_light_grid_ray light_ray;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        light_ray.direction[a] = mv_direction_on(params->lighting.axis[a], ray);
        light_ray.origin[a] = mv_origin_on(params->lighting.axis[a], ray);
    }
    return light_ray;
}

#endif
