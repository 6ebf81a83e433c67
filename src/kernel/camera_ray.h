/* Rays from the camera. Each layer has the camera folded into its axes, so a position in the
 * picture gives a ray in its box directly. Sampling and shading see only such a box ray. */
#ifndef MV_KERNEL_CAMERA_RAY_H
#define MV_KERNEL_CAMERA_RAY_H

#include "kernel/box_ray.h"

MV_INLINE mv_ray mv_ray_at(const mv_frame *frame, lane_f x, lane_f y) {
    lane_f across = x * frame->spread, down = y * frame->spread;
    mv_ray ray = {x, y, 1.0f / lane_sqrt(1.0f + (across * across + down * down))};
    return ray;
}

MV_INLINE lane_f mv_origin_on(mv_layer_axis axis, const mv_ray *ray) {
    return axis.origin + ray->x * axis.origin_x + ray->y * axis.origin_y;
}

MV_INLINE lane_f mv_direction_on(mv_layer_axis axis, const mv_ray *ray) {
    lane_f direction = axis.direction + ray->x * axis.direction_x + ray->y * axis.direction_y;
    return mv_slope(direction * ray->inverse_length);
}

MV_INLINE mv_path mv_path_through(const mv_layer *layer, const mv_ray *ray) {
    mv_path path;
    lane_f enter = lane_of(0.0f), leave = lane_of(MV_NEVER);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        mv_layer_axis axis = layer->view.axis[a];
        lane_f origin = mv_origin_on(axis, ray), direction = mv_direction_on(axis, ray);
        lane_f inverse = 1.0f / direction;
        lane_f at_low = (0.0f - origin) * inverse, at_high = (axis.size - origin) * inverse;
        enter = lane_max(enter, lane_min(at_low, at_high));
        leave = lane_min(leave, lane_max(at_low, at_high));
        path.origin[a] = origin;
        path.direction[a] = direction;
        path.inverse[a] = inverse;
    }
    lane_mask hits = enter < leave;
    path.enter = lane_keep(hits, enter);
    path.leave = lane_keep(hits, leave);
    path.beam = 0;
    return path;
}

/* The ray in the grid of shadows and occlusion, for layers with MV_LIT. */
MV_INLINE mv_light_ray mv_light_ray_of(const mv_frame *frame, const mv_ray *ray) {
    mv_light_ray in_light;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        in_light.direction[a] = mv_direction_on(frame->lighting.axis[a], ray);
        in_light.origin[a] = mv_origin_on(frame->lighting.axis[a], ray);
    }
    return in_light;
}

#endif
