/* Empty-space skipping with a distance map: each macrocell has its Chebyshev distance to the
 * nearest macrocell that may show. */
#ifndef MV_KERNEL_SKIP_H
#define MV_KERNEL_SKIP_H

#include "kernel/box_ray.h"

/* The skip distance at a point, in macrocells, which is 0 where the layer may show. It also gives
 * the index of the point's macrocell along each axis. Unless `found_level` is NULL, a macrocell
 * whose peak level is no higher counts as empty. */
MV_INLINE lane_f mv_skip_distance_at(const mv_kernel_params *params, const mv_layer *layer,
                                     mv_point point, const lane_f *found_level,
                                     lane_i macrocell[3]) {
    lane_i index = lane_of_int(0);
    MV_UNROLL
    for (int a = 0; a < 3; a++) {
        lane_f clamped =
            lane_clamp(point.at[a], lane_of(0.0f), lane_of(layer->view.axis[a].size - 1));
        macrocell[a] = lane_truncate(clamped * layer->inverse_macrocell_size);
        index = index + macrocell[a] * layer->view.axis[a].macrocell_stride;
    }
    const unsigned char *distances = params->pools.skip_distances + layer->first_skip_distance;
    lane_f distance = mv_fetch_skip_distance(distances, index);
    if (!found_level || layer->peak_level_gain == 0.0f)
        return distance;
    lane_f level = mv_fetch_skip_distance(distances + layer->peak_level_offset, index);
    return lane_max(distance, lane_keep(level <= *found_level, lane_of(1.0f)));
}

/* Advances `*t` through empty macrocells. Returns true as soon as any lane is in a macrocell that
 * may show, before its `until`. Returns false once all lanes have skipped that far; as long as no
 * lane has met such a macrocell, they skip on towards `horizon`.
 *
 * An empty macrocell is also empty for half a voxel around it. Each skip uses half of that margin
 * to be sure of leaving the macrocell, and the other half absorbs rounding. */
MV_INLINE bool mv_skip_empty(const mv_kernel_params *params, const mv_layer *layer,
                             const mv_box_ray *box_ray, const lane_f *found_level, lane_f *t,
                             lane_f until, lane_f horizon) {
    if (!MV_HAS(layer, MV_SKIPS))
        return lane_any(*t < until);
    do {
        lane_i macrocell[3];
        lane_f skip_distance =
            mv_skip_distance_at(params, layer, mv_point_at(box_ray, *t), found_level, macrocell);
        lane_mask is_empty = skip_distance > 0.0f;
        if (lane_any(lane_not(is_empty) & (*t < horizon))) {
            if (lane_any(lane_not(is_empty) & (*t < until)))
                return true;
            horizon = until;
        }

        lane_f radius = (skip_distance - 0.5f) * layer->macrocell_size + 0.25f,
               exit = lane_of(MV_T_INFINITY);
        MV_UNROLL
        for (int a = 0; a < 3; a++) {
            lane_f centre = (lane_to_float(macrocell[a]) + 0.5f) * layer->macrocell_size;
            lane_f face = centre + lane_select(box_ray->inverse[a] > 0.0f, radius, 0.0f - radius);
            exit = lane_min(exit, (face - box_ray->origin[a]) * box_ray->inverse[a]);
        }
        *t = lane_select(is_empty, lane_max(exit, *t), *t);
    } while (lane_any(*t < horizon));
    return false;
}

#endif
