/* A layer's clip planes, which come from its `crop` and `clip` keys. */
#ifndef MV_KERNEL_CLIP_H
#define MV_KERNEL_CLIP_H

#include "kernel/box_ray.h"

/* Shortens a box ray to its first unclipped interval that ends after `t`, or to a miss if there is
 * none. Each plane or wedge removes one interval of the ray. */
MV_NOINLINE void mv_clip_box_ray(const mv_kernel_params *params, const mv_layer *layer, lane_f t,
                                 mv_box_ray *box_ray) {
    lane_f never = lane_of(MV_T_INFINITY), enter = box_ray->enter, leave, here;
    do {
        lane_f begins = 0.0f - never, ends = never;
        here = lane_max(t, enter);
        leave = box_ray->leave;
        MV_NO_UNROLL
        for (int i = 0; i < layer->clip_planes.count; i++) {
            const mv_clip_plane *plane = &params->pools.clip_planes[layer->clip_planes.first + i];
            lane_f rate = mv_nonzero(mv_dot_with(plane->normal, box_ray->direction));
            lane_f crossing = (plane->offset - mv_dot_with(plane->normal, box_ray->origin)) / rate;
            begins = lane_select(rate > 0.0f, lane_max(begins, crossing), begins);
            ends = lane_select(rate > 0.0f, ends, lane_min(ends, crossing));
            if (plane->joins_next)
                continue;
            lane_mask removes = begins < ends;
            enter = lane_select(removes & (begins <= here), lane_max(enter, ends), enter);
            leave = lane_select(removes & (begins > here), lane_min(leave, begins), leave);
            begins = 0.0f - never;
            ends = never;
        }
    } while (MV_HAS(layer, MV_WEDGED) && lane_any((enter > here) & (enter < box_ray->leave)));
    lane_mask remains = lane_max(enter, t) < leave;
    box_ray->enter = lane_keep(remains, enter);
    box_ray->leave = lane_keep(remains, leave);
}

/* As mv_clip_box_ray, but it returns a copy, and the layer need not have clip planes. */
MV_INLINE mv_box_ray mv_unclipped_interval_after(const mv_kernel_params *params,
                                                 const mv_layer *layer, mv_box_ray box, lane_f t) {
    if (MV_HAS(layer, MV_CLIPPED))
        mv_clip_box_ray(params, layer, t, &box);
    box.enter = lane_keep(t < box.leave, box.enter);
    box.leave = lane_keep(t < box.leave, box.leave);
    return box;
}

/* The distance in voxels from a point to the nearest clipped face, which is negative if the point
 * is clipped away. `normal` gets that face's normal. */
MV_NOINLINE lane_f mv_depth_behind_clip(const mv_kernel_params *params, const mv_layer *layer,
                                        mv_point point, lane_f normal[3]) {
    lane_f zero = lane_of(0.0f), nearest = lane_of(MV_T_INFINITY), wedge_depth = zero - nearest;
    lane_f wedge_normal[3] = {zero, zero, zero};
    normal[0] = normal[1] = normal[2] = zero;
    MV_NO_UNROLL
    for (int i = 0; i < layer->clip_planes.count; i++) {
        const mv_clip_plane *plane = &params->pools.clip_planes[layer->clip_planes.first + i];
        lane_f behind = plane->offset - mv_dot_with(plane->normal, point.at);
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            wedge_normal[a] =
                lane_select(behind > wedge_depth, lane_of(plane->normal[a]), wedge_normal[a]);
        wedge_depth = lane_max(wedge_depth, behind);
        if (plane->joins_next)
            continue;
        MV_UNROLL
        for (int a = 0; a < 3; a++)
            normal[a] = lane_select(wedge_depth < nearest, wedge_normal[a], normal[a]);
        nearest = lane_min(nearest, wedge_depth);
        wedge_depth = lane_of(-MV_T_INFINITY);
    }
    return nearest;
}

#endif
