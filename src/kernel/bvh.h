/* Finding a ray's nearest primitive in a bounding-volume hierarchy.
 *
 * The CPU walks it with a whole packet, and the GPU with each ray on its own. The boxes are padded,
 * and the lower index wins a tie, so the result does not depend on the order of the walk. */
#ifndef MV_KERNEL_BVH_H
#define MV_KERNEL_BVH_H

#include "kernel/primitives.h"

/* A search along a ray, with lengths in box units from the frame's origin. */
typedef struct {
    mv_ray_frame frame;
    lane_f inverse[3], scaled_origin[3]; /* 1 / the direction, and the origin times that */
    lane_f from, to;  /* `to` comes down to each hit; it is negative in a lane that takes no part */
    lane_f primitive; /* the bits of the index of the one that is hit, or of MV_NO_PRIMITIVE */
} mv_bvh_ray;

enum { MV_NO_PRIMITIVE = 0x7f000000 };

/* Where the rays enter a node's child, or MV_T_INFINITY. */
MV_INLINE lane_f mv_enter_child(const mv_bvh_ray *ray, mv_indexed_point low,
                                mv_indexed_point high) {
    lane_f enter = ray->from, leave = ray->to;
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f at_low = low.at[a] * ray->inverse[a] - ray->scaled_origin[a];
        lane_f at_high = high.at[a] * ray->inverse[a] - ray->scaled_origin[a];
        enter = lane_max(enter, lane_min(at_low, at_high));
        leave = lane_min(leave, lane_max(at_low, at_high));
    }
    return lane_select(enter <= leave, enter, lane_of(MV_T_INFINITY));
}

MV_INLINE lane_f mv_intersect_primitive(const mv_layer *layer, const mv_indexed_point *shape,
                                        int index, const mv_bvh_ray *ray) {
    const mv_ray_frame *frame = &ray->frame;
    const mv_indexed_point *vertices =
        shape + layer->geometry.first_vertex + (unsigned)index * MV_VERTICES_OF(layer);
    mv_point a = mv_in_ray_space(frame, mv_load_point(vertices).at);
    if (MV_HAS(layer, MV_SPHERES))
        return mv_intersect_sphere(a, layer->geometry.radius, ray->from);
    mv_point b = mv_in_ray_space(frame, mv_load_point(vertices + 1).at);
    if (MV_HAS(layer, MV_TRIANGLES))
        return mv_intersect_triangle(a, b, mv_in_ray_space(frame, mv_load_point(vertices + 2).at),
                                     ray->from);
    if (!MV_HAS(layer, MV_TUBES))
        return lane_of(MV_T_INFINITY);
    mv_capsule capsule = mv_capsule_between(a, b, layer->geometry.radius);
    const mv_directions *tangents =
        (const mv_directions *)(shape + layer->geometry.first_directions) + index;
    return mv_intersect_capsule(frame, &capsule, layer->geometry.radius,
                                MV_HAS(layer, MV_SEE_THROUGH) ? tangents : 0, ray->from);
}

MV_INLINE void mv_intersect_leaf(const mv_layer *layer, const mv_indexed_point *shape, int leaf,
                                 mv_bvh_ray *ray) {
    MV_NO_UNROLL
    for (int index = MV_LEAF_FIRST(leaf); index < MV_LEAF_END(leaf); index++) {
        lane_f z = mv_intersect_primitive(layer, shape, index, ray);
        lane_mask wins = (z < ray->to) | ((z == ray->to) & (lane_to_bits(ray->primitive) > index));
        ray->to = lane_select(wins, z, ray->to);
        ray->primitive = lane_select(wins, lane_from_bits(lane_of_int(index)), ray->primitive);
    }
}

/* Leaves are intersected in an outer loop, so that a GPU's threads reach them together. */
MV_NOINLINE void mv_walk_bvh(const mv_layer *layer, const mv_indexed_point *shape,
                             mv_bvh_ray *search) {
    const int done = -0x7fffffff - 1;
    mv_bvh_ray ray = *search;
    int stack[MV_BVH_DEPTH + 1], height = 1;
    stack[0] = done;
    for (int node = lane_any_in_walk(ray.from <= ray.to) ? 0 : done; node != done;) {
        while (node >= 0) {
            const mv_indexed_point *corners = shape + 4 * (unsigned)node;
            mv_indexed_point first = mv_load_point(corners), second = mv_load_point(corners + 2);
            lane_f at_first = mv_enter_child(&ray, first, mv_load_point(corners + 1));
            lane_f at_second = mv_enter_child(&ray, second, mv_load_point(corners + 3));
            bool meets_first = lane_any_in_walk(at_first < MV_T_INFINITY);
            bool meets_second = lane_any_in_walk(at_second < MV_T_INFINITY);
            bool swaps = lane_any_in_walk(at_second < at_first);
            if (meets_first && meets_second)
                stack[height++] = swaps ? first.index : second.index;
            node = !meets_first && !meets_second ? stack[--height]
                   : swaps                       ? second.index
                                                 : first.index;
        }
        if (node == done)
            break;
        mv_intersect_leaf(layer, shape, node, &ray);
        node = stack[--height];
    }
    search->to = ray.to;
    search->primitive = ray.primitive;
}

#endif
